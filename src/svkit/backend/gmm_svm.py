"""The weights of equation 3, a log p(X | M) − b log p(X | Ω) + c, from a linear SVM."""

import numpy as np

from svkit.backend import svm

# The two log-likelihoods rise and fall together. The SVM gets their difference and the world's in their
# place, which say the same and are far less correlated.
TO_RATIO_AND_WORLD = np.array([[1.0, 0.0], [-1.0, 1.0]])


def fit_weights(targets: np.ndarray, impostors: np.ndarray, margin: svm.Margin) -> tuple[np.ndarray, bool]:
    """(a, b, c), and whether the solver converged.

    Args:
        targets: A row for each target trial, with its log-likelihoods under the client and under the world model.
        impostors: The same for the impostors' trials.
        margin: The SVM's.
    """
    deviations = (np.vstack([targets, impostors]) @ TO_RATIO_AND_WORLD).std(axis=0)
    basis = TO_RATIO_AND_WORLD / np.where(deviations > 0, deviations, 1)
    plane = svm.train([targets @ basis], svm.Negatives.of(impostors @ basis), margin)
    client, world = basis @ plane.weights[0]
    return np.array([client, -world, plane.biases[0]]), bool(plane.converged[0])
