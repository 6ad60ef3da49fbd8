"""From decoded blocks to one channel at the wanted rate. Unlike an edit to a reader, one here redoes results."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from svkit.threads import overlapping, scaled, spread

OPPOSED = -0.5  # the correlation below which a channel is another one with its wires crossed
PIECE, CONTEXT = 30, 0.25  # seconds resampled at a time, and around them, which is more than the filter reaches
LONGEST_PERIOD = 100_000  # samples after which two rates meet again


def mixed_down(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """The mean of the channels. One that opposes the loudest would cancel it, and so is turned over first."""
    products = np.zeros((1, 1))
    for block in blocks:
        if block.shape[1] == 1 or not len(block):
            yield block[:, 0]
            continue
        channels = np.ascontiguousarray(block.T, np.float32)
        centred = channels - channels.mean(1, keepdims=True)
        products = products + centred @ centred.T
        powers = products.diagonal()
        opposed = products[powers.argmax()] < OPPOSED * np.sqrt(powers.max() * powers)
        yield (channels * np.where(opposed == opposed[0], 1, -1).astype(np.float32)[:, None]).mean(0)


def resampled(blocks: Iterator[np.ndarray], rate: float, wanted: int) -> Iterator[np.ndarray]:
    """The `blocks` at this `rate`, at the `wanted` one. Idle threads take pieces, which start on a sample of both."""
    import soxr

    old, new = Fraction(rate / wanted).limit_denominator(LONGEST_PERIOD).as_integer_ratio()
    size, context = (old * math.ceil(seconds * rate / old) for seconds in (PIECE, CONTEXT))

    def resample(piece: tuple[np.ndarray, slice]) -> np.ndarray:
        changed: np.ndarray = soxr.resample(np.ascontiguousarray(piece[0], np.float32), rate, wanted)
        return changed[scaled(piece[1], new, old)]

    return spread(resample, overlapping(blocks, size, context))
