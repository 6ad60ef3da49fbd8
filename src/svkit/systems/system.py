"""A fitted system: it describes recordings, enrols speakers from their descriptions, and scores them against others."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from svkit.backend.scorers import DistanceScorer
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.engine.source import plugin_digests
from svkit.extraction.embeddings import EmbeddingSettings
from svkit.io.digests import digest_of
from svkit.io.features import runs
from svkit.networks.embedder import Embedder
from svkit.networks.front_ends import FRONT_ENDS
from svkit.systems.describers import SILENT, Arrays, BySpeaker, Describer, Listener, NetworkListener, Signals, Spoken
from svkit.systems.lineage import Lineage, NetworkFile
from svkit.systems.matchers import Matcher, VectorMatcher, nested, within

COSINE = {"metric": "cosine", "average": "normalised"}  # as the makers of networks score
TASK_SECONDS = 20  # a front end is quicker on several short recordings together; a network takes each alone


class FittedSystem:
    """One or more `matchers`, each of which gives a column of scores, and a name for each. Threads may share it.

    A recording's description and speakers' models are both plain arrays by name. Models have a row for each speaker.
    """

    def __init__(self, matchers: Sequence[Matcher], names: Sequence[str]) -> None:
        self.matchers, self.names = list(matchers), list(names)
        self.key = digest_of(sorted({matcher.lineage.key for matcher in matchers}))  # models fit a system with theirs
        leaves = [leaf for matcher in matchers for leaf in matcher.leaves]
        self.enrolled_from = _distinct([leaf.enrolled.recorded for leaf in leaves])
        self.describers = _distinct([*self.enrolled_from, *(leaf.tested for leaf in leaves)])
        self.listeners: list[Listener] = [own.listener for own in _distinct([own.listener for own in self.describers])]
        self.rate = max(listener.options.sample_rate for listener in self.listeners)

    @classmethod
    def of_network(cls, source: str | Path, front_end: str = "auto") -> Self:
        """The cosine between a test's vector and the mean of an enrolment's unit vectors.

        Args:
            source: The network's name, its place on the hub, or its file.
            front_end: Who made it, if its file does not say.
        """
        file = NetworkFile.read(source, front_end)
        settings = EmbeddingSettings(network=Path(source).name, front_end=file.network.front_end, channel="mix")
        plugins = tuple(plugin_digests([FRONT_ENDS.module_of(settings.front_end)]).values())
        vectors = Lineage("extract-embeddings", to_values(settings), {"network": [file]}, plugins)
        scores = Lineage("score-distance", COSINE, {"enroll": [vectors], "test": [vectors]})
        listener = NetworkListener(vectors, settings, settings.embedder(file.network))
        scorer = DistanceScorer(metric=COSINE["metric"], average=COSINE["average"])
        return cls([VectorMatcher(scores, listener, listener, scorer)], ["cosine"])

    def describe(self, job: Job, signals: Sequence[np.ndarray], rate: int | Sequence[int]) -> list[Arrays]:
        """A description of each recording, which serves both for enrolling and as a test.

        Args:
            job: Shares out the work.
            signals: Mono, in the range of 16-bit integers. They may be any stretches of a longer recording.
            rate: That of all the signals, or of each.
        """
        rates = np.broadcast_to(rate, len(signals)).tolist()
        alone = any(isinstance(listener, NetworkListener) for listener in self.listeners)
        sizes = [TASK_SECONDS if alone else len(own) / hertz for own, hertz in zip(signals, rates, strict=True)]
        tasks = [Signals(signals[start:stop], rates[start:stop]) for start, stop in runs(sizes, TASK_SECONDS)]
        return [own for part in job.map(_describe, self.describers, tasks, local=True) for own in part]

    def seconds(self, described: Arrays) -> float:
        """The speech that every front end found in a `described` recording."""
        return min(describer.of(described).seconds for describer in self.describers)

    def enroll(self, job: Job, groups: BySpeaker) -> Arrays:
        """A model for each of the `groups` of described recordings, in order. The `job` shares out the work."""
        return nested({matcher.lineage.key: matcher.enroll(job, groups) for matcher in self.matchers})

    def score(self, job: Job, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        """`models` × described `tests` × matchers, on the `job`'s threads. Without speech, a score is -inf."""
        return np.stack([own.score(job, within(models, own.lineage.key), tests) for own in self.matchers], axis=-1)

    @cached_property
    def embedder(self) -> Embedder | None:
        """The network, if the system is just the cosine of its vectors. The three methods below are for that case."""
        matcher, (describer, *others) = self.matchers[0], self.describers
        if len(self.matchers) > 1 or others or type(matcher) is not VectorMatcher or matcher.lineage.one("norm"):
            return None
        is_cosine = matcher.lineage.settings == COSINE
        return describer.embedder if is_cosine and isinstance(describer, NetworkListener) else None

    def described(self, vector: np.ndarray, seconds: float) -> Arrays:
        """The description of a recording whose `vector` and `seconds` of speech the only listener has given."""
        signals, spoken = Signals([np.zeros(0)], [self.rate]), Spoken(vector[None], seconds) if seconds else SILENT
        signals.once(self.listeners[0].lineage.key, lambda: [spoken])
        return {key: value for own in self.describers for key, value in own.entry(own(signals)[0]).items()}

    def model_vectors(self, models: Arrays) -> np.ndarray:
        """For each of the `models`, the direction of the mean of its unit vectors, at its vectors' mean length."""
        own = within(models, self.matchers[0].lineage.key)
        return np.asarray(own["terms"] * own["length"])

    def test_vectors(self, tests: Sequence[Arrays]) -> np.ndarray:
        """The network's own vector of each of the described `tests`; zeros without speech."""
        assert self.embedder
        vectors = np.zeros((len(tests), self.embedder.network.dimension), np.float32)
        for row, test in enumerate(tests):
            if len(found := self.describers[0].of(test).rows):
                vectors[row] = found[0]
        return vectors


def _distinct(describers: list[Describer]) -> list[Describer]:
    return list({describer.lineage.key: describer for describer in reversed(describers)}.values())[::-1]


def _describe(describers: list[Describer], signals: Signals) -> list[Arrays]:
    described: list[Arrays] = [{} for _ in signals.samples]
    fresh = Signals(signals.samples, signals.rates)  # what is made on the way goes when this task ends
    for describer in describers:
        for own, spoken in zip(described, describer(fresh), strict=True):
            own |= describer.entry(spoken)
    return described
