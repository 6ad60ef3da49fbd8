"""The normalisation chain, PLDA and the SVM as scikit-learn estimators, on plain arrays."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from svkit.backend import svm
from svkit.backend.checks import require_speakers, require_vectors
from svkit.backend.norm import LDA_RANK, NAP_RANK, Norm, parse_chain
from svkit.backend.plda import Plda
from svkit.engine.blas import one_blas_thread
from svkit.errors import UserError, counted
from svkit.evaluation.metrics import eer
from svkit.gmm.checks import require_whole
from svkit.io.archive import Archive
from svkit.notebook.results import checked_trials
from svkit.notebook.stored import with_settings
from svkit.training.svm import MarginSettings

MOST_PAIRED = 5000  # vectors whose pairs `PLDA.score` tries


class NormChain(TransformerMixin, BaseEstimator):
    """A chain of normalisations, as `svk estimate-norm` learns it.

    Args:
        chain: The links in order, such as 'VZ,E': C, E, SHIFT, WCCN, VZ, NAP, LDA, or 'none'.
        covariance: 'shrunk' or 'plain', for the estimate of the within-speaker covariance.
        nap_rank: The directions that NAP removes.
        lda_rank: The directions that LDA keeps.
    """

    def __init__(
        self, chain: str = "VZ,E", *, covariance: str = "shrunk", nap_rank: int = NAP_RANK, lda_rank: int = LDA_RANK
    ) -> None:
        self.chain, self.covariance, self.nap_rank, self.lda_rank = chain, covariance, nap_rank, lda_rank

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """The chain in an `archive` from estimate-norm."""
        chain = with_settings(cls(), archive)
        chain.norm_ = archive.get(Norm, "norm")
        chain.n_features_in_ = len(chain.norm_.mean)
        return chain

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the vectors `X`, a row each, and their speakers `y`. C, E and SHIFT need no speakers."""
        vectors = require_vectors(X, "X")
        require_whole(self.nap_rank, "nap_rank")
        require_whole(self.lda_rank, "lda_rank")
        links = parse_chain(self.chain if isinstance(self.chain, str) else ",".join(self.chain))
        if y is None and (needy := [link for link in links if link not in ("C", "E", "SHIFT")]):
            raise UserError(f"{needy[0]} learns from speakers. Give the speaker of each vector: fit(X, speakers).")
        speakers = require_speakers(np.zeros(len(vectors)) if y is None else y, vectors)
        self.norm_ = Norm.estimate(
            links, vectors, speakers, self.covariance, nap_rank=self.nap_rank, lda_rank=self.lda_rank
        )
        self.n_features_in_ = vectors.shape[1]
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The vectors `X`, a row each, normalised."""
        return _normalised(self, X, "X")


class PLDA(TransformerMixin, BaseEstimator):
    """Two-covariance PLDA, as `svk train-plda` learns it. One from an archive also applies the archive's chain.

    Args:
        covariance: 'shrunk' or 'plain', for the estimates of both covariances.
    """

    def __init__(self, covariance: str = "shrunk") -> None:
        self.covariance = covariance

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """The model in an `archive` from train-plda."""
        plda = with_settings(cls(), archive)
        plda.model_, plda.norm_ = archive.get(Plda, "plda"), archive.get(Norm, "norm")
        plda.n_features_in_ = len(plda.norm_.mean) or len(plda.model_.mean)
        return plda

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the vectors `X`, a row each, and their speakers `y`."""
        vectors = require_vectors(X, "X")
        self.model_, self.norm_ = Plda.estimate(vectors, np.asarray(y), self.covariance), Norm()
        self.n_features_in_ = vectors.shape[1]
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The vectors `X` in the basis where a speaker's vectors have unit covariance."""
        vectors = _normalised(self, X, "X")
        return self.model_.project(vectors)

    @one_blas_thread()
    def score_trials(self, models: ArrayLike, tests: ArrayLike, counts: ArrayLike = 1) -> np.ndarray:
        """The log-likelihood ratios of every model against every test, models × tests.

        Args:
            models: A vector for each model.
            tests: A vector for each test.
            counts: How many vectors a model's vector is the mean of: one number, or one for each model.
        """
        models, tests = _normalised(self, models, "models"), _normalised(self, tests, "tests")
        return self.model_.score(models, tests, np.asarray(counts))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """1 minus the EER of all pairs of the vectors `X`, whose speakers are `y`. It serves a search of settings."""
        if np.ndim(y) > 1:
            raise UserError("score takes vectors and their speakers. For models against tests, use score_trials.")
        vectors = require_vectors(X, "X")
        rows = np.random.default_rng(0).permutation(len(vectors))[:MOST_PAIRED]
        vectors, speakers = vectors[rows], np.unique(require_speakers(y, vectors)[rows], return_inverse=True)[1]
        pairs = np.tri(len(rows), k=-1, dtype=bool)
        trials = checked_trials(self.score_trials(vectors, vectors)[pairs], (speakers[:, None] == speakers)[pairs])
        return 1 - float(eer(trials.curve))


