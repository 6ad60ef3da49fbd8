"""Aligning frames with Gaussians: many frames meet the model side by side, and only their best scores are kept."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from svkit.errors import UserError
from svkit.gmm.checks import require_columns, require_positive, require_whole
from svkit.gmm.memory import aligned_zeros
from svkit.gmm.model import GMM, LOWEST
from svkit.jit import compiled, helper
from svkit.jit.simd import ROWS, WIDE, Lanes, at_least, first_lane, four_wide_products, higher, load_wide, lower, store
from svkit.threads import spread

BEAM = 10.0  # nats below a frame's best Gaussian; on speech, the rest adds about 0.0002 to its log-likelihood
USUAL_ENTRIES = 48  # room for each frame, to begin with
STEP = 4096  # frames whose alignment is held at a time


class Alignment(NamedTuple):
    """Sparse posteriors: those of frame t are entries offsets[t] to offsets[t + 1]."""

    offsets: np.ndarray
    gaussians: np.ndarray
    posteriors: np.ndarray
    log_likelihoods: np.ndarray  # of each frame


class Candidates(NamedTuple):
    """Which Gaussians to try: frames bounds[i] to bounds[i + 1] meet those of lists[i]."""

    bounds: np.ndarray
    lists: np.ndarray  # int32, with a multiple of four in each row


def align(gmm: GMM, frames: np.ndarray, beam: float = BEAM, candidates: Candidates | None = None) -> Alignment:
    """The posteriors of the Gaussians that score nearly as high as each frame's best.

    Args:
        gmm: The model.
        frames: Frames × dimensions.
        beam: How many nats below the best a Gaussian may score.
        candidates: The Gaussians to try; by default, all.
    """
    require_positive(beam, "beam")
    offsets, gaussians, gaps, bests = _search(gmm, frames, beam, 0, candidates)
    posteriors, totals = np.exp(gaps, out=gaps), np.empty(len(bests))
    _normalise(offsets, posteriors, totals)
    return Alignment(offsets, gaussians, posteriors, bests + np.log(totals))


def alignments(gmm: GMM, frames: np.ndarray, beam: float = BEAM, step: int = STEP) -> Iterator[tuple[slice, Alignment]]:
    """Each `step` of the `frames` in turn, and its alignment with the `gmm` within the `beam`. Idle threads help."""
    parts = [slice(start, start + step) for start in range(0, len(frames), step)]
    return spread(lambda part: (part, align(gmm, frames[part], beam)), parts)


def log_likelihoods(gmm: GMM, frames: np.ndarray, step: int = STEP) -> np.ndarray:
    """log p(x) of each frame.

    Args:
        gmm: The model.
        frames: Frames × dimensions.
        step: How many frames are aligned at a time.
    """
    parts = [alignment.log_likelihoods for _, alignment in alignments(gmm, frames, step=step)]
    return np.concatenate([np.zeros(0), *parts])


def best_gaussians(
    gmm: GMM, frames: np.ndarray, top: int, candidates: Candidates | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's best Gaussians, in no order, and their log posteriors among themselves; both frames × top.

    Args:
        gmm: The model.
        frames: Frames × dimensions.
        top: How many to find; all, if there are fewer.
        candidates: The Gaussians to try; by default, all.
    """
    require_whole(top, "top")
    top = min(int(top), candidates.lists.shape[1] if candidates else len(gmm))
    _, gaussians, gaps, _ = _search(gmm, frames, 0.0, top, candidates)
    gaps = gaps.reshape(-1, top)
    totals = np.log(np.einsum("tk->t", np.exp(gaps)))
    return gaussians.reshape(-1, top), (gaps - totals[:, None]).astype(np.float32, copy=False)


class _Workspace(NamedTuple):
    """Of `WIDE` frames, with a column for each unless it says otherwise."""

    powers: np.ndarray  # [z, z², 1]
    scores: np.ndarray  # log(w N(x)) of each candidate
    peaks: np.ndarray  # the highest few scores, falling
    live: np.ndarray  # a row for each candidate that some frame keeps: its number, and a bit for each such frame
    kept: np.ndarray  # a row of candidates for each frame
    counts: np.ndarray  # of those


def _search(
    gmm: GMM, frames: np.ndarray, beam: float, top: int, candidates: Candidates | None
) -> tuple[np.ndarray, ...]:
    """Offsets, Gaussians and gaps to the frame's best of the entries kept, and each frame's best log(w N(x))."""
    (shift, scale, matrix), frames = gmm.product_form, require_columns(frames, "frames", gmm.dimension)
    bounds, lists = candidates or (np.array([0, len(frames)]), np.arange(len(matrix), dtype=np.int32)[None])
    size = lists.shape[1]
    powers, scores, peaks = (aligned_zeros((rows, WIDE), matrix.dtype) for rows in (matrix.shape[1], size, max(top, 1)))
    live, kept = np.empty((size + 1, 2), np.int64), np.empty((WIDE, size + 1), np.uint32)
    space = _Workspace(powers, scores, peaks, live, kept, np.empty(WIDE, np.uint32))
    space.powers[-1] = 1
    offsets, bests, room = np.zeros(len(frames) + 1, np.int64), np.empty(len(frames)), top or USUAL_ENTRIES
    gaussians, done = np.empty(min(room, size) * len(frames) + WIDE * size, np.int32), 0
    gaps = np.empty(len(gaussians), matrix.dtype)
    while (
        done := _search_from(
            done, frames, shift, scale, matrix, bounds, lists, float(beam), top, *space, offsets, gaussians, gaps, bests
        )
    ) < len(frames):
        gaussians, gaps = np.tile(gaussians, 2), np.tile(gaps, 2)
    if len(lost := np.flatnonzero((np.diff(offsets) < max(top, 1)) | ~np.isfinite(bests))):
        raise UserError(f"frames holds NaN, infinity or a value far out of range: {frames[lost[0]]}. Remove that row.")
    return offsets, gaussians[: offsets[-1]], gaps[: offsets[-1]], bests


