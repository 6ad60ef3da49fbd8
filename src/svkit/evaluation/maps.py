"""Two coordinates for each vector, to draw it by."""

import numpy as np

METHODS = {"tsne": "t-SNE", "pca": "their first two principal components"}
TSNE_DIMENSIONS = 50
PERPLEXITY = 30


def map_points(vectors: np.ndarray, method: str, seed: int = 0) -> np.ndarray:
    """Vectors × 2.

    Args:
        vectors: A row each, and at least three.
        method: 'pca' keeps the two directions in which they vary most. 'tsne' keeps neighbours together instead,
            and its larger distances mean nothing.
        seed: Seeds t-SNE.
    """
    if method == "pca":
        return principal_components(vectors, 2)
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    tsne = TSNE(perplexity=min(PERPLEXITY, (len(vectors) - 1) / 3), max_iter=500, random_state=seed)
    with threadpool_limits(1):  # so that the map does not depend on the number of cores
        return np.asarray(tsne.fit_transform(principal_components(vectors, TSNE_DIMENSIONS)))


def principal_components(vectors: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of the `vectors`, from the smaller of their two Gram matrices. Missing ones are zero."""
    centred = vectors - vectors.mean(axis=0)
    if centred.shape[0] < centred.shape[1]:
        values, axes = np.linalg.eigh(centred @ centred.T)
        points = axes[:, -count:] * np.sqrt(values[-count:].clip(0))
    else:
        points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -count:]
    return np.pad(points[:, ::-1], [(0, 0), (0, count - points.shape[1])])
