"""The papers' recipes, treated as Kaldi users treat a run.sh: copied, edited and run again."""

import os
import shutil
import signal
import subprocess
import sys
import time

import h5py
import pytest

from svkit import run_experiment
from svkit.io.archive import Archive
from tests.support import ROOT, svk

pytestmark = pytest.mark.filterwarnings("ignore:Caution")

TINY = """
train-ubm: {gaussians: 4, passes: 1}
train-clients: {gaussians: 2}
train-vad: {passes: 1, noisy-copies: 1}
train-feature-map: {gaussians: 2}
train-hlda: {gaussians: 2, passes: 1}
estimate-norm: {covariance: shrunk}
"""
UBM_LINE = 'svk train-ubm "${world_feats[@]}" "$models/ubm.h5"'


class Recipe:
    """A user's copy of a recipe, in a folder with an awkward name."""

    def __init__(self, folder, name, corpus, systems):
        self.folder, self.corpus, self.systems, self.exp = folder, corpus, systems, folder / "it's my exp"
        self.script = shutil.copytree(ROOT / "recipes" / name, folder / "recipes/mine") / "run.sh"
        shutil.copytree(ROOT / "recipes/steps", folder / "recipes/steps")
        (folder / "bin").mkdir()
        for shared in ("bin/svk", "conf"):
            (folder / shared).symlink_to(ROOT / shared)
        (folder / "my.yaml").write_text(f"extends: {name}.yaml{TINY}")

    def edit(self, old, new):
        assert old in self.script.read_text()
        self.script.write_text(self.script.read_text().replace(old, new))

    def start(self, *options):
        command = [self.script, "--corpus", self.corpus, "--exp", self.exp.name, "--config", "my.yaml"]
        command += ["--systems", self.systems, *map(str, options)]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, *options, status=0):
        process = self.start(*options)
        said = process.communicate()[0]
        assert process.returncode == status, said
        assert "Traceback" not in said
        return said

    def open(self, name):
        return Archive.open(self.exp / name)


def digests(exp):
    return {path: Archive.open(path).digest for path in exp.rglob("*.h5")}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a corpus")
    svk("prepare", "demo", folder, "--anchors=4", "--background=3", "--clients=4")
    return folder


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    recipe = Recipe(tmp_path_factory.mktemp("polyvar"), "polyvar", corpus, "gmm-lr,gmm-svm,lr,fisher-sph,gmm-ubm")
    recipe.run()
    return recipe


@pytest.fixture
def mine(finished, tmp_path):
    """A copy of the finished experiment, with a script of its own."""
    recipe = Recipe(tmp_path, "polyvar", finished.corpus, "gmm-lr")
    shutil.copytree(finished.exp, recipe.exp)
    return recipe


@pytest.mark.slow
def test_polyvar_and_svk_run_make_the_same_archives(finished, tmp_path):
    run_experiment(finished.corpus, tmp_path, finished.folder / "my.yaml", finished.systems)
    assert set(digests(tmp_path).values()) == set(digests(finished.exp).values())
    assert (tmp_path / "results.tsv").read_text() == (finished.exp / "results.tsv").read_text()


@pytest.mark.slow
def test_nist06_and_svk_run_make_the_same_archives(corpus, tmp_path):
    recipe = Recipe(tmp_path, "nist06", corpus, "svm-dev-wccne,dm-correlation")
    recipe.run()
    run_experiment(corpus, tmp_path / "graph", tmp_path / "my.yaml", recipe.systems)
    assert set(digests(tmp_path / "graph").values()) == set(digests(recipe.exp).values())


