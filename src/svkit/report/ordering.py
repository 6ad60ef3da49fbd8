"""Names in the order that a reader expects, and ranges of seconds that have such names."""

import re
from itertools import pairwise

import numpy as np

SECONDS = (0, 1, 2, 3, 5, 10, 20, 30, 60, 120, 180, 300)
DURATIONS = np.array([*(f"{low}-{high}s" for low, high in pairwise(SECONDS)), f"{SECONDS[-1]}s+"])
NUMBER = re.compile(r"((?:(?<![^\W_])-)?\d+(?:\.\d+)?(?:e-\d+)?)")  # a hyphen after a letter or digit is no minus


def durations(seconds: np.ndarray) -> np.ndarray:
    """The range that each number of `seconds` is in, such as '3-5s'. The ranges are the same for every system."""
    return DURATIONS[np.searchsorted(SECONDS, seconds, side="right") - 1]


def natural_key(name: str) -> tuple[list[str | float], str]:
    """What to sort a `name` by, so that '5s' comes before '10s', and '-5dB' before '0dB'."""
    parts = NUMBER.split(name)
    return [float(part) if index % 2 else part.casefold() for index, part in enumerate(parts)], name