class SVM(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A linear SVM for each speaker, as `svk train-svm` trains it. One from an archive also applies its chain.

    Once fitted, it has `classes_`, and a row for each in `coef_` and `intercept_`. `score` is the share of vectors
    whose speaker is predicted correctly.

    Args:
        c: The cost of a margin violation. The default makes the margin hard.
        c_scale: 'relative' divides c by the mean squared length of the centred vectors, and 'absolute' does not.
        loss: 'hinge' or 'squared'.
        tolerance: Where the solver stops.
    """

    def __init__(
        self,
        c: float = svm.Margin.c,
        *,
        c_scale: str = "relative",
        loss: str = "hinge",
        tolerance: float = svm.Margin.tolerance,
    ) -> None:
        self.c, self.c_scale, self.loss, self.tolerance = c, c_scale, loss, tolerance

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """The SVMs in an `archive` from train-svm. Their classes are the ids of the models."""
        svms = with_settings(cls(), archive)
        svms.classes_, svms.coef_, svms.intercept_ = map(archive.read, ("ids", "weights", "biases"))
        svms.norm_ = archive.get(Norm, "norm")
        svms.n_features_in_ = len(svms.norm_.mean) or svms.coef_.shape[1]
        return svms

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, background: ArrayLike | None = None) -> Self:
        """Train each speaker's SVM.

        Args:
            X: The enrolment vectors, a row each.
            y: The speaker of each.
            background: Other people's vectors, normalised as `X` is: the negatives of every SVM. Without them, each
                speaker is trained against the other speakers in `X`.
        """
        vectors, margin = require_vectors(X, "X"), MarginSettings(**self.get_params()).margin()
        classes, numbers = np.unique(require_speakers(y, vectors), return_inverse=True)
        others = vectors if background is None else require_vectors(background, "background", vectors.shape[1])
        if not (len(vectors) and len(others)) or (background is None and len(classes) < 2):
            raise UserError("An SVM needs vectors of its speaker and of others. Give two speakers, or a background.")
        rows = [np.flatnonzero(numbers == number) for number in range(len(classes))]
        barred = rows if background is None else None
        planes = svm.train([vectors[own] for own in rows], svm.Negatives.of(others), margin, barred)
        if stuck := int((~planes.converged).sum()):
            warnings.warn(f"{counted(stuck, 'SVM')} stopped short of the tolerance. Lower c.", ConvergenceWarning, 2)
        self.classes_, self.coef_, self.intercept_, self.norm_ = classes, planes.weights, planes.biases, Norm()
        self.n_features_in_ = vectors.shape[1]
        return self

    @one_blas_thread()
    def score_trials(self, tests: ArrayLike) -> np.ndarray:
        """The score of every speaker's SVM on every vector of `tests`, speakers × tests."""
        vectors = _normalised(self, tests, "tests")
        return np.asarray(self.coef_ @ vectors.T + self.intercept_[:, None])

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The scores of the vectors `X`, vectors × speakers."""
        return self.score_trials(X).T

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """As `transform` of `X`. For two speakers, scikit-learn expects one value, which is positive for the second."""
        scores = self.transform(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The speaker whose SVM scores highest, for each vector of `X`."""
        best = self.transform(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def _normalised(estimator: NormChain | PLDA | SVM, vectors: ArrayLike, name: str) -> np.ndarray:
    check_is_fitted(estimator)
    return estimator.norm_(require_vectors(vectors, name, estimator.n_features_in_))
