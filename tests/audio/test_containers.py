"""Phone, browser and video files."""

import contextlib
import io
import socket
from itertools import product

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svkit.audio.sources import NoAudioFile
from svkit.audio.utterances import probe
from svkit.errors import UnreadableAudio, UserError
from tests.audio.test_audio import encoded, read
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


def test_amr_keeps_the_pauses_that_a_phone_leaves_out(saved):
    talk, comfort, nothing = b"\x3c" + np.random.default_rng(0).bytes(31), b"\x44" + bytes(5), b"\x7c"
    pause = comfort + nothing * 24
    samples = read(saved(b"#!AMR\n" + pause + talk * 25 + pause + talk * 25 + pause))
    assert [bool(half.any()) for half in samples.reshape(5, 4000)] == [False, True, False, True, False]


def retimed(content, container, moved):
    """The same packets, each at the time in seconds that `moved` gives for its own."""
    copy = io.BytesIO()
    with av.open(io.BytesIO(content)) as source, av.open(copy, "w", container) as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.size:
                packet.pts = packet.dts = round(moved(packet.pts * packet.time_base) / packet.time_base)
                packet.stream = stream
                target.mux(packet)
    return copy.getvalue()


def test_a_trimmed_video_starts_where_it_was_cut(saved):
    content = encode(speech(4), "mp4", "aac", 44100)
    whole = read(saved(content))
    assert read(saved(retimed(content, "mp4", lambda time: time - 3))).std() == pytest.approx(whole[24000:].std(), 0.05)
    assert probe(saved(retimed(content, "mp4", lambda time: time - 3))).frames / 44100 == pytest.approx(1, abs=0.05)


def test_a_pause_of_the_recorder_becomes_silence(saved):
    path = saved(retimed(encode(speech(), "matroska", "aac", 48000), "matroska", lambda time: time + 3 * (time > 1)))
    assert len(read(path)) / 8000 == pytest.approx(5, abs=0.07) == probe(path).frames / 48000
    assert np.abs(read(path)[9000:31000]).max() < 1


HOLED = [("mp3", "libmp3lame"), ("webm", "libopus", 48000), ("adts", "aac"), ("ipod", "aac"), ("ogg", "libopus")]
HOLED += [("ogg", "flac"), ("ac3", "ac3", 48000), ("asf", "wmav2"), ("mpegts", "aac"), ("flv", "aac"), ("flac", "flac")]
HOLED += [("avi", "libmp3lame"), ("mp4", "libopus", 48000), ("matroska", "aac", 44100, True), ("wav", "libmp3lame")]


@pytest.mark.parametrize("kind", HOLED, ids=str)
def test_a_file_with_a_hole_is_never_just_shorter(saved, kind):
    content = encode(speech(8), *kind)
    assert len(read(saved(content))) / 8000 == pytest.approx(8, abs=0.3)
    quarter = len(content) // 4
    for start, hole in product(
        (quarter // 2, 2 * quarter - 99), (bytes(quarter), np.random.default_rng(0).bytes(quarter))
    ):
        path = saved(content[:start] + hole + content[start + quarter :])
        with pytest.raises(UnreadableAudio):
            probe(path), read(path)


def test_tags_of_any_size_and_encoding_are_no_damage(saved):
    picture = b"APIC" + (30_000).to_bytes(4) + bytes(2) + np.random.default_rng(0).bytes(30_000)
    tag = b"ID3\3\0\0" + bytes(len(picture) >> shift & 127 for shift in (21, 14, 7, 0)) + picture
    part = tag + encode(speech(), "mp3", "libmp3lame", id3v2_version="0") + b"TAG" + b"caf\xe9".ljust(125, b"\0")
    assert len(read(saved(part))) == pytest.approx(16000, abs=1200)
    assert len(read(saved(part[:-128].replace(picture, bytes(len(picture))) * 2))) == pytest.approx(32000, rel=0.12)
    content = encode(speech(), "matroska", "flac")
    assert len(read(saved(content.replace(b"Lavf", b"L\xe9\xe9f")))) == 16000


def test_a_browsers_recording_states_no_length(saved):
    assert probe(saved(encode(speech(), "webm", "libopus", 48000, live="1"))).frames == pytest.approx(96000, abs=1100)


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
    assert info.frames / info.rate == pytest.approx(seconds, abs=0.11 if name == "vbr.mp3" else 0.01)  # old FFmpeg pads
    assert len(read(SHARED / "cases" / name)) == pytest.approx(seconds * 8000, abs=880 if name == "vbr.mp3" else 0.5)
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
