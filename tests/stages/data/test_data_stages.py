import shutil

import numpy as np
import pytest

from svkit.lists.datadir import read_data_dir
from tests.miniatures import speech, write_audio, write_lines
from tests.support import svk


@pytest.fixture
def here(tmp_path, monkeypatch):
    """enroll, test and train, with relative paths, and their trials."""
    monkeypatch.chdir(tmp_path)
    for part, speakers in {"enroll": ["ann", "bob"], "test": ["ann", "bob"], "train": ["cat", "dan", "eve"]}.items():
        ids = [f"{speaker}-{part}{take}" for speaker in speakers for take in (1, 2)]
        for id_ in ids:
            write_audio(tmp_path / f"my audio/{id_}.wav", speech(id_[:3], "f", id_, 0.2))
        write_lines(tmp_path / part / "wav.scp", [f"{id_} my audio/{id_}.wav" for id_ in ids])
        write_lines(tmp_path / part / "utt2spk", [f"{id_} {id_[:3]}" for id_ in ids])
        write_lines(tmp_path / part / "spk2gender", [f"{s} {'m' if s in ('bob', 'dan') else 'f'}" for s in speakers])
    write_lines(tmp_path / "trials", ["ann ann-test1 target", "bob ann-test1 nontarget"])
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def check(*options, status=0):
    return svk("check-protocol", "enroll", "test", "trials", "--train", "train", *options, status=status).stderr


def test_validation_reads_audio_as_the_config_says(here):
    write_audio(here / "my audio/ann-test1.wav", np.zeros((800, 2)), 16000)
    assert "'ann-test1'" in svk("validate-data", "enroll", "test", status=2).stderr
    write_lines(here / "mix.yaml", ["extract-features: {channel: mix}"])
    assert "1 to be resampled" in svk("validate-data", "test", "--config", "mix.yaml").stderr


def test_subsets_combine_to_the_whole(here):
    write_lines(here / "women", ["eve", "cat"])
    svk("subset-data", "train", "f", "--speakers", "women")
    svk("subset-data", "train", "m", "--gender", "m")
    svk("combine-data", "m", "f", "f", "all")
    combined, whole = read_data_dir(here / "all"), read_data_dir(here / "train")
    assert (combined.utterances, combined.spk2gender) == (whole.utterances, whole.spk2gender)
    svk("subset-data", "train", "f", "--max-speakers", 2, "--per-speaker", 1)
    assert read_data_dir(here / "f").describe() == "2 utterances of 2 speakers"


def test_an_unknown_id_and_a_clash_are_refused(here):
    write_lines(here / "list", ["Cat"])
    assert "spells 'Cat' as 'cat'" in svk("subset-data", "train", "out", "--speakers", "list", status=2).stderr
    edit(here / "test/spk2gender", "ann f", "ann m")
    assert "the speaker 'ann' is not the same" in svk("combine-data", "enroll", "test", "out", status=2).stderr
    assert not (here / "out").exists()


@pytest.mark.parametrize(
    "command", ["subset-data train ./train", "combine-data enroll test train", "make-trials enroll test train/utt2spk"]
)
def test_a_users_lists_are_never_replaced(here, command):
    before = {path: path.read_bytes() for path in (here / "train").iterdir()}
    svk(*command.split(), status=2)
    assert {path: path.read_bytes() for path in (here / "train").iterdir()} == before


def test_trials_leave_out_a_recording_against_itself(here):
    write_lines(here / "test/model2utt", ["m1 ann-test1", "m2 bob-test2"])
    assert "left out 2 pairs" in svk("make-trials", "test", "test", "made").stderr
    assert len((here / "made").read_text().splitlines()) == 6
    svk("make-trials", "test", "test", "made", "--same-gender")
    assert (here / "made").read_text() == "m1 ann-test2 target\nm2 bob-test1 target\n"


@pytest.mark.parametrize(("old", "new", "own"), [("bob ", "BOB ", "ann"), ("test1", "test1.wav", "ann-test1")])
def test_ids_that_do_not_match_are_shown_from_both_sides(here, old, new, own):
    edit(here / "trials", old, new)
    said = check(status=2)
    assert new.strip() in said
    assert f"look like {own}" in said


def test_a_missing_model2utt_is_named(here):
    write_lines(here / "trials", ["ann-enroll1 ann-test1 target"])
    assert "It has no model2utt" in check(status=2)


def test_faulty_groups_show_before_any_training(here):
    write_lines(here / "spk2group", ["ann dev", "bob Dev"])
    assert "spk2group has both 'Dev' and 'dev'" in check(status=2)


def test_a_recording_on_both_sides_of_a_trial_is_refused(here):
    edit(here / "test/wav.scp", "my audio/ann-test2", "my audio/ann-enroll1")  # it is in no trial
    assert "warning" not in check("--strict", "--findings", "leaks.txt", "--channel", "mix")
    assert not (here / "leaks.txt").read_text()
    edit(here / "test/wav.scp", "my audio/ann-test1", "train/../my audio/ann-enroll2")
    assert "1 trial with the same recording on both sides: 'ann ann-test1'" in check(status=2)


def test_overlap_with_training_is_a_warning_unless_strict(here):
    edit(here / "train/utt2spk", " dan", " bob")
    edit(here / "train/spk2gender", "dan", "bob")
    shutil.copy(here / "my audio/ann-test2.wav", here / "my audio/cat-train1.wav")
    shutil.copy(here / "my audio/ann-test1.wav", here / "my audio/bob-enroll1.wav")
    edit(here / "trials", "nontarget", "target")
    said = check("--findings", "leaks.txt")
    assert (here / "leaks.txt").read_text().splitlines()[0] == "The training data train has 1 evaluation speaker: bob."
    assert len((here / "leaks.txt").read_text().splitlines()) == 3
    for finding in (
        "1 evaluation speaker: bob",
        "ann-test2 as cat-train1",
        "copies of one file",
        "disagree on 1 trial",
        "both targets and non-targets",
    ):
        assert finding in said
    assert "1 evaluation speaker: bob" in check("--strict", status=2)


def test_the_demo_is_synthesised_once(tmp_path):
    sizes = "--anchors", 2, "--background", 2, "--clients", 4
    assert "synthetic" in svk("prepare", "demo", tmp_path / "a", *sizes).stderr
    times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert "up to date" in svk("prepare", "demo", tmp_path / "a", *sizes).stderr
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == times
    svk("prepare", "demo", tmp_path / "b", *sizes, "--audio-from", tmp_path / "a")
    assert (tmp_path / "b/test/wav.scp").read_bytes() == (tmp_path / "a/test/wav.scp").read_bytes()
