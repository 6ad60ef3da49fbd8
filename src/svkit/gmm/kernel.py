"""The likelihood kernel: one matrix product per block of frames, of which only the best entries are kept."""

from typing import NamedTuple

import numpy as np

from svkit.gmm.model import Gmm
from svkit.jit import kernel

BEAM = 10.0  # nats below a frame's best Gaussian; what lies further adds about 0.0002 to its log-likelihood
BLOCK_SCORES = 1 << 18  # a block's scores stay in the cache
LANES = 128  # scores are searched as a table this wide, whose column maxima come from vector instructions
LOWEST = -1e30  # stands for −∞, which fast arithmetic may not meet


class Alignment(NamedTuple):
    """Sparse posteriors: those of frame t are entries offsets[t] to offsets[t + 1]."""

    offsets: np.ndarray
    gaussians: np.ndarray
    posteriors: np.ndarray
    log_likelihoods: np.ndarray  # of each frame


def align(gmm: Gmm, frames: np.ndarray, beam: float = BEAM) -> Alignment:
    """The posteriors of the Gaussians within `beam` of each frame's best."""
    offsets, gaussians, scores = _search(gmm, frames, beam, 0)
    return Alignment(offsets, gaussians, scores, _normalise(offsets, scores))


def log_likelihoods(gmm: Gmm, frames: np.ndarray, step: int = 8192) -> np.ndarray:
    """log p(x) of each frame."""
    parts = [align(gmm, frames[start : start + step]).log_likelihoods for start in range(0, len(frames), step)]
    return np.concatenate([np.zeros(0), *parts])


def best_gaussians(gmm: Gmm, frames: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's `top` Gaussians, in no order, and their log posteriors among themselves; both frames × top."""
    top = min(top, len(gmm))
    offsets, gaussians, scores = _search(gmm, frames, 0.0, top)
    totals = _normalise(offsets, scores.copy())
    return gaussians.reshape(-1, top), (scores.reshape(-1, top) - totals[:, None]).astype(np.float32)


def _search(gmm: Gmm, frames: np.ndarray, beam: float, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    form = gmm.product_form
    frames = np.ascontiguousarray(frames, np.float32)
    if frames.shape[1] != gmm.dimension:
        raise ValueError(f"frames of {frames.shape[1]} dimensions, and a model of {gmm.dimension}")
    block = min(BLOCK_SCORES // len(gmm) + 1, 1024)
    return _search_blocks(frames, form.shift, form.scale, form.matrix, block, beam, top)


@kernel
def _search_blocks(
    frames: np.ndarray, shift: np.ndarray, scale: np.ndarray, matrix: np.ndarray, block: int, beam: float, top: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Offsets, Gaussians and log(w N(x)) of the entries that each frame keeps."""
    count, dimension = frames.shape
    size = matrix.shape[1]
    expanded = np.empty((block, 2 * dimension + 1), matrix.dtype)
    products = np.empty((block, size), matrix.dtype)
    peaks, lanes = np.empty(min(size, LANES), matrix.dtype), np.empty(LANES + 1, np.uint32)
    offsets = np.zeros(count + 1, np.int64)
    gaussians = np.empty((top or 32) * count + size + 1, np.int32)
    scores = np.empty(len(gaussians), matrix.dtype)
    for start in range(0, count, block):
        rows = min(block, count - start)
        for row in range(rows):
            _expand(frames[start + row], shift, scale, expanded[row])
        np.dot(expanded[:rows], matrix, products[:rows])
        for row in range(rows):
            used = offsets[start + row]
            if used + size >= len(scores):
                gaussians, scores = _doubled(gaussians), _doubled(scores)
            _lane_peaks(products[row], peaks)
            threshold = _ranked(peaks, max(top, 1)) - beam
            kept = _collect(products[row], peaks, threshold, lanes, gaussians[used:], scores[used:])
            while top and kept > top:
                kept = _drop_lowest(gaussians[used:], scores[used:], kept)
            offsets[start + row + 1] = used + kept
    return offsets, gaussians[: offsets[count]], scores[: offsets[count]]


@kernel
def _expand(frame: np.ndarray, shift: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """[z, z², 1]."""
    squares = out[len(frame) :]
    for d in range(len(frame)):
        z = (frame[d] - shift[d]) * scale[d]
        out[d], squares[d] = z, z * z
    out[-1] = 1


@kernel
def _lane_peaks(row: np.ndarray, peaks: np.ndarray) -> None:
    for lane in range(len(peaks)):
        peaks[lane] = row[lane]
    for start in range(LANES, len(row), LANES):
        part = row[start : start + LANES]
        for lane in range(len(part)):
            peaks[lane] = part[lane] if part[lane] > peaks[lane] else peaks[lane]


@kernel
def _ranked(peaks: np.ndarray, rank: int) -> float:
    """The rank-th highest distinct peak. At least `rank` scores reach it."""
    lowest, ceiling = peaks.dtype.type(LOWEST), peaks.dtype.type(-LOWEST)
    for _ in range(rank):
        best = lowest
        for lane in range(len(peaks)):
            value = peaks[lane] if peaks[lane] < ceiling else lowest
            best = value if value > best else best
        ceiling = best
    return ceiling


@kernel
def _collect(
    row: np.ndarray, peaks: np.ndarray, threshold: float, lanes: np.ndarray, gaussians: np.ndarray, scores: np.ndarray
) -> int:
    """Copy out the scores that reach the threshold. Always writing, and advancing on a hit, avoids branches."""
    floor = row.dtype.type(threshold)
    live = kept = np.uint64(0)
    for lane in range(len(peaks)):
        lanes[live] = lane
        live += np.uint64(peaks[lane] >= floor)
    for index in range(live):
        for gaussian in range(np.uint64(lanes[index]), np.uint64(len(row)), np.uint64(LANES)):
            gaussians[kept] = gaussian
            kept += np.uint64(row[gaussian] >= floor)
    for index in range(kept):
        scores[index] = row[np.uint32(gaussians[index])]
    return np.int64(kept)  # type: ignore[return-value]


@kernel
def _drop_lowest(gaussians: np.ndarray, scores: np.ndarray, kept: int) -> int:
    lowest = 0
    for index in range(1, kept):
        if scores[index] < scores[lowest]:
            lowest = index
    gaussians[lowest], scores[lowest] = gaussians[kept - 1], scores[kept - 1]
    return kept - 1


@kernel
def _doubled(array: np.ndarray) -> np.ndarray:
    larger = np.empty(2 * len(array), array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@kernel
def _normalise(offsets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Turn each frame's scores into posteriors, in place, and return the log of their sum."""
    totals = np.empty(len(offsets) - 1)
    for frame in range(len(totals)):
        own = scores[offsets[frame] : offsets[frame + 1]]
        best, total = own[0], scores.dtype.type(0)
        for index in range(len(own)):
            best = own[index] if own[index] > best else best
        for index in range(len(own)):
            own[index] = np.exp(own[index] - best)
            total += own[index]
        for index in range(len(own)):
            own[index] /= total
        totals[frame] = np.float64(best) + np.log(total)
    return totals
