"""Fitting the back end: first the anchors, then the ratio of a pair, then what the enrolled speakers add."""

import warnings
from dataclasses import replace
from zlib import crc32

import numpy as np
import trials
from groups import joined
from scipy.cluster.vq import kmeans2

from svkit.backend.calibration.caution import Caution
from svkit.backend.calibration.logistic import CrossEntropy, minimise
from svkit.backend.calibration.placing import Anchors, anchors_mean
from svkit.backend.calibration.voices import VoiceBackEnd, similarities
from svkit.backend.covariance import inverse_root, within_speaker_contrasts
from svkit.backend.norm import unit_length

ANCHORS, LEAST_PEOPLE = 288, 10  # an anchor of fewer people is dropped, so that none is one person's voice
LINES = ("telephone", "g711")
# Ratios are learnt on voices that the anchors have not met. Each fold also hides some conditions from the anchors,
# which teaches how far to trust them on what they do not know.
HIDDEN = [("telephone",), ("whispered",), ("raised",), ("wrong_rate", "interleaved", "lowered"), ("clipped",)]
PRIOR, RIDGE = 0.3, 1e-5
TARGETS, IMPOSTORS = 60, 180  # drawn from a meeting of two groups, times its `weight`
COMPANIES = (2, 3, 5, 8, 15, 15, 30)
TRAITS_RANGE = (0.001, 0.999)


def fit(groups):
    rng = np.random.default_rng(0)
    folds = [[g for g in groups if crc32(g.population.encode()) % len(HIDDEN) == k] for k in range(len(HIDDEN))]
    held_out = [
        (own, fit_anchors([g for other in folds if other is not own for g in other if g.kind not in hidden]))
        for own, hidden in zip(folds, HIDDEN, strict=True)
    ]
    sides = [(side, anchors) for own, anchors in held_out for g in own for side in (g, trials.enrolments(g, rng))]
    traits = np.concatenate([side.placed(anchors).traits for side, anchors in sides])
    least, most = np.quantile(traits, TRAITS_RANGE, axis=0).astype(np.float32)
    back_end = VoiceBackEnd(fit_anchors(groups), np.zeros(0), least, most, np.zeros(0), caution(groups))
    back_end = replace(back_end, forms=fit_forms(back_end, held_out, rng))
    return replace(back_end, company_weights=fit_company(back_end, held_out, rng))


def fit_anchors(groups):
    voices = joined(groups)
    with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are dropped below
        means, labels = kmeans2(voices.vectors, ANCHORS, 5, minit="points", seed=0)
    means = means[[len(set(voices.people[labels == row])) >= LEAST_PEOPLE for row in range(ANCHORS)]]
    rests = [replace(g, vectors=g.vectors - anchors_mean(g.vectors @ unit_length(means).T, means)) for g in groups]
    lines = [group for group in rests if group.kind in LINES]
    wide = 0.05 * between_groups(rests)
    narrow = 0.1 * between_groups(lines) + 0.5 * within_people(lines)
    eye, centre = np.eye(means.shape[1]), voices.vectors.mean(axis=0)
    whitening = inverse_root(scatter(voices.vectors - centre) + 0.1 * eye)
    whitening /= np.median(np.linalg.norm((voices.vectors - centre) @ whitening, axis=1))
    damping = np.stack([inverse_root(eye + wide), inverse_root(eye + narrow)])
    return Anchors(*(own.astype(np.float32) for own in (means, damping, centre, whitening)))


def between_groups(groups):
    return scatter(np.array([group.vectors.mean(axis=0) for group in groups]))


def within_people(groups):
    labels = np.concatenate([group.people * len(groups) + number for number, group in enumerate(groups)])
    return scatter(within_speaker_contrasts(joined(groups).vectors, labels))


def scatter(rows):
    """With a mean eigenvalue of 1."""
    return rows.T @ rows / np.mean(rows**2) / len(rows)


def caution(groups):
    clean = [(*trials.classes(group, group), group.people) for group in groups if group.kind == "clean"]
    clients = sum(len(set(people[true.any(axis=1)])) for true, _, people in clean)
    pairs = sum(len({*map(frozenset, people[np.argwhere(other)].tolist())}) for _, other, people in clean)
    return Caution(clients, 1.0, 0.0, -float(np.log1p(clients)), float(np.log1p(pairs)))


def weight(models, tests):
    """Speech as it was recorded counts most, and above all the one corpus whose true pairs surely cross sessions."""
    usual = 0.3 if models.kind != tests.kind else 3 if models.kind == "clean" else 1
    return usual * (4 if models.population == "librispeech" else 1)


def drawn(models, tests, share, rng):
    """The rows, the columns and the classes of a sample of their trials. Few true pairs give a smaller sample."""
    true, other = map(np.argwhere, trials.classes(models, tests))
    share *= weight(models, tests) * min(1, len(true) / 40, len(other) / 40)
    counts = round(share * TARGETS), round(share * IMPOSTORS)
    places = np.concatenate([rng.choice(own, count) for own, count in zip((true, other), counts, strict=True)])
    return places[:, 0], places[:, 1], np.arange(len(places)) < counts[0]


def fit_forms(back_end, held_out, rng):
    """The offset and the slope of the own parts depend on all the traits. The other similarities need only a few."""
    size, design, labels = len(back_end.least), [], []
    free = np.array([np.triu(np.ones((size, size), bool))] * 4)
    free[2:, 1:], free[2:, :, 4:] = False, False
    for groups, anchors in held_out:
        for first, tests in trials.meetings(groups):
            for models, share in ((first, 1), (trials.enrolments(first, rng), 0.5)):
                rows, columns, is_target = drawn(models, tests, share, rng)
                sides = models.placed(anchors), tests.placed(anchors)
                a, b = (np.clip(side.traits, back_end.least, back_end.most) for side in sides)
                products = a[rows, :, None] * b[columns, None, :]
                values = np.stack([own[rows, columns] for own in similarities(*sides)], axis=1)
                design.append((values[:, :, None, None] * (products + products.mT)[:, None])[:, free])
                labels.append(is_target)
    forms = np.zeros(free.shape, np.float32)
    forms[free] = regressed(np.concatenate(design), np.concatenate(labels))
    return forms + forms.mT


def fit_company(back_end, held_out, rng):
    """A third of the companies are of mixed origin, and a sixth have people under several names."""
    design, ratios, labels = [], [], []
    for groups, anchors in held_out:
        for first, tests in trials.meetings(groups):
            for _ in range(3):
                models, draw = trials.one_clip_each(first, rng.choice(COMPANIES), rng), rng.random()
                enrolled = models
                if draw < 1 / 3:
                    enrolled = trials.mixed(models, groups, rng.choice(COMPANIES), rng)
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
    size = design.shape[1]
    return minimise(
        lambda w: (offsets + design @ w, design), CrossEntropy(is_target, PRIOR), np.zeros(size), RIDGE * np.eye(size)
    )
