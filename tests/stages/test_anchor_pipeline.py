"""From synthetic features to scores, a stage at a time."""

import numpy as np
import pytest

from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.support import save_features, save_vectors, svk, synthetic_speech


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anchor")
    clients = synthetic_speech("c", 6, 5)
    clients["c00-04"] = clients["c05-00"] = clients["c05-01"] = np.zeros((0, 6))
    save_features(folder / "anchors.h5", synthetic_speech("a", 21, 1, frames=2000))
    save_features(folder / "background.h5", synthetic_speech("b", 20, 10))
    save_features(folder / "enroll.h5", {id_: own for id_, own in clients.items() if id_[-1] < "2"})
    save_features(folder / "test.h5", {id_: own for id_, own in clients.items() if id_[-1] >= "2"})
    for command in (
        "train-ubm anchors.h5 background.h5 ubm.h5 --gaussians 8 --passes 2 --threads 2",
        "train-anchors ubm.h5 anchors.h5 bank.h5",
        "extract-vectors bank.h5 background.h5 B.h5 --threads 2",
        "extract-vectors bank.h5 enroll.h5 E.h5 --per model",
        "extract-vectors bank.h5 test.h5 T.h5",
        "estimate-norm B.h5 vze.h5 --chain VZ,E",
        "score-distance E.h5 T.h5 all dm.h5 --norm vze.h5",
    ):
        svk(*command.split(), cwd=folder)
    return folder


def run(work, command, status=0):
    return svk(*command.split(), cwd=work, status=status).stderr


def scores(work, name):
    return Archive.open(work / name).get(Scores)


def test_targets_score_higher_and_silence_is_marked(work):
    result = scores(work, "dm.h5")
    models, tests = result.models.speakers[result.model_index], result.tests.ids[result.test_index]
    np.testing.assert_array_equal(result.no_speech, (models == "c05") | (tests == "c00-04"))
    assert (result.scores[result.no_speech] == -np.inf).all()
    is_target = (models == result.tests.speakers[result.test_index])[~result.no_speech]
    values = result.scores[~result.no_speech]
    assert values[is_target].min() > np.median(values[~is_target])
    assert sorted(result.models.groups) == ["dev"] * 3 + ["eval"] * 3


def test_the_meandev_svm_after_vze_is_the_distance_classifier(work):
    assert "no speech in 1 model: c05" in run(work, "train-svm E.h5 B.h5 svms.h5 --norm vze.h5 --negatives meandev")
    run(work, "score-svm svms.h5 T.h5 all svm.h5")
    np.testing.assert_allclose(scores(work, "svm.h5").scores, 2 * scores(work, "dm.h5").scores - 1, atol=1e-6)


def test_threads_and_the_order_of_inputs_change_no_bit(work):
    run(work, "train-ubm background.h5 anchors.h5 ubm1.h5 --gaussians 8 --passes 2 --threads 1")
    run(work, "extract-vectors bank.h5 background.h5 B1.h5 --threads 1")
    for first, second in (("ubm.h5", "ubm1.h5"), ("B.h5", "B1.h5")):
        assert Archive.open(work / first).digest == Archive.open(work / second).digest


def test_a_models_vector_pools_its_frames(work):
    run(work, "extract-vectors bank.h5 enroll.h5 each.h5")
    each, pooled = (Archive.open(work / name).read("vectors") for name in ("each.h5", "E.h5"))
    np.testing.assert_allclose(pooled, each.reshape(6, 2, -1).mean(axis=1), atol=1e-5)


def test_vectors_are_normalised_once_and_on_both_sides(work):
    run(work, "apply-norm vze.h5 E.h5 En.h5")
    run(work, "apply-norm vze.h5 T.h5 Tn.h5")
    run(work, "score-distance En.h5 Tn.h5 all applied.h5")
    np.testing.assert_allclose(scores(work, "applied.h5").scores, scores(work, "dm.h5").scores, atol=1e-6)
    assert "normalise them again" in run(work, "apply-norm vze.h5 Tn.h5 twice.h5", 2)
    assert "on raw ones" in run(work, "score-distance E.h5 Tn.h5 all mixed.h5", 2)


def test_vectors_of_another_model_are_refused(work):
    save_vectors(work / "other.h5", {"x-1": np.ones(21)})
    assert "their model differs" in run(work, "score-distance E.h5 other.h5 all mixed.h5", 2)


def test_a_trial_with_an_unknown_id_shows_both_spellings(work):
    (work / "trials").write_text("C00 c00-02 target\nc01 c00-02 nontarget\n")
    message = run(work, "score-distance E.h5 T.h5 trials bad.h5", 2)
    assert "1 of the 2 models in trials are not in E.h5: C00. Its ids look like c00" in message


def test_too_little_speech_is_refused_with_the_numbers(work):
    save_features(work / "little.h5", synthetic_speech("s", 1, 1, frames=40))
    assert "40 frames of speech cannot train 64 Gaussians" in run(work, "train-ubm little.h5 u.h5 --gaussians 64", 2)
    save_features(work / "none.h5", {"s-1": np.zeros((0, 6))})
    assert "no utterance has any speech" in run(work, "train-ubm none.h5 u.h5", 2)


def test_info_walks_the_history(work):
    shown = svk("info", "dm.h5", "--history", cwd=work).stdout
    assert "kind: scores" in shown
    assert "ubm.h5: svk train-ubm" in shown
