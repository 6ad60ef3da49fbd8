"""The trials of groups. Impostors are of the same population and gender, and true pairs cross sessions where known."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from groups import joined

from svkit.backend.norm import unit_length

ACROSS = ("sessions", "telephone", "room", "g711", "codec", "clipped")  # these also meet clean speech


def with_genders(groups):
    """Where a corpus gives no gender, a linear model of the clean vectors with a known one stands in."""
    clean = [group for group in groups if group.kind == "clean"]
    known = joined([group[group.genders != ""] for group in clean if group.part != "report"])
    design = np.column_stack([known.vectors, np.ones(len(known))])
    weights = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ (2 * (known.genders == "m") - 1))
    guessed = defaultdict(lambda: "m")
    for group in clean:
        for person in np.unique(group.people):
            leaning = group.vectors[group.people == person].mean(axis=0) @ weights[:-1] + weights[-1]
            guessed[person] = "m" if leaning > 0 else "f"
    return [
        replace(group, genders=np.where(group.genders == "", [guessed[own] for own in group.people], group.genders))
        for group in groups
    ]


def classes(models, tests):
    """Which of models × tests are true pairs, and which are impostors."""
    one = models.people[:, None] == tests.people
    apart = (models.clips[:, None] & tests.clips == 0) & (models.sessions[:, None] & tests.sessions == 0)
    return one & apart, ~one & (models.genders[:, None] == tests.genders)


def enrolments(group, rng):
    """A model from several clips for each person who can spare one, or a session, for the test."""
    models = []
    for person in np.unique(group.people):
        own = group[group.people == person]
        own = own[own.sessions == own.sessions[0]] if own.sessions.any() else own[1:]
        if len(own) > 1:
            own = own[: rng.integers(2, len(own) + 1)]
            summed = {name: getattr(own, name).sum(keepdims=True) for name in ("seconds", "recordings", "clips")}
            vector, length = own.vectors.mean(axis=0, keepdims=True), own.lengths.mean(keepdims=True)
            models.append(replace(own[:1], vectors=unit_length(vector), lengths=length, **summed))
    return joined([group[:0], *models])


def meetings(groups):
    """Each group with itself, clean speech with some conditions, and one telephone line with another."""
    for number, first in enumerate(groups):
        yield first, first
        for second in groups[number + 1 :]:
            if (first.population, first.part) == (second.population, second.part) and (
                (first.kind == "clean" and second.kind in ACROSS) or first.kind == second.kind == "telephone"
            ):
                yield first, second


def one_clip_each(group, count, rng):
    """Of up to `count` people, drawn at random. Those with a second clip, who can be tested, are likelier."""
    shuffled = group[rng.permutation(len(group))]
    return shuffled[np.sort(np.unique(shuffled.people, return_index=True)[1])[:count]]


def mixed(enrolled, groups, count, rng):
    """The `enrolled`, and so many people from three other populations."""
    foreign = [group for group in groups if group.population != enrolled.population]
    drawn = [one_clip_each(foreign[row], -(-count // 3), rng) for row in rng.choice(len(foreign), 3)]
    return joined([enrolled, *drawn])


def under_many_names(enrolled, group):
    """The `enrolled`, and every clip of the first three of them as a speaker of its own."""
    return joined([enrolled, group[np.isin(group.people, enrolled.people[:3])]])
