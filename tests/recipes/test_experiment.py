"""What all recipes share: redoing only what changed, and never leaving a stale result."""

import csv
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from svkit.io.archive import Archive
from tests.support import ROOT, svk

BASE = "train-ubm: {gaussians: 8, passes: 1}\nrecipe: {systems: [svm-dev-vz, dm-vz]}\n"


class Experiment:
    def __init__(self, corpus, folder):
        self.corpus, self.folder, self.exp = corpus, folder, folder / "exp"

    def start(self, *options, config=""):
        (self.folder / "my.yaml").write_text(BASE + config)
        command = [ROOT / "recipes/custom/run.sh", self.corpus, "--exp", "exp", "--config", "my.yaml", *options]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
        )

    def run(self, *options, config="", status=0):
        process = self.start(*options, config=config)
        said = process.communicate()[1]
        assert process.returncode == status, said
        assert "Traceback" not in said
        return said

    def eers(self):
        rows = csv.DictReader((self.exp / "results.tsv").read_text().splitlines(), delimiter="\t")
        return {row["system"]: float(row["eer"]) for row in rows}


def written(said):
    return re.findall(r"^svk ([\w-]+): wrote", said, re.MULTILINE)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("the corpus")
    svk("prepare", "demo", corpus, "--anchors=6", "--background=4", "--clients=4")
    experiment = Experiment(corpus, tmp_path_factory.mktemp("first"))
    experiment.run()
    return experiment


@pytest.fixture
def copy(first, tmp_path):
    """The finished experiment, moved to another folder."""
    shutil.copytree(first.exp, tmp_path / "exp")
    return Experiment(first.corpus, tmp_path)


def test_one_svm_setting_redoes_only_the_svms_and_what_follows(copy):
    said = copy.run(config="train-svm: {loss: squared}")
    assert written(said) == ["train-svm", "score-svm", "report"]
    assert "loss changed from hinge to squared" in said


def test_a_new_system_needs_only_yaml_and_reuses_another_experiment(first, tmp_path):
    other = Experiment(first.corpus, tmp_path)
    system = "systems: {mine: {scorer: distance, estimate-norm: {chain: VZ}, score-distance: {metric: euclidean}}}"
    said = other.run("--systems", "mine,dm-vz", "--reuse", first.exp, config=system)
    assert written(said) == ["score-distance", "report"]
    assert list(other.eers()) == ["mine", "dm-vz"]
    assert other.eers()["dm-vz"] == first.eers()["dm-vz"]


def test_a_failed_stage_names_its_log_and_leaves_no_stale_result(copy):
    said = copy.run("--stage", "3", config="train-anchors: {count: 99}", status=2)
    assert "count cannot be 99" in said
    assert "Its log is exp/log/models-anchors.log" in said
    assert not (copy.exp / "results.tsv").exists()
    assert (copy.exp / "previous/results.tsv").exists()


def test_skipping_the_stage_that_changed_reports_nothing_stale(copy):
    said = copy.run("--stage", "7", config="train-svm: {loss: squared}", status=2)
    assert "loss changed from hinge to squared" in said
    assert not (copy.exp / "results.tsv").exists()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_one_recipe_at_a_time_and_a_stopped_one_resumes(first, copy, number, status):
    shutil.rmtree(copy.exp / "vectors")
    process = copy.start("--stage", "4")
    while not (copy.exp / "vectors").exists():
        assert process.poll() is None
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGSTOP)
    assert "another recipe is running" in copy.run(status=2)
    os.killpg(process.pid, number)
    os.killpg(process.pid, signal.SIGCONT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert not (copy.exp / "results.tsv").exists()

    copy.run("--stage", "4")
    assert copy.eers() == first.eers()
    assert not list(copy.exp.rglob(".*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sytems", "x"], "unknown option --sytems"),
        (["--systems", "dm-vzz"], "Did you mean 'dm-vz'"),
        (["--stage", "9"], "a number from 0 to 7"),
        (["--exp"], "needs a value"),
    ],
)
def test_a_mistyped_option_stops_the_recipe_at_once(first, tmp_path, options, message):
    assert message in Experiment(first.corpus, tmp_path).run(*options, status=2)
    assert not (tmp_path / "exp").exists()


def digests(exp):
    return {str(path.relative_to(exp)): Archive.open(path).digest for path in exp.rglob("*.h5")}


