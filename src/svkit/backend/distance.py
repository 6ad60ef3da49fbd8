"""Similarities between vectors. Each is a dot product, after some preparation of both sides."""

import numpy as np

from svkit.backend.norm import centre, unit_length
from svkit.gmm.checks import require_choice

METRICS = ("dot", "cosine", "correlation", "euclidean")
DENSE_SHARE = 0.02  # from this share of all pairs, one matrix product beats gathering rows
DENSE_VALUES = 1 << 22  # in one such product
GATHERED_VALUES = 1 << 16  # gathered rows stay in the cache


def paired_dots(models: np.ndarray, tests: np.ndarray, model_rows: np.ndarray, test_rows: np.ndarray) -> np.ndarray:
    """⟨models[m], tests[t]⟩ for each m of `model_rows` and the t at the same place in `test_rows`."""
    dots = np.empty(len(model_rows))
    if len(dots) >= DENSE_SHARE * len(models) * len(tests):
        step = max(1, DENSE_VALUES // max(1, len(tests)))
        for start in range(0, len(models), step):
            own = (start <= model_rows) & (model_rows < start + step) if step < len(models) else slice(None)
            dots[own] = (models[start : start + step] @ tests.T)[model_rows[own] - start, test_rows[own]]
    else:
        step = max(1, GATHERED_VALUES // models.shape[1])
        for part in (slice(start, start + step) for start in range(0, len(dots), step)):
            dots[part] = np.vecdot(models[model_rows[part]], tests[test_rows[part]])
    return dots


def prepare(metric: str, vectors: np.ndarray) -> np.ndarray:
    """Correlation (equations 8 to 10) is the dot product after C and E; the cosine is that after E.

    `metric` is one of `METRICS`, and `vectors` has a vector in each row.
    """
    require_choice(metric, "metric", METRICS)
    if metric == "correlation":
        return unit_length(centre(vectors))
    return unit_length(vectors) if metric == "cosine" else vectors


def as_models(metric: str, vectors: np.ndarray) -> np.ndarray:
    """The prepared `vectors`; for the `metric` euclidean [2m, −‖m‖², −1], since −‖m − t‖² is then a dot product."""
    if metric != "euclidean":
        return vectors
    return np.column_stack([2 * vectors, -np.vecdot(vectors, vectors), -np.ones(len(vectors))])


def as_tests(metric: str, vectors: np.ndarray) -> np.ndarray:
    """The prepared `vectors`; for the `metric` euclidean [t, 1, ‖t‖²]."""
    if metric != "euclidean":
        return vectors
    return np.column_stack([vectors, np.ones(len(vectors)), np.vecdot(vectors, vectors)])


def from_dots(metric: str, dots: np.ndarray) -> np.ndarray:
    """The scores under `metric`, from the `dots` of `as_models` and `as_tests`. The order is kept."""
    return -np.sqrt(np.maximum(-dots, 0)) if metric == "euclidean" else dots
