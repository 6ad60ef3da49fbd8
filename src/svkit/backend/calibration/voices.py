"""A back end for a network's vectors that holds across populations. `recipes/network-calibration/` fits it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svkit.backend.calibration.caution import Caution
from svkit.backend.calibration.company import MOST_OTHERS, Company
from svkit.backend.calibration.placing import Anchors, Placed

MOST_RAISE = 0.75  # of a ratio, by the kin of a speaker. Other people are less alike than the impostors who come


@dataclass(frozen=True)
class VoiceBackEnd:
    """A pair's ratio is aᵀS b × s + aᵀO b, where s is the cosine of their own parts, and a and b are their traits."""

    anchors: Anchors
    slope: np.ndarray  # S and O, which are symmetric
    offset: np.ndarray
    least: np.ndarray  # the range of each trait that the fit met
    most: np.ndarray
    company_weights: np.ndarray  # of the `company_terms`
    caution: Caution

    def ratios(self, models: Placed, tests: Placed, company: Company | None = None) -> np.ndarray:
        """The log-likelihood ratios of `models` × `tests`, in the `company` of those models if there is any."""
        ratios = self.of_pairs(models, tests)
        if company is not None:
            terms = zip(self.company_weights.tolist(), self.company_terms(models, tests, company, ratios), strict=True)
            change = sum(weight * term for weight, term in terms)
            ratios = ratios + np.minimum(change, MOST_RAISE * company.kinship[:, None])
        known = np.minimum.outer(self.familiarity(models), self.familiarity(tests))
        return self.caution(np.where(ratios > 0, known * ratios, ratios).astype(float))

    def of_pairs(self, models: Placed, tests: Placed) -> np.ndarray:
        """The ratios of `models` × `tests` from the two voices alone, and before any caution."""
        first, second = (np.clip(own.traits, self.least, self.most) for own in (models, tests))
        return np.asarray(first @ self.slope @ second.T * (models.own @ tests.own.T) + first @ self.offset @ second.T)

    def familiarity(self, voices: Placed) -> np.ndarray:
        """1 for `voices` no stranger than those of the fit, and falling towards 0 beyond."""
        return np.asarray(np.exp(-np.maximum(voices.traits[:, -1] - self.most[-1], 0)))

    def company(self, models: Placed, enrolled: Placed) -> Company:
        """That of the `models` among the `enrolled` speakers, of whom an even sample is taken if they are many."""
        others = enrolled[:: -(-len(enrolled) // MOST_OTHERS)]
        return Company.of(models, others, self.of_pairs(models, others), self.of_pairs(others, others))

    def company_terms(self, models: Placed, tests: Placed, company: Company, alone: np.ndarray) -> Iterator[np.ndarray]:
        """To the ratios of `models` × `tests` `alone`, their `company` adds a weighted sum of these."""
        terms = company.terms(models, tests, self.of_pairs(company.others, tests))
        yield (trust := next(terms))
        yield trust * alone
        yield trust * (models.vectors @ tests.vectors.T)
        yield from terms
