"""A bundle's calibration: the trials that it cuts, what it fits on them, and whether that holds for new speakers."""

import shutil
import subprocess

import numpy as np
import pytest

from svkit import api
from svkit.audio.utterances import AudioOptions
from svkit.evaluation.metrics import cllr
from svkit.frontend.band import is_narrow
from svkit.frontend.speech import speech_seconds
from svkit.io.archive import Archive
from svkit.lists.datadir import DataDir, Utterance, read_data_dir
from svkit.lists.rows import read_categories
from svkit.lists.text import write_rows
from svkit.speakers.bundles import Bundle
from svkit.speakers.calibration import BundleCalibration, Speech
from svkit.speakers.calibration_cuts import Cuts, SpeakerAudio, cut_voice, with_telephone_copies
from svkit.speakers.calibration_trials import fit_cuts, voices_of
from tests.benchmarks.calibration import BOLD, arguments, cells, scored
from tests.support import ROOT, SHARED, needs_shared, svk


def speech(seconds, narrow=False):
    return Speech(np.array(seconds, float), np.ones(len(seconds)), np.full(len(seconds), narrow))


def test_cuts_range_from_a_word_to_many_recordings_and_repeat(exp):
    voice = voices_of(read_data_dir(exp / "data/enroll"), read_data_dir(exp / "data/test"))[1]
    cuts, again = (cut_voice(AudioOptions(), (1, voice)) for _ in range(2))
    seconds = [speech_seconds(signal, 8000) for signal in cuts.tests]
    assert min(seconds) < 0.5
    assert max(seconds) > 3
    assert {1, len(voice.enrolment), 20} <= set(map(len, cuts.enrolments))
    assert all(map(np.array_equal, cuts.tests, again.tests))
    assert not cut_voice(AudioOptions(), (1, SpeakerAudio("", [], voice.tests))).enrolments


def test_no_recording_is_on_both_sides():
    data = DataDir([Utterance(id_, id_[0], id_, "") for id_ in ("a1", "a2", "a3", "b1")])
    (voice,) = voices_of(data, data)
    assert [[own.id for own in side] for side in (voice.enrolment, voice.tests)] == [["a1"], ["a2", "a3"]]


def test_telephone_copies_are_narrow_and_shared_like_their_originals():
    first, second = np.random.default_rng(0).normal(0, 1000, (2, 9000)).astype(np.float32)
    cuts = with_telephone_copies(Cuts([[first], [first, second]], [second], [0, 0], [1]), 16_000)
    assert [is_narrow(signal, 16_000) for signal in (*cuts.tests, *cuts.enrolments[3])] == [False, True, True, True]
    assert cuts.enrolments[2][0] is cuts.enrolments[3][0]


def test_two_narrow_sides_need_a_higher_score_if_their_impostors_score_higher():
    rng, owners = np.random.default_rng(0), np.arange(240) % 12
    side = Speech(rng.uniform(1, 9, 240), np.ones(240), np.arange(240) >= 120)
    scores = rng.normal(size=(240, 240)) + 3 * np.equal.outer(owners, owners) + 2 * np.outer(side.narrow, side.narrow)
    cuts, voices = Cuts([], [], [*owners], [*owners]), [SpeakerAudio("", [], [])] * 12
    calibration = fit_cuts(cuts, voices, lambda *_: (scores[..., None], side, side), 16_000, "made up")
    for enrolled, tested, threshold in [(False, False, 1.5), (True, False, 1.5), (True, True, 3.5)]:
        ratio = calibration.ratios(np.full((1, 1, 1), threshold), speech([4], enrolled), speech([4], tested))
        assert ratio == pytest.approx(0, abs=0.4)


def test_a_scrap_of_speech_and_an_enrolment_of_unknown_length_get_finite_ratios(bundles):
    calibration = BundleCalibration.read(Archive.open(bundles("gmm-s")))
    ratios = calibration.ratios(np.full((2, 2, 1), 5.0), speech([np.nan, 8]), speech([0.01, 3]))
    assert (np.abs(ratios[:, 0]) < 0.3 * ratios[:, 1]).all()


def test_a_moved_experiment_is_calibrated_on_its_audio_or_not_at_all(exp, bundles, tmp_path):
    copy = shutil.copytree(exp, tmp_path / "deeper/down/exp", ignore=shutil.ignore_patterns("data"))
    words = "bundle", copy / "scores/gmm-s.h5", tmp_path / "bundle.h5", "--force"
    svk(*words)
    assert Archive.open(tmp_path / "bundle.h5").digest == Archive.open(bundles("gmm-s")).digest
    assert "--without-audio" in svk(*words, "--corpus", tmp_path, status=2).stderr
    assert "trials of the experiment" in svk(*words, "--corpus", tmp_path, "--without-audio").stderr


def with_clients(corpus, group, count, folder):
    """The corpus with so many clients of a group, and without its anchors."""
    groups = read_categories(corpus / "protocol/spk2group", "speaker group")
    clients = [name for name in sorted(groups) if groups[name] == group][:count]
    for part in ("background", "enroll", "test"):
        data = read_data_dir(corpus / "protocol" / part, corpus)
        kept = data.utterances[::4] if part == "background" else [u for u in data.utterances if u.speaker in clients]
        write_rows(folder / part / "wav.scp", ((u.id, u.source) for u in kept))
        write_rows(folder / part / "utt2spk", ((u.id, u.speaker) for u in kept))
    shutil.copytree(folder / "background", folder / "anchors")
    write_rows(folder / "trials", ((name, u.id, int(name == u.speaker)) for name in clients for u in kept))
    return folder


@needs_shared("corpora/open-8k")
def test_ratios_from_six_clients_hold_for_new_speakers_at_every_length(tmp_path):
    known, new = (
        with_clients(SHARED / "corpora/open-8k", group, count, tmp_path / group)
        for group, count in (("dev", 6), ("eval", 16))
    )
    options = [
        "--exp",
        tmp_path / "exp",
        "--systems",
        "gmm-ubm",
        "--set",
        "train-ubm.gaussians=32",
        "--stop-stage",
        "6",
    ]
    subprocess.run([ROOT / "recipes/custom/run.sh", known, *options], check=True, capture_output=True)
    api.bundle(tmp_path / "exp/scores/gmm-ubm.h5", tmp_path / "bundle.h5")
    bundle = Bundle.read(Archive.open(tmp_path / "bundle.h5"))
    found = cells(bundle.calibration, *scored(bundle, arguments(["", f"{new}/enroll", f"{new}/test"])))
    for label in ("1", "3", "10", "20"):
        assert all(cllr(*cell) < 1 and np.mean(cell[1] >= BOLD) < np.exp(-BOLD) for cell in found[label].values())
        assert (np.diff([targets.mean() for targets, _ in found[label].values()]) > 0).all()
    assert found["1"]["3 s"][0].mean() < found["10"]["3 s"][0].mean()
