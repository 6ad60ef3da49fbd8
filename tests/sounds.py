"""Synthetic sounds, and files and data directories that hold them."""

import numpy as np
import soundfile
from scipy.signal import lfilter

from svkit.lists.text import write_rows

RATE = 8000


def syllables(seconds=2.0, seed=0):
    """Voiced bursts with pauses between them, as 16-bit samples, and which samples are voiced."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * RATE)) / RATE
    voiced = np.sin(2 * np.pi * (time * rng.uniform(1.1, 1.6) + rng.random())) > -0.2
    sound = (np.arange(len(time)) % rng.integers(40, 80) == 0) + rng.normal(0, 0.02, len(time))
    for formant in rng.uniform([400, 1100, 2300], [800, 1800, 3000]):
        sound = lfilter([1], [1, -1.8 * np.cos(2 * np.pi * formant / RATE), 0.81], sound)
    return (2000 * sound / sound.std() * voiced + rng.normal(0, 20, len(time))).astype(np.int16), voiced


def speech(seconds=2.0, seed=0):
    return syllables(seconds, seed)[0]


def tone(hertz, seconds=1.0, rate=RATE):
    return (8000 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.int16)


def sphere_bytes(data, size=1024, **fields):
    """A field given as None is left out."""
    fields = {"sample_rate": RATE, "channel_count": 1, "sample_n_bytes": 1, "sample_coding": "ulaw"} | fields
    lines = [
        f"{name} -i {value}\n" if isinstance(value, int) else f"{name} -s{len(value)} {value}\n"
        for name, value in fields.items()
        if value is not None
    ]
    return f"NIST_1A\n{size:7}\n{''.join(lines)}end_head\n".encode().ljust(min(size, 4096)) + data


def shorten_bytes(samples, kind=5, block=64):
    """Whole blocks of one channel as shorten 2's first differences. Kind 5 is 16-bit PCM; 8 is mu-law, by rank."""

    def rice(value, low_bits):
        return "0" * (value >> low_bits) + bin(1 << low_bits | value % (1 << low_bits))[2:]

    bits = "".join(rice(8, 2) + rice(value, 8) for value in (kind, 1, block, 0, 0, 0))
    for steps in np.diff(samples.astype(int), prepend=0).reshape(-1, block).tolist():
        bits += rice(1, 2) + rice(9, 3) + "".join(rice(2 * step if step >= 0 else ~(2 * step), 10) for step in steps)
    bits += rice(4, 2)
    return b"ajkg\2" + np.packbits([bit == "1" for bit in bits]).tobytes()


def data_dir(folder, sources, segments=None):
    """From samples, paths or commands by recording, and (recording, start, end) by utterance."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, source in sources.items():
        if isinstance(source, np.ndarray):
            soundfile.write(folder / f"{name}.wav", source, RATE)
            source = folder / f"{name}.wav"
        rows.append((name, source))
    write_rows(folder / "wav.scp", rows)
    write_rows(folder / "utt2spk", [(name, name.split("-")[0]) for name in segments or sources])
    if segments:
        write_rows(folder / "segments", [(name, *span) for name, span in segments.items()])
    return folder


def other_sounds(seconds, rate=RATE, seed=0):
    """Sounds that are not speech, by name, with unit power. The detector's training shares no code with them."""
    rng, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate

    def sines(*hertz):
        return sum(np.sin(2 * np.pi * own * time) for own in hertz)

    def steps(values, length):
        return rng.choice(values, 1 + int(seconds / length))[(time / length).astype(int)]

    def organ(hertz):
        return sum(np.sin(2 * np.pi * rank * np.cumsum(hertz) / rate) / rank for rank in range(1, 5))

    white, notes = rng.normal(size=len(time)), 220 * 2 ** (np.array([0, 2, 4, 5, 7, 9, 11, 12]) / 12)
    spectrum = np.fft.rfft(white)
    sounds = {
        "ring": sines(440, 480),
        "dial": sines(350, 440),
        "busy": sines(480, 620) * (time % 1 < 0.5),
        "beep": sines(1000),
        "keys": sines(steps([697, 770, 852, 941], 0.2), steps([1209, 1336, 1477], 0.2)) * (time % 0.2 < 0.1),
        "sweep": np.sin(2 * np.pi * (200 + 1500 * time / seconds) * time),
        "melody": organ(steps(notes, 0.25)) * np.exp(-4 * (time % 0.25)),
        "chords": sum(organ(steps(notes, 0.5) * ratio) for ratio in (0.5, 1, 1)),
        "hum": sum(sines(50 * rank) / rank for rank in range(1, 12)),
        "white": white,
        "pink": np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 1), len(time)),
        "fan": lfilter([1], [1, -0.95], white) * (1 + 0.3 * sines(22)) + sines(120),
        "pulsing": white * (0.05 + sines(2) ** 2),
        "typing": white * np.exp(-150 * (time % 0.17)) * steps([0.2, 0.5, 1], 0.17),
    }
    return {name: sound / sound.std() for name, sound in sounds.items()}


def copy_lists(utterances, folder):
    """A data directory of some utterances of another, each a whole file."""
    folder.mkdir(parents=True, exist_ok=True)
    write_rows(folder / "wav.scp", [(u.id, u.source) for u in utterances])
    write_rows(folder / "utt2spk", [(u.id, u.speaker) for u in utterances])
