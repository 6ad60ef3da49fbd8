"""The folder of speakers: a removed speaker is gone, and nothing that befalls one speaker harms another."""

import io
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from svkit import api
from svkit.speakers import folder, store
from svkit.speakers.folder import INDEX, SpeakerFolder
from tests.support import svk

NAMES = [f"person{number:02}" for number in range(12)]


@pytest.fixture(scope="module")
def people(bundles, takes, tmp_path_factory):
    """Enough speakers for an index."""
    path = tmp_path_factory.mktemp("people")
    recordings = {name: takes("enroll", f"client0{n % 6 + 1}")[n // 6] for n, name in enumerate(NAMES)}
    assert all(api.Recognizer(bundles("gmm-s"), path).enroll_all(recordings))
    return path


@pytest.fixture
def place(people, bundle, tmp_path):
    path = shutil.copytree(people, tmp_path / "bundle.h5.speakers")
    api.Recognizer(bundle)._speakers.all()  # a copy has other stamps
    return path


@pytest.fixture
def audio(takes):
    return takes("test", "client02")[0]


def traces(path, name):
    files = [file for file in path.rglob("*") if file.is_file()]
    return [file for file in files if name in file.name or name.encode() in file.read_bytes()]


def files_read(monkeypatch):
    read, original = [], SpeakerFolder.read
    monkeypatch.setattr(SpeakerFolder, "read", lambda self, file, how: read.append(file) or original(self, file, how))
    return read


def test_the_index_follows_the_speakers_files(bundle, place, takes, audio):
    running, other = api.Recognizer(bundle), api.Recognizer(bundle)
    running.rank(audio)
    other.enroll("person04", takes("enroll", "client02")[:2], replace=True, insist=True)
    next(place.glob("person05-*")).unlink()
    for recognizer in (running, api.Recognizer(bundle)):
        ranked = recognizer.rank(audio)
        assert sorted(verdict.speaker for verdict in ranked) == [name for name in NAMES if name != "person05"]
        for verdict in ranked[:3]:
            assert verdict.scores == pytest.approx(other.verify(audio, verdict.speaker).scores, abs=1e-4)
    assert not traces(place, "person05")
    (place / INDEX).write_text("damaged")
    assert len(api.rank(bundle, audio)) == 11


def test_no_speakers_file_is_opened_after_a_removal_or_for_a_list_or_a_wrong_name(bundle, place, audio, monkeypatch):
    read, recognizer = files_read(monkeypatch), api.Recognizer(bundle)
    recognizer.remove("person03")
    assert len(recognizer.rank(audio)) == len(recognizer.speakers()) == 11
    with pytest.raises(api.UnknownSpeaker) as error:
        recognizer.verify(audio, "persn04")
    assert "person" not in str(error.value).replace(str(place), "")
    assert not read


@pytest.mark.slow
@pytest.mark.parametrize("killed", ["enroll('person01', audio, add=True, insist=True)", "rank(audio)"])
def test_a_removal_leaves_nothing_of_a_killed_writer(bundle, place, audio, killed):
    (place / INDEX).unlink()
    code = f"""import os, sys, svkit; from svkit.io.writer import Writer
describe = Writer.describe
Writer.describe = lambda *given: (describe(*given), given[0]._file.flush(), os._exit(9))
audio = sys.argv[2]; svkit.Recognizer(sys.argv[1]).{killed}"""
    assert subprocess.run([sys.executable, "-c", code, bundle, audio]).returncode == 9
    own = next(place.glob("person01-*"))
    assert len(traces(place, "person01")) == 2
    for name in (f".{own.name}.host.7.7.tmp", "..index.host.7.7.tmp", f"{own.stem} (copy).h5"):
        shutil.copy(own, place / name)
    (place / ".notes.txt.tmp").write_text("the user's own")
    api.Recognizer(bundle).remove("person01")
    assert not traces(place, "person01")
    assert (place / ".notes.txt.tmp").exists()


def test_an_index_that_was_read_before_a_removal_does_not_bring_the_speaker_back(bundle, place):
    speakers = api.Recognizer(bundle)._speakers
    everyone = speakers.all()
    speakers.folder.remove(["person07"])
    speakers.folder.index(everyone)
    assert not traces(place, "person07")
    assert traces(place, "person08") != [speakers.folder.file_of("person08")]


@pytest.mark.parametrize("choice", ["add", "replace"])
def test_an_enrolment_under_way_does_not_undo_a_removal(bundle, place, audio, monkeypatch, choice):
    locked = SpeakerFolder.locked

    def after_a_removal(self, *given):
        monkeypatch.setattr(SpeakerFolder, "locked", locked)
        self.remove(["person01"])
        return locked(self, *given)

    monkeypatch.setattr(SpeakerFolder, "locked", after_a_removal)
    with pytest.raises(api.UserError, match="stays removed"):
        api.enroll(bundle, "person01", audio, **{choice: True})
    assert not traces(place, "person01")


def test_reading_goes_on_while_speakers_come_and_go(bundle, place):
    writer, reader = (api.Recognizer(bundle)._speakers for _ in range(2))
    own, spare = writer.folder.file_of("person00"), place / ".spare"
    content = own.read_bytes()

    def come_and_go():
        for turn in range(40):
            spare.write_bytes(content)
            spare.replace(own)
            if turn % 2:
                writer.folder.remove(["person00"])

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(come_and_go)
        while not work.done():
            assert set(NAMES[1:]) <= set(reader.all(pytest.fail).names) <= set(NAMES)
            assert len(reader.folder.speakers(pytest.fail)) in (11, 12)
        work.result()
    assert not traces(place, "person00")


def zeroed_heap(content):
    """HDF5 itself never returns from such a file."""
    start = content.index(b"GCOL") + 16
    return content[:start] + bytes(512) + content[start + 512 :]


@pytest.mark.parametrize(
    "damage",
    [
        zeroed_heap,
        lambda b: b"",
        lambda b: b"text",
        lambda b: b[: len(b) // 2],
        lambda b: b[:900] + bytes(len(b) - 900),
    ],
)
def test_a_damaged_file_harms_only_its_speaker(bundle, place, audio, damage):
    own, recognizer = next(place.glob("person03-*")), api.Recognizer(bundle)
    own.write_bytes(damage(own.read_bytes()))
    for everyone in (lambda: recognizer.rank(audio), recognizer.speakers):
        with pytest.warns(UserWarning, match=r"left out 1 speaker: .*person03.* is damaged"):
            assert len(everyone()) == 11
    assert recognizer.verify(audio, "person01").speaker == "person01"
    with pytest.raises(api.UserError, match="is damaged") as error:
        recognizer.verify(audio, "person03")
    assert type(error.value) is api.UserError
    recognizer.remove("person03")
    assert not traces(place, "person03")


@pytest.mark.parametrize(("opened", "mode"), [(0o755, 0o600), (0o777, 0o600), (0o750, 0o640)])
def test_a_folder_that_all_can_read_gets_files_that_they_cannot(bundle, place, audio, opened, mode):
    place.chmod(opened)
    before = os.umask(0)
    try:
        api.enroll(bundle, "new", audio)
        api.Recognizer(bundle).remove("person00")
    finally:
        os.umask(before)
    assert [stat.S_IMODE(file.stat().st_mode) for file in (next(place.glob("new-*")), place / INDEX)] == [mode] * 2


def test_names_in_any_script(bundle, audio):
    names = ["Ann\xa0Lee", "山田\u3000太郎", "علی\u200cرضا", "👩\u200d🔬", "\u200fדוד"]
    recognizer = api.Recognizer(bundle)
    done = recognizer.enroll_all(dict.fromkeys(["a\tb", *names, "Bo Li", "Bo\xa0Li"], audio))
    assert list(map(bool, done)) == [False, *[True] * 5, False, False]
    assert [speaker.name for speaker in recognizer.speakers()] == sorted(names)
    assert [recognizer.verify(audio, typed).speaker for typed in ("Ann Lee", "דוד")] == [names[0], names[4]]
    for name in ("", " \u200b", "a\tb", "a\nb", "x" * 256, 36):
        with pytest.raises(api.UserError, match="A speaker's name"):
            recognizer.verify(audio, name)


def test_the_sample_of_speakers_is_fixed_by_their_names(bundle, place, monkeypatch):
    monkeypatch.setattr(store, "COMPANY", 4)
    read, speakers = files_read(monkeypatch), api.Recognizer(bundle)._speakers
    sample, everyone = speakers.company(), speakers.all()
    assert speakers.company() is sample
    assert sample.names == sorted(NAMES, key=lambda name: speakers.folder.file_of(name).name[folder.DIGEST])[:4]
    for name, values in sample.models.items():
        np.testing.assert_array_equal(values, everyone.models[name][:4])
    assert not read


def test_a_service_takes_uploads_and_can_tell_the_mistakes_apart(bundle, place, audio):
    recognizer, content = api.Recognizer(bundle), audio.read_bytes()
    written = io.BytesIO()
    written.write(content)
    expected = recognizer.verify(audio, "person01")
    with audio.open("rb") as file:
        assert all(
            recognizer.verify(own, "person01") == expected for own in (content, memoryview(content), written, file)
        )
    silence = content[:44] + bytes(len(content) - 44)
    mistakes = {api.NoSpeech: silence, api.UnreadableAudio: content[:999]}
    for kind, upload in [*mistakes.items(), (api.UnreadableAudio, b""), (api.UnreadableAudio, place / "gone.wav")]:
        for call in (
            recognizer.identify,
            lambda own: api.enroll(bundle, "a", own),
            lambda own: recognizer.same(audio, own),
        ):
            with pytest.raises(kind):
                call(upload)
    with pytest.raises(api.UnknownSpeaker):
        api.verify(bundle, content, "nobody")
    with pytest.raises(api.UserError, match="unlike this int"):
        recognizer.verify(36, "person01")


def test_a_name_is_never_printed_as_a_formula(bundle, place, audio, tmp_path):
    shutil.copy(audio, tmp_path / "=HYPERLINK(1).flac")
    next(place.glob("person03-*")).write_text("damaged")
    done = svk("identify", bundle, "=HYPERLINK(1).flac", "--threshold", "-100", cwd=tmp_path)
    fields = done.stdout.split("\t")
    assert (fields[0], fields[3]) == ("'=HYPERLINK(1).flac", "-100.000")
    assert "left out 1 speaker" in done.stderr
