"""Aligning frames with Gaussians: matrix products over blocks of frames, of which only the best entries are kept.

A frame's scores are a table of tiles × lanes. Vector instructions find each lane's peak and count its scores above
a threshold, so only the few lanes with several are searched one score at a time.
"""

from typing import NamedTuple

import numpy as np

from svkit.gmm.memory import aligned_zeros
from svkit.gmm.model import LOWEST, Gmm
from svkit.jit import compiled, maximum

BEAM = 10.0  # nats below a frame's best Gaussian; on speech, the rest adds about 0.0002 to its log-likelihood
HIT = 1 << 16  # a lane's tally adds this and the tile for each hit, so that a single hit names its tile
BLOCK = 48  # frames whose scores stay in the cache beside the model


class Alignment(NamedTuple):
    """Sparse posteriors: those of frame t are entries offsets[t] to offsets[t + 1]."""

    offsets: np.ndarray
    gaussians: np.ndarray
    posteriors: np.ndarray
    log_likelihoods: np.ndarray  # of each frame


def align(gmm: Gmm, frames: np.ndarray, beam: float = BEAM) -> Alignment:
    """The posteriors of the Gaussians within `beam` of each frame's best."""
    offsets, gaussians, gaps, bests = _search(gmm, frames, beam, 0)
    posteriors = np.exp(gaps, out=gaps)
    return Alignment(offsets, gaussians, posteriors, bests + np.log(_normalise(offsets, posteriors)))


def log_likelihoods(gmm: Gmm, frames: np.ndarray, step: int = 8192) -> np.ndarray:
    """log p(x) of each frame."""
    parts = [align(gmm, frames[start : start + step]).log_likelihoods for start in range(0, len(frames), step)]
    return np.concatenate([np.zeros(0), *parts])


