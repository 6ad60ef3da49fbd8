import json
import random

import numpy as np
import pytest

from tests.scored import save_key, save_scores, save_speakers, save_text, synthetic_scores
from tests.support import svk

SCORES = synthetic_scores() | {("s00", "s00-1_a"): -np.inf, ("s01", "s00-1_a"): -np.inf}


@pytest.fixture
def key(tmp_path):
    return save_key(tmp_path / "trials", SCORES)


def evaluated(*arguments, **options):
    return json.loads(svk("evaluate", *arguments, "--json", **options).stdout)


def test_an_archive_and_shuffled_text_give_the_same_rows(tmp_path, key):
    shuffled = dict(random.Random(0).sample(sorted(SCORES.items()), len(SCORES)))
    options = ("--intervals", "--by", "gender", "--by", "group")
    rows = evaluated(save_scores(tmp_path / "s.h5", SCORES), key, *options)
    data = save_speakers(tmp_path / "data", [test for _, test in SCORES])
    text = save_text(tmp_path / "s.txt", shuffled)
    assert evaluated(text, save_key(key, dict(reversed(shuffled.items()))), "--data", data, *options) == rows

    whole, *parts = rows
    assert [row["condition"] for row in parts] == ["gender=f", "gender=m", "group=dev", "group=eval"]
    assert [whole[name] for name in ("system", "targets", "nontargets")] == ["s", 36, 396]
    assert (whole["no_speech_targets"], whole["no_speech_nontargets"]) == (1, 1)
    assert whole["eer_low"] < whole["eer"] < whole["eer_high"]
    for name in ("targets", "hter_misses", "hter_false_alarms"):
        assert whole[name] == parts[0][name] + parts[1][name]
    assert [part["nontargets"] for part in parts[2:]] == [6 * 5 * 3] * 2  # both speakers are in the group


def test_the_table_names_its_rules_and_counts_trials_without_speech(tmp_path):
    (tmp_path / "key").write_text("1 a w\n1 a x\n0 a y\n0 a z\n0 a silent\n")
    scores = "a w 2\na x 4\na y 1\na z 3\na silent -inf\na extra 0\n"
    result = svk("evaluate", "/dev/stdin", tmp_path / "key", "--eer-rule", "interpolated", input=scores)
    titles, row = result.stdout.splitlines()[:2]
    assert "interpolated EER %" in titles
    assert row.split()[:5] == ["stdin", "20.00", "33.33", "1/1", "0/1"]
    assert "convex hull" in result.stdout
    assert "unless they are calibrated" in result.stdout
    assert "left out 1 score" in result.stderr


def test_the_held_out_threshold_follows_spk2group(tmp_path):
    lines = [
        f"{model} {speaker} {speaker}-1 {(model == speaker) + 100 * (model in 'cd')}\n"
        for group in ("ab", "cd")
        for model in group
        for speaker in group
    ]
    (tmp_path / "bob").write_text("".join(lines))
    (tmp_path / "spk2group").write_text("a dev\nb dev\nc eval\nd eval\n")
    *_, last = evaluated(tmp_path / "bob", tmp_path / "bob", "--by", "group")
    assert (last["condition"], last["eer"], last["min_hter"], last["hter"]) == ("group=eval", 0, 0, 50)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda lines: lines[1:], (), "lacks 1 of the 432 trials"),
        (lambda lines: lines + lines[:5], (), "lists 5 trials more than once: 's00 s00-1_a', "),
        (lambda lines: [*lines[:-1], "s11 s11-2_a nan"], (), "1 line: 's11 s11-2_a nan' (line 432)"),
        (lambda lines: lines, ("--intervals",), "Give --data"),
    ],
    ids=["missing", "duplicate", "nan", "no speakers"],
)
def test_faults_stop_it(tmp_path, key, change, options, message):
    path = save_text(tmp_path / "scores", SCORES)
    path.write_text("\n".join(change(path.read_text().splitlines())))
    result = svk("evaluate", path, key, *options, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_compare_names_the_better_system(tmp_path, key):
    good = save_text(tmp_path / "good.txt", synthetic_scores(separation=4))
    eer, _ = json.loads(svk("compare", save_scores(tmp_path / "poor.h5", SCORES), good, key, "--json").stdout)
    assert eer["better"] == "good"
    assert 0 < eer["low"] < eer["difference"] < eer["high"]


def test_plots_take_their_costs_from_evaluate_and_never_replace_a_key(tmp_path, key):
    scores = save_scores(tmp_path / "s.h5", SCORES)
    (tmp_path / "conf.yaml").write_text("extends: []\nevaluate: {costs: voxsrc}\n")
    svk("plot-det", scores, key, tmp_path / "det.svg", "--config", tmp_path / "conf.yaml")
    assert "P_target 0.05" in (tmp_path / "det.svg").read_text()
    svk("plot-histograms", scores, key, tmp_path / "histograms.pdf")
    assert (tmp_path / "histograms.pdf").read_bytes().startswith(b"%PDF")
    other = save_text(tmp_path / "other.txt", SCORES)
    assert "must end in .png" in svk("plot-det", scores, other, key, status=2).stderr


def test_files_with_labels_need_no_key_and_as_a_key_are_not_scored(tmp_path, key):
    lines = "".join(f"{m} {t} {score} {'' if t.startswith(m) else 'non'}target\n" for (m, t), score in SCORES.items())
    for name in "ab":
        (tmp_path / name).write_text(lines)
    (expected,) = evaluated(save_text(tmp_path / "plain", SCORES), tmp_path / "b")
    assert evaluated(tmp_path / "a", tmp_path / "b") == [expected | {"system": name} for name in "ab"]
    assert evaluated("/dev/stdin", input=lines) == [expected | {"system": "stdin"}]
