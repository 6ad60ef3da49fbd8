"""Voices from made-up cells, whose vectors are a voice's own plus noise."""

import numpy as np
import pytest

from svkit.diarization.cells import CELL, MIXED, Cells, separate_channels
from svkit.diarization.clustering import likeness, renumbered
from svkit.diarization.labelling import Evidence, label_cells, label_twice
from svkit.diarization.voices import Turn, voices_of


def cells_of(turns, channel=MIXED):
    """From (cells, level in dB, frames of pause after them)."""
    powers = np.concatenate([[10 ** (level / 10)] * CELL * count + [0] * pause for count, level, pause in turns])
    return Cells.cut(powers > 0, powers, channel)


def labelled(cells, true, speakers=None, shared=0.0, seed=0):
    rng = np.random.default_rng(seed)
    voices = np.sqrt(shared) * rng.normal(size=192) + np.sqrt(1 - shared) * rng.normal(size=(true.max() + 1, 192))
    vectors = voices[true] + rng.normal(0, 1.6, (len(true), 192))

    def judge(groups):
        totals, seconds = (np.array([own[rows].sum(axis=0) for rows in groups]) for own in (vectors, cells.seconds))
        return (likeness(totals, seconds, 0.3 * 1.6**2) - 0.8) / 0.1

    return label_cells(Evidence(cells, vectors, 0.9, 1.2, judge), speakers)


@pytest.mark.parametrize("shared", [0.0, 0.45])
@pytest.mark.parametrize("people", [1, 2, 6, 15])
def test_the_number_of_voices_and_their_cells_are_found(people, shared):
    rng = np.random.default_rng(people)
    order, counts = rng.permutation(np.arange(3 * people) % people), rng.integers(6, 20, 3 * people)
    cells, true = cells_of([(count, 0, rng.choice([0, 40])) for count in counts]), renumbered(order.repeat(counts))
    labels = labelled(cells, true, shared=shared)
    assert labels.max() + 1 == people
    assert (labels == true).mean() > 0.97


@pytest.mark.parametrize("speakers", [1, 2, 5])
def test_a_given_number_is_kept(speakers):
    assert labelled(cells_of([(20, 0, 40)] * 3), np.arange(3).repeat(20), speakers).max() + 1 == speakers


def test_voices_that_sound_alike_are_apart_on_two_channels_and_one_voice_is_not():
    cells, true = Cells.joined([cells_of([(30, 0, 0)], channel) for channel in (0, 1)]), np.arange(2).repeat(30)
    assert not labelled(cells_of([(30, 0, 40)] * 2), true, shared=0.84).any()
    assert labelled(cells, true, shared=0.84).tolist() == true.tolist()
    assert not labelled(cells, 0 * true).any()


@pytest.mark.parametrize(
    ("people", "margin", "found", "finer"), [(2, 0.3, 1, 2), (3, 0.3, 3, 3), (3, 0.8, 2, 3), (3, 1.2, 2, 2)]
)
def test_two_alike_voices_are_parted_more_readily_beside_a_third(people, margin, found, finer):
    cells, true = cells_of([(20, 0, 40)] * people), np.arange(people).repeat(20)

    def judge(groups):
        alike = np.array([true[rows[0]] < 2 for rows in groups])
        return np.where(np.outer(alike, alike), margin, -2)

    labels = label_twice(Evidence(cells, np.eye(people)[true], 0.9, 1.2, judge, among_others=0.5))
    assert [own.max() + 1 for own in labels] == [found, finer]


def test_turns_bridge_short_pauses_and_a_far_fainter_voice_is_marked():
    cells = cells_of([(10, -3, 100), (10, -3, 30), (10, 0, 300), (10, 0, 300), (50, -20, 0)])
    first, second, radio = voices_of(cells, np.repeat([2, 0, 1], [20, 20, 50]), 34.3)
    assert first.turns == [Turn(0, 7.15)]
    assert second.turns == [Turn(7.15, 10.5), Turn(13.1, 16.5)]
    assert [(round(own.level), own.faint) for own in (first, second, radio)] == [(-3, False), (0, False), (-20, True)]


def test_faint_speech_does_not_stand_for_a_voice_that_it_was_taken_for():
    (voice,) = voices_of(cells_of([(5, 0, 40), (60, -20, 0)]), np.zeros(65, int), 20)
    assert voice.cells.tolist() == list(range(5))


def test_channels_are_separate_only_if_two_have_sound_of_their_own():
    rng, first = np.random.default_rng(0), np.arange(1000) < 500
    left, right = (10 ** rng.uniform(-2, 0, 1000) * own + 1e-6 for own in (first, ~first))
    assert separate_channels(np.array([left + right / 100, 0 * left, right + left / 100])) == [0, 2]
    for powers in ([left, left / 50], [left, 0 * left], [left + right / 4, right + left / 4], [left[:3], right[:3]]):
        assert separate_channels(np.array(powers)) == [MIXED]


def test_an_echo_of_the_other_channel_is_crosstalk():
    cells = cells_of([(4, -20, 0), (4, 0, 0)], channel=1)
    powers = np.array([[1.0] * 8 * CELL, [0.01] * 4 * CELL + [1.0] * 4 * CELL])
    assert cells.is_crosstalk(powers).tolist() == [True] * 4 + [False] * 4
