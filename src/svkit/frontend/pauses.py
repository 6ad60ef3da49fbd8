"""Which pauses stay beside the speech. A frame is 10 ms, and a depth is in dB below the speech's mean power."""

import numpy as np

from svkit.frontend.batch import in_pieces
from svkit.frontend.speech import FRAMES_A_SECOND, phrases

LOUD, LEAST_LOUD_FRAMES = 12.0, 30  # so much of a pause at this depth is another sound
FAINT, LEAST_FAINT_FRAMES, ABOVE_QUIETEST = 30.0, 120, 10.0  # and so much at this one, if it stands out
NOISE_QUANTILE, ABOVE_NOISE = 0.9, 6.0  # noise that also fills the phrases is no other sound, however loud
DIGITAL_SILENCE = 90.0
PIECE = 4096  # frames that are measured at a time
LONGEST_FADE = 15  # frames in which a phrase may die away


def frame_powers(signal: np.ndarray, rate: int) -> np.ndarray:
    """The variance of each whole 10 ms of a `signal` at this `rate`."""
    starts = np.arange(len(signal) * FRAMES_A_SECOND // rate) * rate // FRAMES_A_SECOND
    if not len(starts):
        return np.zeros(0, np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(signal, rate // FRAMES_A_SECOND)
    return in_pieces(lambda own: frames[own].var(1, np.float32), starts, PIECE)


def with_pauses(speech: np.ndarray, margin: int = 0, powers: np.ndarray | None = None, whole: int = 0) -> np.ndarray:
    """Which frames stay: the phrases, with the short pauses in them, and the quiet beside them.

    Args:
        speech: what `find_speech` gives.
        margin: the most frames that stay on each side of a phrase.
        powers: the `frame_powers`. With them, a margin ends where another sound or digital silence starts.
        whole: a pause of up to so many frames stays whole, unless another sound is in it.
    """
    edges = [0, *(edge for phrase in phrases(speech) for edge in phrase), len(speech)]
    kept = np.full(len(speech), len(edges) > 2)
    other, disturbed = np.zeros((2, len(speech)), bool)
    if powers is not None and len(edges) > 2:
        other, disturbed = _other_sounds(10 * np.log10((powers[speech].mean() + 1e-20) / (powers + 1e-20)), edges)
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        if stop > start and (stop - start > whole or disturbed[start]):
            first = start + _quiet_frames(other[start:stop], margin) if start else start
            last = stop - _quiet_frames(other[start:stop][::-1], margin) if stop < len(speech) else stop
            kept[first:last] = False
    return kept


def _other_sounds(depth: np.ndarray, edges: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Which frames of the pauses are not the speech's own background, and which pauses hold a lasting sound."""
    spoken = np.concatenate([depth[start:stop] for start, stop in zip(edges[1:-1:2], edges[2::2], strict=True)])
    loud = min(LOUD, np.quantile(spoken, NOISE_QUANTILE) - ABOVE_NOISE)
    faint = max(loud, min(FAINT, np.quantile(depth, 0.97) - ABOVE_QUIETEST))
    disturbed = np.zeros(len(depth), bool)
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        pause = depth[start:stop]
        disturbed[start:stop] = (pause < loud).sum() >= LEAST_LOUD_FRAMES or (pause < faint).sum() >= LEAST_FAINT_FRAMES
    return (depth < np.where(disturbed, faint, loud)) | (depth > DIGITAL_SILENCE), disturbed


def _quiet_frames(other: np.ndarray, margin: int) -> int:
    """How many frames of a pause, counted from the speech, come before the `other` sound starts."""
    if not margin or other[:LONGEST_FADE].all():
        return 0
    starts = np.flatnonzero(other[1:] & ~other[:-1]) + 1  # what is loud from the first frame on is the phrase's fading
    return min([margin, len(other), *starts[:1].tolist()])
