import json

import numpy as np
import pytest

from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.foreign.kaldi import write_ark
from svkit.io.scores import Scores
from svkit.io.vectors import Vectors
from tests.scored import save_key, save_scores, save_speakers, synthetic_scores
from tests.support import save_features, svk, synthetic_speech

SCORES = synthetic_scores() | {("s00", "s00-1_a"): -np.inf}


def test_scores_and_their_key_go_out_and_come_back(tmp_path):
    archive, data = save_scores(tmp_path / "s.h5", SCORES), save_speakers(tmp_path / "data", [t for _, t in SCORES])
    svk("export", archive, tmp_path / "s.txt")
    assert (tmp_path / "s.txt").read_text().startswith("s00 s00-1_a -inf\n")
    svk("export", archive, tmp_path / "key", "--format", "trials")
    assert (tmp_path / "key").read_text() == save_key(tmp_path / "expected", SCORES).read_text()
    svk("import", "scores", tmp_path / "s.txt", tmp_path / "back.h5", "--data", data, "--trials", tmp_path / "key")
    first, back = (Archive.open(path).get(Scores) for path in (archive, tmp_path / "back.h5"))
    np.testing.assert_equal([back.scores, back.no_speech], [first.scores, first.no_speech])
    np.testing.assert_equal([vars(back.models), vars(back.tests)], [vars(first.models), vars(first.tests)])


def test_a_voxceleb_list_becomes_kaldi_trials(tmp_path):
    (tmp_path / "list").write_text("0 b/1.wav a/2.wav\n1 a/1.wav a/2.wav\n")
    svk("import", "trials", tmp_path / "list", tmp_path / "trials")
    assert (tmp_path / "trials").read_text() == "a/1.wav a/2.wav target\nb/1.wav a/2.wav nontarget\n"


def test_a_nist_submission_takes_its_threshold_from_other_trials(tmp_path):
    archive = save_scores(tmp_path / "s.h5", {("T2", "T2-ozzq_b"): 2.5, ("T2", "T1-ozzr_a"): 1.5})
    (tmp_path / "dev").write_text("a x 3\nb x 1\n")
    (tmp_path / "key").write_text("a x target\nb x nontarget\n")
    command = ("export", archive, tmp_path / "out", "--format", "nist")
    svk(*command, "--dev-scores", tmp_path / "dev", "--dev-trials", tmp_path / "key")
    expected = "1conv4w n 1conv4w m T2 T1-ozzr a f 1.5\n1conv4w n 1conv4w m T2 T2-ozzq b t 2.5\n"
    assert (tmp_path / "out").read_text() == expected
    assert "with a decimal point" in svk(*command, "--threshold", "1,5", status=2).stderr
    svk(*command, "--threshold", "-1")
    assert (tmp_path / "out").read_text() == expected.replace(" f ", " t ")
    assert "Give either --threshold" in svk(*command, status=2).stderr
    own = save_key(tmp_path / "own", [("T2", "T2-ozzq_b"), ("T2", "T1-ozzr_a")])
    assert "must come from others" in svk(*command, "--dev-scores", archive, "--dev-trials", own, status=2).stderr


@pytest.mark.parametrize(("written", "read"), [("f.ark", "f.scp"), ("f.npz", "f.npz")])
def test_features_go_out_and_come_back(tmp_path, written, read):
    speech = synthetic_speech("s", 2, 2, frames=20_000) | {"s00-00": np.zeros((0, 6))}
    archive = save_features(tmp_path / "f.h5", speech)
    svk("export", archive, tmp_path / written)
    data = save_speakers(tmp_path / "data", speech)
    result = svk("import", "features", tmp_path / read, tmp_path / "back.h5", "--data", data, "--origin", "mfcc")
    assert "no speech in 1 utterance: s00-00" in result.stderr
    back = Archive.open(tmp_path / "back.h5")
    assert Features.open(back).frame_counts.tolist() == [0, 20_000, 20_000, 20_000]
    np.testing.assert_array_equal(back.read("frames"), Archive.open(archive).read("frames"))


def test_imported_embeddings_are_scored_and_do_not_mix_with_another_origin(tmp_path):
    speech = synthetic_speech("s", 8, 4, dimension=10)
    centres = np.random.default_rng(0).normal(0, 5, (8, 10))
    vectors = {name: frames[0] + centres[int(name[1:3])] for name, frames in speech.items()}
    write_ark(tmp_path / "all.ark", vectors.items())
    sets = {"background": list(vectors)[:20], "enroll": list(vectors)[20::2], "test": list(vectors)[21::2]}

    def bring(name, *options, status=0):
        data = save_speakers(tmp_path / name, sets[name])
        return svk("import", "vectors", "all.scp", f"{name}.h5", "--data", data, *options, status=status, cwd=tmp_path)

    for name in sets:
        bring(name, "--origin", "net")
    imported = Vectors.open(Archive.open(tmp_path / "test.h5"))
    np.testing.assert_allclose(imported.read(), [vectors[name] for name in sets["test"]], rtol=1e-6)
    save_key(tmp_path / "trials", [(model, test) for model in ("s05", "s06", "s07") for test in sets["test"]])
    svk("estimate-norm", "background.h5", "norm.h5", "--chain", "shift,E", cwd=tmp_path)
    scoring = ("score-distance", "enroll.h5", "test.h5", "trials", "scores.h5", "--norm", "norm.h5")
    svk(*scoring, cwd=tmp_path)
    assert json.loads(svk("evaluate", "scores.h5", "trials", "--json", cwd=tmp_path).stdout)[0]["eer"] < 20

    assert "--origin" in bring("test", status=2).stderr
    bring("test", "--origin", "other")
    assert "origin: net against other" in svk(*scoring, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a-1": np.ones(3)}, "lacks 1 utterance"),
        ({"a-1": np.ones((1, 3)), "a-2": np.ones(4)}, "'a-2' has 4 values"),
        ({"a-1": np.ones((2, 3)), "a-2": np.ones((2, 3))}, "'a-1' has 2 × 3 values"),
    ],
)
def test_a_faulty_import_leaves_nothing(tmp_path, arrays, message):
    np.savez(tmp_path / "v.npz", **arrays)
    options = ("--data", save_speakers(tmp_path / "data", ["a-1", "a-2"]), "--origin", "net")
    assert message in svk("import", "vectors", tmp_path / "v.npz", tmp_path / "v.h5", *options, status=2).stderr
    assert not (tmp_path / "v.h5").exists()
