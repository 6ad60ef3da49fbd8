"""From described recordings to speakers' models, and from those to scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svkit.backend.checks import require_result
from svkit.backend.scorers import DistanceScorer, Scorer, Seconds, run_means
from svkit.engine.job import Job
from svkit.errors import NoSpeech, UserError
from svkit.io.archive import Archive
from svkit.io.features import whole_runs
from svkit.io.vectors import Vectors
from svkit.systems.describers import Arrays, BySpeaker, Describer, Spoken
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

    def enroll(self, job: Job, groups: BySpeaker) -> Arrays:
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


@dataclass(frozen=True, eq=False)
class VectorMatcher(Matcher):
    """A model is a row of `terms`, whose dot product with a test's terms gives the score.

    It also has the mean `length` of its vectors, from which a calibration may judge how good they are.
    """

    scorer: Scorer

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        vectors, seconds = as_matrix([own for recordings in speakers for own in recordings])
        return self._models(vectors, np.array([len(recordings) for recordings in speakers]), seconds)

    def stored(self, job: Job, find: Find) -> Arrays:
        vectors = Vectors.open(find(self.enrolled.lineage))
        runs = vectors.models()
        models = self._models(vectors.read()[runs.rows], runs.sizes, vectors.seconds(runs.rows))
        return models | stored_seconds(runs.labels.seconds, runs.sizes == 0)

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        terms = models["terms"]
        return self.scorer.from_dots(terms @ self.test_terms(tests).astype(terms.dtype).T)

    def test_terms(self, tests: Sequence[Arrays]) -> np.ndarray:
        """A row for each of the described `tests`, which all have speech."""
        return self.scorer.test_terms(self.scorer.normalise(*as_matrix(list(map(self.tested.of, tests)))))

    def _models(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds) -> Arrays:
        terms = self.scorer.model_terms(self.scorer.pool(vectors, sizes, seconds), sizes)
        is_cosine = isinstance(self.scorer, DistanceScorer) and self.scorer.metric == "cosine"  # its terms are small
        length = run_means(np.linalg.norm(vectors, axis=1, keepdims=True), sizes)
        return {"terms": terms.astype(np.float32) if is_cosine else terms, "length": length}


def as_matrix(recordings: list[Spoken]) -> tuple[np.ndarray, np.ndarray]:
    """The vectors of some `recordings`, and their seconds."""
    if not recordings:
        raise NoSpeech("No speech was found to enrol from. Give a recording of someone speaking.")
    vectors = np.concatenate([own.rows for own in recordings], dtype=np.float64)
    return vectors, np.array([own.seconds for own in recordings])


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
