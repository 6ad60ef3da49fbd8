"""From described recordings to speakers' models, and from those to scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svkit.backend.checks import require_result
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.features import whole_runs
from svkit.systems.describers import Arrays, Describer, Groups, Spoken
from svkit.systems.lineage import Lineage

UNKNOWN_SECONDS = -1.0
Find = Callable[[Lineage], Archive]  # the archive that a run of a stage made


@dataclass(frozen=True, eq=False)
class Matcher:
    """Enrols speakers from what `enrolled` makes of their recordings, and scores what `tested` makes of a test.

    Models are arrays of fixed shapes with a row for each speaker. Among them are the `seconds` of speech enrolled.
    """

    lineage: Lineage
    enrolled: Describer
    tested: Describer

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        """The models of the `speakers`, without their seconds. A speaker may have no recordings."""
        raise NotImplementedError

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        """The scores of `models` × described `tests`, which all have speech."""
        raise NotImplementedError

    def stored(self, job: Job, find: Find) -> Arrays:
        """The models that the stages in `sources` made, whose archives we `find`."""
        raise UserError(
            f"The matcher of `svk {self.lineage.stage}` needs a method `stored`, to read a cohort's models."
        )

    @property
    def reads_archives(self) -> bool:
        """Whether it has its own `stored`, which a plugin's may lack."""
        return all(type(leaf).stored is not Matcher.stored for leaf in self.leaves)

    @property
    def sources(self) -> list[Lineage]:
        """The runs whose results are the models in an experiment."""
        return [self.enrolled.lineage]

    @property
    def leaves(self) -> list["Matcher"]:
        """Itself, or else the matchers whose scores it changes."""
        return [self]

    @property
    def most_tests(self) -> int:
        """That are compared at a time."""
        return 4096

    def enroll(self, job: Job, groups: Groups) -> Arrays:
        """A model for each of the `groups` of described recordings, made on the threads of the `job`."""
        speakers = self.enrolled.of_groups(groups)
        seconds = np.array([sum(own.seconds for own in recordings) for recordings in speakers], float)
        return self.train(job, speakers) | {"seconds": seconds}

    def score(self, job: Job, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        """As `compare`, on the threads of the `job`. A model or a test without speech scores -inf."""
        counts = np.array([min(len(leaf.tested.of(test).rows) for leaf in self.leaves) for test in tests], int)
        rows, columns = np.flatnonzero(models["seconds"]), np.flatnonzero(counts)
        scores = np.full((len(models["seconds"]), len(tests)), -np.inf)
        if len(rows) and len(columns):
            everyone = len(rows) == len(scores)
            parts = [columns[own] for own in whole_runs(counts[columns], self.most_tests)]
            tasks = [[tests[column] for column in part] for part in parts]
            found = job.map(self.compare, models if everyone else picked(models, rows), tasks, local=True)
            for part, own in zip(parts, found, strict=True):
                require_result(own, f"matcher of {self.lineage.stage}", "models × tests", len(rows), len(part))
                scores[np.s_[:, part] if everyone else np.ix_(rows, part)] = own
        return scores


class Rescored(Matcher):
    """A `function` of the scores of one or more other matchers, its `parts`. Each gives it models × tests."""

    def __init__(self, lineage: Lineage, function: Callable[..., np.ndarray], *parts: Matcher) -> None:
        super().__init__(lineage, parts[0].enrolled, parts[0].tested)
        self.function, self.parts = function, parts

    def enroll(self, job: Job, groups: Groups) -> Arrays:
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


def stored_seconds(seconds: np.ndarray | None, silent: np.ndarray) -> Arrays:
    """The entry of models from an archive, which may not know their `seconds`. The mask `silent` marks those with 0."""
    return {"seconds": np.where(silent, 0.0, UNKNOWN_SECONDS if seconds is None else seconds)}


def stacked(models: Sequence[Arrays]) -> Arrays:
    """The rows of several `models` of one system, in order."""
    return models[0] if len(models) == 1 else {name: np.concatenate([m[name] for m in models]) for name in models[0]}


def picked(models: Arrays, rows: np.ndarray | list[int] | slice) -> Arrays:
    """Some `rows` of the `models`."""
    return {name: values[rows] for name, values in models.items()}


def nested(parts: dict[str, Arrays]) -> Arrays:
    """The arrays of several `parts`, each under the name of its part."""
    return {f"{part}/{name}": values for part, arrays in parts.items() for name, values in arrays.items()}


def within(arrays: Arrays, part: str) -> Arrays:
    """One `part` of `nested` `arrays`."""
    return {name[len(part) + 1 :]: values for name, values in arrays.items() if name.startswith(f"{part}/")}
