"""A sweep of the corpus's split, in a copy of the recipes whose papers the user has edited."""

import subprocess

import pytest

from svkit.errors import UserError
from svkit.experiment.plan import Plan
from svkit.report.summary import read_results
from tests.miniatures import speech, write_audio, write_lines
from tests.support import svk

SWEPT = ["systems:", "  gmm-lr: &both {sweep: {prepare-folder.seed: [0, 1]}}", "  gmm: *both"]


@pytest.mark.slow
def test_each_split_has_its_own_speakers_key_and_verdicts(tmp_path):
    for speaker in range(10):
        for take in range(2):
            write_audio(tmp_path / f"voices/s{speaker}/{take}.wav", speech(speaker, "f", take, 2))
    svk("init", tmp_path)
    write_lines(tmp_path / "conf/mine.yaml", ["extends: folder.yaml", "train-ubm: {passes: 1}", *SWEPT])
    paper, exp = tmp_path / "conf/papers/score-space.yaml", tmp_path / "exp/folder"

    def run():
        command = ["recipes/folder/run.sh", "voices", "--config", "conf/mine.yaml", "--systems", "gmm,gmm-lr"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    assert "All the target trials are within one session" in run().stdout
    other = exp / "splits/folder-seed-1"
    assert (other / "data/trials").read_text() != (exp / "data/trials").read_text()
    assert (other / "leaks.txt").read_text() == ""
    rows = {(row["system"], row["prepare-folder.seed"]): row for row in read_results(exp / "results.tsv")}
    assert len(rows) == 4
    alone = svk("evaluate", other / f"scores/{rows['gmm', '1']['run']}.h5", other / "data/trials", "--tsv").stdout
    assert f"\t{rows['gmm', '1']['cllr']}\t" in alone
    assert "splits/folder-seed-1/data --root" in (exp / "commands.sh").read_text()

    paper.write_text(paper.read_text().replace("The ratio beats the likelihood alone", "My words"))
    assert ".h5" not in run().stderr
    assert (exp / "claims.tsv").read_text().count("My words") == 2


def test_a_split_that_no_recipe_prepared_is_refused(tmp_path):
    for name in ("background", "enroll", "test"):
        (tmp_path / name).mkdir()
    plan = Plan.new(tmp_path / "exp", tmp_path, write_lines(tmp_path / "mine.yaml", SWEPT), "gmm")
    with pytest.raises(UserError, match=r"sweeps prepare-folder\.seed, but prepare-folder has not made"):
        plan.design()
