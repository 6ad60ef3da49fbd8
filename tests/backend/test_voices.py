"""The back end for many populations, on made-up voices that share a part with their population."""

from dataclasses import replace

import numpy as np
import pytest

from svkit.backend.calibration.caution import Caution
from svkit.backend.calibration.company import HALF_TRUST, MOST_OTHERS
from svkit.backend.calibration.placing import SHARPNESS, Anchors
from svkit.backend.calibration.voices import VoiceBackEnd

SIZE, TRAITS = 120, 8
CENTRES = np.eye(SIZE, dtype=np.float32)[:10] * 0.6
ANCHORS = Anchors(CENTRES, np.zeros(10), np.zeros(SIZE), np.eye(SIZE))


def placed(vectors):
    rows = np.arange(len(vectors))
    return ANCHORS.place(vectors, 1.0 + rows, 1 + rows % 3, rows % 2)


def people(count, seed, centre=CENTRES[0]):
    return centre + np.random.default_rng(seed).normal(0, 0.8 / np.sqrt(SIZE), (count, SIZE))


@pytest.fixture
def back_end():
    """Its ratio is 20 times the cosine of the own parts, less 8, and less what the test shares with the company."""
    one, weights = np.diag(np.arange(TRAITS) == 0), np.array([0, 0, 0, 0, 0, 0, 0, -20.0, 0])
    return VoiceBackEnd(
        ANCHORS, 20 * one, -8 * one, -np.ones(TRAITS), np.ones(TRAITS), weights, Caution(9, 1, 0, -99, 99)
    )


def test_strangers_of_one_population_have_unlike_own_parts():
    first, second = placed(people(40, 0)), placed(people(30, 1))
    assert (first.vectors @ second.vectors.T).mean() > 0.3
    assert (first.own @ second.own.T).mean() == pytest.approx(0, abs=0.02)


def test_ratios_are_those_of_a_plain_loop(back_end):
    slope, offset = (own + own.T for own in np.random.default_rng(0).normal(size=(2, TRAITS, TRAITS)))
    back_end, models, tests = replace(back_end, slope=slope, offset=offset), placed(people(3, 0)), placed(people(5, 1))

    def own_part(vector):
        around = sum(np.exp(SHARPNESS * vector @ mean / np.linalg.norm(mean)) * mean for mean in CENTRES)
        rest = vector - np.linalg.lstsq(around[:, None], vector)[0] * around
        return rest / np.linalg.norm(rest)

    for (row, column), ratio in np.ndenumerate(back_end.ratios(models, tests)):
        a, b = models.traits[row].clip(-1, 1), tests.traits[column].clip(-1, 1)
        cosine = own_part(models.vectors[row]) @ own_part(tests.vectors[column])
        assert ratio == pytest.approx(a @ slope @ b * cosine + a @ offset @ b, abs=1e-4)
    assert pytest.approx(back_end.ratios(models, tests), abs=1e-4) == back_end.ratios(tests, models).T


def test_what_is_stranger_than_all_that_it_knows_gets_a_smaller_ratio(back_end):
    voice = people(1, 0)
    known, strange = (replace(ANCHORS, whitening=far * np.eye(SIZE)).place(voice, [3], [1], [0]) for far in (1, 2))
    assert 0 < back_end.ratios(strange, strange) < back_end.ratios(known, known) / 5


def test_enrolled_speakers_lower_the_ratios_of_a_population_that_no_anchor_knows(back_end):
    enrolled, strangers = (placed(people(15, seed, 0.8 * np.roll(CENTRES[0], 50))) for seed in (0, 1))
    alone = back_end.ratios(enrolled, strangers).mean()
    assert back_end.ratios(enrolled, strangers, back_end.company(enrolled, enrolled)).mean() < alone - 3


def test_only_people_of_a_speakers_origin_raise_a_ratio(back_end):
    back_end, owner = replace(back_end, company_weights=np.eye(9)[0] * 5), placed(people(1, 0))
    alone = back_end.ratios(owner, owner)
    kin, foreign = (back_end.company(owner, placed(people(15, 1, centre))) for centre in CENTRES[:2])
    assert back_end.ratios(owner, owner, kin) > alone + 0.5
    assert back_end.ratios(owner, owner, foreign) == pytest.approx(alone)


def test_a_persons_other_names_are_no_company_and_share_one_vote(back_end):
    owner, other, third = people(3, 0)
    takes = [people(count, seed, 0) / 4 + own for seed, (count, own) in enumerate([(6, owner), (5, other), (1, third)])]
    enrolled = placed(np.concatenate(takes))
    (weights,) = back_end.company(enrolled[:1], enrolled).weights
    assert not weights[:6].any()
    assert weights[6:11].sum() == pytest.approx(weights[11], rel=0.3)
    assert weights.sum() == pytest.approx(2 / (2 + HALF_TRUST), rel=0.05)
    alone = back_end.company(enrolled[:1], enrolled[:6])
    assert back_end.ratios(enrolled[:1], enrolled, alone) == pytest.approx(back_end.ratios(enrolled[:1], enrolled))


def test_a_tests_ratio_depends_on_no_other_test_or_model(back_end):
    enrolled, tests = placed(people(MOST_OTHERS + 9, 0)), placed(people(4, 1))
    together = back_end.ratios(enrolled, tests, back_end.company(enrolled, enrolled))
    alone = back_end.ratios(enrolled[5:6], tests[2:3], back_end.company(enrolled[5:6], enrolled))
    assert alone == pytest.approx(together[5, 2], abs=1e-4)
