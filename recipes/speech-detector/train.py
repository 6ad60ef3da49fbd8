"""Train the speech detector that svkit ships. README.md names the data and gives the command."""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
from material import read_material
from scenes import UNSURE, clips, scene
from scipy.special import expit
from threadpoolctl import threadpool_limits

from svkit.frontend.speech_network import BANDS, DILATIONS, FRAMES_A_STEP, INPUTS, WEIGHTS, SpeechNetwork

UNITS = 32
SCENES, UPDATES = 32_000, 36_000
BATCH = 12  # scenes
LEARNING_RATE, WEIGHT_DECAY = 0.005, 0.02


def first_network(rng):
    def weights(*shape, size=1.0):
        return rng.normal(0, size / np.sqrt(shape[-2]), shape).astype(np.float32)

    taps, biases = weights(len(DILATIONS), 3, UNITS, UNITS, size=0.3), np.zeros((len(DILATIONS), UNITS), np.float32)
    last = weights(UNITS, FRAMES_A_STEP, size=0.1)
    return SpeechNetwork(weights(INPUTS, UNITS), taps, biases, last, 0 * last[0])


def loss_and_gradient(network, inputs, labels, sequences):
    """Each sequence's cross-entropy over its labelled frames, and the gradient of their sum, shaped like a network."""
    states = network.states(inputs, sequences)
    odds, known = network.log_odds(states[-1]), labels != UNSURE
    chances = expit(odds)
    surprises = -np.log(np.where(labels == 1, chances, 1 - chances) + 1e-7) * known
    loss, errors = (
        surprises.reshape(-1, sequences, FRAMES_A_STEP).sum(axis=(0, 2)) / labels.size,
        (chances - labels) * known / labels.size,
    )
    slope, taps, biases = errors @ network.last.T, np.empty_like(network.taps), np.empty_like(network.biases)
    for layer in reversed(range(len(DILATIONS))):
        state, shift, (earlier, now, later) = states[layer], DILATIONS[layer] * sequences, network.taps[layer]
        inner = slope * (states[layer + 1] > state)
        taps[layer] = state[:-shift].T @ inner[shift:], state.T @ inner, state[shift:].T @ inner[:-shift]
        biases[layer] = np.ones(len(inner), inner.dtype) @ inner
        slope += inner @ now.T
        slope[:-shift] += inner[shift:] @ earlier.T
        slope[shift:] += inner[:-shift] @ later.T
    return loss, SpeechNetwork(inputs.T @ slope, taps, biases, states[-1].T @ errors, errors.sum(axis=0))


def recoloured(inputs, rng):
    """As if through another microphone, so that no scene is seen twice. The inputs are steps × scenes × INPUTS."""
    bands = BANDS.shape[1]
    ripples = np.cos(np.outer(np.arange(1, 9), np.linspace(0, np.pi, bands)))
    inputs[:, :, :bands] += (rng.normal(0, 0.12, (inputs.shape[1], len(ripples))) @ ripples).astype(np.float32)
    return inputs


def orthogonalised(slope):
    """Muon's step (Jordan et al. 2024): each layer's singular values are driven towards 1, so all directions learn."""
    x = slope.reshape(*slope.shape[:-3], -1, UNITS)
    x = x / (np.linalg.norm(x, axis=(-2, -1), keepdims=True) + 1e-12)
    for _ in range(5):
        gram = x.swapaxes(-2, -1) @ x
        x = 3.4445 * x + x @ (2.0315 * gram @ gram - 4.775 * gram)
    return x.reshape(slope.shape) * 2  # as large as a step of Adam


def train(network, inputs, labels, updates, rng):
    """Muon and AdamW in place, at a rate that rises briefly and then falls to 0. The arrays have a row a scene."""
    moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in vars(network).items()}
    losses = np.full(len(inputs), 0.1)
    for update in range(1, updates + 1):
        # Most scenes soon become easy, so those that were hard last time are drawn more often.
        drawn = rng.integers(len(inputs), size=4 * BATCH)
        rows = drawn[
            np.argsort(rng.exponential(size=len(drawn)) / np.minimum(BATCH * losses[drawn] + 0.01, 0.16))[:BATCH]
        ]
        batch = recoloured(np.stack([inputs[row] for row in rows], axis=1, dtype=np.float32), rng).reshape(-1, INPUTS)
        wanted = labels[rows].swapaxes(0, 1).reshape(-1, FRAMES_A_STEP)
        losses[rows], gradient = loss_and_gradient(network, batch, wanted, BATCH)
        rate = LEARNING_RATE * min(update / 200, 1 - update / updates)
        for name, array in vars(network).items():
            slope, (mean, square) = getattr(gradient, name), moments[name]
            mean += 0.07 * (slope - mean)
            if name in ("first", "taps"):
                step = orthogonalised(mean + 0.07 * slope)
            else:
                square += max(0.01, 1 / update) * (slope**2 - square)
                step = mean / (np.sqrt(square) + 1e-8)
            array -= rate * (step + WEIGHT_DECAY * array)
        if update % 1000 == 0:
            print(f"update {update}: loss {BATCH * np.median(losses):.4f}", flush=True)


def make_scenes(material, numbers):
    """Every third is made of short clips."""
    made = ((scene if number % 3 else clips)(np.random.default_rng(number), material) for number in numbers)
    inputs, labels = zip(*((inputs.astype(np.float16), labels) for inputs, labels in made), strict=True)
    return inputs, np.array(labels)


def save(network, path):
    np.savez(path, **{name: array.astype(np.float16) for name, array in asdict(network).items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of downloads")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--scenes", type=int, default=SCENES)
    parser.add_argument("--updates", type=int, default=UPDATES)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    network = first_network(rng)
    with threadpool_limits(1):
        train(network, *make_scenes(read_material(given.data), range(given.scenes)), given.updates, rng)
    save(network, given.out)


if __name__ == "__main__":
    main()
