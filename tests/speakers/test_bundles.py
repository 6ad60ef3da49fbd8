"""A bundle gives its experiment's scores, whatever stages made them."""

import json

import h5py
import numpy as np
import pytest

from svkit import api
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.support import svk

PLUGIN = """
from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import ENROLL, SAME, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.settings import NoSettings, setting
from svkit.engine.stage import stage
from svkit.extend import FITTED, Matcher, Rescored, fitted
from svkit.io.features import Features
from svkit.lists.labels import Labels
from svkit.io.scores import Scores, plan_trials


@dataclass(frozen=True)
class Limit:
    limit: float = setting(10.0, "The largest size.")


@stage(Limit, ReadsArchive("scores", "", "scores"), WritesArchive("out", "", "scores"))
def clip_scores(job, settings, scores, out):
    trials = scores.get(Scores)
    out.put("", trials.with_scores(trials.scores.clip(-settings.limit, settings.limit)))


@FITTED.add("clip-scores")
def clipped(made):
    limit = made.settings["limit"]
    return Rescored(made, lambda scores: scores.clip(-limit, limit), fitted(made.one("scores")))


def spreads(features, groups):
    return np.array([np.log(features.select(rows).read().std(axis=0)) for rows in groups])


@stage(NoSettings, ReadsArchive("feats", "", "features", speech=SAME), WritesArchive("out", "", "spreads"))
def train_spreads(job, settings, feats, out):
    features = Features.open(feats)
    out.put("", features.models().labels)
    out.put("by_column", spreads(features, features.models().rows).T)


def score(job, settings, models, feats, trials, out):
    features = Features.open(feats)
    plan = plan_trials(trials, models.get(Labels), features.labels, (models.path, feats.path))
    tests = spreads(features, np.arange(len(features.labels))[:, None])[plan.test_rows]
    distances = np.linalg.norm(models.read("by_column").T[plan.model_rows] - tests, axis=1)
    out.put("", plan.blank.with_scores(-distances))


def scorer(models, tests):
    inputs = ReadsArchive("models", "", "spreads", speech=models), ReadsArchive("feats", "", "features", speech=tests)
    return stage(NoSettings, *inputs, TRIALS, WritesArchive("out", "", "scores"))


@scorer(ENROLL, TEST)
def score_spreads(job, settings, **arguments):
    score(job, settings, **arguments)


@scorer("", "")
def score_unmarked(job, settings, **arguments):
    score(job, settings, **arguments)


@scorer(ENROLL, TEST)
def score_unfitted(job, settings, **arguments):
    score(job, settings, **arguments)


class Spreads(Matcher):
    def train(self, job, speakers):
        return {"spreads": np.array([np.log(np.vstack([own.rows for own in all_]).std(axis=0)) for all_ in speakers])}

    def compare(self, models, tests):
        tested = np.array([np.log(self.tested.of(test).rows.std(axis=0)) for test in tests])
        return -np.linalg.norm(models["spreads"][:, None] - tested, axis=2)


@FITTED.add("score-spreads")
def spreads_matcher(made):
    return Spreads(made, fitted(made.one("models").one("feats")), fitted(made.one("feats")))
"""


def recipe_scores(path):
    scores = Archive.open(path).get(Scores)
    trials = zip(scores.models.ids[scores.model_index], scores.tests.ids[scores.test_index], strict=True)
    return dict(zip(trials, scores.scores, strict=True))


def test_every_trial_gets_the_recipes_score(exp, bundles, tmp_path):
    recognizer = api.Recognizer(bundles("fused"), tmp_path)
    assert all(recognizer.enroll_all(exp / "data/enroll", insist=True))
    answers = list(recognizer.decide(exp / "data/test", top=None))
    ours = {(verdict.speaker, answer.recording): verdict.scores for answer in answers for verdict in answer.verdicts}
    assert list(answers[0].verdicts[0].scores) == ["normed", "svm-dev-vz", "lr-sph", "gmm-s"]
    for system in answers[0].verdicts[0].scores:
        expected = recipe_scores(exp / f"scores/{system}.h5")
        assert [ours[trial][system] for trial in expected] == pytest.approx(list(expected.values()), abs=1e-3)


def test_a_bundle_holds_no_client(bundles):
    assert b"client01" not in bundles("fused").read_bytes()


def test_info_shows_what_the_calibration_rests_on(bundles):
    assert "6 speakers" in svk("info", bundles("fused")).stdout


@pytest.fixture
def with_plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return lambda *words, **options: svk("--plugin", tmp_path / "mine.py", *words, cwd=tmp_path, **options)


