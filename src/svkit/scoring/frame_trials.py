"""Scoring trials while the test frames stream past, a slice at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from svkit.engine.stage import Call
from svkit.gmm.model import GMM
from svkit.io.clients import Clients
from svkit.io.features import Features, Slice, whole_runs
from svkit.io.scores import plan_trials

MODELS_PER_READ = 32

Shared = TypeVar("Shared")
Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class TrialTask:
    """Some whole test utterances, and their trials, sorted by model and then by test."""

    speech: Slice
    models: np.ndarray  # each trial's row among the clients
    tests: np.ndarray  # and among these utterances

    def by_client(self, clients: Clients) -> Iterator[tuple[int, GMM, np.ndarray]]:
        """Each client that is needed: its row, its mixture and its tests."""
        for trials, rows, places, mixtures in self.blocks(clients, MODELS_PER_READ, Clients.models):
            tests = np.split(self.tests[trials], np.flatnonzero(np.diff(places)) + 1)
            yield from zip(rows.tolist(), mixtures, tests, strict=True)

    def blocks(
        self, clients: Clients, size: int, load: Callable[[Clients, np.ndarray], Loaded]
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray, Loaded]]:
        """For each `size` of the `clients` that are needed: their trials and rows, and each trial's place in those.

        Last comes what `load` makes of those rows.
        """
        needed, starts, places = np.unique(self.models, return_index=True, return_inverse=True)
        for first, trials in zip(range(0, len(needed), size), _between(starts[::size], len(places)), strict=True):
            rows = needed[first : first + size]
            yield trials, rows, places[trials] - first, load(clients, rows)


def _trial_tasks(
    features: Features, model_rows: np.ndarray, test_rows: np.ndarray, most: int
) -> tuple[list[TrialTask], np.ndarray]:
    """Tasks of at `most` so many utterances, and the place of each of their trials in the given list."""
    needed, places = np.unique(test_rows, return_inverse=True)
    parts = whole_runs(features.frame_counts[needed], most)
    owners = np.repeat(np.arange(len(parts)), [part.stop - part.start for part in parts])[places]
    order = np.argsort(owners, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(owners))[:-1])
    tasks = [
        TrialTask(features.select(needed[part]), model_rows[own], places[own] - part.start)
        for part, own in zip(parts, members, strict=True)
    ]
    return tasks, order


def write_scores(
    runs: list[Call],
    scorer: Callable[[Shared, TrialTask], np.ndarray],
    shared: Shared,
    clients: Sequence[Clients],
    most: int = 4096,
) -> list[str]:
    """Score the same trials for several runs of a stage, and return their summaries.

    Args:
        runs: Their arguments are the same `feats` and `trials`, and each one's writer, `scores`.
        scorer: Gives trials × runs for a task.
        shared: What the scorer needs besides.
        clients: Each run's index of the models. All have the same labels.
        most: The most test utterances in one task.
    """
    (job, _, given), first = runs[0], clients[0]
    features = Features.open(given["feats"])
    plan = plan_trials(given["trials"], first.labels, features.labels, (first.archive.path, features.archive.path))
    tasks, order = _trial_tasks(features, plan.model_rows, plan.test_rows, most)
    values, summaries = np.empty((len(runs), len(order))), []
    values.T[order] = np.concatenate(list(job.map(scorer, shared, tasks, "scoring")))
    for (_, _, arguments), models, own in zip(runs, clients, values, strict=True):
        result = plan.scored(own, models.no_speech, features.frame_counts == 0)
        arguments["scores"].put("", result)
        summaries.append(result.summary())
    return summaries


def _between(starts: np.ndarray, stop: int) -> list[slice]:
    return list(map(slice, starts, [*starts[1:], stop]))
