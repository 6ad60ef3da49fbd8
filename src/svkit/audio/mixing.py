"""From decoded blocks to one channel at the wanted rate. Unlike an edit to a reader, one here redoes results."""

from collections.abc import Iterator

import numpy as np

OPPOSED = -0.5  # the correlation below which a channel is another one with its wires crossed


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
    import soxr

    stream = soxr.ResampleStream(rate, wanted, 1)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float32))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