@compiled
def _search_from(
    done: int,
    frames: np.ndarray,
    shift: np.ndarray,
    scale: np.ndarray,
    matrix: np.ndarray,
    bounds: np.ndarray,
    lists: np.ndarray,
    beam: float,
    top: int,
    powers: np.ndarray,
    scores: np.ndarray,
    peaks: np.ndarray,
    live: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    gaussians: np.ndarray,
    gaps: np.ndarray,
    bests: np.ndarray,
) -> int:
    """Go on after `done` frames, and return how many are done when the frames or the room for entries end."""
    run = 0
    while done < len(frames) and offsets[done] + scores.size <= len(gaps):
        while bounds[run + 1] <= done:
            run += 1
        count = WIDE if done + WIDE < bounds[run + 1] else bounds[run + 1] - done
        _expand(frames, done, count, shift, scale, powers)
        _score(matrix, lists, run, powers, scores, peaks)
        _collect(scores, load_wide(peaks, peaks.size - WIDE) - beam, live, kept, counts)
        for lane in range(count):
            start, best = offsets[done], peaks[0, lane]
            for index in range(counts[lane]):
                entry, candidate = np.uint64(start + index), kept[lane, index]
                gaussians[entry], gaps[entry] = lists[run, candidate], scores[candidate, lane] - best
            offsets[done + 1] = _keep_highest(top, gaussians, gaps, start, start + counts[lane])
            bests[done] = best
            done += 1
    return done


@helper
def _expand(
    frames: np.ndarray, start: int, count: int, shift: np.ndarray, scale: np.ndarray, powers: np.ndarray
) -> None:
    for lane in range(count):
        for d in range(len(shift)):
            powers[d, lane] = frames[start + lane, d]
    for d in range(len(shift)):
        z = (load_wide(powers, d * WIDE) - shift[d]) * scale[d]
        store(powers, d * WIDE, z)
        store(powers, (len(shift) + d) * WIDE, z * z)


@helper
def _score(
    matrix: np.ndarray, lists: np.ndarray, run: int, powers: np.ndarray, scores: np.ndarray, peaks: np.ndarray
) -> None:
    """Only the best of every four scores competes for the peaks, so at least n scores reach the nth peak."""
    for rank in range(len(peaks)):
        for lane in range(WIDE):
            peaks[rank, lane] = LOWEST / 2  # above the Gaussians that pad the model
    for i in range(0, len(scores), ROWS):
        rows = lists[run, i], lists[run, i + 1], lists[run, i + 2], lists[run, i + 3]
        a, b, c, d = four_wide_products(matrix, rows, powers, 0)
        store(scores, i * WIDE, a)
        store(scores, (i + 1) * WIDE, b)
        store(scores, (i + 2) * WIDE, c)
        store(scores, (i + 3) * WIDE, d)
        best = higher(higher(a, b), higher(c, d))
        for position in range(0, peaks.size, WIDE):
            peak = load_wide(peaks, position)
            store(peaks, position, higher(best, peak))
            best = lower(best, peak)


@helper
def _collect(scores: np.ndarray, threshold: Lanes, live: np.ndarray, kept: np.ndarray, counts: np.ndarray) -> None:
    """List for each frame the candidates that reach its threshold. No branch depends on the scores."""
    found, one = np.uint64(0), np.uint64(1)
    for candidate in range(len(scores)):
        hits = at_least(load_wide(scores, candidate * WIDE), threshold)
        live[found, 0], live[found, 1] = candidate, hits
        found += np.uint64(hits != 0)
    for lane in range(WIDE):
        counts[lane] = 0
    index, hits = np.uint64(0), live[0, 1]
    while index < found:
        frame, following = first_lane(hits), live[index + one, 1]
        kept[frame, counts[frame]] = live[index, 0]
        counts[frame] += 1
        hits &= hits - 1
        index += np.uint64(hits == 0)
        hits |= following & -np.int64(hits == 0)


@helper
def _keep_highest(top: int, gaussians: np.ndarray, gaps: np.ndarray, start: int, end: int) -> int:
    """The new end of a frame's entries. A `top` of 0 keeps them all."""
    while 0 < top < end - start:
        lowest, end = start, end - 1
        for index in range(start + 1, end + 1):
            if gaps[index] < gaps[lowest]:
                lowest = index
        gaussians[lowest], gaps[lowest] = gaussians[end], gaps[end]
    return end


@compiled
def _normalise(offsets: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    """Divide each frame's values by their sum, and note that in `totals`."""
    for frame in range(len(totals)):
        entries, total = range(np.uint64(offsets[frame]), np.uint64(offsets[frame + 1])), 0.0
        for entry in entries:
            total += values[entry]
        totals[frame] = total
        for entry in entries:
            values[entry] *= 1 / total
