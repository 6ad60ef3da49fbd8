"""The SVM dual, solved by sequential minimal optimisation (Platt; Fan, Chen and Lin's choice of pairs).

libsvm would do, but it rounds the kernel to float32, cannot start from a solution, and copies the Gram matrix
for every speaker.
"""

import numpy as np

from svkit.jit import compiled

FLAT = 1e-12  # the curvature assumed between two equal vectors, relative to the kernel's diagonal
HUGE = 1e300


@compiled
def optimise(
    gram: np.ndarray,
    labels: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    coefficients: np.ndarray,
    tolerance: float,
    steps: int,
) -> tuple[float, int]:
    """Maximise y·β − βKβ/2, with Σβ = 0 and lower ≤ β ≤ upper, where β = αy: equation 6.

    K is `gram`, and y the `labels`. It stops when no slope is `tolerance` above another, or after `steps`.
    It improves `coefficients` in place, and returns the bias and the steps left, which are none if it gave up.
    """
    size = len(labels)
    slopes, diagonal = np.empty(size), np.empty(size)
    flat = 1 / HUGE
    for i in range(size):
        slopes[i], diagonal[i] = labels[i], gram[i, i]
        flat = max(flat, FLAT * diagonal[i])
        for j in range(size):
            slopes[i] -= gram[i, j] * coefficients[j]
    while True:
        rising, highest, lowest = 0, -HUGE, HUGE
        for i in range(size):
            if coefficients[i] < upper[i] and slopes[i] > highest:
                rising, highest = i, slopes[i]
            if coefficients[i] > lower[i] and slopes[i] < lowest:
                lowest = slopes[i]
        if highest - lowest <= tolerance or steps == 0:
            return (highest + lowest) / 2, steps
        steps -= 1

        falling, best_gain, step = 0, -1.0, 0.0
        for j in range(size):
            gap = highest - slopes[j]
            curvature = max(diagonal[rising] + diagonal[j] - 2 * gram[rising, j], flat)
            if coefficients[j] > lower[j] and gap > 0 and gap * gap > best_gain * curvature:
                falling, best_gain, step = j, gap * gap / curvature, gap / curvature
        room_above, room_below = upper[rising] - coefficients[rising], coefficients[falling] - lower[falling]
        step = min(step, room_above, room_below)
        coefficients[rising] = upper[rising] if step == room_above else coefficients[rising] + step
        coefficients[falling] = lower[falling] if step == room_below else coefficients[falling] - step
        for j in range(size):
            slopes[j] -= step * (gram[rising, j] - gram[falling, j])
