import importlib
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.extraction import frames as extraction
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.lists.text import write_rows
from svkit.stages.features import extract_features
from svkit.training import frame_sample
from tests.sounds import data_dir, speech, tone
from tests.support import ROOT, save_features, svk, synthetic_speech


def run(name, given, threads=1, **settings):
    """A stage in this process, which saves starting one."""
    stage = importlib.import_module(f"svkit.stages.features.{name}").run
    stage.execute(Job(name, threads, quiet=True), stage.settings(**settings), given)
    return Archive.open(given[stage.output.name])


def extract(data, threads=1, vad_model=None, **settings):
    given = {"data": data, "feats": data / "feats.h5", "allow_pipes": True, "vad_model": vad_model}
    return run("extract_features", given, threads, **settings)


def frames_by_id(archive):
    index = Features.open(archive)
    return dict(zip(index.labels.ids, np.split(archive.read("frames"), index.offsets[1:-1]), strict=True))


def test_the_command_counts_resampled_files_and_names_silent_ones(tmp_path):
    soundfile.write(tmp_path / "wide.flac", tone(440, rate=16000), 16000)
    data = data_dir(tmp_path / "my data", {"a-1": speech(), "a-2": np.zeros(8000, "i2"), "b-1": "wide.flac"})
    said = svk("extract-features", data, tmp_path / "f.h5", "--audio-root", tmp_path, "--vad", "energy").stderr
    assert "no speech in 1 utterance: a-2" in said
    assert "1 resampled" in said
    found = frames_by_id(Archive.open(tmp_path / "f.h5"))
    assert [found[name].shape for name in ("a-2", "b-1")] == [(0, 39), (98, 39)]
    np.testing.assert_allclose(found["a-1"].mean(axis=0), 0, atol=1e-4)


def test_audio_that_was_resampled_up_keeps_its_frames_by_default_and_too_much_of_it_is_an_error(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    soundfile.write(tmp_path / "wide.wav", noise, 16000)
    soundfile.write(tmp_path / "narrow.wav", soxr.resample(noise, 8000, 16000), 16000)
    mixed = data_dir(tmp_path / "mixed", {"a-1": tmp_path / "narrow.wav", "a-2": tmp_path / "wide.wav"})
    for settings, count in [({}, 198), ({"narrow_band": "drop"}, 0), ({"narrow_band": "drop", "high_hz": 3800}, 198)]:
        found = frames_by_id(extract(mixed, sample_rate=16000, vad="none", **settings))
        assert list(map(len, found.values())) == [count, 98]
    with pytest.raises(UserError, match="resampled up from a much lower rate: a-1"):
        extract(data_dir(tmp_path / "narrow", {"a-1": tmp_path / "narrow.wav"}), sample_rate=16000)


def test_front_ends_that_share_their_audio_get_the_bits_of_runs_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "TASK_SECONDS", 1.0)
    files = data_dir(tmp_path / "files", {"x": speech(4, 1), "y": speech(4, 2)})
    commands = {name: f"echo >>{tmp_path}/runs; cat {files}/{name}.wav |" for name in "xy"}
    segments = {f"{who}-{name}": (name, at, at + 2) for name in "xy" for who, at in zip("ab", (2, 0), strict=True)}
    data, stage = data_dir(tmp_path / "data", commands, segments), extract_features.run
    settings = [{}, {"type": "plp", "cepstra": 9, "vad": "energy"}, {"speed": 1.1}]
    given = [{"data": data, "feats": tmp_path / f"{number}.h5", "allow_pipes": True} for number in range(3)]
    stage.make([(Job("x", 1, quiet=True), stage.settings(**own), at) for own, at in zip(settings, given, strict=True)])
    assert len((tmp_path / "runs").read_text()) == 4  # two recordings at two speeds
    for own, at in zip(settings, given, strict=True):
        assert Archive.open(at["feats"]).digest == extract(data, **own).digest


def test_a_command_in_wav_scp_runs_only_when_allowed(tmp_path):
    data = data_dir(tmp_path / "data", {"u1": f"touch {tmp_path}/ran; false |"})
    assert "--allow-pipes" in svk("extract-features", data, tmp_path / "f.h5", status=2).stderr
    assert not (tmp_path / "ran").exists()
    assert "exit status 1" in svk("extract-features", data, tmp_path / "f.h5", "--allow-pipes", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "ran"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"filters": 128}, "cover no bin"),
        ({"cepstra": 40}, "26 filters cannot give 40"),
        ({"type": "plp", "cepstra": 20}, "15 filters cannot give 20"),
        ({"type": "plp", "low_hz": 1001, "high_hz": 1002}, "cover no bin"),
        ({"fft_size": 128}, "would cut frames"),
        ({"fft_size": 300}, "power of two"),
        ({"high_hz": 5000}, "half the sample rate"),
        ({"low_hz": 4000}, "below high-hz"),
        ({"vad": "mlp"}, "train-vad"),
        ({"sample_rate": 16000}, "'u' .* 8000 Hz"),
    ],
)
def test_poor_settings_are_refused(tmp_path, settings, cause):
    with pytest.raises(UserError, match=cause):
        extract(data_dir(tmp_path, {"u": speech()}), **settings)


