"""What tests of several parts share: the real command, and small synthetic archives."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from svkit.io.features import write_features
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Provenance, create_archive
from svkit.lists.labels import Labels

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def needs_shared(name):
    return pytest.mark.skipif(not (SHARED / name).exists(), reason=f"the test data {name} is not installed")


def svk(*arguments, status=0, **options):
    """Run the real command, and check its exit status and that it shows no traceback."""
    command = [sys.executable, "-m", "svkit", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def labels_of(ids):
    """Labels for ids of the form `speaker-utterance`."""
    ids = np.array(sorted(ids))
    blank = np.full(len(ids), "")
    return Labels(ids, np.array([id_.split("-")[0] for id_ in ids]), blank, blank)


def save_features(path, utterances, front_end="mfcc", model2utt=None):
    """A feature archive from a dict of frames by `speaker-utterance` id."""
    labels = labels_of(utterances)
    made = Provenance("features", "extract-features", 1, {}, {})
    with create_archive(path, made, {"front end": {"type": front_end}}) as writer:
        batches = ([utterances[id_] for id_ in labels.ids[start : start + 100]] for start in range(0, len(labels), 100))
        write_features(writer, labels, model2utt, ((np.concatenate(own), list(map(len, own))) for own in batches))
    return path


def save_vectors(path, vectors, silent=()):
    """A vector archive from a dict of vectors by `speaker-utterance` id."""
    labels = labels_of(vectors)
    made = Provenance("vectors", "extract-vectors", 1, {}, {})
    with create_archive(path, made, {"model": {"kind": "synthetic"}}) as writer:
        writer.put("vectors", np.array([vectors[id_] for id_ in labels.ids], dtype=float))
        write_vector_index(writer, labels, np.isin(labels.ids, list(silent)), None)
    return path


def synthetic_speech(prefix, speakers, utterances, frames=200, dimension=6, seed=0):
    """Frames from eight fixed clusters, which each speaker shifts a little."""
    centres = np.random.default_rng(0).normal(0, 3, (8, dimension))
    rng = np.random.default_rng([seed, *prefix.encode()])
    speech = {}
    for speaker in range(speakers):
        own = centres + rng.normal(0, 0.5, centres.shape)
        for utterance in range(utterances):
            noise = rng.normal(size=(frames, dimension))
            speech[f"{prefix}{speaker:02}-{utterance:02}"] = own[rng.integers(8, size=frames)] + noise
    return speech
