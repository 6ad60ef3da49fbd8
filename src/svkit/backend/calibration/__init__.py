"""Calibration and fusion: from the scores of one or more systems to a log-likelihood ratio."""

from svkit.backend.calibration.fitting import PRIOR, fit_calibration
from svkit.backend.calibration.model import Calibration

__all__ = ["PRIOR", "Calibration", "fit_calibration"]
