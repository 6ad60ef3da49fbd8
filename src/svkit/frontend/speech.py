"""Finding the speech in a recording: a voice, and not a tone, music or noise, at any level.

A frame here is 10 ms, and frame n starts at n / 100 seconds.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise

import numpy as np

from svkit.frontend.speech_network import FRAMES_A_STEP, LENGTH, RATE, STEP, odds_of
from svkit.threads import batches, overlapping, scaled, spread

FRAMES_A_SECOND = 100
LEAST_SECONDS = 0.15  # of speech; the shortest words have about this much
PAUSE = 25  # frames; speech with no longer gap in it is one phrase
SURE_ODDS = 1.5  # log odds beyond this are evidence
PHRASE_EVIDENCE, FRAME_EVIDENCE = 2.0, 0.2  # what a phrase needs, and what each of its frames adds to that
LONG_PHRASE = 60  # frames beyond these add nothing, since noise makes the network less sure of all of them
MARGIN = 4  # steps of silence that the network hears beyond each end
PIECE, CONTEXT = 60, 3  # seconds heard at a time, and around them, which is more than it hears. Both are whole steps

OddsFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
Piece = tuple[np.ndarray, slice]  # as `overlapping` gives it


def find_speech(signal: np.ndarray, rate: int) -> np.ndarray:
    """For each whole 10 ms of a recording, whether it is speech that no other sound drowns.

    Args:
        signal: one channel, at any level and with any offset.
        rate: its samples a second. Only the band below 4 kHz is used.
    """
    return find_speech_in([signal], rate)


def find_speech_in(blocks: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """The same for a recording that comes in consecutive `blocks`, of which a few minutes are held at a time."""
    return decide(speech_odds(blocks, rate))


def decide(odds: np.ndarray) -> np.ndarray:
    """Which frames are speech: those whose log `odds` are above 0, in a phrase of which the network is sure."""
    speech = odds > 0
    starts, stops = phrase_bounds(speech)
    needed = PHRASE_EVIDENCE + FRAME_EVIDENCE * np.minimum(np.add.reduceat(speech, starts), LONG_PHRASE)
    weak = np.add.reduceat(np.maximum(odds - SURE_ODDS, 0), starts) < needed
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
    if kept.all():
        return signal
    edges = np.flatnonzero(np.diff(kept, prepend=False)) * rate // FRAMES_A_SECOND
    return np.concatenate([signal[:0], *np.split(signal, edges)[1::2]])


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


def speech_odds(blocks: Iterable[np.ndarray], rate: int, network: OddsFunction = odds_of) -> np.ndarray:
    """The network's log odds that each frame is speech. They do not depend on the blocks' sizes, or on the threads.

    Args:
        blocks: one channel, in consecutive parts.
        rate: its samples a second.
        network: the default starts at once; `speech_compiled.odds_of` is its equal, and faster on hours of audio.
    """
    return odds_of_each([blocks], rate, network)[0]


def odds_of_each(recordings: Iterable[Iterable[np.ndarray]], rate: int, network: OddsFunction) -> list[np.ndarray]:
    """`speech_odds` for each of the `recordings` at this `rate`. One call of the `network` hears several short ones."""
    pieces = (piece for blocks in recordings for piece in overlapping(blocks, PIECE * rate, CONTEXT * rate))
    groups = batches(pieces, lambda piece: len(piece[0]), PIECE * rate // 2)
    found, parts = [], []
    for odds, wanted in chain.from_iterable(spread(partial(_odds_of_pieces, rate, network), groups)):
        parts.append(odds[scaled(wanted, FRAMES_A_SECOND, rate)])
        if wanted.stop is None:
            found.append(parts[0] if len(parts) == 1 else np.concatenate(parts))
            parts = []
    return found


def _odds_of_pieces(rate: int, network: OddsFunction, pieces: list[Piece]) -> list[Piece]:
    """The pieces, with the odds of their frames in place of their samples."""
    frames = np.array([len(signal) for signal, _ in pieces]) * FRAMES_A_SECOND // rate
    steps = -(-frames // FRAMES_A_STEP) + 2 * MARGIN
    bounds = np.append(0, np.cumsum((steps - 1) * STEP + LENGTH))
    samples = np.empty(bounds[-1], np.float32)
    for (signal, _), count, (start, stop) in zip(pieces, frames.tolist(), pairwise(bounds.tolist()), strict=True):
        if count:
            _pad(signal, rate, samples[start:stop])
        else:
            samples[start:stop] = 0
    odds, firsts = network(samples, bounds).ravel(), FRAMES_A_STEP * (np.cumsum(steps) - steps + MARGIN)
    spans = zip(firsts.tolist(), (firsts + frames).tolist(), pieces, strict=True)
    return [(odds[first:end], wanted) for first, end, (_, wanted) in spans]


def _pad(signal: np.ndarray, rate: int, samples: np.ndarray) -> None:
    """Fill the samples at the network's rate. Holding the first and last makes silence without a click."""
    if rate != RATE:
        import soxr

        held = np.concatenate([signal, signal[-1:].repeat(rate // 50)], dtype=np.float32)
        held -= held[0]  # the resampler takes what lies beyond the ends for zeros
        signal = soxr.resample(held, rate, RATE)[: len(signal) * RATE // rate]
    start = MARGIN * STEP + (LENGTH - STEP) // 2
    stop = start + len(signal)
    samples[:start], samples[start:stop], samples[stop:] = signal[0], signal, signal[-1]