@pytest.mark.slow
def test_a_users_own_stages_bundle_and_only_run_with_their_plugin(exp, takes, with_plugin, tmp_path):
    """A kind of model that svkit does not know, under a calibration, under the manual's clip-scores."""
    features = Archive.open(exp / "scores/lr-sph.h5").parents("feats")[0].path.parent
    with_plugin("train-spreads", features / "enroll.h5", "models.h5")
    with_plugin("score-spreads", "models.h5", features / "test.h5", exp / "data/trials", "raw.h5")
    with_plugin("calibrate", "raw.h5", exp / "data/trials", "ratios.h5")
    with_plugin("clip-scores", "ratios.h5", "clipped.h5", "--limit", 1.5)
    with_plugin("bundle", "clipped.h5", "bundle.h5")
    assert b"client01" not in (tmp_path / "bundle.h5").read_bytes()

    with_plugin("enroll", "bundle.h5", "--folder", exp / "data/enroll", "--insist")
    audio = takes("test", "client01")[0]
    ranked = json.loads(with_plugin("verify", "bundle.h5", audio, "--json", "--threshold", -1e6).stdout)
    raw = recipe_scores(tmp_path / "raw.h5")
    tried = sorted((score, model) for (model, test), score in raw.items() if test == audio.stem)
    clipped = [next(own["scores"]["clipped"] for own in ranked if own["speaker"] == model) for _, model in tried]
    assert len(ranked) == 6
    assert max(map(abs, clipped)) <= 1.5
    assert np.argmax(clipped) == len(clipped) - 1 or clipped[-1] == 1.5

    with pytest.raises(api.UserError, match=r"needs the stage 'train-spreads'.*--plugin"):
        api.Recognizer(tmp_path / "bundle.h5")
    with_plugin("score-unfitted", "models.h5", features / "test.h5", exp / "data/trials", "unfitted.h5")
    assert "@FITTED.add('score-unfitted')" in with_plugin("bundle", "unfitted.h5", "other.h5", status=2).stderr
    with_plugin("score-unmarked", "models.h5", features / "test.h5", exp / "data/trials", "unmarked.h5")
    assert "speech=ENROLL and speech=TEST" in with_plugin("bundle", "unmarked.h5", "other.h5", status=2).stderr

    (tmp_path / "mine.py").write_text(f"{PLUGIN}\n# A comment changes nothing.\n")
    with_plugin("verify", "bundle.h5", audio, "--threshold", -1e6)
    (tmp_path / "mine.py").write_text(PLUGIN.replace("np.log(", "np.sqrt("))
    for words in [("verify", "bundle.h5", audio), ("bundle", "clipped.h5", "other.h5")]:
        assert "The plugin 'mine' has been edited" in with_plugin(*words, status=2).stderr


def test_imported_scores_cannot_be_bundled(exp, tmp_path):
    (tmp_path / "utt2spk").write_text("a1 a\nb1 b\n")
    (tmp_path / "scores.txt").write_text("a a1 7\na b1 -2\n")
    svk("import", "scores", "scores.txt", "scores.h5", "--data", ".", cwd=tmp_path)
    with pytest.raises(api.UserError, match="cannot be repeated on a recording"):
        api.bundle(tmp_path / "scores.h5", tmp_path / "bundle.h5")


def with_steps(bundle, change):
    with h5py.File(bundle, "r+") as file:
        steps = json.loads(file["steps"][()])
        for step in steps.values():
            change(step)
        del file["steps"]
        file["steps"] = np.bytes_(json.dumps(steps))


def test_a_stages_version_may_change(bundle, takes):
    api.enroll(bundle, "a", takes("enroll", "client01"))
    before = api.verify(bundle, takes("test", "client01")[0], "a")
    with_steps(bundle, lambda step: step.update(version=0))
    assert api.verify(bundle, takes("test", "client01")[0], "a") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stage": "export"}, "cannot be repeated"),
        ({"settings": {"new": 1}}, "newer svkit"),
        ({"inputs": 3}, "damaged"),
    ],
)
def test_a_changed_bundle_gets_a_message(bundle, change, message):
    with_steps(bundle, lambda step: step.update(change))
    with pytest.raises(api.UserError, match=message):
        api.Recognizer(bundle)


def test_a_new_calibration_keeps_the_speakers(exp, bundle, takes, tmp_path):
    audio = takes("test", "client01")[0]
    api.enroll(bundle, "a", takes("enroll", "client01"))
    before, digest = api.verify(bundle, audio, "a"), Archive.open(bundle).digest
    lines = (exp / "data/trials").read_text().splitlines(keepends=True)
    (tmp_path / "trials").write_text("".join(line for line in lines if not line.startswith("client06")))
    normed = Archive.open(exp / "scores/gmm-s.h5")
    raw, z, t = (normed.parents(name)[0] for name in ("scores", "z_scores", "t_scores"))
    inputs = [raw.parents(name)[0].path for name in ("clients", "feats")]
    svk("score-gmm", *inputs, tmp_path / "trials", tmp_path / "raw.h5")
    svk("normalize-scores", tmp_path / "raw.h5", tmp_path / "gmm-s.h5", "--z-scores", z.path, "--t-scores", t.path)

    api.bundle(tmp_path / "gmm-s.h5", bundle)
    after = api.verify(bundle, audio, "a")
    assert Archive.open(bundle).digest != digest
    assert after.scores == before.scores
    assert after.llr != before.llr


@pytest.mark.parametrize("folder", [None, "far/away"])
def test_a_bundle_that_would_void_its_speakers_is_written_only_on_request(exp, bundle, takes, tmp_path, folder):
    speakers, audio = folder and tmp_path / folder, takes("test", "client01")[0]
    api.enroll(bundle, "a", takes("enroll", "client01"), speakers=speakers)
    with pytest.raises(api.UserError, match=r"1 speaker in .* would no longer work: a\."):
        api.bundle(exp / "scores/svm-dev-vz.h5", bundle)
    assert api.verify(bundle, audio, "a", threshold=0, speakers=speakers)

    api.bundle(exp / "scores/svm-dev-vz.h5", bundle, force=True)
    with pytest.raises(api.UserError, match="enrolled with another bundle"):
        api.rank(bundle, audio, speakers=speakers)
