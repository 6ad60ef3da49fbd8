"""Estimators from archives."""

from typing import TypeVar

from sklearn.base import BaseEstimator

from svkit.io.archive import Archive

Estimator = TypeVar("Estimator", bound=BaseEstimator)


def with_settings(estimator: Estimator, archive: Archive) -> Estimator:
    """The `estimator`, with those of its parameters that the `archive` records."""
    stored = {name.replace("-", "_"): value for name, value in archive.settings.items()}
    estimator.set_params(**{name: stored[name] for name in estimator.get_params() if name in stored})
    return estimator
