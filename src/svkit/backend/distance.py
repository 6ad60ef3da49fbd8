"""Similarities between vectors. Each is a dot product, after some preparation of both sides."""

import numpy as np

from svkit.backend.norm import STEP_VALUES, centre, unit_length

DENSE_SHARE = 0.02  # from this share of all pairs, one matrix product beats gathering rows


def paired_dots(models: np.ndarray, tests: np.ndarray, model_rows: np.ndarray, test_rows: np.ndarray) -> np.ndarray:
    """⟨models[m], tests[t]⟩ for each pair of rows."""
    if len(model_rows) >= DENSE_SHARE * len(models) * len(tests):
        return (models @ tests.T)[model_rows, test_rows]
    step = max(1, STEP_VALUES // models.shape[1])
    parts = [slice(start, start + step) for start in range(0, len(model_rows), step)]
    return np.concatenate([np.zeros(0), *(np.vecdot(models[model_rows[p]], tests[test_rows[p]]) for p in parts)])


def prepare(metric: str, vectors: np.ndarray) -> np.ndarray:
    """Correlation (equations 8 to 10) is the dot product after C and E; the cosine is that after E."""
    if metric == "correlation":
        return unit_length(centre(vectors))
    return unit_length(vectors) if metric == "cosine" else vectors


def similarities(
    metric: str, models: np.ndarray, tests: np.ndarray, model_rows: np.ndarray, test_rows: np.ndarray
) -> np.ndarray:
    """The score of each pair of prepared vectors: equation 15, or for `euclidean`, minus their distance."""
    dots = paired_dots(models, tests, model_rows, test_rows)
    if metric != "euclidean":
        return dots
    squares = np.vecdot(models, models)[model_rows] + np.vecdot(tests, tests)[test_rows]
    return -np.sqrt(np.maximum(squares - 2 * dots, 0))
