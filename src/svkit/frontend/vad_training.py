"""Training the MLP detector. Labels come from the audio as it is; the detector also hears it with noise added."""

import warnings

import numpy as np

from svkit.frontend import vad
from svkit.frontend.batch import Batch
from svkit.frontend.mlp_vad import MlpDetector, context_rows, detector_bands, frame_inputs
from svkit.frontend.spectrum import Framing, log_energies

FRAMING = Framing(rate=8000, length=200, shift=80, fft_size=256, window="hamming", preemphasis=0.97)
SURELY_SPEECH, POSSIBLY_SPEECH = vad.EnergyDetector(0.4, 35.0), vad.EnergyDetector(0.2, 45.0)
SNR_DB = (-3.0, 25.0)
BABBLE_SHARE = 0.3
UNSURE = -1


def confident_labels(logs: Batch) -> np.ndarray:
    """1 for speech and 0 for none where a strict and a lenient energy detector agree."""
    strict, lenient = SURELY_SPEECH(logs, FRAMING), POSSIBLY_SPEECH(logs, FRAMING)
    return np.where(strict == lenient, strict, UNSURE)


def span_labels(frames: int, spans: np.ndarray) -> np.ndarray:
    """1 for the frames whose centres lie in one of the (start, end) spans, in seconds."""
    centres = (np.arange(frames) * FRAMING.shift + FRAMING.length / 2) / FRAMING.rate
    begun, ended = (np.searchsorted(np.sort(times), centres, "right") for times in spans.T)
    return (begun > ended).astype(int)


def random_noise(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of unit power with a random smooth spectrum. Half the time, its level wanders."""

    def curve(decibels: np.ndarray, points: int) -> np.ndarray:
        return 10 ** (np.interp(np.linspace(0, len(decibels) - 1, points), range(len(decibels)), decibels) / 20)

    size = 1 << samples.bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(size))
    colour = rng.normal(0, 5, 8) + np.linspace(0, rng.uniform(-30, 10), 8)
    noise = np.fft.irfft(spectrum * curve(colour, len(spectrum)))[:samples]
    if rng.random() < 0.5:
        noise *= curve(rng.normal(0, 4, 2 + int(samples / FRAMING.rate * rng.uniform(0.5, 6))), samples)
    return noise / np.sqrt(np.mean(noise**2))


def babble(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A crowd of unit power, made of the signal itself at random delays."""
    crowd = np.sum([np.roll(signal, delay) for delay in rng.integers(len(signal), size=rng.integers(5, 12))], 0, float)
    return (crowd - crowd.mean()) / (crowd.std() or 1)


def examples(
    signal: np.ndarray, spans: np.ndarray | None, copies: int, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and labels to train on.

    Args:
        signal: an utterance at 8 kHz.
        spans: the start and end of each stretch of speech in seconds, or None to go by the energy.
        copies: how many copies with noise are used too.
        most: the limit on the number of examples.
        rng: for the noise and the choice of frames.
    """
    bands = detector_bands(FRAMING)
    clean = log_energies([signal], FRAMING, bands)
    audible = vad.levels(clean).frames > vad.DIGITAL_SILENCE
    labels = np.zeros(len(audible), int)
    labels[audible] = (
        confident_labels(clean.select(audible)) if spans is None else span_labels(len(audible), spans)[audible]
    )

    def sample(logs: Batch, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.permutation(np.flatnonzero(known != UNSURE))[: max(1, most // (1 + copies))]
        return frame_inputs(logs)[context_rows(logs, FRAMING)[rows]], known[rows]

    parts = [sample(clean.select(audible), labels[audible])]
    for _ in range(copies if audible.any() else 0):
        noise = babble(signal, rng) if rng.random() < BABBLE_SHARE else random_noise(len(signal), rng)
        noise *= signal.std() * 10 ** (-rng.uniform(*SNR_DB) / 20)
        parts.append(sample(log_energies([(signal + noise).astype(np.float32)], FRAMING, bands), labels))
    inputs, targets = zip(*parts, strict=True)
    return np.concatenate(inputs), np.concatenate(targets)


def train_detector(inputs: np.ndarray, labels: np.ndarray, hidden: int, passes: int, seed: int) -> MlpDetector:
    """Fit so many `hidden` units to the `inputs` and `labels` from `examples`, in so many `passes`, from a `seed`."""
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        (hidden,), learning_rate_init=0.003, max_iter=passes, n_iter_no_change=passes, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer")  # the passes are a budget
        network.fit(inputs.reshape(len(inputs), -1), labels)
    if network.n_iter_ < passes:
        raise KeyboardInterrupt  # scikit-learn swallows it, and would leave a half-trained detector
    return MlpDetector(network.coefs_[0], network.intercepts_[0], network.coefs_[1][:, 0], network.intercepts_[1][0])
