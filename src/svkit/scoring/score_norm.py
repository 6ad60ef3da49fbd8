"""The moments of each model's and each test utterance's cohort scores, from stored scores or from the vectors."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from svkit.backend.cohort import Cohort, CohortMoments, Top, cohort_moments
from svkit.backend.scorers import Scorer, Seconds
from svkit.engine.job import Job
from svkit.errors import UserError, counted, examples
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.vectors import Vectors, block_rows
from svkit.lists.labels import Runs, group_runs
from svkit.scoring.vector_trials import Models, pooled_vectors

MODEL, TEST = "model", "test utterance"  # the two sides of a trial, as messages name them
MANY_UTTERANCES = 10_000  # in a larger cohort, each speaker is one member unless the user says otherwise


def standardised(raw: Scores, side: str, moments: CohortMoments, cohort: Archive) -> np.ndarray:
    """The `raw` scores, standardised by the `moments` that `cohort` gave each id of one `side`."""
    (ids, index), speech = _side(raw, side), ~raw.no_speech
    owners = index[speech]
    if len(stuck := ids[np.unique(owners[moments.flat[owners]])]):
        raise UserError(
            f"{cohort.path}: the cohort scores of {counted(len(stuck), side)} do not vary: {examples(stuck)}. "
            "Give a cohort of several speakers."
        )
    values = np.zeros(len(raw))
    values[speech] = moments.standardise(raw.scores[speech], owners)
    return values


def stored_moments(raw: Scores, side: str, archive: Archive, top: Top) -> CohortMoments:
    """For each id of one `side` of `raw`, the moments of its `top` cohort scores in the score `archive`."""
    cohort = archive.get(Scores)
    (ids, _), (known, owners) = _side(raw, side), _side(cohort, side)
    if len(missing := np.setdiff1d(ids, known)):
        raise UserError(
            f"{archive.path} has no cohort scores for {counted(len(missing), side)}: {examples(missing)}. "
            "--z-scores must have the same models as SCORES, and --t-scores the same test utterances."
        )
    moments = cohort_moments(cohort.scores[~cohort.no_speech], owners[~cohort.no_speech], len(known), top)
    rows = np.searchsorted(known, ids)
    return CohortMoments(moments.means[rows], moments.deviations[rows])


@dataclass(frozen=True)
class CohortMembers:
    """A cohort's members as normalised vectors, and how many utterances are behind each."""

    vectors: np.ndarray
    sizes: np.ndarray

    @classmethod
    def read(cls, scorer: Scorer, archive: Archive, per: str) -> Self:
        """Those of the vector `archive` that have speech, pooled by `scorer`.

        `per` is utterance, speaker, model, or auto: utterances unless there are very many.
        """
        cohort = Vectors.open(archive)
        size = len(cohort.labels)
        if per == "utterance" or (per == "auto" and size <= MANY_UTTERANCES):
            runs = Runs(cohort.labels, np.arange(size), np.ones(size, int))
        else:
            runs = group_runs(cohort.labels, cohort.model2utt if per == "model" else None)
        runs = runs.without(cohort.no_speech)
        runs = runs[_with_speech(archive, runs.sizes > 0)]
        return cls(np.concatenate([pooled for _, pooled in pooled_vectors(scorer, archive, runs)]), runs.sizes)


@dataclass(frozen=True)
class Cohorts:
    """The cohort of each side in `archives`, as a `scorer` meets it. Members are `per` utterance, speaker or auto."""

    scorer: Scorer
    archives: dict[str, Archive]
    per: str
    _members: dict[str, CohortMembers] = field(default_factory=dict)

    @cached_property
    def for_models(self) -> Cohort:
        """The members as tests."""
        return Cohort.of(self.scorer.test_terms(self._read(self.archives[MODEL]).vectors), self.scorer.precision)

    @cached_property
    def for_tests(self) -> Cohort:
        """The members as models. In S-norm each is one observation on both sides, or PLDA would not be symmetric."""
        if (archive := self.archives[TEST]).kind == "svms":
            svms = Models.open(archive)
            terms = svms.terms(self.scorer, _with_speech(archive, ~svms.silent))
        else:
            own = self._read(archive)
            terms = self.scorer.model_terms(
                own.vectors, np.ones_like(own.sizes) if MODEL in self.archives else own.sizes
            )
        return Cohort.of(terms, self.scorer.precision)

    def _read(self, archive: Archive) -> CohortMembers:
        if archive.digest not in self._members:
            per = "model" if self.per == "auto" and MODEL not in self.archives else self.per
            self._members[archive.digest] = CohortMembers.read(self.scorer, archive, per)
        return self._members[archive.digest]


