"""The speakers' SVMs as a scikit-learn classifier, on plain arrays."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from svkit.backend import svm
from svkit.backend.checks import require_speakers, require_vectors
from svkit.backend.norm import NormChain
from svkit.blas import one_blas_thread
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.training.svm import MarginSettings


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
        svms = cls(**{name: archive.settings[name.replace("_", "-")] for name in cls().get_params()})
        svms.classes_, svms.coef_, svms.intercept_ = map(archive.read, ("ids", "weights", "biases"))
        svms.norm_ = archive.get(NormChain, "norm")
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
        self.classes_, self.coef_, self.intercept_, self.norm_ = (
            classes,
            planes.weights,
            planes.biases,
            NormChain.fitted(),
        )
        self.n_features_in_ = vectors.shape[1]
        return self

    @one_blas_thread()
    def score_trials(self, tests: ArrayLike) -> np.ndarray:
        """The score of every speaker's SVM on every vector of `tests`, speakers × tests."""
        check_is_fitted(self)
        vectors = self.norm_(require_vectors(tests, "tests", self.n_features_in_))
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
