"""Scoring trials while the test vectors stream past, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from svkit.backend.distance import paired_dots
from svkit.backend.plda import PLDA
from svkit.backend.scorers import PldaScorer, Scorer, Seconds, SvmScorer, distance_scorer
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores, plan_trials
from svkit.io.vectors import Vectors, block_rows
from svkit.lists.labels import Labels, Runs
from svkit.training.inputs import load_norm

MANY_TERMS = 1 << 24  # more than these are held in the scorer's own precision, to save memory

# Takes raw test vectors, their seconds, and each trial's model row and row among those vectors. It can be pickled.
PairScorer = Callable[[np.ndarray, Seconds, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Models:
    """The models of a vector archive, or of an archive of SVMs."""

    archive: Archive
    labels: Labels
    silent: np.ndarray
    runs: Runs | None  # each model's rows among the vectors; None for SVMs

    @classmethod
    def open(cls, archive: Archive) -> Self:
        if archive.kind == "svms":
            return cls(archive, archive.get(Labels), archive.read("no_speech"), None)
        runs = Vectors.open(archive).models()
        return cls(archive, runs.labels, runs.sizes == 0, runs)

    def terms(self, scorer: Scorer, wanted: np.ndarray | None = None) -> np.ndarray:
        """A row of terms for `scorer`, for the models numbered in `wanted` (in order), or for all."""
        count, terms = len(self.labels if wanted is None else wanted), np.zeros((0, 0))
        for own, block in self._blocks(scorer, wanted):
            if not len(terms):
                many = count * block.shape[1] > MANY_TERMS
                terms = np.empty((count, block.shape[1]), scorer.precision if many else np.float64)
            terms[own] = block
        return terms

    def _blocks(self, scorer: Scorer, wanted: np.ndarray | None) -> Iterator[tuple[slice, np.ndarray]]:
        if self.runs is not None:
            runs = self.runs if wanted is None else self.runs[wanted]
            for own, pooled in pooled_vectors(scorer, self.archive, runs):
                yield own, scorer.model_terms(pooled, runs.sizes[own])
            return
        rows = np.arange(len(self.labels)) if wanted is None else wanted
        biases, step = self.archive.read("biases"), block_rows(self.archive.shape("weights")[1])
        for own in (slice(start, start + step) for start in range(0, len(rows), step)):
            first, last = rows[own][[0, -1]]
            weights = self.archive.read("weights", slice(first, last + 1))[rows[own] - first]
            yield own, np.column_stack([weights, biases[rows[own]]])


def scorer_of(scores: Archive, trained: Archive | None, *inputs: Archive) -> Scorer:
    """The scorer that made `scores`, from the norm or PLDA that it was `trained` with.

    `inputs` are the vectors and SVMs that it is to score.
    """
    vectors, svms = ([archive for archive in inputs if archive.kind == kind] for kind in ("vectors", "svms"))
    if scores.stage == "score-distance":
        return distance_scorer(load_norm(trained, *vectors), **scores.settings)
    if scores.stage == "score-plda" and trained:
        return PldaScorer(load_norm(trained, *vectors), plda=trained.get(PLDA, "plda"))
    chains = [load_norm(archive, *vectors) for archive in svms]
    if not chains[0].equals(chains[-1]):
        raise UserError(f"{svms[0].path} and {svms[-1].path} were trained with different chains. Use the same --norm.")
    return SvmScorer(chains[0])


def pooled_vectors(scorer: Scorer, vectors: Archive, runs: Runs) -> Iterator[tuple[slice, np.ndarray]]:
    """Ranges of the `runs` of rows of `vectors`, each with the one vector that `scorer` makes of every run."""
    (count, dimension), seconds = vectors.shape("vectors"), vectors.find("seconds")
    batches = runs.batches(block_rows(dimension))
    spans = [slice(rows.min(), rows.max() + 1) if len(rows) else slice(0, 0) for _, rows in batches]
    scattered = sum(span.stop - span.start for span in spans) > 2 * count  # the rows would be read many times
    whole = vectors.read("vectors") if scattered else None
    for (own, rows), span in zip(batches, spans, strict=True):
        raw = vectors.read("vectors", span)[rows - span.start] if whole is None else whole[rows]
        yield own, scorer.pool(raw.astype(np.float64), runs.sizes[own], None if seconds is None else seconds[rows])


def score_trials(job: Job, scorer: Scorer, enroll: Archive, test: Archive, trials: Path | None) -> Scores:
    """Score the list `trials`, or every pair for None, with `scorer` and on the threads or workers of `job`.

    `enroll` holds the models' raw vectors or their SVMs, and `test` the raw test vectors.
    """
    models = Models.open(enroll)
    pairs = partial(_score_pairs, scorer, models.terms(scorer))
    return score_vectors(job, pairs, models.labels, models.silent, enroll.path, test, trials)


def score_vectors(
    job: Job, scorer: PairScorer, models: Labels, silent: np.ndarray, source: Path, test: Archive, trials: Path | None
) -> Scores:
    """As `score_trials`, for a `scorer` that is any function. The `models` came from `source`.

    The mask `silent` marks those without speech.
    """
    tests = Vectors.open(test)
    plan = plan_trials(trials, models, tests.labels, (source, test.path))
    order, blocks = np.argsort(plan.test_rows, kind="stable"), tests.blocks()
    members = np.split(order, np.searchsorted(plan.test_rows[order], [rows.start for rows in blocks[1:]]))
    tasks = [
        (rows, tests.seconds(rows), plan.model_rows[own], plan.test_rows[own] - rows.start)
        for rows, own in zip(blocks, members, strict=True)
        if len(own)
    ]
    values = np.empty(len(order))
    values[order] = np.concatenate(list(job.map(_score_block, (scorer, test), tasks, "scoring")))
    return plan.scored(values, silent, tests.no_speech)


def _score_block(shared: tuple[PairScorer, Archive], task: tuple[slice, Seconds, np.ndarray, np.ndarray]) -> np.ndarray:
    scorer, test = shared
    return scorer(test.read("vectors", task[0]).astype(np.float64), *task[1:])


def _score_pairs(
    scorer: Scorer, terms: np.ndarray, tests: np.ndarray, seconds: Seconds, models: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    return scorer.from_dots(paired_dots(terms, scorer.test_terms(scorer.normalise(tests, seconds)), models, rows))
