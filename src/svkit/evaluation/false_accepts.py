"""Thresholds from the share of impostors that may get in."""

import math
from statistics import NormalDist

import numpy as np

from svkit.errors import UserError


def parse_rate(given: str | float) -> float:
    """The share that a user has `given`, as '0.1%' or as 0.001."""
    text = str(given).strip()
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = math.nan
    if not 0 < rate < 0.5:
        raise UserError(f"The rate of false accepts is above 0 and below 50%, as in 0.1% or 0.001; found '{given}'.")
    return rate


def measured_threshold(nontargets: np.ndarray, rate: float) -> float | None:
    """A threshold that at most this `rate` of the sorted `nontargets` reach. None if they are too few to show it."""
    allowed = math.floor(rate * len(nontargets) + 1e-9)
    if not allowed or not np.isfinite(highest := nontargets[-allowed - 1]):
        return None
    above = nontargets[nontargets > highest]
    just_above = np.nextafter(float(highest), np.inf)
    return float(max(just_above, highest / 2 + above[0] / 2) if len(above) else just_above)


def ratio_threshold(rate: float) -> float:
    """The log-likelihood ratio that at most this `rate` of impostors reach, however much speech the trials have.

    If impostors' ratios are calibrated and normal with a mean of -m, their variance is 2 m. The share that reaches t
    is then highest for m = t, where it is the normal tail beyond the root of 2 t.
    """
    return NormalDist().inv_cdf(rate) ** 2 / 2
