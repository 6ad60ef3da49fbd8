"""Phone, browser and video files."""

import contextlib
import socket

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.audio.test_audio import encoded, read

from svkit.audio.sources import NoAudioFile
from svkit.audio.utterances import probe
from svkit.errors import UserError
from tests.miniatures import encode
from tests.sounds import speech
from tests.support import SHARED, needs_shared

LOSSLESS = [("ipod", "alac"), ("matroska", "flac"), ("ogg", "flac"), ("wv", "wavpack"), ("tta", "tta")]
LOSSLESS += [("caf", "pcm_s16le"), ("mov", "pcm_s16be", 8000, True), ("avi", "pcm_s16le", 8000, True)]
LOSSY = [("ipod", "aac"), ("adts", "aac"), ("webm", "libopus", 48000)]
LOSSY += [("3gp", "aac"), ("asf", "wmav2"), ("wav", "libmp3lame"), ("wav", "g722", 16000)]
LOSSY += [("mp4", "aac", 44100, True), ("matroska", "aac", 44100, True), ("mp3", "libmp3lame")]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "sound.wav").write_bytes(content)  # browsers call anything that
        return tmp_path / "sound.wav"

    return save


@pytest.mark.parametrize("kind", LOSSLESS, ids=str)
def test_lossless_containers_give_the_same_samples(saved, kind):
    path = saved(encode(speech(), *kind))
    np.testing.assert_array_equal(read(path), speech())
    np.testing.assert_array_equal(read(path, None, 0.5, 1.25), speech()[4000:10000])


@pytest.mark.parametrize("kind", LOSSY, ids=str)
def test_lossy_containers_are_read_by_their_content_and_never_as_raw(saved, kind, capfd):
    path = saved(encode(speech(), *kind))
    capfd.readouterr()
    samples, info = read(path), probe(path)
    assert len(samples) / 8000 == pytest.approx(2, abs=0.25) == info.frames / info.rate
    assert samples.std() == pytest.approx(speech().std(), rel=0.3)
    np.testing.assert_array_equal(read(path, raw="ulaw"), samples)
    if info.rate == 8000:
        np.testing.assert_array_equal(read(path, None, 0, 1), samples[:8000])
        np.testing.assert_array_equal(read(path, None, 1, 1.5), samples[8000:12000])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", LOSSLESS + LOSSY, ids=str)
def test_a_container_cut_short_is_refused_before_it_is_read(saved, kind):
    content = encode(speech(4), *kind)
    for raw in ("none", "alaw"):
        with pytest.raises(UserError, match=r"cut short|damaged") as error:
            probe(saved(content[: len(content) * 3 // 4 + 1]), raw)
        assert "--raw" not in str(error.value)


def test_amr(saved):
    """PyAV has no encoder for it, but any 31 bytes after this one are 20 ms at 12.2 kbit/s."""
    content = b"#!AMR\n" + b"".join(b"\x3c" + np.random.default_rng(frame).bytes(31) for frame in range(50))
    assert len(read(saved(content), raw="ulaw")) == 8000
    with pytest.raises(UserError, match="cut short"):
        probe(saved(content[:-9]))


def test_a_browsers_recording_states_no_length(saved):
    assert probe(saved(encode(speech(), "webm", "libopus", 48000, live="1"))).frames == pytest.approx(96000, abs=999)


def test_ogg_without_its_last_page_or_with_a_second_stream(saved):
    content = encode(speech(3.5), "ogg", "libopus")
    assert len(read(saved(content[: content.rindex(b"OggS")]))) == pytest.approx(24000, abs=200)
    assert len(read(saved(content + encode(speech(), "ogg", "libopus")))) == pytest.approx(44000, abs=400)


def test_joined_mp3s_of_two_rates_are_read_whole(saved):
    parts = [encode(speech(), "mp3", "libmp3lame", rate, write_xing="0") for rate in (16000, 22050)]
    assert len(read(saved(b"".join(parts)))) == pytest.approx(32000, rel=0.06)


def test_gsm_with_an_odd_number_of_blocks(saved):
    assert len(read(saved(encoded(speech()[: 49 * 320], subtype="GSM610")))) == 49 * 320


def test_rf64_that_was_written_to_a_pipe(saved):
    content = encoded(speech(), format="RF64")
    np.testing.assert_array_equal(read(saved(content[:20] + bytes(24) + content[44:])), speech())


def test_a_playlist_opens_no_other_file_and_no_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(encode(speech(), "adts"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.aac"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        for text in ("ffconcat version 1.0\nfile other.aac\n", playlist.format("other.aac"), playlist.format(address)):
            (tmp_path / "list.m3u8").write_text(text)
            with pytest.raises(NoAudioFile):
                probe("list.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_other_files_are_not_taken_for_audio(saved):
    rng = np.random.default_rng(0)
    quiet_call = bytes(rng.choice([0xFF, 0xFE, 0xFB, 0xF3, 0x7E, 0x7D], 8000).astype("u1"))
    for content in (b"\xff\xfb" + quiet_call, rng.bytes(50_000), "notes\n".encode("utf-16") * 99, b"%PDF-1.4\n"):
        with pytest.raises(NoAudioFile):
            probe(saved(content))
        assert probe(saved(content), "ulaw").frames == len(content)


@needs_shared("cases")
@pytest.mark.parametrize(
    ("name", "seconds"),
    [("no-end-flag.ogg", 4.0535), ("odd-blocks-gsm.wav", 4.04), ("piped-rf64.wav", 4.0371), ("vbr.mp3", 4.0371)],
)
def test_files_that_others_wrote(name, seconds, capfd):
    info = probe(SHARED / "cases" / name)
    assert info.frames / info.rate == pytest.approx(seconds, abs=0.01)
    assert len(read(SHARED / "cases" / name)) == round(seconds * 8000)
    assert capfd.readouterr() == ("", "")


@settings(max_examples=120)
@given(st.sampled_from(LOSSY[:7]), st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=4)), max_size=3))
def test_a_damaged_container_gives_samples_or_a_message(tmp_path_factory, kind, edits):
    content = bytearray(encode(speech(0.2), *kind))
    for place, new in edits:
        start = int(place * len(content))
        content[start : start + 4] = new
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(content)
    with contextlib.suppress(UserError):
        assert np.isfinite(read(path, 0)).all()
