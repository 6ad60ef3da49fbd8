"""Scoring trials while the test vectors stream past, a block at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from svkit.engine.job import Job
from svkit.io.archive import Archive
from svkit.io.labels import Labels
from svkit.io.scores import Scores, plan_trials
from svkit.io.vectors import Vectors

# Takes raw test vectors, and each trial's model row and row among those vectors. It can be pickled.
Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def score_vectors(
    job: Job, scorer: Scorer, models: Labels, silent: np.ndarray, source: Path, test: Archive, trials: Path | None
) -> Scores:
    """Score the trials of the `models`, which came from `source`; the `silent` ones have no speech."""
    tests = Vectors.open(test)
    plan = plan_trials(trials, models, tests.labels, (source, test.path))
    order, blocks = np.argsort(plan.test_rows, kind="stable"), tests.blocks()
    members = np.split(order, np.searchsorted(plan.test_rows[order], [rows.start for rows in blocks[1:]]))
    tasks = [
        (rows, plan.model_rows[own], plan.test_rows[own] - rows.start)
        for rows, own in zip(blocks, members, strict=True)
        if len(own)
    ]
    values = np.empty(len(order))
    values[order] = np.concatenate(list(job.map(_score_block, (scorer, test), tasks, "scoring")))
    return plan.scored(values, silent, tests.no_speech)


def _score_block(shared: tuple[Scorer, Archive], task: tuple[slice, np.ndarray, np.ndarray]) -> np.ndarray:
    (scorer, test), (rows, model_rows, test_rows) = shared, task
    return scorer(test.read("vectors", rows).astype(np.float64), model_rows, test_rows)
