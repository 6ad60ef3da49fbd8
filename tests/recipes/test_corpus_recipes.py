"""Each recipe runs to its report, on a synthetic miniature of its corpus."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
import yaml

from svkit import run_experiment
from svkit.io.archive import Archive
from tests import miniatures
from tests.miniatures import speech, write_audio, write_lines
from tests.support import ROOT

TINY = "train-ubm: {gaussians: 8, passes: 1}", "train-clients: {gaussians: 2}"


@pytest.fixture
def run(tmp_path):
    """Runs a recipe into tmp_path/'my exp', with these lines on top of its own config."""

    def run(recipe, *arguments, systems="gmm-lr", lines=TINY, status=0):
        write_lines(tmp_path / "my config.yaml", [f"extends: {recipe}.yaml", *lines])
        options = ["--exp", "my exp", "--config", "my config.yaml", "--systems", systems, "--threads", "1"]
        command = [ROOT / "recipes" / recipe / "run.sh", *options, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        assert (tmp_path / "my exp/report.html").exists() == (status == 0 and "--stop-stage" not in arguments)
        return done

    return run


def result(tmp_path):
    (row,) = csv.DictReader((tmp_path / "my exp/results.tsv").read_text().splitlines(), delimiter="\t")
    return int(row["targets"]), int(row["nontargets"]), float(row["eer"])


def test_the_demo_says_that_it_is_synthetic_and_a_second_run_redoes_nothing(run, tmp_path):
    lines = [TINY[0], "prepare-demo: {anchors: 2, background: 4, clients: 6}"]
    run("demo", lines=lines)
    assert result(tmp_path)[:2] == (48, 96)
    assert result(tmp_path)[2] < 30
    assert "synthetic" in (tmp_path / "my exp/report.html").read_text()
    said = run("demo", lines=lines).stderr
    assert "wrote" not in said
    assert "redoing" not in said


@pytest.fixture(scope="module")
def nist(tmp_path_factory):
    root = tmp_path_factory.mktemp("the corpora")
    miniatures.switchboard(root / "swb", seconds=4)
    sre06 = miniatures.sre06(root / "06")
    return miniatures.nist06_arguments(root / "swb", miniatures.sre04(root / "04"), sre06.arguments), sre06


@pytest.mark.slow
def test_nist06_ends_in_a_submission_with_a_held_out_threshold(run, tmp_path, nist):
    arguments, sre06 = nist
    lines = [*TINY, "train-feature-map: {gaussians: 4}", "train-hlda: {gaussians: 4, passes: 1}"]
    run("nist06", *arguments, systems="dm-vze", lines=lines)
    assert result(tmp_path)[:2] == (18, 42)

    exp = tmp_path / "my exp"
    rows = [line.split() for line in (exp / "submission.txt").read_text().splitlines()]
    assert {tuple(row[:4]) for row in rows} == {("1conv4w", "n", "1conv4w", "m")}
    assert {f"{row[4]} {row[5]}_{row[6]}" for row in rows} == {line.rpartition(" ")[0] for line in sre06.male_trials}
    held_out = Archive.open(exp / "held-out/scores/dm-vze.h5")
    whole = Archive.open(exp / "scores/dm-vze.h5")
    assert held_out.origin["model"] == whole.origin["model"]
    assert held_out.inputs["norm"][0]["digest"] != whole.inputs["norm"][0]["digest"]

    # Its vectors are rows of the background's. An experiment of its own, from the audio, gives the same scores.
    assert not (exp / "held-out/raw-features").exists()
    data = shutil.copytree(exp / "data/held-out", tmp_path / "alone")
    for name in ("ubm", "anchors"):
        shutil.copytree(exp / "data" / name, data / name)
    run_experiment(data, tmp_path / "again", exp / "config.yaml", "dm-vze")
    assert Archive.open(tmp_path / "again/scores/dm-vze.h5").digest == held_out.digest

    # Another system can be submitted afterwards, and it needs features in place of vectors.
    run("nist06", *arguments, "--submit", "gmm-ubm", systems="dm-vze,gmm-ubm", lines=lines)
    run_experiment(data, tmp_path / "again", exp / "config.yaml", "gmm-ubm")
    twins = (Archive.open(folder / "scores/gmm-ubm.h5") for folder in (exp / "held-out", tmp_path / "again"))
    assert len({archive.digest for archive in twins}) == 1


def test_nist06_names_a_missing_corpus_before_any_training(run, tmp_path, nist):
    (tmp_path / "empty").mkdir()
    said = run("nist06", *nist[0][2:], "--switchboard", "empty", status=2).stderr
    assert "found no callstat.tbl" in said
    assert "under empty" in said
    assert not list(tmp_path.rglob("*.h5"))


@pytest.mark.slow
def test_polyvar(run, tmp_path):
    table = miniatures.polyvar(tmp_path / "poly var")
    said = run("polyvar", table, systems="lr-sph", lines=[*TINY, "train-vad: {passes: 2, noisy-copies: 1}"]).stderr
    assert "male clients: 2, not 24" in said
    assert result(tmp_path)[:2] == (16, 16)


def test_folder_takes_any_audio_and_keeps_the_users_settings(run, tmp_path):
    for number, name in enumerate(["Zoë Müller", "José", "o'brien $(x)", "李 明", "e", "f"]):
        takes = [speech(name, "mf"[number % 2], take, 2) for take in range(4)]
        write_audio(tmp_path / "my voices" / name / "première prise.WAV", takes[0], 16000, subtype="PCM_24")
        write_audio(tmp_path / "my voices" / name / "take 2.flac", np.column_stack([0 * takes[1], takes[1]]), 44100)
        write_audio(tmp_path / "my voices" / name / "take 2.mp3", takes[2], 22050)
        write_audio(tmp_path / "my voices" / name / "take 4.ogg", takes[3])
        write_lines(tmp_path / "my voices" / name / "notes.txt", ["no audio"])
    said = run("folder", "my voices", lines=["train-clients: {gaussians: 3}"]).stderr
    assert "no speech" not in said
    assert result(tmp_path)[:2] == (4, 4)
    config = yaml.safe_load((tmp_path / "my exp/config.yaml").read_text())
    assert (config["train-ubm"]["gaussians"], config["train-clients"]["gaussians"]) == (4, 3)


@pytest.mark.slow
def test_librispeech(run, tmp_path):
    parts = ["train-clean-100"] * 4 + ["dev-clean", "test-clean"] * 2
    files = [(part, f"{r}-{r}{chapter}-000{n}") for r, part in enumerate(parts) for chapter in (1, 2) for n in (0, 1)]
    run("librispeech", miniatures.librispeech(tmp_path, files, {str(r): "mf"[r % 2] for r in range(8)}))
    assert result(tmp_path)[:2] == (8, 8)


@pytest.mark.slow
def test_voxceleb(run, tmp_path):
    run("voxceleb", "dev", "test", "--trials", miniatures.voxceleb(tmp_path))
    assert result(tmp_path)[:2] == (24, 96)


@pytest.mark.slow
def test_open8k(run, tmp_path):
    miniatures.librispeech(tmp_path, [("train-clean-100", f"{r}-1-0000") for r in "123"], dict.fromkeys("123", "f"))
    speakers = {f"000{s}": ("mf"[s % 2], 30, [f"0000{s}00{n:02}" for n in range(12)]) for s in range(8)}
    miniatures.speechocean(tmp_path, speakers, seconds=1)
    assert "this is not open-8k" in run("open8k", "LibriSpeech", "speechocean762").stderr
    assert result(tmp_path)[:2] == (8, 8)


def test_a_recipe_stops_on_a_leak_before_any_training(tmp_path):
    subprocess.run(
        [ROOT / "bin/svk", "prepare", "demo", tmp_path, "--anchors=2", "--background=2", "--clients=4"], check=True
    )
    shutil.copy(tmp_path / "audio/client01/client01-s1-1.wav", tmp_path / "first.wav")
    for part, name in (("enroll", "client01-s1-1"), ("test", "client01-s4-1")):
        listing = tmp_path / part / "wav.scp"
        listing.write_text(listing.read_text().replace(f"audio/client01/{name}", f"{part}/../first"))
    command = [ROOT / "recipes/custom/run.sh", tmp_path, "--exp", tmp_path / "exp", "--systems", "gmm-lr"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "same recording on both sides: 'client01 client01-s4-1'" in done.stderr
    assert not list(tmp_path.rglob("*.h5"))
