"""Normalisation chains: links that are estimated on development vectors, each on the output of the one before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svkit.backend.checks import require_result, require_speakers, require_vectors
from svkit.backend.covariance import ESTIMATES, NoVariation, capping, inverse_root, within_speaker_covariance
from svkit.backend.subspace import discriminant_directions, nuisance_directions
from svkit.blas import one_blas_thread
from svkit.errors import UserError, suggestion
from svkit.estimator import Estimator
from svkit.gmm.checks import require_choice, require_positive, require_whole
from svkit.registry import Registry

ROUNDING = 1e-12  # a difference this small, relative to its terms, is a null vector
STEP_VALUES = 1 << 22
NAP_RANK = 16
LDA_RANK = 150
MEAN_CAP = 0.3
WITHIN_CAP = 2.5
TOTAL_CAP = 5.0


@dataclass(frozen=True)
class Link:
    """One step of a chain: the name of its kind, and what was estimated for it."""

    name: str
    shift: np.ndarray | None = None
    matrix: np.ndarray | None = None

    @classmethod
    def learnt(cls, name: str, development: "Development") -> Self:
        """The link of the kind `name`, estimated on the `development` vectors."""
        kind, size = LINKS[name](), development.vectors.shape[1]
        shift, matrix = kind.shift(development), kind.matrix(development)
        if type(kind).apply is LinkKind.apply:  # another form may store what it likes
            if shift is not None:
                shift = require_result(shift, f"shift of the link {name}", "a value for each dimension", size)
            if matrix is not None:
                matrix = require_result(matrix, f"matrix of the link {name}", "a row for each dimension", size, None)
        return cls(name, shift, matrix)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        result = (kind := LINKS[self.name])().apply(vectors, self.shift, self.matrix)
        if kind.__module__ == __name__:
            return result
        result = require_result(result, f"link {self.name}", "a row for each vector", len(vectors), None)
        if (made := result.shape[1]) > (given := vectors.shape[1]):
            raise UserError(f"The link {self.name} makes {made:,} dimensions of {given:,}. It may not add any.")
        return result


@dataclass(frozen=True)
class Development:
    """What a link learns from: vectors as the links before it left them, their speakers, and the chain's settings."""

    vectors: np.ndarray
    speakers: np.ndarray
    covariance: str
    nap_rank: int
    lda_rank: int
    mean_cap: float = MEAN_CAP
    within_cap: float = WITHIN_CAP
    total_cap: float = TOTAL_CAP


class LinkKind:
    """x → (x − shift) @ matrix, where either part may be missing. A kind overrides what it needs."""

    def shift(self, development: Development) -> np.ndarray | None:
        return None

    def matrix(self, development: Development) -> np.ndarray | None:
        return None

    def apply(self, vectors: np.ndarray, shift: np.ndarray | None, matrix: np.ndarray | None) -> np.ndarray:
        """The rows of `vectors`, normalised each by itself. It may remove dimensions, but not add any."""
        shifted = vectors if shift is None else subtract(vectors, shift)
        return shifted if matrix is None else shifted @ matrix


LINKS: Registry[type[LinkKind]] = Registry("normalisation link", __name__)  # the names are in capitals


