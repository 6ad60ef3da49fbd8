"""Score normalisation against a cohort of vectors, which normalize-scores scores itself."""

from contextlib import chdir
from itertools import chain

import numpy as np
import pytest

from svkit.backend.scorers import Scorer
from svkit.cli.command import StageCommand
from svkit.engine.catalogue import load_stage
from svkit.errors import UserError
from svkit.io import vectors as vector_archives
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.lists.labels import Runs, group_rows, group_runs
from svkit.scoring.vector_trials import pooled_vectors
from tests.support import labels_of, save_vectors

# The command that scores the set {m} on the set {t}, and what normalize-scores must be told of it.
SCORERS = {
    "cosine": ("score-distance --norm norm --metric cosine --average normalised {m} {t}", "--norm norm"),
    "euclidean": ("score-distance --metric euclidean {m} {t}", ""),
    "plda": ("score-plda plda {m} {t}", "--plda plda"),
    "svm": ("score-svm {m}.svms {t}", ""),
}


def run(folder, command):
    name, *arguments = command.split()
    with chdir(folder):
        StageCommand(name, load_stage(name)).main(arguments, standalone_mode=False)


def matrix(folder, command, name):
    run(folder, command)
    scores = Archive.open(folder / name).get(Scores)
    return scores.scores.reshape(len(scores.models.ids), -1)


def speakers(prefix, count, each, seed):
    rng = np.random.default_rng(seed)
    voices = 2 + rng.normal(size=(count, 9))
    return {f"{prefix}{s:02}-{u}": voices[s] + 0.5 * rng.normal(size=9) for s in range(count) for u in range(each)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, clients = tmp_path_factory.mktemp("vectors"), speakers("c", 4, 5, 0)
    save_vectors(folder / "enroll", {id_: own for id_, own in clients.items() if id_[-1] < "2"}, ["c01-0"])
    save_vectors(folder / "test", {id_: own for id_, own in clients.items() if id_[-1] >= "2"}, ["c02-3"])
    save_vectors(folder / "singles", {id_.replace("-", "u") + "-0": own for id_, own in clients.items()})
    save_vectors(folder / "cohort", speakers("i", 12, 3, 1), ["i00-0", "i01-0", "i01-1", "i01-2"])
    save_vectors(folder / "background", speakers("b", 15, 4, 2))
    run(folder, "estimate-norm background norm")
    run(folder, "train-plda background plda --norm norm")
    for models in ("enroll", "cohort"):
        run(folder, f"train-svm {models} background {models}.svms --norm norm")
    return folder


@pytest.mark.parametrize("scorer", SCORERS)
def test_z_and_t_norm_equal_those_from_stored_cohort_scores(folder, scorer, monkeypatch):
    monkeypatch.setattr(vector_archives, "BLOCK_ROWS", 5)
    (score, trained), suffix = SCORERS[scorer], ".svms" * (scorer == "svm")
    for name, models, tests in [("raw", "enroll", "test"), ("z", "enroll", "cohort"), ("t", "cohort", "test")]:
        run(folder, f"{score.format(m=models, t=tests)} all {name}")
    for side, flags in {"z": f"cohort --enroll enroll{suffix}", "t": f"cohort{suffix} --test test"}.items():
        stored = matrix(folder, f"normalize-scores raw out --top 7 --{side}-scores {side}", "out")
        direct = matrix(folder, f"normalize-scores raw out --top 7 --{side}-cohort {flags} {trained}", "out")
        np.testing.assert_allclose(direct, stored, atol=1e-4)
        assert np.isinf(direct).sum() == 4


@pytest.mark.parametrize("per", ["auto", "speaker"])
@pytest.mark.parametrize("scorer", ["cosine", "euclidean", "plda"])
def test_a_pair_gets_the_same_adaptive_s_norm_in_either_order(folder, scorer, per):
    score, trained = SCORERS[scorer]
    run(folder, f"{score.format(m='singles', t='singles')} all raw")
    command = f"normalize-scores raw out --enroll singles --test singles --top 7 --cohort-per {per} {trained}"
    both = matrix(folder, f"{command} --z-cohort cohort --t-cohort cohort", "out")
    np.testing.assert_allclose(both, both.T, atol=1e-9)
    by_z = matrix(folder, f"{command} --z-cohort cohort", "out")  # the models are measured here, not taken from tests
    np.testing.assert_allclose(both, (by_z + by_z.T) / 2, atol=1e-4)


def test_the_mean_of_unit_vectors_is_scored_as_a_networks_makers_do(folder):
    enroll, test = (Archive.open(folder / name).read("vectors") for name in ("background", "singles"))
    means = (enroll / np.linalg.norm(enroll, axis=1, keepdims=True)).reshape(15, 4, -1).mean(axis=1)
    expected = means @ test.T / np.outer(np.linalg.norm(means, axis=1), np.linalg.norm(test, axis=1))
    command = "score-distance background singles all raw --metric cosine --average normalised"
    np.testing.assert_allclose(matrix(folder, command, "raw"), expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--z-cohort cohort --norm norm", "needs --enroll"),
        ("--z-cohort cohort --enroll enroll", "scored with a norm"),
        ("--z-cohort cohort --enroll test --norm norm", "was not scored with"),
        ("--t-cohort cohort.svms --test test --norm norm", "takes the cohort's vectors"),
        ("--z-cohort cohort --enroll enroll --t-scores raw", "one kind of cohort"),
    ],
)
def test_inputs_that_are_not_the_scorers_are_refused(folder, flags, message):
    run(folder, "score-distance enroll test all raw --norm norm")
    with pytest.raises(UserError, match=message):
        run(folder, f"normalize-scores raw out {flags}")


