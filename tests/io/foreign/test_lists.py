import h5py
import numpy as np
import pytest

from svkit.errors import UserError
from svkit.io.foreign.lists import read_any_scores, read_any_trials

SCORES = [("a", "x_a", 1.5), ("a", "y_b", -2.0), ("b", "y_b", 3.0)]
CSV = "probe_template_id,probe_subject_id,probe_note,bio_ref_subject_id,score\n"


def read(path):
    listed = read_any_scores(path)
    trials = listed.trials
    return list(
        zip(trials.model_ids[trials.model_index], trials.test_ids[trials.test_index], listed.scores, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "is_key"),
    [
        ("3.0 b y_b\n1.5 a x_a\n-2 a y_b\n", False),
        ("b y_b 3 target\na x_a 1.5 target\na y_b -2 nontarget\n", True),
        ("c n c m b y B t 3\nc n c m a x a t 1.5\nc n c m a y b f -2\n", False),
        ("b b y_b 3\na a x_a 1.5\na b y_b -2\n", True),
        ("B b B y_b 3\nA a A x_a 1.5\nA a B y_b -2\n", True),
        (f'\ufeff{CSV}y_b,b,"one, two",b,3\r\n\r\nx_a,a,,a,1.5\r\ny_b,b,,a,-2\r\n', True),
        (f"{CSV.upper()}y_b,b,,b,3\nx_a,a,,a,1.5\ny_b,b,,a,-2\n".replace(",", ";"), True),
    ],
    ids=["score first", "wespeaker", "nist", "bob 4", "bob 5", "bob csv", "bob csv from a spreadsheet"],
)
def test_text_formats(tmp_path, text, is_key):
    (tmp_path / "scores").write_text(text, encoding="utf-8")
    assert read(tmp_path / "scores") == SCORES
    if is_key:
        assert read_any_trials(tmp_path / "scores").is_target.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CSV}x,a,,a,1\ny,a,,a,\n", "scores:3: expected a score"),
        (f"{CSV}x,a,,a,nan\n", "scores:2: expected a score"),
        ("probe_subject_id;score\na;1\n", "no column 'bio_ref_subject_id'"),
    ],
)
def test_faults_in_bob_files(tmp_path, text, message):
    (tmp_path / "scores").write_text(text)
    with pytest.raises(UserError, match=message):
        read_any_scores(tmp_path / "scores")


def save_matrices(path, names=("modelset", "segset"), **matrices):
    with h5py.File(path, "w") as file:
        file[names[0]], file[names[1]] = np.array([b"b", b"a"]), np.array([b"y_b", b"unused", b"x_a"])
        for name, matrix in matrices.items():
            file[name] = matrix
    return path


@pytest.mark.parametrize("names", [("modelset", "segset"), ("ID/row_ids", "ID/column_ids")])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_bosaris_and_sidekit_files(tmp_path, names, turn):
    mask, scores = turn([[1, 0, 0], [-1, 0, 1]]), turn([[3, np.nan, 0], [-2, 0, 1.5]])
    assert read(save_matrices(tmp_path / "scores", names, scores=scores, score_mask=abs(mask))) == SCORES
    key = read_any_trials(save_matrices(tmp_path / "key", names, trial_mask=mask))
    assert (key.test_ids.tolist(), key.is_target.tolist()) == (["x_a", "y_b"], [True, False, True])
    assert read_any_trials(save_matrices(tmp_path / "ndx", names, trial_mask=abs(mask))).is_target is None


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ({"trial_mask": np.ones((2, 3))}, "lacks the 'score_mask'"),
        ({"scores": np.ones((2, 2)), "score_mask": np.ones((2, 3))}, "should hold 2 × 3 numbers"),
        ({"scores": np.full((2, 3), np.nan), "score_mask": np.ones((2, 3))}, "6 scores of NaN"),
        ({"scores": h5py.ExternalLink("other.h5", "scores"), "score_mask": np.ones((2, 3))}, "stored elsewhere"),
    ],
)
def test_faults_in_bosaris_files(tmp_path, matrices, message):
    with pytest.raises(UserError, match=message):
        read_any_scores(save_matrices(tmp_path / "scores", **matrices))