@pytest.mark.slow
def test_a_flag_takes_effect_and_svk_run_keeps_what_it_made(finished, mine):
    mine.edit(UBM_LINE, f"{UBM_LINE} --gaussians 2")
    rehearsed = mine.run("--dry-run")
    assert "models/ubm.h5\tgaussians changed from 4 to 2" in rehearsed
    assert "scores/gmm-lr.h5\tif models/clients/enroll.h5 changes" in rehearsed

    mine.run("--stage", 2, "--systems", "gmm-lr,gmm-ubm")
    for system in ("gmm-lr", "gmm-ubm"):
        assert {
            own.settings["gaussians"] for own in mine.open(f"scores/{system}.h5").history() if own.kind == "ubm"
        } == {2}
    before = digests(mine.exp)
    svk("run", "--exp", mine.exp, "--force")
    assert digests(mine.exp) == before
    assert "--gaussians 2 --passes 1" in (mine.exp / "commands.sh").read_text()


@pytest.mark.slow
def test_a_deleted_line_stops_the_next_stage(mine):
    shutil.rmtree(mine.exp / "scores")
    (mine.exp / "models/ubm.h5").unlink()
    mine.edit(UBM_LINE, ":")
    assert "models/ubm.h5: no such file" in mine.run("--stage", 2, status=2)
    assert "scores/gmm-lr.h5 is missing" in mine.run("--stage", 7, status=2)
    assert not (mine.exp / "results.tsv").exists()


@pytest.mark.slow
def test_a_hand_made_ubm_is_used_and_a_skipped_step_is_checked(finished, mine):
    said = mine.run("--stage", 6, "--set", "train-ubm.gaussians=8", status=2)
    assert "ubm.h5 is out of date: gaussians changed from 4 to 8" in said

    svk("train-ubm", mine.exp / "features/anchors.h5", mine.exp / "models/ubm.h5", "--gaussians", 2)
    by_hand = mine.open("models/ubm.h5").digest
    assert "clients/enroll.h5 is out of date: UBM changed" in mine.run("--stage", 6, status=2)
    mine.run("--stage", 3, "--systems", "gmm-lr,gmm-ubm")
    for system in ("gmm-lr", "gmm-ubm"):
        assert by_hand in [archive.digest for archive in mine.open(f"scores/{system}.h5").history()]


@pytest.mark.slow
def test_a_step_of_ones_own_is_used_once_in_each_run(finished, mine):
    program = "import h5py, sys; h5py.File(sys.argv[1], 'r+')['ubm/means'][...] += 1"
    mine.edit(UBM_LINE, f'{UBM_LINE}\n  "{sys.executable}" -c "{program}" "$models/ubm.h5"')
    assert "a step of your own" in mine.run("--dry-run")
    assert not mine.open("models/ubm.h5").edited
    for last in (2, 6):
        mine.run("--stage", 2, "--stop-stage", last)
        assert mine.open("models/ubm.h5").read("ubm/means") == pytest.approx(
            finished.open("models/ubm.h5").read("ubm/means") + 1
        )
    assert mine.open("scores/gmm-lr.h5").digest != finished.open("scores/gmm-lr.h5").digest


@pytest.mark.slow
def test_an_edit_by_hand_is_kept_and_a_damaged_archive_is_made_again(finished, mine):
    with h5py.File(mine.exp / "models/ubm.h5", "r+") as file:
        file["ubm/means"][...] += 1
    os.truncate(mine.exp / "models/clients/enroll.h5", 2000)
    (mine.exp / "scores/gmm-lr.h5").write_text("garbled")
    mine.run("--stage", 2, "--stop-stage", 6)
    assert mine.open("models/ubm.h5").edited
    assert mine.open("scores/gmm-lr.h5").digest != finished.open("scores/gmm-lr.h5").digest


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("recipes/*/run.sh")))
def test_a_copy_outside_the_tree_stops_at_once_and_says_why(name, tmp_path):
    script = shutil.copytree(ROOT / "recipes" / name, tmp_path / "recipes" / name) / "run.sh"
    for _ in ("alone", "with the steps"):
        done = subprocess.run([script], cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, "svk init DIR" in done.stderr, "not found" in done.stderr) == (2, True, False)
        shutil.copytree(ROOT / "recipes/steps", tmp_path / "recipes/steps", dirs_exist_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("sh -c 'touch begun; sleep 600; :'", signal.SIGTERM),
        (f"{UBM_LINE} --gaussians 256 --passes 1000", signal.SIGKILL),
    ],
)
def test_kill_stops_all_that_the_recipe_started(mine, line, number):
    mine.edit(UBM_LINE, line)
    process = mine.start("--stage", 2)
    while not ((mine.folder / "begun").exists() or (mine.exp / "models/.ubm.h5.checkpoint").exists()):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(number)
    process.communicate(timeout=20)  # its output ends only when every process that has it is gone
    assert process.returncode == -number
    assert not list(mine.exp.rglob("*.tmp"))
    assert (mine.exp / ".lock").is_symlink() == (number == signal.SIGKILL)