@pytest.mark.slow
def test_the_script_of_single_stages_rebuilds_the_same_archives(first, tmp_path):
    subprocess.run([first.exp / "commands.sh", "it's new"], cwd=tmp_path, check=True, capture_output=True)
    assert digests(tmp_path / "it's new") == digests(first.exp)
    assert (tmp_path / "it's new/results.tsv").read_text() == (first.exp / "results.tsv").read_text()


@pytest.mark.slow
def test_the_edited_script_of_a_copy_works_on_the_copy(first, copy):
    before, script = digests(first.exp), copy.exp / "commands.sh"
    own_step = 'cp "$exp"/models/ubm.h5 "$exp"/seen.h5'
    text = re.sub(r"(?m)^svk train-ubm.*", rf"\g<0> --gaussians 4\n{own_step}", script.read_text())
    script.write_text(text.partition("# 4")[0])
    subprocess.run([script], check=True, capture_output=True)
    assert Archive.open(copy.exp / "seen.h5").settings["gaussians"] == 4
    assert Archive.open(copy.exp / "models/anchors.h5").parents("ubm")
    assert digests(first.exp) == before


def test_a_dry_run_says_why_and_changes_nothing(copy):
    before = {path: path.read_bytes() for path in copy.exp.rglob("*") if path.is_file()}
    (copy.folder / "my.yaml").write_text(BASE)
    options = ["--exp", "exp", "--config", "my.yaml", "--dry-run", "--set", "train-svm.loss=squared"]
    said = subprocess.check_output([ROOT / "recipes/custom/run.sh", copy.corpus, *options], cwd=copy.folder, text=True)
    assert [line.split("\t")[::2] for line in said.splitlines()] == [
        ["svk train-svm", "loss changed from hinge to squared"],
        ["svk score-svm", "if models/svm-dev-vz/enroll-svms.h5 changes"],
        ["svk report", "it is not up to date"],
    ]
    assert before == {path: path.read_bytes() for path in copy.exp.rglob("*") if path.is_file()}


def test_force_redoes_the_steps_in_range(copy):
    assert sorted(written(copy.run("--force", "--stage", "6"))) == ["report", "score-distance", "score-svm"]


def test_stopping_early_keeps_results_that_still_hold(copy):
    copy.run("--stop-stage", "1")
    assert (copy.exp / "results.tsv").exists()
    copy.run("--stop-stage", "1", "--set", "train-svm.c=3")
    assert not (copy.exp / "results.tsv").exists()


def test_a_users_own_files_are_never_replaced(first, copy, tmp_path):
    (copy.exp / "config.yaml").write_text("# my notes\n")
    assert "config.edited-1.yaml" in copy.run("--stop-stage", "0")
    assert (copy.exp / "config.edited-1.yaml").read_text() == "# my notes\n"

    own = Experiment(first.corpus, tmp_path / "own")
    (own.exp / "log").mkdir(parents=True)
    for name in ("config.yaml", "results.md", "log/notes.txt"):
        (own.exp / name).write_text("mine")
    assert "config.yaml, results.md. Choose another --exp" in own.run(status=2)
    assert sorted(path.name for path in own.exp.iterdir()) == ["config.yaml", "log", "results.md"]


@pytest.mark.slow
def test_a_cluster_gives_the_same_archives(first, copy):
    (copy.folder / "cluster.yaml").write_text("{start: local, workers: 1}")
    assert "extract-vectors" in written(
        copy.run("--stage", "4", "--stop-stage", "6", "--force", "--cluster", "cluster.yaml")
    )
    assert digests(copy.exp) == digests(first.exp)


@pytest.mark.slow
def test_kill_stops_the_running_command_of_the_script_of_single_stages(copy):
    script = copy.exp / "commands.sh"
    line = re.search(r"(?m)^svk train-ubm.*", text := script.read_text())[0]
    script.write_text(f"{text.partition('# 0: ')[0].partition('# 1: ')[0]}{line} --gaussians 256 --passes 1000\n")
    process = subprocess.Popen([script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    while not (copy.exp / "models/.ubm.h5.checkpoint").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    process.communicate(timeout=20)  # its output ends only when every process that has it is gone
    assert Archive.open(copy.exp / "models/ubm.h5").settings["gaussians"] != 256