@dataclass(frozen=True)
class Measure:
    """Gives the moments of the `top` scores against a `cohort`, under a `scorer`."""

    scorer: Scorer
    cohort: Cohort
    top: Top

    def of_terms(self, terms: np.ndarray) -> np.ndarray:
        """The mean and the deviation for each row of `terms`."""
        moments = self.cohort.moments(terms, self.top, self.scorer.from_dots)
        return np.column_stack([moments.means, moments.deviations])

    def of_tests(self, task: tuple[Archive, slice, np.ndarray, Seconds]) -> np.ndarray:
        """The same for a `task`: raw vectors, a range of their rows, those wanted in that range, and their seconds."""
        archive, block, rows, seconds = task
        vectors = archive.read("vectors", block)[rows].astype(np.float64)
        return self.of_terms(self.scorer.test_terms(self.scorer.normalise(vectors, seconds)))


def vector_moments(
    job: Job, raw: Scores, scorer: Scorer, sources: dict[str, Archive], cohorts: dict[str, Archive], top: Top, per: str
) -> dict[str, CohortMoments]:
    """For each id of `raw` on each side that has a cohort, the moments of its `top` scores against that cohort.

    `sources` has what `scorer` scored on each side, and `cohorts` that side's cohort, whose members are `per`
    utterance, speaker or auto. The work is shared out by `job`, and no more than a tile of scores is ever held.
    """
    both, members = len(cohorts) == 2, Cohorts(scorer, cohorts, per)
    found: dict[str, np.ndarray] = {}

    if TEST in cohorts:
        tests = Vectors.open(sources[TEST])
        test_rows = tests.labels.find(raw.tests.ids, "test utterances of the scores", sources[TEST].path)
        found[TEST] = _of_tests(job, Measure(scorer, members.for_tests, top), tests, test_rows)

    if cohort := cohorts.get(MODEL):
        models = Models.open(sources[MODEL])
        rows = models.labels.find(raw.models.ids, "models of the scores", sources[MODEL].path)
        found[MODEL], new = np.empty((len(rows), 2)), np.ones(len(rows), bool)
        if both and models.runs is not None and cohort.digest == cohorts[TEST].digest:
            twins = _twins(models.archive, models.runs[rows], tests, test_rows)
            new = twins < 0
            found[MODEL][~new] = found[TEST][twins[~new]]
        if new.any():
            found[MODEL][new] = _of_terms(
                job, Measure(scorer, members.for_models, top), models.terms(scorer, rows[new])
            )
    return {side: CohortMoments(*found[side].T) for side in cohorts}


def _of_tests(job: Job, measure: Measure, tests: Vectors, rows: np.ndarray) -> np.ndarray:
    tasks = [(tests.archive, block, own, tests.seconds(block.start + own)) for block, own in tests.split(rows)]
    return np.concatenate(list(job.map(Measure.of_tests, measure, tasks, "tests against the cohort")))


def _of_terms(job: Job, measure: Measure, terms: np.ndarray) -> np.ndarray:
    step = block_rows(terms.shape[1])
    tasks = [terms[start : start + step] for start in range(0, len(terms), step)]
    return np.concatenate(list(job.map(Measure.of_terms, measure, tasks, "models against the cohort", local=True)))


def _twins(enroll: Archive, models: Runs, tests: Vectors, test_rows: np.ndarray) -> np.ndarray:
    """For each model that is one vector, the place in `test_rows` of a test with that same vector; else -1.

    The two have the same cohort scores. In a list like VoxCeleb's, that is half of the work.
    """
    twins, single = np.full(len(models), -1), np.flatnonzero(models.sizes == 1)
    if len(single):
        places = {digest: place for place, digest in enumerate(_digests(tests.archive)[test_rows].tolist())}
        twins[single] = [places.get(digest, -1) for digest in _digests(enroll)[models[single].rows].tolist()]
    return twins


def _digests(archive: Archive) -> np.ndarray:
    count, dimension = archive.shape("vectors")
    step = block_rows(dimension)
    blocks = (archive.read("vectors", slice(start, start + step)) for start in range(0, count, step))
    digests = np.array([xxh3_64_intdigest(row.tobytes()) for block in blocks for row in block], np.uint64)
    seconds = archive.find("seconds")
    return digests if seconds is None else digests ^ seconds.astype(np.float64).view(np.uint64)


def _with_speech(cohort: Archive, speech: np.ndarray) -> np.ndarray:
    if speech.sum() < 2:
        members = counted(int(speech.sum()), "member")
        raise UserError(f"{cohort.path}: the cohort has {members} with speech. Give a cohort of several speakers.")
    return np.flatnonzero(speech)


def _side(scores: Scores, side: str) -> tuple[np.ndarray, np.ndarray]:
    """The side's ids, and each trial's place among them."""
    return (scores.models.ids, scores.model_index) if side == MODEL else (scores.tests.ids, scores.test_index)
