"""Matchers that change the scores of others: by any function, by a calibration, or against a cohort."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from svkit.backend.cohort import CohortMoments, Top, cohort_moments
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.scoring.score_norm import MODEL, TEST, Cohorts
from svkit.systems.describers import Arrays, BySpeaker, spoken_in
from svkit.systems.lineage import Lineage
from svkit.systems.matchers import Find, Matcher, VectorMatcher, nested, picked, within

OfModels = Callable[[Job, Arrays], CohortMoments]
OfTests = Callable[[Sequence[Arrays]], CohortMoments]


class Rescored(Matcher):
    """A `function` of the scores of one or more other matchers, its `parts`. Each gives it models × tests."""

    def __init__(self, lineage: Lineage, function: Callable[..., np.ndarray], *parts: Matcher) -> None:
        super().__init__(lineage, parts[0].enrolled, parts[0].tested)
        self.function, self.parts = function, parts

    def enroll(self, job: Job, groups: BySpeaker) -> Arrays:
        return self._together(job, [part.enroll(job, groups) for part in self.parts])

    def stored(self, job: Job, find: Find) -> Arrays:
        return self._together(job, [part.stored(job, find) for part in self.parts])

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        return np.asarray(self.function(*self._of_parts(models, tests)))

    @property
    def sources(self) -> list[Lineage]:
        return [source for part in self.parts for source in part.sources]

    @property
    def leaves(self) -> list[Matcher]:
        return [leaf for part in self.parts for leaf in part.leaves]

    @property
    def most_tests(self) -> int:
        return min(part.most_tests for part in self.parts)

    def _together(self, job: Job, models: list[Arrays]) -> Arrays:
        return nested({str(number): own for number, own in enumerate(models)}) | {"seconds": models[0]["seconds"]}

    def _of_parts(self, models: Arrays, tests: Sequence[Arrays]) -> list[np.ndarray]:
        return [part.compare(within(models, str(number)), tests) for number, part in enumerate(self.parts)]


class Calibrated(Rescored):
    """Its function is a `Calibration`, which also takes the seconds of speech on each side."""

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        scores = np.stack(self._of_parts(models, tests), axis=-1)
        sides = np.meshgrid(models["seconds"], [self.tested.of(test).seconds for test in tests], indexing="ij")
        seconds = np.stack(sides, axis=-1).reshape(-1, 2) if models["seconds"].min() > 0 else None
        return self.function(scores.reshape(-1, len(self.parts)), seconds).reshape(scores.shape[:2])


class Normalised(Rescored):
    """The moments of a model's cohort scores are found when it is enrolled, and stored with it."""

    def __init__(self, lineage: Lineage, raw: Matcher, of_models: OfModels | None, of_tests: OfTests | None) -> None:
        super().__init__(lineage, np.asarray, raw)
        self.of_models, self.of_tests = of_models, of_tests

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        (raw,), sides = self._of_parts(models, tests), []
        if self.of_models:
            sides.append((CohortMoments(*models["cohort"].T), np.arange(len(raw))[:, None]))
        if self.of_tests:
            sides.append((self.of_tests(tests), np.arange(len(tests))))
        if any(moments.flat.any() for moments, _ in sides):
            raise UserError("The scores against the cohort do not vary. Bundle a system with a larger cohort.")
        return np.asarray(np.mean([moments.standardise(raw, owners) for moments, owners in sides], axis=0))

    def _together(self, job: Job, models: list[Arrays]) -> Arrays:
        together = super()._together(job, models)
        if self.of_models:
            moments = self.of_models(job, within(together, "0"))
            together["cohort"] = np.column_stack([moments.means, moments.deviations])
        return together


def by_vectors(lineage: Lineage, raw: VectorMatcher, top: Top, per: str) -> Normalised:
    """`raw` as the `lineage` normalised it with --z-cohort or --t-cohort. `top` and `per` are its settings."""
    archives = {side: own for side, name in ((MODEL, "z_cohort"), (TEST, "t_cohort")) if (own := lineage.one(name))}
    cohorts, from_dots = Cohorts(raw.scorer, archives, per), raw.scorer.from_dots

    def of_models(_: Job, models: Arrays) -> CohortMoments:
        return cohorts.for_models.moments(models["terms"], top, from_dots)

    def of_tests(tests: Sequence[Arrays]) -> CohortMoments:
        return cohorts.for_tests.moments(raw.test_terms(tests), top, from_dots)

    return Normalised(lineage, raw, of_models if MODEL in archives else None, of_tests if TEST in archives else None)


def by_scores(lineage: Lineage, raw: Matcher, top: Top) -> Normalised:
    """`raw` as the `lineage` normalised it with --z-scores or --t-scores, by its `top` cohort scores."""
    cohorts = {name: _cohort_of(own, raw.lineage) for name in ("z_scores", "t_scores") if (own := lineage.one(name))}

    @cache
    def recordings() -> list[Arrays]:
        return [raw.tested.entry(own) for own in spoken_in(cohorts["z_scores"]) if len(own.rows)]

    @cache
    def impostors() -> Arrays:
        models = raw.stored(Job("enroll", quiet=True), lambda _: cohorts["t_scores"])
        return picked(models, np.flatnonzero(models["seconds"]))

    def of_models(job: Job, models: Arrays) -> CohortMoments:
        return _moments(np.nan_to_num(raw.score(job, models, recordings()), neginf=0), top)

    def of_tests(tests: Sequence[Arrays]) -> CohortMoments:
        return _moments(raw.compare(impostors(), tests).T, top)

    return Normalised(
        lineage, raw, of_models if "z_scores" in cohorts else None, of_tests if "t_scores" in cohorts else None
    )


def _moments(scores: np.ndarray, top: Top) -> CohortMoments:
    """Of each row."""
    return cohort_moments(scores.ravel(), np.repeat(np.arange(len(scores)), scores.shape[1]), len(scores), top)


def _cohort_of(scores: Lineage, raw: Lineage) -> Archive:
    """The archive that stood in for one side of the trials, where the `scores` are otherwise made as the `raw` ones."""
    keys, raw_keys = scores.input_keys, raw.input_keys
    differing = [argument for argument in keys | raw_keys if keys.get(argument) != raw_keys.get(argument)]
    if len(differing) != 1 or not isinstance(own_side := raw.one(differing[0]), Lineage):
        raise UserError(
            f"The cohort was scored by `svk {scores.stage}` with other inputs than the trials: {', '.join(differing)}. "
            "Score both with the same models."
        )
    cohort = scores.one(differing[0])
    return cohort if isinstance(cohort, Archive) else _cohort_of(cohort, own_side)