def test_runs_select_and_batch_as_groups_do():
    labels = labels_of(f"s{speaker}-{n}" for speaker, count in enumerate([3, 1, 4, 2, 5]) for n in range(count))
    unwanted, chosen = np.arange(15) % 3 == 0, np.array([0, 1, 3, 4])
    runs = group_runs(labels).without(unwanted)[chosen]
    expected = [[row for row in group_rows(labels).rows[group] if not unwanted[row]] for group in chosen]
    assert [rows.tolist() for rows in runs.groups().rows] == expected
    assert [rows.tolist() for _, rows in runs.batches(3)] == [[*chain(*expected[own])] for own, _ in runs.batches(3)]


def test_vectors_are_split_into_a_cohort_and_the_rest(folder, monkeypatch):
    monkeypatch.setattr(vector_archives, "BLOCK_ROWS", 5)
    for part in ("cohort", "rest"):
        run(folder, f"select-cohort cohort part-{part} --part {part} --share 0.25")
    whole, *parts = (Archive.open(folder / name, "vectors") for name in ("cohort", "part-cohort", "part-rest"))
    assert [len(set(part.read("speakers"))) for part in parts] == [3, 9]
    order = np.argsort(np.concatenate([part.read("ids") for part in parts]))
    for name in ("ids", "vectors", "no_speech"):
        np.testing.assert_array_equal(np.concatenate([part.read(name) for part in parts])[order], whole.read(name))


@pytest.mark.parametrize("scattered", [False, True])
def test_models_are_pooled_alike_whether_their_rows_stream_or_are_held(tmp_path, monkeypatch, scattered):
    monkeypatch.setattr(vector_archives, "BLOCK_ROWS", 4)
    matrix = np.random.default_rng(0).normal(size=(30, 5))
    named = {f"s-{row:02}": vector for row, vector in enumerate(matrix)}
    archive = Archive.open(save_vectors(tmp_path / "v.h5", named))
    rows, sizes = np.arange(30).reshape(3, 10).T.ravel() if scattered else np.arange(30), np.array([3] * 10 + [0] * 5)
    pooled = [block for _, block in pooled_vectors(Scorer(), archive, Runs(labels_of(named)[:15], rows, sizes))]
    expected = np.vstack([matrix[rows].reshape(10, 3, 5).mean(axis=1), np.zeros((5, 5))])
    np.testing.assert_allclose(np.concatenate(pooled), expected)
