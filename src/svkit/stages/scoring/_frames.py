"""Scoring trials while the test frames stream past, a slice at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from svkit.engine.job import Job
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.features import SLICE_FRAMES, Features, Slice, runs
from svkit.io.scores import Scores, plan_trials

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class TrialTask:
    """Some whole test utterances, and their trials, sorted by model and then by test."""

    speech: Slice
    models: np.ndarray  # each trial's row among the clients
    tests: np.ndarray  # and among these utterances

    def blocks(self, size: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each `size` of the models that are needed: their trials, their rows, and each trial's place in those."""
        rows, starts, places = np.unique(self.models, return_index=True, return_inverse=True)
        for first, trials in zip(range(0, len(rows), size), _between(starts[::size], len(places)), strict=True):
            yield trials, rows[first : first + size], places[trials] - first


def trial_tasks(
    features: Features, model_rows: np.ndarray, test_rows: np.ndarray, most: int = 4096
) -> tuple[list[TrialTask], np.ndarray]:
    """Tasks of at `most` so many utterances, and the place of each of their trials in the given list."""
    needed, places = np.unique(test_rows, return_inverse=True)
    bounds = list(runs(np.maximum(features.frame_counts[needed], -(-SLICE_FRAMES // most)), SLICE_FRAMES))
    owners = np.repeat(np.arange(len(bounds)), [stop - start for start, stop in bounds])[places]
    order = np.argsort(owners, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(owners))[:-1])
    tasks = [
        TrialTask(features.select(needed[start:stop]), model_rows[own], places[own] - start)
        for (start, stop), own in zip(bounds, members, strict=True)
    ]
    return tasks, order


def score_frames(
    job: Job,
    scorer: Callable[[Shared, TrialTask], np.ndarray],
    shared: Shared,
    clients: Clients,
    feats: Archive,
    trials: Path | None,
    most: int = 4096,
) -> Scores:
    features = Features.open(feats)
    plan = plan_trials(trials, clients.labels, features.labels, (clients.archive.path, feats.path))
    tasks, order = trial_tasks(features, plan.model_rows, plan.test_rows, most)
    values = np.empty(len(order))
    values[order] = np.concatenate(list(job.map(scorer, shared, tasks, "scoring")))
    return plan.scored(values, clients.no_speech, features.frame_counts == 0)


def _between(starts: np.ndarray, stop: int) -> list[slice]:
    return list(map(slice, starts, [*starts[1:], stop]))
