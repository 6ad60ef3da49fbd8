"""The weights of equation 3, a log p(X | M) − b log p(X | Ω) + c, from a linear SVM."""

import numpy as np

from svkit.backend import svm

# The two log-likelihoods rise and fall together. Their difference and the world's span the same plane, squarely.
TO_RATIO_AND_WORLD = np.array([[1.0, 0.0], [-1.0, 1.0]])


def fit_weights(targets: np.ndarray, impostors: np.ndarray, margin: svm.Margin) -> tuple[np.ndarray, bool]:
    """(a, b, c) from rows of (client, world) log-likelihoods, and whether the solver converged."""
    deviations = (np.vstack([targets, impostors]) @ TO_RATIO_AND_WORLD).std(axis=0)
    basis = TO_RATIO_AND_WORLD / np.where(deviations > 0, deviations, 1)
    plane = svm.train([targets @ basis], svm.Negatives.of(impostors @ basis), margin)
    client, world = basis @ plane.weights[0]
    return np.array([client, -world, plane.biases[0]]), bool(plane.converged[0])
