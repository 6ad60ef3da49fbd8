"""Score many mean-adapted copies of one UBM at once.

With z = (x − μ) / σ, and u the move of a mean in the same units, an adapted Gaussian's log density exceeds the
UBM's by z·u − |u|²/2. That is linear in z, so the frames that chose one Gaussian meet all the models in one product.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from svkit.errors import UserError
from svkit.gmm.alignment import best_gaussians
from svkit.gmm.checks import require_columns, require_offsets
from svkit.gmm.memory import aligned_zeros
from svkit.gmm.model import GMM
from svkit.gmm.shortlist import Shortlists
from svkit.jit import compiled, helper
from svkit.jit.simd import LANES, ROWS, Lanes, four_products, higher, load, lower, prefetch, store
from svkit.threads import spread

STEP_RATIOS = 1 << 22  # frames × models held at a time
MOST_SHORTLISTED = 20  # a frame's further Gaussians are too often missing from its shortlist
MOST_FETCHED = 16  # rows of the next Gaussian's moves that are fetched beside one product


@dataclass(frozen=True)
class Bank:
    ubm: GMM
    moves: np.ndarray  # G × panels × [u, −|u|²/2] × 16 models
    size: int
    shortlists: Shortlists | None = None

    @classmethod
    def of(cls, ubm: GMM, means: np.ndarray, shortlists: Shortlists | None = None) -> Self:
        """From a `ubm`, its adapted `means` (models × G × D), and perhaps `shortlists` of its Gaussians."""
        if means.shape[1:] != ubm.means.shape:
            raise UserError(f"means must be models × {len(ubm)} × {ubm.dimension}, but its shape is {means.shape}.")
        moves = aligned_zeros((len(ubm), math.ceil(len(means) / LANES), ubm.dimension + 1, LANES), np.float32)
        _fill_moves(np.ascontiguousarray(means, np.float32), ubm.means, ubm.variances**-0.5, moves)
        return cls(ubm, moves, len(means), shortlists)


def mean_log_ratios(bank: Bank, frames: np.ndarray, offsets: np.ndarray, top: int) -> np.ndarray:
    """(1/N) log p(X | model) / p(X | UBM), utterances × models. An utterance without frames gets zeros.

    Args:
        bank: The models.
        frames: Frames × dimensions.
        offsets: Where each utterance starts among the frames, and where the last one ends.
        top: How many of the UBM's best Gaussians score a frame.
    """
    frames = require_columns(frames, "frames", bank.ubm.dimension)
    counts = np.diff(require_offsets(offsets, len(frames)))
    owners = np.repeat(np.arange(len(counts)), counts)
    totals = np.zeros((len(counts), bank.moves.shape[1] * LANES))
    step = max(1024, STEP_RATIOS // totals.shape[1])
    starts = range(0, len(frames), step)
    parts = spread(partial(_log_ratios, bank, top), (frames[start : start + step] for start in starts))
    for start, ratios in zip(starts, parts, strict=True):
        _add_rows(ratios, owners[start : start + step], totals)
    return totals[:, : bank.size] / np.maximum(counts, 1)[:, None]


def _log_ratios(bank: Bank, top: int, frames: np.ndarray) -> np.ndarray:
    """Frames × models, in whole panels."""
    ubm = bank.ubm
    choose = bank.shortlists.best_gaussians if bank.shortlists and top <= MOST_SHORTLISTED else best_gaussians
    gaussians, log_posteriors = choose(ubm, frames, top)
    order = np.argsort(gaussians.astype(np.uint16), axis=None, kind="stable")  # a radix sort
    bounds = np.append(0, np.cumsum(np.bincount(gaussians.ravel())))
    first = (gaussians == gaussians.min(axis=1, keepdims=True)).ravel()
    pairs = order // gaussians.shape[1], log_posteriors.ravel()[order], first[order]
    rows = np.ones((ROWS, ubm.dimension + 1), np.float32)
    ratios = aligned_zeros((len(frames), bank.moves.shape[1] * LANES), np.float32)
    _frame_ratios(frames, bounds, *pairs, ubm.means, ubm.variances**-0.5, bank.moves, rows, ratios)
    return ratios


@compiled
def _fill_moves(adapted: np.ndarray, means: np.ndarray, scales: np.ndarray, moves: np.ndarray) -> None:
    for panel in range(moves.shape[1]):
        for gaussian in range(len(means)):
            for lane in range(LANES):
                model, square = panel * LANES + lane, 0.0
                for d in range(means.shape[1] if model < len(adapted) else 0):
                    move = (adapted[model, gaussian, d] - means[gaussian, d]) * scales[gaussian, d]
                    moves[gaussian, panel, d, lane] = move
                    square += move * move
                moves[gaussian, panel, -1, lane] = -square / 2


@compiled
def _frame_ratios(
    frames: np.ndarray,
    bounds: np.ndarray,
    times: np.ndarray,
    log_posteriors: np.ndarray,
    first: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """ratios[t, k] = log Σ γ exp(z·u − |u|²/2), over the Gaussians that frame t chose.

    The pairs of a frame and a Gaussian g are those from bounds[g] to bounds[g + 1]. Each has its frame's place among
    `times`, its log γ, and whether it is that frame's `first`.
    """
    _, panels, depth, _ = moves.shape
    for gaussian in range(len(bounds) - 1):
        start, stop = bounds[gaussian], bounds[gaussian + 1]
        fetched = (gaussian + 1) * panels * depth
        share = min(MOST_FETCHED, depth * ROWS // (stop - start + 1) + 1)
        for pair in range(start, stop, ROWS):
            count = min(ROWS, stop - pair)
            for row in range(count):
                for d in range(depth - 1):
                    rows[row, d] = (frames[times[pair + row], d] - means[gaussian, d]) * scales[gaussian, d]
            for panel in range(panels):
                # Neither array fits in the cache, so what comes next is fetched during the arithmetic.
                for ahead in range(pair + count, min(pair + count + ROWS, len(times))):
                    prefetch(ratios, (times[ahead] * panels + panel) * LANES)
                for _ in range(share):
                    prefetch(moves, fetched * LANES)
                    fetched += 1
                products = four_products(rows, (0, 1, 2, 3), moves, (gaussian * panels + panel) * depth * LANES)
                for row in range(ROWS):
                    if row < count:
                        place = (times[pair + row] * panels + panel) * LANES
                        term = products[row] + log_posteriors[pair + row]
                        store(ratios, place, term if first[pair + row] else _log_add(load(ratios, place), term))


@helper
def _log_add(a: Lanes, b: Lanes) -> Lanes:
    """log(eᵃ + eᵇ) = max(a, b) + log(1 + e^−x), where x = |a − b|.

    The last term is the minimax rational function on 0 to 14, which errs by less than 2e-6 for any x.
    """
    high = higher(a, b)
    x = lower(high - lower(a, b), 14)
    square = x * x
    above = 0.69314634 - 0.15589039 * x + square * (0.012038513 - 0.00031715016 * x)
    tail = 0.19552266 + 0.049872397 * x + square * (0.0099195464 + 0.00051514782 * x + 0.00023340224 * square)
    return high + above / (1 + 0.49638835 * x + square * tail)


@compiled
def _add_rows(rows: np.ndarray, owners: np.ndarray, totals: np.ndarray) -> None:
    for t in range(len(owners)):
        owner = owners[t]
        for k in range(totals.shape[1]):
            totals[owner, k] += rows[t, k]
