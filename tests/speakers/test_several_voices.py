"""Recordings with several voices, through the commands and from Python."""

import json

import numpy as np
import pytest
import soundfile
from scipy.spatial.distance import mahalanobis

from svkit import api
from svkit.diarization.cells import MIXED
from svkit.lists.datadir import Utterance, read_data_dir
from svkit.lists.rttm import read_rttm, rttm_names
from svkit.networks.embedder import Embedder
from svkit.networks.network import Network
from svkit.speakers import cepstral_evidence
from svkit.speakers.network_evidence import Scan
from tests.networks.small_campplus import small_campplus
from tests.support import SHARED, needs_shared, svk

CAMPPLUS, READERS = SHARED / "models/campplus.onnx", SHARED / "corpora/sessions/audio"


def speech(*files):
    """One after the other, each at one level."""
    return np.concatenate([0.05 * signal / signal.std() for signal, _ in map(soundfile.read, files)])


def written(path, signal, rate=16_000):
    path.parent.mkdir(exist_ok=True, parents=True)
    soundfile.write(path, signal, rate)
    return path


@pytest.fixture
def voices(takes):
    """Two takes of each of two synthetic speakers, at 8 kHz."""
    return [[speech(file) for file in takes("test", name)[:2]] for name in ("client01", "client02")]


def test_a_faint_voice_never_decides(bundle, takes, voices):
    recognizer, (first, second) = api.Recognizer(bundle), voices
    recognizer.enroll("radio", takes("enroll", "client02"), insist=True)
    alone = recognizer.verify(first[0], "radio", rate=8000)
    with_radio = np.concatenate([first[0], second[0] / 10, second[1] / 10])
    verdict = recognizer.verify(with_radio, "radio", rate=8000)
    assert not verdict
    assert verdict.seconds == pytest.approx(alone.seconds, abs=0.5)
    assert recognizer.same(with_radio, first[1], rate=8000).seconds <= verdict.seconds


def test_each_channel_is_a_voice_of_its_own(bundle, takes, voices, tmp_path):
    recognizer, (first, second) = api.Recognizer(bundle), voices
    recognizer.enroll("ann", takes("enroll", "client01"), insist=True)
    sides = np.r_[first[0], 0 * second[0]], np.r_[0 * first[0], second[0]]
    call = written(tmp_path / "call.wav", np.c_[sides], 8000)
    answer = recognizer.identify(call)
    assert [{turn.channel for turn in own.turns} for own in answer.voices] == [{0}, {1}]
    assert answer.verdicts[0].llr == pytest.approx(max(own.verdicts[0].llr for own in answer.voices) - np.log(2))
    with pytest.raises(api.SeveralVoices, match=r"2 voices \(one at 0\.\d-.* s on channel a; .* on channel b\)"):
        recognizer.same(call, first[1], rate=8000)
    with pytest.raises(api.SeveralVoices, match="not clear which voice is 'bob'"):
        recognizer.enroll("bob", call)
    assert recognizer.same(call, first[1], rate=8000, insist=True).seconds > 1
    twice = recognizer.verify(np.c_[first[0], first[0]], "ann", rate=8000)
    assert twice.llr == pytest.approx(recognizer.verify(first[0], "ann", rate=8000).llr, abs=1e-3)


def test_a_doubtful_voice_is_settled_by_the_other_recording_or_else_named_in_a_warning(bundle, voices, monkeypatch):
    recognizer, (first, second) = api.Recognizer(bundle), voices
    talk = np.concatenate([*first, *second])
    with pytest.raises(api.SeveralVoices, match="not clear which voice"):
        recognizer.enroll("ann", talk, rate=8000)
    monkeypatch.setattr(cepstral_evidence, "TWO_VOICES", -1000)  # so every margin is in doubt
    monkeypatch.setattr(cepstral_evidence, "ONE_VOICE", 1004)
    with pytest.warns(UserWarning, match=r"'ann': the array may have 2 voices \(one at 0"):
        recognizer.enroll("ann", talk, rate=8000)
    (turns,) = recognizer.enroll("bob", [talk, second[0]], rate=8000).turns.values()
    assert turns[0].start == pytest.approx(sum(map(len, first)) / 8000, abs=1)


def test_the_distance_of_two_groups_is_scipys():
    rng = np.random.default_rng(0)
    groups = [rng.normal(shift, 1, (count, 4)) @ rng.normal(size=(4, 4)) for shift, count in ((0, 50), (1, 80))]
    spread = np.cov(np.concatenate([own - own.mean(axis=0) for own in groups]).T, bias=True)
    expected = mahalanobis(*(own.mean(axis=0) for own in groups), np.linalg.inv(spread)) ** 2
    np.testing.assert_allclose(cepstral_evidence._mahalanobis(groups), [[0, expected], [expected, 0]], rtol=1e-4)