def test_neither_order_nor_threads_nor_task_size_change_a_bit(tmp_path, monkeypatch):
    sounds = {f"s-{seed}": speech(1 + seed / 3, seed) for seed in range(7)}
    first = extract(data_dir(tmp_path / "a", sounds))
    monkeypatch.setattr(extraction, "TASK_SECONDS", 2.0)
    assert extract(data_dir(tmp_path / "b", dict(reversed(sounds.items()))), threads=2).digest == first.digest


def test_a_command_runs_once_however_its_segments_are_sorted(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "TASK_SECONDS", 1.0)
    sounds = {"x": speech(5, 1), "y": speech(5, 2), "z": speech(5, 3)}
    segments = {
        f"{who}-{name}": (name, at, at + 1.5) for name in sounds for who, at in zip("abc", (3, 0, 1), strict=True)
    }
    cut = {id_: sounds[name][8000 * start : int(8000 * end)] for id_, (name, start, end) in segments.items()}
    expected = extract(data_dir(tmp_path / "cut", cut))
    files = data_dir(tmp_path / "files", sounds, segments)
    commands = {name: f"echo {name} >>{tmp_path}/runs; cat {files}/{name}.wav |" for name in "xy"}
    piped = data_dir(tmp_path / "piped", commands | {"z": files / "z.wav"}, segments)
    assert extract(files).digest == extract(piped).digest == expected.digest
    assert (tmp_path / "runs").read_text() == "x\ny\n"


@pytest.mark.parametrize("type", ["mfcc", "plp"])
def test_one_sound_gives_the_same_features_in_any_format_width_and_level(tmp_path, type):
    sound = speech() / 32768
    copies = {
        "loud.flac": (2 * sound, "PCM_16"),
        "quiet.wav": (sound / 30, "FLOAT"),
        "quiet.aiff": (sound / 16, "PCM_24"),
        "stereo.wav": (np.column_stack([sound, sound]), "PCM_32"),
    }
    for name, (samples, subtype) in copies.items():
        soundfile.write(tmp_path / name, samples, 8000, subtype)
    data = data_dir(tmp_path, {"plain": speech()} | {name: tmp_path / name for name in copies})
    found = frames_by_id(extract(data, type=type, channel="mix"))
    for name in copies:
        np.testing.assert_allclose(found[name], found["plain"], atol=0.05)


def test_the_fft_grows_with_the_frame_and_the_window_matters(tmp_path):
    late = np.r_[np.zeros(600), np.random.default_rng(0).normal(0, 0.03, 502)]
    soundfile.write(tmp_path / "late.wav", late, 44100)
    data = data_dir(tmp_path, {"u": tmp_path / "late.wav"})
    energies = [
        extract(data, sample_rate=44100, vad="none", normalize="none", window=window).read("frames")[0, 0]
        for window in ("hamming", "rectangular")
    ]
    assert 15 < energies[0] < energies[1] - 0.5


def test_speed_is_no_part_of_the_front_end(tmp_path):
    data = data_dir(tmp_path, {"u": tone(440, 2)})
    plain, fast = extract(data, vad="none"), extract(data, vad="none", speed=1.25)
    assert fast.shape("frames") == (158, 39)
    assert plain.origin == fast.origin != extract(data, vad="none", window="rectangular").origin


def test_a_detector_learns_from_spans_and_enters_the_front_end(tmp_path):
    """The spans call the low tone speech and the high one not, which energy cannot tell apart."""
    quiet = np.random.default_rng(0).normal(0, 20, 24000)
    sound = (np.r_[tone(500), tone(2500), np.zeros(8000)] + quiet).astype("i2")
    data, spans = data_dir(tmp_path, {"u": sound, "unlabelled": sound}), tmp_path / "spans"
    given = {"data": [data], "vad": tmp_path / "vad.h5", "speech": spans}
    for content, cause in [("", "no speech"), ("u 0,5 1", "spans:1"), ("v 0 1", ": v"), ("u 0 3", "needs both")]:
        spans.write_text(content)
        with pytest.raises(UserError, match=cause):
            run("train_vad", given)
    spans.write_text("u 0 1\n")
    detector = run("train_vad", given, passes=20)
    features = extract(data, vad="mlp", vad_model=detector.path, vad_screen=False, type="plp", frame_ms=32)
    assert len(frames_by_id(features)["u"]) == pytest.approx(100, abs=4)
    assert features.origin["front end"]["vad-model"] == detector.digest
    assert not extract(data, vad="mlp", vad_model=detector.path).shape("frames")[0]  # by default, tones are screened


