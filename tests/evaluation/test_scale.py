import tracemalloc

import numpy as np
import pytest
from scipy.special import ndtr

from svkit.evaluation.costs import PRESETS
from svkit.evaluation.results import measure
from svkit.evaluation.trials import Scored


def test_five_million_scores_take_memory_in_proportion():
    is_target = np.arange(5_000_000) % 10 == 0
    scored = Scored(np.random.default_rng(0).normal(size=len(is_target)) + 2 * is_target, is_target)
    tracemalloc.start()
    try:
        result = measure("system", scored, PRESETS["sre06"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.eer == pytest.approx(100 * ndtr(-1), abs=0.1)
    assert peak < 100 * len(is_target)