def best_gaussians(gmm: Gmm, frames: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's `top` Gaussians, in no order, and their log posteriors among themselves; both frames × top."""
    top = min(top, len(gmm))
    offsets, gaussians, gaps, _ = _search(gmm, frames, 0.0, top)
    totals = np.log(_normalise(offsets, np.exp(gaps)))
    return gaussians.reshape(-1, top), (gaps.reshape(-1, top) - totals[:, None]).astype(np.float32)


def _search(gmm: Gmm, frames: np.ndarray, beam: float, top: int) -> tuple[np.ndarray, ...]:
    """Offsets, Gaussians and gaps to the frame's best of the entries kept, and each frame's best log(w N(x))."""
    form = gmm.product_form
    frames = np.ascontiguousarray(frames, np.float32)
    if frames.shape[1] != gmm.dimension:
        raise ValueError(f"frames of {frames.shape[1]} dimensions, and a model of {gmm.dimension}")
    tiles, _, lanes = form.tiles.shape
    scratch = aligned_zeros((tiles + 1, BLOCK, lanes), form.tiles.dtype)
    return _search_blocks(frames, form.shift, form.scale, form.tiles, scratch[1:], scratch[0], beam, top)


@compiled
def _search_blocks(
    frames: np.ndarray,
    shift: np.ndarray,
    scale: np.ndarray,
    tiles: np.ndarray,
    scores: np.ndarray,
    peaks: np.ndarray,
    beam: float,
    top: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count, (block, width) = len(frames), peaks.shape
    size = len(tiles) * width
    expanded = np.zeros((block, tiles.shape[1]), tiles.dtype)
    tallies, live = np.empty(width, np.uint32), np.empty(width + 1, np.uint32)
    offsets, bests = np.zeros(count + 1, np.int64), np.empty(count)
    gaussians = np.empty((top or 48) * count + size + 1, np.int32)
    gaps = np.empty(len(gaussians), tiles.dtype)
    for start in range(0, count, block):
        rows = min(block, count - start)
        for row in range(rows):
            _expand(frames[start + row], shift, scale, expanded[row])
        for tile in range(len(tiles)):  # always a whole block, so that a frame's sums do not depend on its place
            np.dot(expanded, tiles[tile], scores[tile])
            _raise_peaks(scores[tile], peaks, tile == 0)
        for row in range(rows):
            used = offsets[start + row]
            if used + size >= len(gaps):
                gaussians, gaps = _doubled(gaussians), _doubled(gaps)
            best = threshold = _highest_below(peaks, row, -LOWEST)
            for _ in range(1, top):  # at least `top` scores reach the top-th highest peak
                threshold = _highest_below(peaks, row, threshold)
            end = _collect(scores, row, threshold - beam, tallies, live, gaussians, used)
            for entry in range(used, end):
                owner, lane = divmod(np.uint32(gaussians[entry]), np.uint32(width))
                gaps[entry] = scores[owner, row, lane] - best
            offsets[start + row + 1] = _keep_highest(top, gaussians, gaps, used, end) if top else end
            bests[start + row] = best
    return offsets, gaussians[: offsets[count]], gaps[: offsets[count]], bests


@compiled
def _expand(frame: np.ndarray, shift: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """[z, z², 1]."""
    squares = out[len(frame) :]
    for d in range(len(frame)):
        z = (frame[d] - shift[d]) * scale[d]
        out[d], squares[d] = z, z * z
    out[-1] = 1


@compiled
def _raise_peaks(scores: np.ndarray, peaks: np.ndarray, first: bool) -> None:
    new, old = scores.reshape(-1), peaks.reshape(-1)
    for index in range(len(old)):
        old[index] = new[index] if first | (new[index] > old[index]) else old[index]


@compiled
def _highest_below(peaks: np.ndarray, row: int, limit: float) -> float:
    best = lowest = peaks.dtype.type(LOWEST)
    ceiling = peaks.dtype.type(limit)
    for lane in range(peaks.shape[1]):
        peak = peaks[row, lane]
        best = maximum(best, peak if peak < ceiling else lowest)
    return np.float64(best)


@compiled
def _collect(
    scores: np.ndarray, row: int, threshold: float, tallies: np.ndarray, live: np.ndarray, found: np.ndarray, used: int
) -> int:
    """Append to `found` the Gaussians whose scores reach the threshold, and return its new length.

    Always writing, and advancing only on a hit, avoids branches that cannot be predicted.
    """
    floor, width = scores.dtype.type(threshold), len(tallies)
    for lane in range(width):
        tallies[lane] = 0
    for tile in range(len(scores)):
        mark = np.uint32(HIT + tile)
        for lane in range(width):
            tallies[lane] += mark if scores[tile, row, lane] >= floor else np.uint32(0)
    lanes, end = np.uint64(0), np.uint64(used)
    for lane in range(width):
        live[lanes] = lane
        lanes += np.uint64(tallies[lane] > 0)
    crowded = np.uint64(0)
    for index in range(lanes):
        lane = live[index]
        alone = tallies[lane] < 2 * HIT
        found[end], live[crowded] = (tallies[lane] - HIT) * width + lane, lane
        end, crowded = end + np.uint64(alone), crowded + np.uint64(not alone)
    for tile in range(len(scores)):
        for index in range(crowded):
            found[end] = tile * width + live[index]
            end += np.uint64(scores[tile, row, live[index]] >= floor)
    return int(np.int64(end))


@compiled
def _keep_highest(top: int, gaussians: np.ndarray, gaps: np.ndarray, start: int, end: int) -> int:
    while end - start > top:
        lowest, end = start, end - 1
        for index in range(start + 1, end + 1):
            if gaps[index] < gaps[lowest]:
                lowest = index
        gaussians[lowest], gaps[lowest] = gaussians[end], gaps[end]
    return end


@compiled
def _doubled(array: np.ndarray) -> np.ndarray:
    larger = np.empty(2 * len(array), array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@compiled
def _normalise(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Divide each frame's values by their sum, in place, and return the sums."""
    totals = np.empty(len(offsets) - 1)
    for frame in range(len(totals)):
        own, total = values[offsets[frame] : offsets[frame + 1]], values.dtype.type(0)
        for index in range(len(own)):
            total += own[index]
        for index in range(len(own)):
            own[index] /= total
        totals[frame] = total
    return totals
