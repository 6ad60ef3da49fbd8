"""Error analysis, and the warnings beside results, through the commands."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import Provenance, create_archive
from svkit.lists.text import write_rows
from svkit.report.reported import read_runs
from svkit.report.summary import read_results
from tests.scored import save_key, save_scores, save_speakers, save_text, synthetic_scores
from tests.support import save_vectors, svk

LEAK = "the training data <x> has 3 evaluation recordings"
# s03 sounds like s07, and one recording of s05 is someone else's.
SCORES = {
    (model, test): score + 6 * ({model, test[:3]} == {"s03", "s07"}) - 20 * (test == "s05-1_b")
    for (model, test), score in synthetic_scores(separation=5).items()
}


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    """Its corpus is outside it. `old` rests on vectors that have been replaced, and the check has found a leak."""
    exp = tmp_path_factory.mktemp("analysis") / "exp"
    for name, value in (("old", 1.0), ("new", 2.0)):
        parent = Archive.open(save_vectors(exp / "vectors.h5", {"a-1": np.full(2, value)}))
        save_scores(exp / "scores" / f"{name}.h5", SCORES, parent=parent)
    key, tests = save_key(exp.parent / "corpus/trials", SCORES), sorted({test for _, test in SCORES})
    for name in ("enroll", "test"):
        write_rows(save_speakers(key.with_name(name), tests) / "wav.scp", ((id_, f"{name}/{id_}.wav") for id_ in tests))
    (exp / "leaks.txt").write_text(f"{LEAK}.\n")
    (exp / "printed").write_text(svk("report", *exp.glob("scores/*"), exp, "--trials", key, "--resamples", 100).stdout)
    return exp


def test_the_planted_faults_are_found_with_their_files(exp):
    found = json.loads(svk("analyze-errors", exp, "--json", "--top", 3).stdout)
    assert {row["speaker"] for row in found["speakers"]} == {"s03", "s05", "s07"}
    assert found["pairs"][0] == {"speaker": "s03", "other": "s07", "false_alarms": 6, "nontargets": 6}
    worst = found["misses"][0]
    assert (worst["test_file"], worst["wrong_in"]) == ("test/s05-1_b.wav", 100)
    assert worst["model_files"].split() == [f"enroll/s05-{take}.wav" for take in ("1_a", "1_b", "2_a")]
    assert "test/s05-1_b.wav" in (exp / "report.html").read_text(encoding="utf-8")


def test_text_scores_need_their_key_and_give_the_trials_alone(exp, tmp_path):
    text = save_text(tmp_path / "scores.txt", SCORES)
    result = svk("analyze-errors", text, exp.parent / "corpus/trials")
    assert result.stdout.splitlines()[3].split()[:2] == ["s05", "s05-1_b"]
    assert "need --data" in result.stderr
    assert "needs its key" in svk("analyze-errors", text, status=2).stderr


def test_the_leak_and_the_old_scores_are_marked_beside_every_table(exp):
    evaluated = svk("evaluate", *exp.glob("scores/*")).stdout
    for text in (evaluated, (exp / "printed").read_text()):
        marked = {line.split()[0]: line.endswith("out of date") for line in text.splitlines()[1:3]}
        assert marked == {"old": True, "new": False}
        assert LEAK in text
        assert "vectors.h5 has changed" in text
    rows = {row["system"]: row for row in read_results(exp / "results.tsv")}
    assert (rows["new"]["leak"], rows["new"]["stale"], bool(rows["old"]["stale"])) == (LEAK, None, True)
    assert (exp / "results.md").read_text().count("3 evaluation recordings") == 3  # all, by group and by gender
    assert r"\multicolumn" in (exp / "results.tex").read_text()
    assert "3 evaluation recordings" in (exp / "det.svg").read_text()
    for table in (exp / "report.html").read_text(encoding="utf-8").split('<table id="')[1:]:
        if not table.startswith(("stages", "archives", "settings")):
            assert "&lt;x&gt; has 3 evaluation recordings" in table.partition("</ul>")[0], table[:20]


def test_a_moved_experiment_reports_with_its_corpus_or_without(exp, tmp_path):
    moved = shutil.copytree(exp, tmp_path / "far/away")
    assert "no longer" not in svk("analyze-errors", moved).stderr
    record = json.loads((moved / "report.json").read_text()) | {"absolute_trials": str(tmp_path / "gone")}
    (moved / "report.json").write_text(json.dumps(record | {"needs_key": True}))
    assert "no longer at" in svk("analyze-errors", moved, status=2).stderr

    (moved / "report.json").unlink()  # as svkit 0.1.0 kept it
    old = {key: record[key] for key in ("scores", "trials", "costs", "note")} | {"digest": "", "files": {}, "table": ""}
    (moved / "report.html").write_text(f'<script type="application/json" id="svkit-record">{json.dumps(old)}</script>')
    svk("report", moved, tmp_path / "again", "--resamples", 100)
    before, after = ([row["eer_low"] for row in read_results(own / "results.tsv")] for own in (exp, tmp_path / "again"))
    assert before == after


def test_conditions_by_seconds_and_partitions(exp, tmp_path):
    scores, key = Archive.open(exp / "scores/new.h5").get(Scores), exp.parent / "corpus/trials"
    models = replace(scores.models, seconds=np.resize([100.0, 25.0], 12))
    tests = replace(scores.tests, seconds=np.resize([12.0, 2.5, 7.0], 36))
    with create_archive(tmp_path / "s.h5", Provenance("scores", "score-svm", 1, {}, {}), {}) as writer:
        writer.put("", replace(scores, models=models, tests=tests))
    write_rows(tmp_path / "parts", ((id_, id_ < "s02") for id_ in tests.ids))
    options = (
        "--by",
        "duration",
        "--by",
        "enrolment",
        "--costs",
        "sre16",
        "--partitions",
        tmp_path / "parts",
        "--json",
    )
    whole, *rows = json.loads(svk("evaluate", tmp_path / "s.h5", key, *options).stdout)
    assert [(row["condition"], row["targets"]) for row in rows] == [
        *((f"duration={span}s", 12) for span in ("2-3", "5-10", "10-20")),
        *((f"enrolment={span}s", 18) for span in ("20-30", "60-120")),
    ]
    assert whole["eer_equalised"] < whole["eer"]  # the faults are in the larger partition
    assert whole["min_cprimary"] <= whole["act_cprimary"]
    assert "seconds of speech" in svk("evaluate", exp / "scores/new.h5", key, "--by", "duration", status=2).stderr


def test_the_calibration_plot_and_the_map(exp, tmp_path):
    key = exp.parent / "corpus/trials"
    svk("plot-calibration", exp / "scores/new.h5", key, tmp_path / "bayes.svg", "--label", "Ours")
    assert all(f"<!-- {text}" in (tmp_path / "bayes.svg").read_text() for text in ("Ours", "Warning: a leak"))
    rng = np.random.default_rng(0)
    vectors = save_vectors(
        tmp_path / "v.h5", {f"{s}-{i}": rng.normal(size=3) for s in "abc" for i in range(5)}, ["a-0"]
    )
    svk("plot-vectors", vectors, tmp_path / "map.svg", "--speaker", "a", "--speaker", "c", "--method", "pca")
    assert "<!-- 9 vectors" in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run system\na s\n", "with tabs"),
        ("run\tsystem\na\ts\na\tt\n", "twice"),
        ("run\tsystem\nb\ts\n", "lacks the runs a"),
    ],
)
def test_a_faulty_table_of_runs_is_refused(tmp_path, text, message):
    (tmp_path / "runs.tsv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_runs(tmp_path / "runs.tsv", [tmp_path / "a.h5"])
