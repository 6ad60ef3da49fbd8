"""Sessions, groups and cautions: what the protocol says about the results."""

import json

import pytest

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.evaluation.metrics import eer
from svkit.evaluation.roc import roc
from svkit.lists.speakers import read_speakers
from svkit.lists.text import write_rows
from svkit.report.score_files import read_systems
from svkit.report.summary import read_results
from tests.scored import save_key, save_scores, save_speakers, synthetic_scores
from tests.support import svk

# Everyone enrols in session 1. A test's session is the digit in its name, and those of session 1 score higher.
SCORES = {(m, t): score + 3 * t.startswith(f"{m}-1") for (m, t), score in synthetic_scores(1).items()}
ENROLLED, TESTED = sorted({f"{model}-1_e" for model, _ in SCORES}), sorted({test for _, test in SCORES})


def save_sessions(folder, ids):
    write_rows(save_speakers(folder, ids) / "utt2session", ((id_, id_[4]) for id_ in ids))
    return folder


def eer_of_session(digit):
    targets = [score for (model, test), score in SCORES.items() if test.startswith(f"{model}-{digit}")]
    return 100 * eer(roc(targets, [score for (model, test), score in SCORES.items() if not test.startswith(model)]))


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protocol")
    save_sessions(folder / "data/enroll", ENROLLED)
    save_sessions(folder / "data/test", TESTED)
    (folder / "data/cautions.txt").write_text("The scores are synthetic.\n")
    (folder / "runs.tsv").write_text("run\tsystem\tseed\na\ta\t0\n")
    options = ["--trials", save_key(folder / "data/trials", SCORES), "--runs", folder / "runs.tsv", "--resamples", 100]
    said = svk("report", save_scores(folder / "a.h5", SCORES), folder, *options).stdout
    (folder / "printed").write_text(said)
    return folder


def test_results_are_split_by_session_and_dev_is_the_same_trials_everywhere(exp):
    (row,) = read_results(exp / "results.tsv")
    assert (row["same_session_eer"], row["other_session_eer"]) == pytest.approx([*map(eer_of_session, "12")])
    assert "same-session EER" in (exp / "sweep.md").read_text(encoding="utf-8")
    said = svk("evaluate", exp / "a.h5", exp / "data/trials", "--by", "session", "--by", "group", "--json").stdout
    parts = {part["condition"]: part for part in json.loads(said)}
    assert (parts["session=same"]["targets"], parts["session=other"]["eer"]) == (24, row["other_session_eer"])
    assert (parts["group=dev"]["eer"], parts["group=eval"]["eer"]) == (row["dev_eer"], row["eval_eer"])
    assert (parts["group=dev"]["nontargets"], parts["group=eval"]["hter"]) == (6 * 5 * 3, row["eval_hter"])


def test_the_cautions_stand_in_every_table(exp):
    caution = "The scores are synthetic. 24 of the 36 target trials are within one session"
    for name in ("printed", "results.tsv", "sweep.tsv", "results.tex", "sweep.tex"):
        assert any(caution in line and line[0] != "%" for line in (exp / name).read_text().splitlines()), name
    for name in ("results.md", "sweep.md"):
        text = (exp / name).read_text(encoding="utf-8")
        assert text.count(caution) == text.count("\n| --") > 1
    for table in (exp / "report.html").read_text(encoding="utf-8").split('<table id="')[1:]:
        assert table.startswith(("stages", "archives", "settings")) or caution in table.partition("</ul>")[0]


def test_one_folder_can_give_the_sessions_of_both_sides(tmp_path):
    files = [save_scores(tmp_path / "a.h5", SCORES)], save_key(tmp_path / "trials", SCORES)
    (system,) = read_systems(Job("evaluate"), *files, [read_speakers(save_sessions(tmp_path, ENROLLED + TESTED))])
    assert system.scored.same_session.sum() == 24
    (system,) = read_systems(Job("evaluate"), *files)
    with pytest.raises(UserError, match="utt2session"):
        list(system.conditions("session"))
