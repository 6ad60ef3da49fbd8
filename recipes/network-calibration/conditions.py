"""What may happen to all the recordings of a group alike, and so make strangers sound like one person.

Each condition takes the group's signals, at 16 kHz and in the 16-bit range, and draws its settings once for them all.
"""

import subprocess
from dataclasses import replace

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d
from scipy.signal import istft, lfilter, stft

from svkit.frontend.band import TELEPHONE_RATE, WIDE_RATE
from svkit.frontend.sessions import HARSH, MILD, Severity, in_random_session

HANDSET = Severity((0.05, 0.3), (-30.0, -12.0), (-45.0, -20.0), 4.0)
ROOM = replace(HARSH, telephones=0)
SOX = ["amr-nb -C 0", "amr-nb -C 2", "amr-nb -C 4", "amr-nb -C 7", "gsm", "ul", "al"]
LINE_CODECS = [*SOX, "g723_1", "g726 -b:a 16k", "libopus -b:a 8k", "libopus -b:a 12k", "libspeex -b:a 8k"]
WIDE_CODECS = ["libopus -b:a 12k", "libopus -b:a 16k", "libmp3lame -b:a 16k", "libspeex -b:a 12k", "aac -b:a 16k"]
FRAMES = {"nperseg": 400, "noverlap": 200, "nfft": 512}
TRUE_RATES = [8000, 11_025, 22_050, 22_050, 24_000, 32_000, 44_100, 48_000]


def clean(signals, rng):
    return signals


def sessions(signals, rng):
    """The one condition that is not shared: every recording has a room and a microphone of its own."""
    return [in_random_session(signal, WIDE_RATE, rng, MILD if rng.random() < 0.5 else ROOM) for signal in signals]


def room(signals, rng, severity=ROOM):
    joined = np.concatenate([_at_level(signal) for signal in signals])
    return _parted(in_random_session(joined, WIDE_RATE, rng, severity), signals)


def g711(signals, rng):
    return _coded(signals, TELEPHONE_RATE, ["ul"])


def telephone(signals, rng):
    """Each call has its own handset. Most networks also cut the band, and half of them code the speech twice."""
    signals = [in_random_session(signal, WIDE_RATE, rng, HANDSET) for signal in signals]
    if rng.random() < 0.7:
        signals = room(signals, rng, replace(HANDSET, telephones=1))
    return _coded(signals, TELEPHONE_RATE, rng.choice(LINE_CODECS, rng.integers(1, 3)))


def codec(signals, rng):
    return _coded(signals, WIDE_RATE, [rng.choice(WIDE_CODECS)])


def clipped(signals, rng, share=None):
    share = share or rng.uniform(0.05, 0.55)
    limits = [np.quantile(np.abs(signal), 1 - share) + 1 for signal in signals]
    return [np.clip(signal / limit, -1, 1) * 32_000 for signal, limit in zip(signals, limits, strict=True)]


def whispered(signals, rng):
    """Noise takes the place of the vocal folds, under the envelope that linear prediction finds."""
    order, emphasis = rng.integers(12, 28), rng.choice([0, 0, 0.7, 0.97])
    lags = np.abs(np.subtract.outer(np.arange(order), np.arange(order)))

    def envelope(power):
        correlation = np.fft.irfft(power)[:, : order + 1]
        correlation[:, 0] = correlation[:, 0] * (1 + 1e-7) + 1e-9
        weights = np.linalg.solve(correlation[:, lags], correlation[:, 1:, None])[..., 0]
        gain = np.sqrt(correlation[:, :1] - (weights * correlation[:, 1:]).sum(axis=1, keepdims=True))
        return gain / np.abs(np.fft.rfft(np.insert(-weights, 0, 1, axis=1), FRAMES["nfft"]))

    return [_noise_under(envelope, lfilter([1, -emphasis], 1, signal), rng) for signal in signals]


def breathed(signals, rng):
    """Another whisper: the envelope is the spectrum, smoothed, and with its low end weakened."""
    bins, edge = rng.uniform(2, 7), rng.choice([1, 1, 8, 16])
    gains = np.minimum(np.arange(1, FRAMES["nfft"] // 2 + 2) / edge, 1) ** 2
    return [_noise_under(lambda power: gaussian_filter1d(power, bins) ** 0.5 * gains, own, rng) for own in signals]


def raised(signals, rng, factor=None):
    factor = factor or rng.uniform(1.12, 1.5)
    return [soxr.resample(signal, WIDE_RATE * factor, WIDE_RATE) for signal in signals]


def lowered(signals, rng):
    return raised(signals, rng, rng.uniform(0.7, 0.9))


def wrong_rate(signals, rng, rate=None):
    """Samples at another rate, which are taken for 16 kHz."""
    return raised(signals, rng, WIDE_RATE / (rate or rng.choice(TRUE_RATES)))


def interleaved(signals, rng):
    """Two channels, which are taken for one."""
    return [np.repeat(signal, 2) for signal in signals]


def _noise_under(envelope, signal, rng):
    spectra, noise = (stft(own, **FRAMES)[2].T for own in (signal, rng.normal(size=len(signal))))
    return _at_level(istft((noise * envelope(np.abs(spectra) ** 2)).T, **FRAMES)[1])


def _coded(signals, rate, codecs):
    """Through real encoders and decoders. The signals go end to end, since starting a program costs more than one."""
    sound = soxr.resample(np.concatenate([_at_level(signal) for signal in signals]), WIDE_RATE, rate)
    data = sound.clip(-32_767, 32_767).astype("<i2").tobytes()
    for name in codecs:
        if name in SOX:
            raw = f"-t s16 -L -r {rate} -c 1 -"
            commands = f"sox -V1 -R {raw} -t {name} -", f"sox -V1 -R -t {name.split()[0]} -r {rate} -c 1 - {raw}"
        else:
            raw, ffmpeg = f"-f s16le -ar {rate} -ac 1", "ffmpeg -v error -threads 1"
            container = "wav" if name.startswith("g726") else "nut"
            commands = f"{ffmpeg} {raw} -i - -c:a {name} -f {container} -", f"{ffmpeg} -i - {raw} -"
        for command in commands:
            data = subprocess.run(command.split(), input=data, stdout=subprocess.PIPE, check=True).stdout
    return _parted(soxr.resample(np.frombuffer(data, "<i2").astype(np.float32), rate, WIDE_RATE), signals)


def _parted(joined, signals):
    return np.split(joined, np.cumsum([len(signal) for signal in signals]))[:-1]


def _at_level(signal):
    return (signal * (2000 / (signal.std() + 1e-3))).astype(np.float32)
