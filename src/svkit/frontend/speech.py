"""Finding the speech in a recording: a voice, and not a tone, music or noise, at any level.

A frame here is 10 ms, and frame n starts at n / 100 seconds.
"""

from collections.abc import Callable

import numpy as np

from svkit.frontend.speech_network import LENGTH, RATE, REACH, STEP, SpeechNetwork, band_energies, network_inputs

FRAMES_A_SECOND = 100
LEAST_SECONDS = 0.15  # of speech; the shortest words have about this much
PAUSE = 25  # frames; speech with no longer gap in it is one phrase
SURE_ODDS, LEAST_EVIDENCE = 1.5, 12.0  # a phrase's log odds must pass the first by the second, summed over its frames
MARGIN = 6  # steps of silence that the network hears beyond each end
CHUNK = 1500  # steps at a time, so that memory does not grow with the recording

Analysis = Callable[[np.ndarray], np.ndarray]


def find_speech(signal: np.ndarray, rate: int, analysis: Analysis = band_energies) -> np.ndarray:
    """For each whole 10 ms of a recording, whether it is speech that no other sound drowns.

    Args:
        signal: one channel, at any level and with any offset.
        rate: its samples a second. Only the band below 4 kHz is used.
        analysis: a faster equal of `speech_network.band_energies`, if one is at hand.
    """
    odds = speech_odds(signal, rate, analysis)
    speech = odds > 0
    evidence = np.concatenate([[0], np.cumsum(np.maximum(odds - SURE_ODDS, 0), dtype=np.float64)])
    for start, stop in phrases(speech):
        if evidence[stop] - evidence[start] < LEAST_EVIDENCE:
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


def phrases(speech: np.ndarray) -> list[tuple[int, int]]:
    """The first frame of each phrase and the frame after its last, from what `find_speech` gives."""
    frames = np.flatnonzero(speech)
    if not len(frames):
        return []
    gaps = np.flatnonzero(frames[1:] - frames[:-1] > PAUSE + 1)
    starts, lasts = [frames[0], *frames[gaps + 1]], [*frames[gaps], frames[-1]]
    return [(int(start), int(last) + 1) for start, last in zip(starts, lasts, strict=True)]


def speech_odds(signal: np.ndarray, rate: int, analysis: Analysis = band_energies) -> np.ndarray:
    """The network's log odds that each frame is speech. The parameters are those of `find_speech`."""
    frames = len(signal) * FRAMES_A_SECOND // rate
    if not frames:
        return np.zeros(0, np.float32)
    steps = -(-frames // 2) + 2 * MARGIN
    samples, network, parts = _padded(signal, rate, steps), SpeechNetwork.shipped(), []
    for start in range(0, steps, CHUNK):
        first, end = max(0, start - REACH), min(steps, start + CHUNK + REACH)
        inputs = network_inputs(analysis(samples[first * STEP : (end - 1) * STEP + LENGTH]))
        parts.append(network.log_odds(network.states(inputs)[-1])[start - first :][:CHUNK])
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
