"""Fitting the back end: first the anchors, then the ratio of a pair, then what the enrolled speakers add."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import trials
from groups import joined

from svkit.backend.calibration.caution import Caution
from svkit.backend.calibration.logistic import CrossEntropy, minimise
from svkit.backend.calibration.placing import Anchors, anchors_mean, own_part
from svkit.backend.calibration.voices import VoiceBackEnd
from svkit.backend.covariance import inverse_root
from svkit.backend.norm import unit_length

ANCHORS, PASSES, LEAST_PEOPLE = 256, 6, 20  # an anchor of fewer people is dropped, so that none is one person's voice
# Ratios are learnt on voices that the anchors have not met. Each corpus is a fold, and Common Voice makes five. These
# also hide conditions from the anchors, which teaches how far to trust them on a line or a voice that they do not know.
HIDDEN = [("telephone",), ("telephone", "whispered"), ("raised",), ("wrong_rate", "lowered"), ("clipped", "breathed")]
# Which products of two traits count. With more, the fit ranks the trials of a new corpus worse than the cosine does.
ONE, SHORT, SEVERAL, NARROW, CROWDED, NEAR, LONG, STRANGE = range(8)
SLOPE = [(ONE, trait) for trait in (ONE, SHORT, SEVERAL, NARROW, LONG)]
OFFSET = [*((ONE, trait) for trait in range(8)), (SHORT, SHORT), (NARROW, NARROW)]
MARGIN = 1.0  # off the ratio, for each unit of crowding: real lines leave strangers more alike than simulated ones
PRIOR = 0.3
TARGETS, IMPOSTORS = 60, 180  # drawn from a meeting of two groups, times its `weight`
COMPANIES = (2, 3, 5, 8, 15, 15, 30)
TRAITS_RANGE = (0.001, 0.999)


def fit(groups):
    rng = np.random.default_rng(0)
    held_out = [
        (
            [g for g in groups if fold(g) == own],
            fit_anchors([g for g in groups if fold(g) != own and g.kind not in own[1]]),
        )
        for own in sorted(set(map(fold, groups)))
    ]
    sides = [(side, anchors) for own, anchors in held_out for g in own for side in (g, trials.enrolments(g, rng))]
    traits = np.concatenate([side.placed(anchors).traits for side, anchors in sides])
    least, most = np.quantile(traits, TRAITS_RANGE, axis=0).astype(np.float32)
    forms = fit_pairs(held_out, least, most, rng)
    back_end = VoiceBackEnd(fit_anchors(groups), *forms, least, most, np.zeros(0), caution(groups))
    return replace(back_end, company_weights=fit_company(back_end, held_out, rng))


def fold(group):
    """Its corpus, and the conditions that are hidden with it."""
    if group.population.startswith("commonvoice"):
        return "commonvoice", HIDDEN[crc32(group.population.encode()) % len(HIDDEN)]
    return group.population.replace("children", "learners"), ()


def fit_anchors(groups):
    voices = joined(groups)
    means = voices.vectors[np.random.default_rng(0).choice(len(voices), ANCHORS, replace=False)]
    for _ in range(PASSES):
        means = means_of_people(voices, (voices.vectors @ unit_length(means).T).argmax(axis=1))
    centre, covariance = voices.vectors.mean(axis=0), np.cov(voices.vectors.T)
    whitening = inverse_root(covariance + 0.1 * covariance.diagonal().mean() * np.eye(len(centre)))
    whitening /= np.median(np.linalg.norm((voices.vectors - centre) @ whitening, axis=1))
    return Anchors(*(own.astype(np.float32) for own in (means, crowding(groups, means), centre, whitening)))


def crowding(groups, means):
    """For each anchor, the mean cosine of impostors' own parts, over the voices to which it is the nearest."""
    sums, counts = np.zeros((2, len(means)))
    for group in groups:
        cosines, impostors = group.vectors @ unit_length(means).T, trials.classes(group, group)[1]
        own = own_part(group.vectors, anchors_mean(cosines, means))
        alike = (own @ own.T * impostors).sum(axis=1) / np.maximum(impostors.sum(axis=1), 1)
        np.add.at(sums, cosines.argmax(axis=1), alike)
        np.add.at(counts, cosines.argmax(axis=1), impostors.any(axis=1))
    return sums / np.maximum(counts, 1)


