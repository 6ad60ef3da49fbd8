"""Score many mean-adapted copies of one UBM at once.

With z = (x − μ) / σ, and u the move of a mean in the same units, an adapted Gaussian's log density exceeds the
UBM's by z·u − |u|²/2. That is linear in z, so the frames that chose one Gaussian meet all the models in one product.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.gmm.alignment import best_gaussians
from svkit.gmm.memory import CACHE_LINE, aligned_zeros, padded
from svkit.gmm.model import Gmm
from svkit.jit import compiled, prefetch

STEP_RATIOS = 1 << 22  # frames × models held at a time
GROUP = 64  # frames in one product
FETCH_AHEAD = 2  # frames between fetching a row of ratios and using it
FETCHED_MOVES = 5  # the most rows of the next Gaussian's moves that are fetched beside one frame


@dataclass(frozen=True)
class Bank:
    ubm: Gmm
    moves: np.ndarray  # G × [u, −|u|²/2] × models, padded to whole cache lines
    size: int

    @classmethod
    def of(cls, ubm: Gmm, means: np.ndarray) -> Self:
        """From the adapted means, models × G × D."""
        moves = aligned_zeros((len(ubm), ubm.dimension + 1, padded(len(means), np.float32)), np.float32)
        _fill_moves(np.ascontiguousarray(means, np.float32), ubm.means, ubm.variances**-0.5, moves)
        return cls(ubm, moves, len(means))


def mean_log_ratios(bank: Bank, frames: np.ndarray, offsets: np.ndarray, top: int) -> np.ndarray:
    """(1/N) log p(X | model) / p(X | UBM), utterances × models, on each frame's `top` Gaussians of the UBM.

    An utterance without frames gets zeros.
    """
    frames, counts = np.ascontiguousarray(frames, np.float32), np.diff(offsets)
    owners = np.repeat(np.arange(len(counts)), counts)
    totals = np.zeros((len(counts), bank.moves.shape[2]))
    step = max(1024, STEP_RATIOS // totals.shape[1])
    ratios = aligned_zeros((min(step, len(frames)), totals.shape[1]), np.float32)
    products = aligned_zeros((GROUP, totals.shape[1]), np.float32)
    scales = bank.ubm.variances**-0.5
    for start in range(0, len(frames), step):
        part = frames[start : start + step]
        gaussians, log_posteriors = best_gaussians(bank.ubm, part, top)
        _frame_ratios(part, gaussians, log_posteriors, bank.ubm.means, scales, bank.moves, products, ratios)
        _add_rows(ratios, owners[start : start + step], totals)
    return totals[:, : bank.size] / np.maximum(counts, 1)[:, None]


@compiled
def _fill_moves(adapted: np.ndarray, means: np.ndarray, scales: np.ndarray, moves: np.ndarray) -> None:
    for gaussian in range(len(means)):
        for model in range(len(adapted)):
            square = 0.0
            for d in range(means.shape[1]):
                move = (adapted[model, gaussian, d] - means[gaussian, d]) * scales[gaussian, d]
                moves[gaussian, d, model] = move
                square += move * move
            moves[gaussian, -1, model] = -square / 2


@compiled
def _frame_ratios(
    frames: np.ndarray,
    gaussians: np.ndarray,
    log_posteriors: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    moves: np.ndarray,
    products: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """ratios[t, k] = log Σ γ exp(z·u − |u|²/2), over the Gaussians that frame t chose."""
    top, dimension, models = gaussians.shape[1], frames.shape[1], moves.shape[2]
    bounds, pairs = _group_by(gaussians.reshape(-1), len(means))
    standardised = np.empty((GROUP, dimension + 1), np.float32)
    started = np.zeros(len(frames), np.uint8)
    for gaussian in range(len(means)):
        for first in range(bounds[gaussian], bounds[gaussian + 1], GROUP):
            group = pairs[first : min(first + GROUP, bounds[gaussian + 1])]
            for row in range(len(group)):
                t = group[row] // top
                for d in range(dimension):
                    standardised[row, d] = (frames[t, d] - means[gaussian, d]) * scales[gaussian, d]
                standardised[row, dimension] = 1
            np.dot(standardised[: len(group)], moves[gaussian], products[: len(group)])
            share = min(moves[0].size // len(group), FETCHED_MOVES * models) if first == bounds[gaussian] else 0
            for row in range(len(group)):
                # Neither array fits in the cache, so what comes next is fetched during the arithmetic.
                _fetch(ratios, pairs[min(first + row + FETCH_AHEAD, len(pairs) - 1)] // top * models, models)
                _fetch(moves, (gaussian + 1) * moves[0].size + row * share, share)
                t = group[row] // top
                log_posterior, sums, terms = log_posteriors[t, group[row] % top], ratios[t], products[row]
                if started[t]:
                    for k in range(models):
                        sums[k] = _log_add(sums[k], terms[k] + log_posterior)
                else:
                    for k in range(models):
                        sums[k] = terms[k] + log_posterior
                started[t] = 1


@compiled
def _fetch(array: np.ndarray, start: int, count: int) -> None:
    for position in range(start, start + count, CACHE_LINE // 4):  # of float32
        prefetch(array, position)


@compiled
def _group_by(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: the positions of key g are order[bounds[g] : bounds[g + 1]]."""
    bounds, order = np.zeros(size + 2, np.int64), np.empty(len(keys), np.int64)
    for key in keys:
        bounds[key + 2] += 1
    for key in range(2, size + 2):
        bounds[key] += bounds[key - 1]
    for position in range(len(keys)):
        order[bounds[keys[position] + 1]] = position
        bounds[keys[position] + 1] += 1
    return bounds, order


@compiled
def _log_add(a: np.float32, b: np.float32) -> np.float32:
    """log(eᵃ + eᵇ) to 2e-6, in arithmetic that vectorises, as calls of exp and log do not."""
    f = np.float32
    high, gap = a if a > b else b, abs(a - b)
    x = (gap if gap < f(20) else f(20)) * f(-1 / 16)
    small = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * (f(1 / 120) + x * f(1 / 720))))))
    for _ in range(4):  # e^−gap is the 16th power of that series
        small *= small
    s = small / (f(2) + small)  # log(1 + small) = 2 artanh s
    q = s * s
    return high + s * (f(2) + q * (f(2 / 3) + q * (f(2 / 5) + q * (f(2 / 7) + q * (f(2 / 9) + q * f(2 / 11))))))


@compiled
def _add_rows(rows: np.ndarray, owners: np.ndarray, totals: np.ndarray) -> None:
    for t in range(len(owners)):
        total = totals[owners[t]]
        for k in range(len(total)):
            total[k] += rows[t, k]
