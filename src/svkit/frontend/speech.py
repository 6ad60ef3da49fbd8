"""Finding the speech in a recording: a voice, and not a tone, music or noise, at any level.

A frame here is 10 ms, and frame n starts at n / 100 seconds.
"""

from collections.abc import Callable

import numpy as np

from svkit.frontend.speech_network import LENGTH, RATE, REACH, STEP, odds_of

FRAMES_A_SECOND = 100
LEAST_SECONDS = 0.15  # of speech; the shortest words have about this much
PAUSE = 25  # frames; speech with no longer gap in it is one phrase
SURE_ODDS = 1.5  # log odds beyond this are evidence
PHRASE_EVIDENCE, FRAME_EVIDENCE = 2.0, 0.3  # what a phrase needs, and what each of its frames adds to that
MARGIN = 6  # steps of silence that the network hears beyond each end
CHUNK = 1500  # steps at a time, so that memory does not grow with the recording

Network = Callable[[np.ndarray], np.ndarray]


def find_speech(signal: np.ndarray, rate: int) -> np.ndarray:
    """For each whole 10 ms of a recording, whether it is speech that no other sound drowns.

    Args:
        signal: one channel, at any level and with any offset.
        rate: its samples a second. Only the band below 4 kHz is used.
    """
    return decide(speech_odds(signal, rate))


def decide(odds: np.ndarray) -> np.ndarray:
    """Which frames are speech: those whose log `odds` are above 0, in a phrase of which the network is sure."""
    speech = odds > 0
    starts, stops = phrase_bounds(speech)
    weak = np.add.reduceat((np.maximum(odds - SURE_ODDS, 0) - FRAME_EVIDENCE) * speech, starts) < PHRASE_EVIDENCE
    for start, stop in zip(starts[weak], stops[weak], strict=True):
        speech[start:stop] = False
    return speech


def speech_seconds(signal: np.ndarray, rate: int) -> float:
    """How much of a recording is speech. The parameters are those of `find_speech`."""
    return int(find_speech(signal, rate).sum()) / FRAMES_A_SECOND


def speech_samples(signal: np.ndarray, rate: int) -> np.ndarray:
    """The recording's phrases, joined, with the short pauses in them. The parameters are those of `find_speech`."""
    spans = [
        (start * rate // FRAMES_A_SECOND, stop * rate // FRAMES_A_SECOND)
        for start, stop in phrases(find_speech(signal, rate))
    ]
    return np.concatenate([signal[:0], *(signal[start:stop] for start, stop in spans)])


def samples_of(signal: np.ndarray, rate: int, kept: np.ndarray) -> np.ndarray:
    """The samples of the frames that are `kept`, of a `signal` at this `rate`. The last frame takes what is left."""
    starts = np.arange(len(kept)) * rate // FRAMES_A_SECOND
    return signal if kept.all() else signal[np.repeat(kept, np.diff(starts, append=len(signal)))]


def phrases(speech: np.ndarray) -> list[tuple[int, int]]:
    """The first frame of each phrase and the frame after its last, from what `find_speech` gives."""
    starts, stops = phrase_bounds(speech)
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def phrase_bounds(speech: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, as an array of the starts and one of the stops."""
    (frames,) = speech.nonzero()
    is_bound = np.ones(len(frames) + 1, bool)
    is_bound[1:-1] = frames[1:] - frames[:-1] > PAUSE + 1
    return frames[is_bound[:-1]], frames[is_bound[1:]] + 1


def speech_odds(signal: np.ndarray, rate: int, network: Network = odds_of) -> np.ndarray:
    """The network's log odds that each frame is speech.

    Args:
        signal: one channel.
        rate: its samples a second.
        network: the default starts at once; `speech_compiled.odds_of` is its equal, and faster on hours of audio.
    """
    frames = len(signal) * FRAMES_A_SECOND // rate
    if not frames:
        return np.zeros(0, np.float32)
    steps = -(-frames // 2) + 2 * MARGIN
    samples, parts = _padded(signal, rate, steps), []
    for start in range(0, steps, CHUNK):
        first, end = max(0, start - REACH), min(steps, start + CHUNK + REACH)
        parts.append(network(samples[first * STEP : (end - 1) * STEP + LENGTH])[start - first :][:CHUNK])
    return np.concatenate(parts).ravel()[2 * MARGIN :][:frames]


def _padded(signal: np.ndarray, rate: int, steps: int) -> np.ndarray:
    """The samples of so many steps at the network's rate. Holding the first and last makes silence without a click."""
    if rate != RATE:
        import soxr

        signal = soxr.resample(np.subtract(signal, signal[0], dtype=np.float32), rate, RATE)
    samples = np.empty((steps - 1) * STEP + LENGTH, np.float32)
    start = MARGIN * STEP + (LENGTH - STEP) // 2
    stop = start + len(signal)
    samples[:start], samples[start:stop], samples[stop:] = signal[0], signal, signal[-1]
    return samples
