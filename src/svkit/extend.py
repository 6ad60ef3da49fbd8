"""What a plugin imports. A function on arrays becomes a stage, and a name that a system can use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from svkit.backend.checks import require_result
from svkit.backend.norm import LINKS, Development, LinkKind, NormChain
from svkit.backend.scorers import Scorer, Seconds
from svkit.engine.arguments import ENROLL, SAME, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.experiment.graph import Node
from svkit.experiment.system import SCORERS, VECTOR_KINDS, Comparison, Part, System
from svkit.experiment.wiring.features import features
from svkit.experiment.wiring.vector_scorers import norm
from svkit.experiment.wiring.vectors import enrolment_vectors, vectors
from svkit.io.archive import Archive
from svkit.io.features import Features, Pools
from svkit.io.vectors import block_rows, write_vector_index
from svkit.io.writer import Writer
from svkit.networks.front_ends import FRONT_ENDS, NetworkFrontEnd
from svkit.registry import use_plugin
from svkit.scoring.vector_trials import Models, score_vectors
from svkit.systems.describers import Arrays, Derived, Describer
from svkit.systems.lineage import Lineage
from svkit.systems.loading import FITTED, fitted
from svkit.systems.matchers import Matcher, VectorMatcher
from svkit.systems.rescored import Rescored
from svkit.systems.transforms import TRANSFORMS
from svkit.training.inputs import NORM, load_norm

__all__ = [
    "FITTED",
    "FRONT_ENDS",
    "LINKS",
    "SCORERS",
    "TRANSFORMS",
    "VECTOR_KINDS",
    "Comparison",
    "Derived",
    "Development",
    "LinkKind",
    "Matcher",
    "NetworkFrontEnd",
    "Part",
    "Rescored",
    "System",
    "fitted",
    "scorer",
    "use_plugin",
    "vector_kind",
]

PairFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
FrameFunction = Callable[[np.ndarray], np.ndarray]


def scorer(name: str) -> Callable[[PairFunction], PairFunction]:
    """Make a function the scorer `name`, and the stage `svk score-NAME`.

    It takes the normalised vectors of the models and of the tests, a row for each trial, and returns a score for each.
    """

    def declare(function: PairFunction) -> PairFunction:
        def run(
            job: Job, _: NoSettings, enroll: Archive, test: Archive, trials: Path | None, scores: Writer, norm: Any
        ) -> str:
            models, chain = Models.open(enroll), load_norm(norm, enroll, test)
            pairs = partial(_score_pairs, name, function, chain, models.terms(Scorer(chain)))
            scores.put("", result := score_vectors(job, pairs, models.labels, models.silent, enroll.path, test, trials))
            return result.summary()

        def wire(system: System, task: Comparison) -> Node:
            sides: dict[str, Any] = {
                "enroll": enrolment_vectors(system, task.enroll),
                "test": vectors(system, task.test),
            }
            chain = norm(system, task.negatives)
            return system.node(f"score-{name}", task.path, trials=task.trials, norm=chain, **sides)

        def load(made: Lineage) -> Matcher:
            sides = fitted(made.one("enroll")), fitted(made.one("test"))
            return _PairMatcher(made, *sides, Scorer(load_norm(made.one("norm"))), name, function)

        stage(
            NoSettings,
            ReadsArchive("enroll", "the models' vectors", "vectors", speech=ENROLL),
            ReadsArchive("test", "test vectors", "vectors", speech=TEST),
            TRIALS,
            WritesArchive("scores", "a score per trial", "scores"),
            NORM,
        )(_named(run, f"score-{name}", function))
        SCORERS.add(name)(wire)
        FITTED.add(f"score-{name}")(_named(load, f"score-{name}", function))
        return function

    return declare


def vector_kind(name: str) -> Callable[[FrameFunction], FrameFunction]:
    """Make a function the kind of vector `name`, and the stage `svk extract-NAME`.

    It takes the speech frames of one utterance, a row each, and returns one vector. A model is the mean of its vectors.
    """

    def declare(function: FrameFunction) -> FrameFunction:
        def run(job: Job, _: NoSettings, feats: Archive, vectors: Writer) -> str:
            index = Features.open(feats)
            made = [row for rows in job.map(_describe, function, index.pools(), "extracting") for row in rows]
            speech = _as_vectors(name, made) if made else np.zeros((0, 1))
            matrix = np.zeros((len(index.labels), speech.shape[1]), np.float32)
            matrix[index.frame_counts > 0] = speech
            vectors.origin["model"] = {"kind": name}
            vectors.put("vectors", matrix)
            write_vector_index(vectors, index.labels, index.frame_counts == 0, index.model2utt)
            return f"{len(matrix):,} vectors of {matrix.shape[1]:,} dimensions"

        def wire(system: System, part: Part, per: str) -> Node:
            return system.node(f"extract-{name}", f"vectors/{name}{{}}/{part.name}.h5", feats=features(system, part))

        def load(made: Lineage) -> Describer:
            return Derived(
                made,
                fitted(made.one("feats")),
                lambda frames: _as_vectors(name, [function(own.copy()) for own in frames]),
            )

        stage(
            NoSettings,
            ReadsArchive("feats", "the features to describe", "features", speech=SAME),
            WritesArchive("vectors", "a vector for each utterance", "vectors"),
        )(_named(run, f"extract-{name}", function))
        VECTOR_KINDS.add(name)(wire)
        FITTED.add(f"extract-{name}")(_named(load, f"extract-{name}", function))
        return function

    return declare


@dataclass(frozen=True, eq=False)
class _PairMatcher(VectorMatcher):
    name: str
    function: PairFunction

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        shape = len(models["terms"]), len(tests)
        trials = np.indices(shape).reshape(2, -1)
        sides = NormChain.fitted(), models["terms"], self.test_terms(tests)
        return _score_pairs(self.name, self.function, *sides, None, *trials).reshape(shape)


def _named(run: Callable[..., Any], command: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """As if the user's module had defined it, so that an edit there redoes its results."""
    run.__name__, run.__module__, run.__doc__ = command, function.__module__, function.__doc__
    return run


def _score_pairs(
    name: str,
    function: PairFunction,
    chain: NormChain,
    models: np.ndarray,
    tests: np.ndarray,
    seconds: Seconds,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    tests, step = chain(tests), block_rows(models.shape[1])
    blocks = (slice(start, start + step) for start in range(0, len(rows), step))
    found = ((function(models[rows[block]], tests[columns[block]]), len(rows[block])) for block in blocks)
    return np.concatenate([require_result(own, f"scorer {name}", "a score for each row", size) for own, size in found])


def _describe(function: FrameFunction, task: Pools) -> list[np.ndarray]:
    return [function(frames) for frames in np.split(task.read(), task.offsets[1:-1]) if len(frames)]


def _as_vectors(name: str, results: list[np.ndarray]) -> np.ndarray:
    source = f"kind of vector {name}"
    size = len(require_result(results[0], source, "one vector", None))
    return np.array([require_result(own, source, "one size for every utterance", size) for own in results], np.float32)
