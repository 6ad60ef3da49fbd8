"""Protection for systems whose own front end takes any sound for speech, as all bundles of svkit 0.1.0 do.

Their models expect that front end, so plain speech must reach it untouched, with its pauses. Only what would fool it is
taken out. A frame here is 10 ms, and levels are in dB below the speech.
"""

from typing import Any

import numpy as np

from svkit.frontend.speech import FRAMES_A_SECOND, find_speech, phrases

LEAST_OFFSET = 0.1  # of the speech's amplitude
LONGEST_PAUSE, KEPT_PAUSE = 450, 50  # frames; of a longer pause, this much stays beside the speech
LOUD, LEAST_LOUD_FRAMES = 12.0, 30  # so much of a pause at this level is another sound
FAINT, LEAST_FAINT_FRAMES, ABOVE_NOISE = 30.0, 120, 10.0  # and so much at this level, if it stands out from the noise
LONGEST_FADE = 15  # frames in which a phrase may die away


def finds_speech(front_end: dict[str, Any]) -> bool:
    """Whether the settings of this `front_end` choose the detector that knows speech from other sounds."""
    return front_end.get("vad") == "speech" or (front_end.get("vad") == "mlp" and bool(front_end.get("vad-screen")))


def screened(signal: np.ndarray, rate: int) -> tuple[np.ndarray, float]:
    """A mono `signal` at this `rate` without an offset, other sounds or long waits; and its seconds of speech."""
    speech = find_speech(signal, rate)
    if not speech.any():
        return signal[:0], 0.0
    starts = np.arange(len(speech)) * rate // FRAMES_A_SECOND
    sizes, offset = np.diff(starts, append=len(signal)), signal.mean(dtype=np.float64)
    centred = signal - np.float32(offset)
    power = np.add.reduceat(centred**2, starts) / sizes + 1e-10
    speech_power = power[speech].mean()
    if offset**2 > LEAST_OFFSET**2 * speech_power:
        signal = centred
    kept = _kept_frames(speech, 10 * np.log10(speech_power / power))
    return signal if kept.all() else signal[np.repeat(kept, sizes)], float(speech.sum()) / FRAMES_A_SECOND


def _kept_frames(speech: np.ndarray, depth: np.ndarray) -> np.ndarray:
    kept, faint = np.ones(len(speech), bool), min(FAINT, np.quantile(depth, 0.97) - ABOVE_NOISE)
    edges = [0, *(edge for phrase in phrases(speech) for edge in phrase), len(speech)]
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        pause = depth[start:stop]
        has_sound = (pause < LOUD).sum() >= LEAST_LOUD_FRAMES or (pause < faint).sum() >= LEAST_FAINT_FRAMES
        if has_sound or len(pause) > LONGEST_PAUSE:
            other = pause < (max(faint, LOUD) if has_sound else LOUD)
            first = start + _quiet_frames(other) if start else start
            last = stop - _quiet_frames(other[::-1]) if stop < len(speech) else stop
            kept[first:last] = False
    return kept


def _quiet_frames(other: np.ndarray) -> int:
    """How many frames of a pause, counted from the speech, come before the `other` sound starts."""
    starts = np.flatnonzero(other[1:] & ~other[:-1]) + 1  # what is loud from the first frame on is the phrase's fading
    if other[:LONGEST_FADE].all():
        return 0
    return min([KEPT_PAUSE, *starts.tolist()])
