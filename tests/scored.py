"""Small synthetic score archives and their keys."""

import numpy as np

from svkit.io.scores import Scores, grouped_sides
from svkit.io.writer import Provenance, create_archive
from svkit.lists.labels import Labels
from svkit.lists.text import write_rows
from tests.support import labels_of


def save_scores(path, scores, settings=None, parent=None):
    """An archive from a dict of scores by (speaker, `speaker-utterance`). Odd-numbered speakers are female."""
    pairs = sorted(scores)
    models, tests = (_with_genders(labels_of({pair[side] for pair in pairs})) for side in (0, 1))
    rows = [np.searchsorted(labels.ids, [pair[side] for pair in pairs]) for side, labels in enumerate((models, tests))]
    values = np.array([scores[pair] for pair in pairs], float)
    inputs = {"test": [{"digest": parent.digest, "path": f"../{parent.path.name}"}]} if parent else {}
    with create_archive(path, Provenance("scores", "score-svm", 1, settings or {}, inputs), {}) as writer:
        writer.put("", Scores(*grouped_sides(models, tests, None), *rows, values, np.isneginf(values)))
    return path


def synthetic_scores(separation=2.0, speakers=12, seed=0):
    rng, names = np.random.default_rng(seed), [f"s{number:02}" for number in range(speakers)]
    return {
        (model, f"{speaker}-{utterance}"): rng.normal() + separation * (model == speaker)
        for model in names
        for speaker in names
        for utterance in ("1_a", "1_b", "2_a")
    }


def save_key(path, scores):
    write_rows(path, ((m, t, "target" if t.startswith(f"{m}-") else "nontarget") for m, t in scores))
    return path


def save_text(path, scores):
    write_rows(path, ((*pair, score) for pair, score in scores.items()))
    return path


def save_speakers(folder, ids):
    labels = _with_genders(labels_of(set(ids)))
    write_rows(folder / "utt2spk", zip(labels.ids, labels.speakers, strict=True))
    write_rows(folder / "spk2gender", dict(zip(labels.speakers, labels.genders, strict=True)).items())
    return folder


def _with_genders(labels):
    genders = np.array(["mf"[ord(speaker[-1]) % 2] for speaker in labels.speakers])
    return Labels(labels.ids, labels.speakers, genders, labels.channels)