@pytest.fixture
def raw(tmp_path):
    utterances = synthetic_speech("s", 4, 3) | {"s00-silent": np.zeros((0, 6))}
    return save_features(tmp_path / "raw.h5", utterances)


def test_the_transforms_chain_and_refuse_frames_that_they_do_not_fit(tmp_path, raw):
    def transform(feats, normalize="heq", **parts):
        return run("transform_features", {"feats": feats, "out": tmp_path / "out.h5"} | parts, normalize=normalize)

    map_ = run("train_feature_map", {"feats": [raw], "map": tmp_path / "map.h5"}, gaussians=8).path
    hlda = run("train_hlda", {"feats": [transform(raw, map=map_).path], "hlda": tmp_path / "h.h5"}, dimension=4)
    together = frames_by_id(archive := transform(raw, map=map_, hlda=hlda.path))
    assert hlda.digest in archive.origin["front end"]["transforms"]
    assert together["s00-silent"].shape == (0, 4)

    for name in ("s02-01", "s00-silent"):
        alone = save_features(tmp_path / "alone.h5", {name: frames_by_id(Archive.open(raw))[name]})
        np.testing.assert_array_equal(transform(alone, map=map_, hlda=hlda.path).read("frames"), together[name])
    other = save_features(tmp_path / "plp.h5", synthetic_speech("s", 1, 1), "plp")
    for feats, parts in [(raw, {"hlda": hlda.path}), (other, {"map": map_})]:
        with pytest.raises(UserError, match="front end differs"):
            transform(feats, **parts)
    with pytest.raises(UserError, match="nothing to apply"):
        transform(raw, "none")


def test_too_little_to_train_on(tmp_path, raw):
    with pytest.raises(UserError, match="6 dimensions"):
        run("train_hlda", {"feats": [raw], "hlda": tmp_path / "h.h5"})
    silent = save_features(tmp_path / "silent.h5", {"a-1": np.zeros((0, 6))})
    with pytest.raises(UserError, match="0 frames of speech"):
        run("train_feature_map", {"feats": [silent], "map": tmp_path / "map.h5"})
    single = save_features(tmp_path / "single.h5", synthetic_speech("s", 1, 1))
    assert run("train_feature_map", {"feats": [single], "map": tmp_path / "m.h5"}, gaussians=4).shape(
        "channels/0/means"
    )


def test_the_sample_is_bounded_and_has_every_channel(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_sample, "MAX_UTTERANCES", 4)
    monkeypatch.setattr(frame_sample, "MAX_FRAMES", 300)
    data = data_dir(tmp_path, {f"s-{seed}": speech(2, seed) for seed in range(12)})
    write_rows(data / "utt2channel", [(f"s-{seed}", {3: "cell", 7: "radio"}.get(seed, "land")) for seed in range(12)])
    sample, _ = frame_sample.sample_stretches([extract(data)], 4, np.random.default_rng(0))
    assert sorted(sample.channels) == ["cell", "land", "land", "radio"]
    assert len(sample.frames) == 300
    given = {"feats": [data / "feats.h5"], "map": tmp_path / "map.h5"}
    with run("train_feature_map", given, gaussians=4).file() as file:
        assert len(file["channels"]) == 3


def test_a_recipe_trains_every_part_on_the_ubm_data_alone(tmp_path):
    corpus, exp, config = tmp_path / "my corpus", tmp_path / "my exp", tmp_path / "both.yaml"
    for seed, (name, speakers) in enumerate({"background": "pqrs", "enroll": "ab", "test": "ab"}.items()):
        data_dir(corpus / name, {f"{who}-{name}": speech(3, 1000 * seed + ord(who)) for who in speakers})
    (corpus / "trials").write_text("a a-test target\na b-test nontarget\n")
    config.write_text(
        "extends: [default.yaml, frontend/kernel-paper.yaml, frontend/anchor-paper.yaml]\n"
        "train-feature-map: {gaussians: 4}\ntrain-hlda: {gaussians: 4}\n"
    )
    options = ["--exp", exp, "--config", config, "--systems", "gmm-lr", "--stop-stage", "1", "--threads", "1"]
    subprocess.run([ROOT / "recipes/custom/run.sh", corpus, *options], check=True)
    test = Archive.open(exp / "features/test.h5")
    assert test.shape("frames")[1] == 39
    assert sorted(step.path.relative_to(exp).as_posix() for step in test.history()) == [
        "before-hlda/background.h5",
        "features/test.h5",
        "models/feature-map.h5",
        "models/hlda.h5",
        "models/vad.h5",
        "raw-features/background.h5",
        "raw-features/test.h5",
    ]