def means_of_people(voices, clusters):
    """The mean of each cluster, in which a person has one vote, however many clips and conditions are theirs."""
    means = []
    for own in (voices[clusters == cluster] for cluster in np.unique(clusters)):
        _, persons, clips = np.unique(own.people, return_inverse=True, return_counts=True)
        if len(clips) >= LEAST_PEOPLE:
            means.append(np.average(own.vectors, axis=0, weights=1 / clips[persons]))
    return np.array(means, np.float32)


def caution(groups):
    clean = [(*trials.classes(group, group), group.people) for group in groups if group.kind == "clean"]
    clients = sum(len(set(people[true.any(axis=1)])) for true, _, people in clean)
    pairs = sum(len({*map(frozenset, people[np.argwhere(other)].tolist())}) for _, other, people in clean)
    return Caution(clients, 1.0, 0.0, -float(np.log1p(clients)), float(np.log1p(pairs)))


def weight(models, tests):
    """Speech as it was recorded counts most, and above all the one corpus whose true pairs surely cross sessions."""
    usual = 0.3 if models.kind != tests.kind else {"clean": 3, "telephone": 1, "sessions": 1}.get(models.kind, 0.6)
    if models.population == "librispeech" and tests.kind in ("clean", "sessions"):
        return 6 * usual
    return usual * (1 if models.population.startswith("commonvoice") else 1.5)


def drawn(models, tests, share, rng):
    """The rows, the columns and the classes of a sample of their trials. Few true pairs give a smaller sample."""
    true, other = map(np.argwhere, trials.classes(models, tests))
    share *= weight(models, tests) * min(1, len(true) / 40, len(other) / 40)
    counts = round(share * TARGETS), round(share * IMPOSTORS)
    places = np.concatenate([rng.choice(own, count) for own, count in zip((true, other), counts, strict=True)])
    return places[:, 0], places[:, 1], np.arange(len(places)) < counts[0]


def fit_pairs(held_out, least, most, rng):
    """The matrices of the slope and of the offset, for traits from the `least` to the `most`."""
    design, labels = [], []
    for groups, anchors in held_out:
        for first, tests in trials.meetings(groups):
            for models, share in ((first, 1), (trials.enrolments(first, rng), 0.5)):
                rows, columns, is_target = drawn(models, tests, share, rng)
                sides = models.placed(anchors)[rows], tests.placed(anchors)[columns]
                a, b = (np.clip(side.traits, least, most).T for side in sides)
                products = np.array([a[i] * b[j] + a[j] * b[i] for i, j in SLOPE + OFFSET])
                products[: len(SLOPE)] *= (sides[0].own * sides[1].own).sum(axis=1)
                design.append(products.T)
                labels.append(is_target)
    weights = iter(regressed(np.concatenate(design), np.concatenate(labels)))
    forms = np.zeros((2, len(least), len(least)), np.float32)
    for form, places in zip(forms, (SLOPE, OFFSET), strict=True):
        for place in places:
            form[place] = next(weights)
    forms[1, ONE, CROWDED] -= MARGIN
    return forms + forms.mT


def fit_company(back_end, held_out, rng):
    """A third of the companies are of mixed origin, and a sixth have people under several names."""
    design, ratios, labels, everyone = [], [], [], [group for groups, _ in held_out for group in groups]
    for groups, anchors in held_out:
        for first, tests in trials.meetings(groups):
            for _ in range(3):
                models, draw = trials.one_clip_each(first, rng.choice(COMPANIES), rng), rng.random()
                enrolled = models
                if draw < 1 / 3:
                    enrolled = trials.mixed(models, everyone, rng.choice(COMPANIES), rng)
                elif draw < 1 / 2:
                    enrolled = trials.under_many_names(models, first)
                rows, columns, is_target = drawn(models, tests, 1, rng)
                sides = models.placed(anchors), tests.placed(anchors)
                alone, company = back_end.of_pairs(*sides), back_end.company(sides[0], enrolled.placed(anchors))
                design.append(
                    np.stack([own[rows, columns] for own in back_end.company_terms(*sides, company, alone)], axis=1)
                )
                ratios.append(alone[rows, columns])
                labels.append(is_target)
    return regressed(np.concatenate(design), np.concatenate(labels), np.concatenate(ratios))


def regressed(design, is_target, offsets=0):
    cost, start = CrossEntropy(is_target, PRIOR), np.zeros(design.shape[1])
    return minimise(lambda weights: (offsets + design @ weights, design), cost, start, np.diag(start))
