"""Vectors from archives, as points on a plane."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.vectors import Vectors
from svkit.report.protocol import open_if_archive
from svkit.training.inputs import load_norm

MOST_POINTS = 2000
MOST_VALUES = 1 << 24  # so that long supervectors fit in memory


def sampled_vectors(
    archives: Sequence[Archive], norm: Archive | None, speakers: Sequence[str] = (), seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """No more vectors than a map can show, and the speaker of each. Rows without speech are left out.

    Args:
        archives: Vectors of one kind.
        norm: An archive whose normalisation is applied to them.
        speakers: If any are given, only their vectors are read.
        seed: Seeds the choice, where there are too many.
    """
    normalise, rng = load_norm(norm, *archives), np.random.default_rng(seed)
    vectors, names = [], []
    for index in map(Vectors.open, archives):
        rows = np.flatnonzero(~index.no_speech & (np.isin(index.labels.speakers, speakers) | (not speakers)))
        most = max(3, min(MOST_POINTS, MOST_VALUES // index.dimension) // len(archives))
        rows = np.sort(rng.permutation(rows)[:most])
        vectors.append(index.archive.read("vectors", rows).astype(np.float64).reshape(-1, index.dimension))
        names.append(index.labels.speakers[rows])
    return normalise(np.concatenate(vectors)), np.concatenate(names)


def scored_vectors(scores: Path) -> tuple[Archive, Archive | None] | None:
    """The test vectors behind the file `scores`, and what holds their normalisation. None if there are none."""
    archive = open_if_archive(scores)
    for step in reversed(archive.history(lost=lambda *_: None) if archive else []):
        try:
            tests = [parent for parent in step.parents("test") if parent.kind == "vectors"]
            norms = [*step.parents("norm"), *step.parents("svms")] if tests else []
        except UserError:  # deleted, or made anew
            continue
        if archive and tests and np.isin(archive.get(Scores).tests.ids, Vectors.open(tests[0]).labels.ids).all():
            return tests[0], next(iter(norms), None)
    return None
