import contextlib
import io
import os
import struct

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from svkit.audio import pcm, sndfile
from svkit.audio.utterances import AudioOptions, check_audio, probe, read_blocks, read_utterances
from svkit.errors import UserError
from svkit.lists.datadir import Utterance, read_data_dir
from svkit.threads import Crew, Stopped
from tests.sounds import data_dir, shorten_bytes, speech, sphere_bytes, tone
from tests.support import SHARED, needs_shared


def read(path, side=None, start=0.0, end=None, **options):
    (samples,) = read_utterances([Utterance("u", "s", "r", str(path), side, start, end)], AudioOptions(**options))
    return samples


def encoded(samples, rate=8000, format="WAV", **options):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=format, **options)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="sound without a suffix"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


LOSSLESS = [
    *[("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
    *[(format, "PCM_16") for format in ("WAVEX", "FLAC", "AIFF", "AU", "W64", "RF64", "NIST")],
    ("FLAC", "PCM_24"),
]
LOSSY = [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("WAV", "GSM610"), ("WAV", "PCM_U8")]


@pytest.mark.parametrize(("format", "subtype"), LOSSLESS)
def test_lossless_formats_give_the_same_samples(saved, format, subtype):
    sides = np.column_stack([tone(300, 2), speech()])
    path = saved(encoded(sides / 32768 if subtype in ("FLOAT", "DOUBLE") else sides, format=format, subtype=subtype))
    assert probe(path) == (8000, 2, 16000)
    np.testing.assert_array_equal(read(path, 1), speech())
    np.testing.assert_array_equal(read(path, 0, 0.5, 1.25), sides[4000:10000, 0])


@pytest.mark.parametrize(("format", "subtype"), [*LOSSY, ("WAV", "ULAW"), ("WAV", "ALAW")])
def test_lossy_formats_agree_with_one_read_of_the_whole(saved, monkeypatch, format, subtype):
    monkeypatch.setattr(sndfile, "BLOCK", 3000)
    path = saved(encoded(speech(), format=format, subtype=subtype))
    whole = soundfile.read(path, 16000)[0] * 32768
    np.testing.assert_allclose(read(path)[:16000], whole, atol=0.1)
    np.testing.assert_allclose(read(path, None, 1, 1.5), whole[8000:12000], atol=2)


@pytest.mark.parametrize(("format", "subtype"), LOSSLESS + LOSSY)
def test_a_file_cut_short_is_refused_before_it_is_read(saved, format, subtype):
    content = encoded(speech(8), format=format, subtype=subtype)
    with pytest.raises(UserError, match=r"without a suffix: .*cut short"):
        probe(saved(content[: len(content) * 3 // 4]))


@pytest.mark.parametrize("options", [{"bitrate_mode": "CONSTANT", "compression_level": 0.5}, {}])
def test_an_mp3_without_a_length_header_is_read_to_its_end(saved, options):
    content = encoded(soxr.resample(np.r_[speech(1), np.zeros(80_000, "i2")], 8, 44.1), 44100, "MP3", **options)
    assert len(read(saved(content[content.index(content[:2], 100) :]))) == pytest.approx(88_000, abs=600)


@pytest.mark.parametrize("size", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_has_no_true_size(saved, size):
    for subtype in ("PCM_16", "PCM_24", "FLOAT"):
        head, _, rest = encoded(speech() / 32768, subtype=subtype).partition(b"data")
        piped = saved(head + b"data" + struct.pack("<I", size) + rest[4:])
        np.testing.assert_allclose(read(piped), speech(), atol=1)


def test_flac_written_to_a_pipe_has_no_length(saved):
    content = bytearray(encoded(speech(), format="FLAC"))
    content[22:26] = bytes(4)
    assert probe(saved(content)).frames == 16000
    np.testing.assert_array_equal(read(saved(content), None, 1, 2), speech()[8000:])


def test_chunks_around_the_samples_are_not_samples(saved):
    content, odd = encoded(speech()), b"LIST\3\0\0\0abc\0"
    np.testing.assert_array_equal(read(saved(content[:36] + odd + content[36:] + odd)), speech())


@pytest.mark.parametrize("coding", ["alaw", "ulaw"])
def test_headerless_g711_on_request(saved, coding):
    path = saved(bytes(range(256)))
    expected = soundfile.read(path, dtype="int16", samplerate=8000, channels=1, format="RAW", subtype=coding)[0]
    np.testing.assert_array_equal(read(path, raw=coding), expected)
    with pytest.raises(UserError, match="--raw"):
        read(path)
    np.testing.assert_array_equal(read(saved(encoded(speech(), format="FLAC")), raw=coding), speech())


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_samples_that_are_no_sound_are_refused(saved, value):
    with pytest.raises(UserError, match="NaN"):
        read(saved(encoded(np.r_[np.zeros(500), value], subtype="FLOAT")))


def test_choosing_a_channel(saved):
    stereo = saved(encoded(np.column_stack([tone(300), tone(1000)])), "stereo")
    with pytest.raises(UserError, match=r"2 channels\. Choose one"):
        read(stereo)
    with pytest.raises(UserError, match="none numbered 2"):
        read(stereo, 2)
    np.testing.assert_array_equal(read(stereo, channel="b"), tone(1000))
    np.testing.assert_array_equal(read(stereo, 0, channel="b"), tone(300))
    np.testing.assert_array_equal(read(stereo, channel="mix"), tone(300) / 2 + tone(1000) / 2)
    np.testing.assert_array_equal(read(saved(encoded(tone(300))), 1), tone(300))


def test_a_channel_with_crossed_wires_does_not_cancel_the_mix(saved, monkeypatch):
    monkeypatch.setattr(pcm, "BLOCK", 1000)
    voice = np.r_[np.zeros(2000, "i2"), speech() // 4 * 2]
    for channels, share in [
        ((voice, -voice), 1),
        ((voice // 2, -voice), 0.75),
        ((voice, voice, -voice, 0 * voice), 0.75),
    ]:
        np.testing.assert_array_equal(read(saved(encoded(np.column_stack(channels))), channel="mix"), voice * share)


def test_segments_that_alternate_between_files_open_each_once(saved):
    paths = [saved(encoded(speech(2, seed)), f"{seed}.wav") for seed in (0, 1)]
    commands = [f"echo >>{path}.opened; cat {path} |" for path in paths]
    segments = [Utterance("u", "s", "r", commands[n % 2], None, n / 4, n / 4 + 0.25) for n in range(8)]
    for n, samples in enumerate(read_utterances(segments, AudioOptions())):
        np.testing.assert_array_equal(samples, speech(2, n % 2)[2000 * n : 2000 * n + 2000])
    assert [path.with_suffix(".wav.opened").read_text() for path in paths] == ["\n", "\n"]


def test_reading_stops_once_its_result_is_not_wanted(saved, monkeypatch):
    monkeypatch.setattr(pcm, "BLOCK", 1000)
    crew = Crew(None, 1, lambda: None)

    def work():
        for blocks in read_blocks([Utterance("u", "s", "r", str(saved(encoded(speech()))))], AudioOptions()):
            for _ in blocks:
                crew.abandoned = True

    with pytest.raises(Stopped):
        crew.run(work)


@pytest.mark.parametrize("rate", [11025, 16000, 44100])
def test_higher_rates_are_resampled_without_aliases_or_seams(saved, monkeypatch, rate):
    monkeypatch.setattr(pcm, "BLOCK", 1000)
    samples = read(saved(encoded(tone(440, rate=rate) + tone(5000, rate=rate), rate)))
    np.testing.assert_allclose(samples[200:-200], tone(440)[200:-200], atol=3)


def test_speed_raises_the_pitch_and_shortens(saved):
    samples = read(saved(encoded(tone(400))), speed=1.25)
    np.testing.assert_allclose(samples[200:-200], tone(500, 0.8)[200:-200], atol=3)


def test_every_kind_of_problem_is_named_at_once(tmp_path, saved):
    sources = {
        "fine": speech(),
        "gone": tmp_path / "gone.wav",
        "slow": saved(encoded(tone(300), 6000), "slow"),
        "stereo": np.column_stack([tone(300)] * 2),
        "empty": saved(b"", "empty"),
        "fifo": tmp_path / "fifo",
    }
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(UserError, match="5 audio files") as error:
        check_audio(read_data_dir(data_dir(tmp_path / "data", sources)))
    for cause in ("No such file", "6000 Hz", "2 channels", "is empty", "not a regular file"):
        assert cause in str(error.value)


def test_a_changed_file_is_checked_again(tmp_path, saved):
    data = read_data_dir(data_dir(tmp_path / "data", {"u": saved(encoded(speech()))}))
    assert check_audio(data).seconds == check_audio(data).seconds == 2
    saved(encoded(speech())[:9000])
    with pytest.raises(UserError, match="cut short"):
        check_audio(data)


def test_a_segment_may_overshoot_only_a_little(saved):
    path = saved(encoded(speech()))
    assert len(read(path, None, 1.5, 2.4)) == 4000
    for start, end in [(1.5, 2.6), (2.0, 2.1), (3.0, None)]:
        with pytest.raises(UserError, match="passes the end"):
            read(path, None, start, end)


def test_an_utterance_has_a_longest_length_but_a_recording_has_none(saved):
    path = saved(sphere_bytes(b"", sample_count=10 * 3600 * 8000))
    os.truncate(path, 1024 + 10 * 3600 * 8000)
    with pytest.raises(UserError, match=r"4\.6 hours"):
        read(path)
    streams = read_blocks([Utterance("u", "s", "r", str(path))], AudioOptions(streamed=True))
    assert len(next(next(streams))) == pcm.BLOCK
    assert len(read(path, None, 35_000, 35_002)) == 16000


def test_a_failed_command_is_reported_with_its_status_and_words(saved):
    path = saved(encoded(speech()), "a.wav")
    np.testing.assert_array_equal(read(f"cat {path} |"), speech())
    with pytest.raises(UserError, match=r"'r' \(false \|\).*status 1"):
        read("false |")
    with pytest.raises(UserError, match=r"status 3, and said: broken"):
        read(f"(head -c 9000 {path}; echo broken >&2; exit 3) | cat |")


def test_a_command_whose_reader_has_had_enough_has_not_failed(saved):
    path = saved(encoded(speech()), "a.wav")
    for writer in (f"cat {path} /dev/zero", f"(cat {path}; echo Broken pipe >&2; exit 1)"):
        np.testing.assert_array_equal(read(f"{writer} | head -c {path.stat().st_size} |"), speech())
    with pytest.raises(UserError, match="status 4"):
        read(f"cat {path} /dev/zero | (head -c 99999; exit 4) |")


def test_a_place_in_a_kaldi_archive(saved):
    first, second = b"u1 " + encoded(tone(300)) + b"u2 ", encoded(speech(), subtype="IMA_ADPCM")
    path = saved(first + second + b"u3 " + encoded(tone(500)), "wav.ark")
    np.testing.assert_array_equal(read(f"{path}:3"), tone(300))
    np.testing.assert_array_equal(read(f"{path}:{len(first)}"), read(saved(second, "take:2")))
    with pytest.raises(UserError, match="no WAV at byte 4"):
        read(f"{path}:4")


@needs_shared("sphere")
def test_every_sphere_coding_sample_for_sample():
    paths = sorted((SHARED / "sphere").glob("*.sph"))
    assert len(paths) == 12
    for path in paths:
        expected, rate = soundfile.read(path.with_suffix(".ref.wav"), dtype="int16", always_2d=True)
        assert probe(path) == (rate, *expected.shape[::-1])
        for side, samples in enumerate(expected.T):
            np.testing.assert_array_equal(read(path, side, sample_rate=rate), samples)


def test_shorten_is_known_by_its_data_and_may_not_be_cut(saved):
    data = shorten_bytes(speech(0.4))
    np.testing.assert_array_equal(read(saved(sphere_bytes(data, sample_count=3200))), speech(0.4))
    for content in (sphere_bytes(data[:2000], sample_count=3200), sphere_bytes(data, sample_count=5000)):
        with pytest.raises(UserError, match="cut short"):
            read(saved(content))
    with pytest.raises(UserError, match="limit for shorten"):
        probe(saved(sphere_bytes(data, sample_count=10**8)))


def test_shorten_mu_law(saved):
    data = shorten_bytes(np.arange(-128, 128), kind=8)
    content = sphere_bytes(data, sample_count=256, sample_coding="ulaw,embedded-shorten-v2.00")
    np.testing.assert_array_equal(read(saved(content)), np.sort(pcm.G711["ulaw"]))


@pytest.mark.parametrize(
    "fields",
    [
        {"sample_coding": "MU-LAW"},
        {"sample_count": None, "sample_n_bytes": None, "channel_count": None},
        {"sample_rate": "8000.0"},
        {"size": 2048, "comment": "x" * 1100, "sample_count": 256},
    ],
)
def test_sphere_headers_as_corpora_write_them(saved, fields):
    content = sphere_bytes(bytes(range(256)), **{"sample_count": 256} | fields)
    np.testing.assert_array_equal(read(saved(content)), pcm.G711["ulaw"])


def test_the_first_switchboard_counts_both_sides(saved):
    call = {"channel_count": 2, "sample_count": 256}
    assert probe(saved(sphere_bytes(bytes(256), conversation_id="2001", **call))).frames == 128
    with pytest.raises(UserError, match="cut short"):
        probe(saved(sphere_bytes(bytes(256), **call)))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sample_coding": None}, "coding"),
        ({"sample_coding": "ulaw,embedded-shorten-v2.00"}, "not shorten"),
        ({"sample_coding": "pcm", "sample_n_bytes": 2}, "order"),
        ({"sample_rate": None}, "sample_rate"),
        ({"channel_count": 0}, "0 channels"),
        ({"channel_count": 10**9}, "limits"),
        ({"sample_count": 10**14}, "cut short"),
        ({"channel_count": 2, "channels_interleaved": "FALSE"}, "interleaved"),
        ({"size": 10**9}, "at most"),
        ({"size": 32}, "end_head"),
    ],
)
def test_bad_sphere_headers(saved, fields, cause):
    with pytest.raises(UserError, match=cause):
        probe(saved(sphere_bytes(bytes(256), **fields)))


SEEDS = [
    sphere_bytes(bytes(400), size=160, sample_count=200, channel_count=2),
    sphere_bytes(shorten_bytes(tone(300, 0.016)), size=140, sample_count=128),
    encoded(tone(300, 0.02)),
    encoded(tone(300, 0.02), format="WAVEX", subtype="PCM_24"),
]


@settings(max_examples=600)
@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 160), st.integers(0, 4), st.binary(max_size=4))))
def test_damaged_headers_give_samples_or_a_message(tmp_path_factory, seed, edits):
    content = bytearray(seed)
    for start, length, new in edits[:3]:
        content[start : start + length] = new
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(content)
    with contextlib.suppress(UserError):
        assert np.isfinite(read(path, 0)).all()


def test_a_lower_rate_is_raised_on_request(saved):
    samples = read(saved(encoded(tone(440))), sample_rate=16000, upsample=True)
    np.testing.assert_allclose(samples[400:-400], tone(440, rate=16000)[400:-400], atol=3)