@pytest.mark.slow
def test_a_step_that_edits_is_not_applied_twice_after_a_failure(finished, mine):
    program = "import h5py, sys; h5py.File(sys.argv[1], 'r+')['ubm/means'][...] += 1"
    mine.edit(UBM_LINE, f'{UBM_LINE}\n  LC_ALL=C "{sys.executable}" -c "{program}" "$models/ubm.h5"\n  false')
    assert 'ubm.h5"\t\ta step of your own' in mine.run("--dry-run")
    assert not mine.open("models/ubm.h5").edited
    for _ in range(2):
        mine.run("--stage", 2, status=1)
        means = mine.open("models/ubm.h5").read("ubm/means")
        assert means == pytest.approx(finished.open("models/ubm.h5").read("ubm/means") + 1)


@pytest.mark.slow
@pytest.mark.parametrize("last_words", ["file.close()", "file.flush(); os.kill(os.getpid(), 9)"])
def test_a_step_that_edits_is_not_applied_twice_after_kill_9(finished, mine, last_words):
    program = "import h5py, os, sys; file = h5py.File(sys.argv[1], 'r+'); file['ubm/means'][...] += 1; "
    mine.edit(
        UBM_LINE, f'{UBM_LINE}\n  "{sys.executable}" -c "{program}{last_words}" "$models/ubm.h5" || :; kill -9 $$'
    )
    mine.run("--stage", 2, status=-9)
    mine.edit(f'{last_words}" "$models/ubm.h5" || :; kill -9 $$', 'file.close()" "$models/ubm.h5"')
    left = (mine.exp / "models/ubm.h5").read_bytes()
    assert "the last run was killed" in mine.run("--stage", 2, "--stop-stage", 2)
    means = mine.open("models/ubm.h5").read("ubm/means")
    assert means == pytest.approx(finished.open("models/ubm.h5").read("ubm/means") + 1)
    assert [copy.read_bytes() for copy in mine.exp.glob("edited/*")] == [left]


@pytest.mark.slow
def test_a_papers_system_gets_the_scorer_that_the_config_gives_it(finished, mine):
    with (mine.folder / "my.yaml").open("a") as config:
        config.write("systems: {gmm-lr: {scorer: gmm-svm}}")
    assert "gmm-lr now needs other stages" in mine.run("--stage", 6, status=2)
    (mine.exp / "scores/gmm-lr.h5").unlink()
    mine.run("--stage", 5, "--stop-stage", 6)
    assert mine.open("scores/gmm-lr.h5").read("scores") == pytest.approx(
        finished.open("scores/gmm-svm.h5").read("scores")
    )


def test_a_setting_without_effect_stops_the_script_before_its_first_archive(corpus, tmp_path):
    recipe = Recipe(tmp_path, "polyvar", corpus, "gmm-lr")
    assert "train-svm.c has no effect" in recipe.run("--set", "train-svm.c=2", status=2)
    assert not digests(recipe.exp)


@pytest.mark.slow
def test_a_stage_that_the_script_has_no_line_for_is_not_left_out(corpus, tmp_path):
    recipe = Recipe(tmp_path, "polyvar", corpus, "gmm-lr")
    said = recipe.run("--set", "train-hlda.enabled=true", "--set", "extract-features.vad=energy", "--stop-stage", 6)
    assert "has no line for train-hlda" in said
    assert "hlda" in [archive.kind for archive in recipe.open("scores/gmm-lr.h5").history()]
