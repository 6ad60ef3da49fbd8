import shutil

import pytest

from svkit.corpora import folder
from svkit.corpora.protocol import unique_ids
from svkit.corpora.splits import Limits
from svkit.errors import UserError
from tests.miniatures import speech, write_audio
from tests.support import svk


def record(root, speakers, names):
    for speaker in range(speakers):
        for name in names:
            write_audio(root / f"speaker {speaker}" / name, speech(speaker, "f", name, 0.2))


def split(root):
    warnings = []
    recordings = folder.read_recordings(root, root / "exp", warnings.append)
    return folder.protocol(root, recordings, 0.4, Limits(300, 20, 4000, 0)), " ".join(warnings)


def test_speakers_and_sessions_stay_on_one_side(tmp_path):
    record(tmp_path, 10, [f"{day}/{take}.wav" for day in ("mon", "tue") for take in range(3)])
    parts = split(tmp_path)[0].parts
    speakers = {name: set(part.speakers()) for name, part in parts.items()}
    assert speakers["enroll"] == speakers["test"]
    assert [len(speakers[name]) for name in ("anchors", "background", "test")] == [3, 3, 4]
    assert len(set().union(*speakers.values())) == 10
    assert [{u.id.split("-")[1] for u in parts[name].utterances} for name in ("enroll", "test")] == [{"mon"}, {"tue"}]


def test_strays_and_copies_are_named_and_left_out(tmp_path):
    record(tmp_path, 6, ["a.wav", "a.flac"])
    record(tmp_path / "exp", 1, ["a.wav"])
    shutil.copy(tmp_path / "speaker 0/a.wav", tmp_path / "speaker 0/b.wav")
    for name in ("speaker 0/notes.txt", "speaker 0/._a.wav", "README"):
        (tmp_path / name).write_text("no audio")
    (tmp_path / "speaker 1/loop").symlink_to(tmp_path)
    made, warnings = split(tmp_path)
    assert len({u.id for part in made.parts.values() for u in part.utterances}) == 12
    assert "left out 2 files, not audio or in no speaker's folder: README, speaker 0/notes.txt" in warnings
    assert "left out 1 file with the same bytes" in warnings

    (tmp_path / "speaker 0/memo.m4a").write_bytes(b"\0\0\0 ftypM4A ")
    with pytest.raises(UserError, match=r"memo\.m4a.*cut short"):
        split(tmp_path)


@pytest.mark.parametrize(("speakers", "names"), [(0, []), (5, ["a.wav", "b.wav"]), (8, ["a.wav"])])
def test_too_little_data_is_explained(tmp_path, speakers, names):
    record(tmp_path, speakers, names)
    said = svk("prepare", "folder", tmp_path / "out", "--root", tmp_path, status=2).stderr
    assert f"has {speakers} folders with audio" in said
    assert "at least 6 speakers, 4 of them with two recordings" in said


def test_ids_are_single_distinct_words():
    assert list(unique_ids(dict(enumerate(["Zoe\u0301 B", "Zoé_B", "a/b\tc"]))).values()) == [
        "Zoé_B",
        "Zoé_B~2",
        "a-b_c",
    ]
