"""Train the speech detector that svkit ships. README.md names the data and gives the command."""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
from material import instruments, labelled_speech, recordings
from scenes import UNSURE, Material, clips, scene
from scipy.special import expit
from threadpoolctl import threadpool_limits

from svkit.frontend.speech_network import BANDS, DILATIONS, INPUTS, WEIGHTS, SpeechNetwork

UNITS = 40
SCENES, CLIPS = 24_000, 8000
UPDATES = 10_000, 30_000  # on the scenes, and then on the clips too
BATCH = 8  # scenes
LEARNING_RATE, WEIGHT_DECAY = 0.002, 0.05


def first_network(rng):
    def weights(*shape, size=1.0):
        return rng.normal(0, size / np.sqrt(shape[-2]), shape).astype(np.float32)

    taps, biases = weights(len(DILATIONS), 3, UNITS, UNITS, size=0.3), np.zeros((len(DILATIONS), UNITS), np.float32)
    return SpeechNetwork(weights(INPUTS, UNITS), taps, biases, weights(UNITS, 2, size=0.1), np.zeros(2, np.float32))


def loss_and_gradient(network, inputs, labels, sequences):
    """Each sequence's cross-entropy over its labelled frames, and the gradient of their sum, shaped like a network."""
    states = network.states(inputs, sequences)
    odds, known = network.log_odds(states[-1]), labels != UNSURE
    chances = expit(odds)
    surprises = -np.log(np.where(labels == 1, chances, 1 - chances) + 1e-7) * known
    loss, errors = (
        surprises.reshape(-1, sequences, 2).sum(axis=(0, 2)) / labels.size,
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


def train(network, inputs, labels, updates, rng):
    """AdamW in place, at a rate that rises briefly and then falls to 0. The arrays have a row for each scene."""
    moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in vars(network).items()}
    losses = np.full(len(inputs), 0.1)
    for update in range(1, updates + 1):
        # Most scenes soon become easy, so those that were hard last time are drawn more often.
        drawn = rng.integers(len(inputs), size=4 * BATCH)
        rows = drawn[np.argsort(rng.exponential(size=len(drawn)) / np.minimum(losses[drawn] + 0.001, 0.02))[:BATCH]]
        batch = recoloured(np.stack([inputs[row] for row in rows], axis=1, dtype=np.float32), rng).reshape(-1, INPUTS)
        losses[rows], gradient = loss_and_gradient(network, batch, labels[rows].swapaxes(0, 1).reshape(-1, 2), BATCH)
        rate = LEARNING_RATE * min(update / 500, 1 - update / updates)
        for name, array in vars(network).items():
            slope, (mean, square) = getattr(gradient, name), moments[name]
            mean += 0.1 * (slope - mean)
            square += max(0.01, 1 / update) * (slope**2 - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * array)
        if update % 1000 == 0:
            print(f"update {update}: loss {BATCH * np.median(losses):.4f}", flush=True)


def make_scenes(make, material, count):
    made = (make(np.random.default_rng(number), material) for number in range(count))
    inputs, labels = zip(*((inputs.astype(np.float16), labels) for inputs, labels in made), strict=True)
    return list(inputs), np.array(labels)


def save(network, path):
    np.savez(path, **{name: array.astype(np.float16) for name, array in asdict(network).items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, nargs="+", required=True, help="data directories, CORPUS/protocol/NAME")
    parser.add_argument(
        "--sounds", type=Path, nargs="+", required=True, help="folders without speech; everyday sounds first"
    )
    parser.add_argument("--soundfont", type=Path, required=True, help="an .sf2 file")
    parser.add_argument("--silero", type=Path, required=True, help="silero_vad_16k_sequence.onnx")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    given = parser.parse_args()

    notes = list(instruments(given.soundfont))
    sounds = [*(list(recordings(folder)) for folder in given.sounds), notes]
    material = Material(list(labelled_speech(given.speech, given.silero)), sounds, notes)
    rng = np.random.default_rng(0)
    network = first_network(rng)
    with threadpool_limits(1):
        inputs, labels = make_scenes(scene, material, SCENES)
        train(network, inputs, labels, UPDATES[0], rng)
        more_inputs, more_labels = make_scenes(clips, material, CLIPS)
        train(network, inputs + more_inputs, np.concatenate([labels, more_labels]), UPDATES[1], rng)
    save(network, given.out)


if __name__ == "__main__":
    main()
