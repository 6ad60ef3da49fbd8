"""The other enrolled speakers show how alike the strangers around a speaker are. No labels are needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.calibration.placing import Placed

MOST_OTHERS = 64  # enrolled speakers who are looked at; more add little
PERHAPS_ONE, SURELY_ONE = 1.0, 3.0  # ratios from which two voices count as one person
NEARNESS = 2.0  # another speaker's weight is exp(NEARNESS × cosine), so that those of a like origin count most
HALF_TRUST = 4.0  # so many others get half the trust of a crowd
FOREIGN, AKIN = 0.1, 0.3  # the mean cosine with people of another origin, and with those who surely share one


@dataclass(frozen=True)
class Company:
    """The people who are enrolled beside each of some models."""

    others: Placed
    weights: np.ndarray  # models × others. A row's sum is the trust in it: 0 for nobody, and 1 for a crowd
    alike: np.ndarray  # 2 × models: the mean cosine of two of those people, by their vectors and by their own parts
    kinship: np.ndarray  # for each model, from 0 to 1: how surely those people are of its origin

    @classmethod
    def of(cls, models: Placed, others: Placed, ratios: np.ndarray, among: np.ndarray) -> Self:
        """The company of the `models` among some `others`, who may include them, under any number of names.

        `ratios` are those of models × others, and `among` those of others × others.
        """
        links = ((among > SURELY_ONE) | np.eye(len(others), dtype=bool)).astype(np.float32)
        strangers = (ratios < PERHAPS_ONE) & ((ratios > SURELY_ONE) @ links == 0)  # nor one person through a third
        cosines = models.vectors @ others.vectors.T
        weights = strangers * np.exp(NEARNESS * cosines)
        weights /= links.sum(axis=1)  # a person's names share one vote
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        repeated = (weights @ links * weights).sum(axis=1, keepdims=True)  # the chance that two draws give one person
        alike = [(weights @ (own @ own.T * (1 - links)) * weights).sum(axis=1) for own in (others.vectors, others.own)]
        kinship = np.interp((weights * cosines).sum(axis=1), (FOREIGN, AKIN), (0, 1))
        return cls(others, weights / (1 + HALF_TRUST * repeated), np.array(alike), kinship)

    def terms(self, models: Placed, tests: Placed, ratios: np.ndarray) -> Iterator[np.ndarray]:
        """For `models` × `tests`: the trust, and then its products with the company's mean cosines.

        `ratios` are those of others × tests. Whoever matches a test is left out, as perhaps the same person.
        """
        strangers, others = (ratios < SURELY_ONE).astype(np.float32), self.others
        yield (trust := self.weights @ strangers)
        kinds = (models.vectors, others.vectors, tests.vectors), (models.own, others.own, tests.own)
        for (first, between, second), alike in zip(kinds, self.alike, strict=True):
            yield (first @ between.T * self.weights) @ strangers
            yield self.weights @ (between @ second.T * strangers)
            yield trust * alike[:, None]