@dataclass(init=False, repr=False, eq=False)
class NormChain(Estimator):
    """A chain of normalisations, as `svk estimate-norm` learns it.

    Args:
        chain: The links in order, such as 'VZ,E', or 'none'. `svk estimate-norm --help` lists them.
        covariance: 'shrunk' or 'plain', for the estimate of the within-speaker covariance.
        nap_rank: The directions that NAP removes.
        lda_rank: The directions that LDA keeps.
        mean_cap: The longest mean that MCAP leaves, over the vectors' spread.
        within_cap: The most variance that WCAP leaves, over the mean variance.
        total_cap: The same for TCAP.
    """

    links: tuple[Link, ...]
    mean: np.ndarray  # of the raw development vectors

    def __init__(
        self,
        chain: str | Sequence[str] = "VZ,E",
        *,
        covariance: str = "shrunk",
        nap_rank: int = NAP_RANK,
        lda_rank: int = LDA_RANK,
        mean_cap: float = MEAN_CAP,
        within_cap: float = WITHIN_CAP,
        total_cap: float = TOTAL_CAP,
    ) -> None:
        self.chain, self.covariance, self.nap_rank, self.lda_rank = chain, covariance, nap_rank, lda_rank
        self.mean_cap, self.within_cap, self.total_cap = mean_cap, within_cap, total_cap

    @classmethod
    def fitted(cls, links: tuple[Link, ...] = (), mean: np.ndarray | None = None) -> Self:
        """The chain with these `links` and this development `mean`. By default, it changes nothing."""
        chain = cls(",".join(link.name for link in links) or "none")
        chain.links, chain.mean = links, np.zeros(0) if mean is None else mean
        return chain

    @classmethod
    def estimate(
        cls,
        chain: str | Sequence[str],
        vectors: ArrayLike,
        speakers: ArrayLike,
        covariance: str = "shrunk",
        **settings: Any,
    ) -> Self:
        """`NormChain(chain, covariance=covariance, **settings).fit(vectors, speakers)`."""
        return cls(chain, covariance=covariance, **settings).fit(vectors, speakers)

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike | None = None, *, overwrite: bool = False) -> Self:
        """Learn from the vectors `X`, a row each, and their speakers `y`. C, E and SHIFT need no speakers.

        With `overwrite`, float64 vectors are normalised in their own memory.
        """
        require_choice(self.covariance, "covariance", ESTIMATES)
        for name in ("nap_rank", "lda_rank", "mean_cap", "within_cap", "total_cap"):
            (require_whole if name.endswith("rank") else require_positive)(getattr(self, name), name)
        settings = self.get_params()
        names = parse_chain(chain if isinstance(chain := settings.pop("chain"), str) else ",".join(chain))
        if y is None and (needy := [name for name in names if name not in ("C", "E", "SHIFT")]):
            raise UserError(f"{needy[0]} learns from speakers. Give the speaker of each vector: fit(X, speakers).")
        vectors = require_vectors(X if overwrite else np.array(X, np.float64), "vectors")
        speakers = require_speakers(np.zeros(len(vectors)) if y is None else y, vectors)
        links, mean = [], vectors.mean(axis=0)
        for name in names:
            links.append(Link.learnt(name, Development(vectors, speakers, **settings)))
            vectors = self.fitted((links[-1],)).overwrite(vectors)
        self.links, self.mean = tuple(links), mean
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The vectors `X`, a row each, normalised."""
        return self(require_vectors(X, "X", len(self.mean)))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """A normalised copy of `vectors`, which has a raw vector in each row."""
        if not self.links:
            return vectors
        return self.overwrite(require_vectors(np.array(vectors, np.float64), "vectors", len(self.mean)))

    def equals(self, other: "NormChain") -> bool:
        """Whether the `other` chain has the same links, with the same estimates."""
        ours, theirs = ([part for link in norm.links for part in vars(link).values()] for norm in (self, other))
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))

    def overwrite(self, vectors: np.ndarray) -> np.ndarray:
        """Normalise the rows of `vectors` in their own memory, a block at a time. No link adds dimensions."""
        for link in self.links:
            step = max(1, STEP_VALUES // vectors.shape[1])
            for start in range(0, max(1, len(vectors)), step):
                block = link(vectors[start : start + step])
                vectors[start : start + step, : block.shape[1]] = block
            vectors = vectors[:, : block.shape[1]]
        return vectors


Norm = NormChain


def centre(vectors: np.ndarray) -> np.ndarray:
    """C: subtract from each row of `vectors` the mean of its own components (equation 9)."""
    return subtract(vectors, vectors.mean(axis=-1, keepdims=True))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """E: x / ‖x‖ for each row of `vectors`. A null vector stays null."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def subtract(vectors: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """`vectors` − `shift`, exactly null where only rounding error is left, which E would scale to unit length."""
    shifted = vectors - shift
    return shifted * (np.linalg.vector_norm(shifted, axis=-1) > ROUNDING * np.linalg.norm(shift, axis=-1))[..., None]


def project_out(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """NAP: (I − U Uᵀ) x for each row of `vectors`, where U has the `directions` as columns."""
    return vectors - (vectors @ directions) @ directions.T


@LINKS.add("C")
class Centre(LinkKind):
    def apply(self, vectors: np.ndarray, *_: np.ndarray | None) -> np.ndarray:
        return centre(vectors)


@LINKS.add("E")
class UnitLength(LinkKind):
    def apply(self, vectors: np.ndarray, *_: np.ndarray | None) -> np.ndarray:
        return unit_length(vectors)


@LINKS.add("SHIFT")
class Shift(LinkKind):
    def shift(self, development: Development) -> np.ndarray:
        return development.vectors.mean(axis=0)


@LINKS.add("WCCN")
class Wccn(LinkKind):
    def matrix(self, development: Development) -> np.ndarray:
        within = within_speaker_covariance(development.vectors, development.speakers, development.covariance)
        return inverse_root(within)


@LINKS.add("VZ")
class Vz(Shift, Wccn):
    pass


@LINKS.add("LDA")
class Lda(Shift):
    def matrix(self, development: Development) -> np.ndarray:
        rank, covariance = development.lda_rank, development.covariance
        return discriminant_directions(development.vectors, development.speakers, rank, covariance)


@LINKS.add("NAP")
class Nap(LinkKind):
    def matrix(self, development: Development) -> np.ndarray:
        return nuisance_directions(development.vectors, development.speakers, development.nap_rank)

    def apply(self, vectors: np.ndarray, shift: np.ndarray | None, matrix: np.ndarray | None) -> np.ndarray:
        assert matrix is not None
        return project_out(vectors, matrix)


@LINKS.add("MCAP")
class MeanCap(LinkKind):
    def shift(self, development: Development) -> np.ndarray:
        """What the mean has beyond its cap. A short mean is mostly the chance of who is in the background."""
        vectors = development.vectors
        mean = vectors.mean(axis=0)
        spread = np.sqrt(max(0, np.vecdot(vectors, vectors).mean() - mean @ mean))
        return unit_length(mean) * max(0, np.linalg.norm(mean) - development.mean_cap * spread)


@LINKS.add("WCAP")
class WithinCap(LinkKind):
    def matrix(self, development: Development) -> np.ndarray | None:
        """None, which changes nothing, where no speaker is seen to vary."""
        try:
            within = within_speaker_covariance(development.vectors, development.speakers, development.covariance)
        except NoVariation:
            return None
        return capping(within, development.within_cap)


@LINKS.add("TCAP")
class TotalCap(LinkKind):
    def matrix(self, development: Development) -> np.ndarray | None:
        vectors = development.vectors
        try:
            total = within_speaker_covariance(vectors, np.zeros(len(vectors)), development.covariance)
        except NoVariation:
            return None
        # Among few speakers, each one's own direction is this strong by chance.
        chance = vectors.shape[1] / len(np.unique(development.speakers))
        return capping(total, max(development.total_cap, chance))


def parse_chain(text: str) -> list[str]:
    """A `text` like 'VZ,C,E' as a list. 'none' is the empty chain."""
    names = [name for name in text.upper().replace("+", " ").replace(",", " ").split() if name != "NONE"]
    for name in names:
        if name not in LINKS:
            raise UserError(f"'{name}' in the chain '{text}' is no normalisation. {suggestion(name, LINKS)}")
    return names
