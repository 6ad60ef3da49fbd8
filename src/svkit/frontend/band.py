"""Finding audio that was resampled up from a lower rate, and so fills only part of its band.

A good resampler leaves a cliff in the spectrum, steeper than any voice or microphone has. A poor one fills the rest of
the band with a mirror image of what lies below.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TELEPHONE_RATE, WIDE_RATE = 8000, 16_000
BIN_HZ = 31.25
MOST_FRAMES = 128  # spread over the recording
LOWEST_HZ = 3000.0  # no recording rate has a narrower band; below it, a cliff is a tone's or a muffled voice's
CLIFF_HZ, CLIFF_DB = 750.0, 23.0  # the fall that ends a band
MIRROR_HZ = (4000.0, 5512.5, 8000.0)  # half of the rates that audio is commonly resampled from
LEAST_LIKENESS = 0.6  # of an image and its source; a real band has about 0
LEAST_SHARE = 0.6  # of a band, that a recording must fill
MOST_NARROW = 0.05  # the share of narrow recordings that a wideband corpus may have


def bandwidth(signal: np.ndarray, rate: int) -> float:
    """The frequency in Hz at which the sound ends, or half the rate if it fills its band.

    Args:
        signal: one channel, at any level.
        rate: its samples a second.
    """
    size = 2 * round(rate / BIN_HZ / 2)
    if len(signal) < size or rate <= 2 * (LOWEST_HZ + CLIFF_HZ):
        return rate / 2
    starts = np.linspace(0, len(signal) - size, min(MOST_FRAMES, 2 * len(signal) // size)).astype(int)
    frames = sliding_window_view(signal, size)[starts] * np.blackman(size).astype(np.float32)
    power = np.abs(np.fft.rfft(frames, norm="forward")) ** 2 + np.float32(1e-20)
    mirrors = [hertz for hertz in MIRROR_HZ if hertz < 0.35 * rate]
    mirrored = [hertz for hertz in mirrors if _mirror_likeness(power, hertz * size / rate) > LEAST_LIKENESS]
    cliff = _cliff(10 * np.log10(power.mean(axis=0)))  # the mean of the logs would find a codec's gaps in the pauses
    return min([*mirrored, cliff * rate / size])


def is_narrow(signal: np.ndarray, rate: int, needed: float | None = None) -> bool:
    """Whether a recording lacks much of a band, as telephone speech does in a 16 kHz file. Never so at 8 kHz.

    Args:
        signal: one channel, at any level.
        rate: its samples a second.
        needed: the upper edge of the band in Hz; by default that of wideband speech, or half the rate if that is less.
    """
    least = LEAST_SHARE * (needed or min(rate / 2, 8000))
    return least > LOWEST_HZ and bandwidth(signal, rate) < least


def is_wideband(signals: Iterable[np.ndarray]) -> bool:
    """Whether nearly all the `signals`, which are a sample of a corpus at 16 kHz, fill their band."""
    return bool(np.mean([is_narrow(signal, WIDE_RATE) for signal in signals]) <= MOST_NARROW)


def _cliff(level: np.ndarray) -> int:
    """The bin halfway down the steepest fall after which the spectrum stays low, or else the last bin."""
    width, first = round(CLIFF_HZ / BIN_HZ), round(LOWEST_HZ / BIN_HZ)
    level = np.sort(sliding_window_view(np.pad(level, 4, "edge"), 9))[:, 4]  # medians, which ignore a whistle
    beyond = np.maximum.accumulate(level[::-1])[::-1]
    falls = level[first:-width] - beyond[first + width :]
    if falls.max(initial=0) < CLIFF_DB:
        return len(level) - 1
    top = first + int(np.argmax(falls))
    return top + int(np.argmax(beyond[top:] < level[top] - falls.max() / 2))


def _mirror_likeness(power: np.ndarray, centre: float) -> float:
    """The correlation between the fine detail of the spectra below a bin and that above it, mirrored."""
    above = np.arange(round(centre * 1.1), min(round(centre * 1.6), power.shape[1]))
    sides = [np.diff(np.log(power[:, bins]), axis=1) for bins in (above, round(2 * centre) - above)]
    upper, lower = ((side - side.mean(axis=0)).ravel() for side in sides)
    return float(upper @ lower / (np.sqrt((upper @ upper) * (lower @ lower)) + 1e-9))
