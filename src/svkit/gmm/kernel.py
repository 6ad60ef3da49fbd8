"""The old name of `alignment`."""

from svkit.gmm.alignment import best_gaussians, log_likelihoods

__all__ = ["best_gaussians", "log_likelihoods"]
