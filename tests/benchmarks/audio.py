"""Decoding a minute of synthetic speech in each format, and shorten against desphere's pure Python."""

import time

import numpy as np
from desphere import shorten

from svkit.audio.pcm import G711
from svkit.audio.utterances import AudioOptions, probe, read_utterances
from svkit.lists.datadir import Utterance
from tests.benchmarks.harness import scratch
from tests.miniatures import encode, speech
from tests.sounds import sphere_bytes

SECONDS, BLOCK = 60, 250
FORMATS = [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac"), ("ogg", "libopus")]


def shorten_call(sides):
    """Two channels of mu-law, as first differences of their ranks, with a code of the right width for each block."""

    def rice(value, low_bits):
        return "0" * (value >> low_bits) + bin(1 << low_bits | value % (1 << low_bits))[2:]

    ranks = np.searchsorted(np.sort(G711["ulaw"]), sides).clip(0, 255) - 128
    bits = [rice(8, 2) + rice(value, 8) for value in (8, 2, BLOCK, 0, 0, 0)]
    for steps in np.diff(ranks, prepend=0).reshape(2, -1, BLOCK).swapaxes(0, 1).reshape(-1, BLOCK):
        width = int(np.log2(1 + np.abs(steps).mean()))
        bits += [rice(1, 2), rice(width, 3), *(rice(2 * s if s >= 0 else ~(2 * s), width + 1) for s in steps.tolist())]
    return b"ajkg\2" + np.packbits([bit == "1" for bit in "".join(bits) + rice(4, 2)]).tobytes()


def cost(work, repeats=3):
    """The least processor time."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def read(path, channels, rate):
    sides = [Utterance("u", "s", "r", str(path), channel) for channel in range(channels)]
    return list(read_utterances(sides, AudioOptions(rate)))


if __name__ == "__main__":
    sides = np.array([speech(name, "f", 0, SECONDS) for name in "ab"])
    with scratch() as folder:
        path, data = folder / "sound", shorten_call(sides)
        path.write_bytes(sphere_bytes(data, sample_count=sides.shape[1], channel_count=2))
        ours, python = cost(lambda: read(path, 2, 8000)), cost(lambda: np.array(shorten.decode(data)[0]), 1)
        print(f"| shorten, two channels | {ours * 3600 / SECONDS:.1f} s an hour | {python / ours:.0f}x pure Python |")
        for container, codec in FORMATS:
            path.write_bytes(encode(sides[0], container, codec, 16000))
            whole, header = cost(lambda: read(path, 1, 16000)), cost(lambda: probe(path))
            print(f"| {codec}, 16 kHz | {whole * 3600 / SECONDS:.2f} s an hour | the check: {header * 1e3:.2f} ms |")