def test_one_pass_gives_the_embedders_own_vector_and_one_for_each_cell(takes, monkeypatch):
    embedder = Embedder(Network.of(small_campplus(), "small"))
    monkeypatch.setattr(type(embedder.network.family), "piece_frames", 300)
    signal = (speech(*takes("test", "client01")[:4]).repeat(2) * 2**15).astype(np.float32)
    scan, (vector, seconds) = Scan.of(embedder, [(MIXED, np.array_split(signal, 7))], None), embedder(signal)
    np.testing.assert_allclose(scan.vector, vector, atol=1e-3)
    assert scan.cells.speech.sum() == round(100 * seconds)
    assert len(scan.vectors) == len(scan.frames) == len(scan.cells) > 20
    assert np.isfinite(scan.vectors).all()


def test_files_with_one_stem_get_names_of_their_own():
    files = [Utterance(path, "", path, path) for path in ("/x/a/my call.wav", "/x/b/my call.wav", "/x/b/c.d.mp3")]
    assert rttm_names(files) == ["a-my_call", "b-my_call", "c.d"]
    with pytest.raises(api.UserError, match="would have one name"):
        rttm_names([Utterance(path, "", path, path) for path in ("/x/a.wav", "/x/a.mp3")])


@pytest.mark.slow
def test_diarize_goes_on_after_silence_and_a_damaged_file(voices, tmp_path):
    (network := tmp_path / "small.onnx").write_bytes(small_campplus())
    (first, second), calls = voices, tmp_path / "calls"
    written(calls / "a call.wav", np.c_[np.r_[first[0], 0 * second[0]], np.r_[0 * first[0], second[0]]], 8000)
    written(calls / "quiet.wav", np.zeros(8000))
    (calls / "a bad one.wav").write_bytes(b"RIFF")
    outputs = "--data-dir", tmp_path / "data", "--timeline", tmp_path / "turns.svg"
    result = svk("diarize", calls, "--network", network, "--num-speakers", 2, *outputs, status=2)
    assert "error: " in result.stderr.partition("a bad one.wav")[0]
    assert "warning: no speech" in result.stderr
    assert {tuple(line.split()[1::6]) for line in result.stdout.splitlines()} == {
        ("a_call", f"a_call-{n}") for n in "12"
    }
    segments = read_data_dir(tmp_path / "data").utterances
    assert {(own.speaker, own.channel) for own in segments} == {("a_call-1", 0), ("a_call-2", 1)}
    found = api.diarize((calls / "a call.wav").read_bytes(), num_speakers=2, network=network)
    assert [turn for voice in found for turn in voice.turns] == [(own.start, own.end, own.channel) for own in segments]
    assert api.diarize(np.zeros(8000), rate=8000, network=network) == []
    with pytest.raises(api.UserError, match="num_speakers is 0"):
        api.diarize(first[0], rate=8000, num_speakers=0, network=network)
    assert "a_call-2" in (tmp_path / "turns.svg").read_text()


@pytest.mark.slow
@needs_shared("corpora/sessions")
@needs_shared("models/campplus.onnx")
def test_real_readers_are_told_apart_by_every_command(tmp_path):
    ann, bob, eve = (sorted((READERS / name).iterdir())[:5] for name in ("ls1462", "ls1272", "ls1919"))
    turns = [speech(own)[:64_000] for own in (ann[0], bob[0], eve[0], ann[1])]
    talk, bundle = written(tmp_path / "talk.wav", np.concatenate(turns)), tmp_path / "voices.h5"
    ends, names = np.cumsum([0, *map(len, turns)]) / 16_000, ("ann", "bob", "eve", "ann")
    lines = [f"SPEAKER talk 1 {a} {b - a} <NA> <NA> {who}\n" for a, b, who in zip(ends, ends[1:], names, strict=False)]
    (reference := tmp_path / "true.rttm").write_text("".join(lines))
    (guess := tmp_path / "guess.rttm").write_text(svk("diarize", talk, "--network", CAMPPLUS).stdout)
    (errors,) = json.loads(svk("evaluate", guess, reference, "--json").stdout)
    assert errors["der"] < 10
    assert "3 voices (one at" in svk("same", talk, ann[2], "--network", CAMPPLUS, status=2).stderr

    svk("bundle", "--network", CAMPPLUS, bundle)
    recognizer = api.Recognizer(bundle)
    assert len(recognizer.enroll("ann", [speech(ann[2], bob[1]), speech(eve[1], ann[3])], rate=16_000).turns) == 2
    recognizer.enroll("bob", bob[2:])
    rows = [line.split("\t") for line in svk("identify", bundle, talk, "--rttm", guess).stdout.splitlines()]
    assert [(row[1], len(row[6].split())) for row in rows] == [("ann", 2), ("bob", 1), ("unknown", 1)]
    assert [speaker for *_, speaker in read_rttm(guess)["talk"]] == ["ann", "bob", "unknown-1", "ann"]
    assert "allows for 3 voices" in svk("verify", bundle, talk, "--speaker", "bob").stderr

    for name, files in {"ann": [*ann[:3], eve[4]], "bob": bob[:2], "eve": eve[:3], "rob": bob[2:4]}.items():
        for file in files:
            written(tmp_path / "people" / name / f"{file.stem}.wav", speech(file)[:80_000])
    table = svk("group-speakers", tmp_path / "people", "--network", CAMPPLUS).stdout.splitlines()
    assert [line.split("\t")[:3] for line in table[1:]] == [["mislabelled", "ann", "eve"], ["two-ids", "bob", "rob"]]
