import numpy as np
import pytest

from svkit.audio.utterances import AudioOptions
from svkit.corpora.overlap import Overlap, find_copies
from svkit.lists.datadir import Utterance
from tests.miniatures import write_audio


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    write_audio(folder / "two.wav", np.zeros((80, 2)))
    write_audio(folder / "one.wav", np.zeros(80))
    (folder / "soft.wav").symlink_to("two.wav")
    (folder / "hard.wav").hardlink_to(folder / "two.wav")
    return folder


@pytest.mark.parametrize(
    ("first", "second", "default", "shared"),
    [
        (("two.wav", 0), ("./soft.wav", 0), "none", True),
        (("two.wav", 0), ("hard.wav", 0), "none", True),
        (("two.wav", 0), ("two.wav", 1), "none", False),
        (("two.wav", 0), ("one.wav", 0), "none", False),
        (("one.wav", 0), ("one.wav", 1), "none", True),
        (("two.wav", None), ("two.wav", 1), "a", False),
        (("two.wav", None), ("two.wav", 1), "b", True),
        (("two.wav", None), ("two.wav", 1), "mix", True),
        (("one.wav", None, 0, 2), ("one.wav", None, 2, 4), "none", False),
        (("one.wav", None, 0, 2.1), ("one.wav", None, 2, None), "none", True),
        (("cat two.wav |",), ("cat  soft.wav|",), "none", True),
        (("cat two.wav |",), ("cat one.wav |",), "none", False),
    ],
)
def test_the_same_sound_is_found_under_any_name(folder, monkeypatch, first, second, default, shared):
    monkeypatch.chdir(folder)
    a, b = Utterance("a", "s", "a", *first), Utterance("b", "t", "b", *second)
    assert list(Overlap(AudioOptions(channel=default)).pairs([a], [b])) == [(a, b)] * shared


def test_copies_have_all_their_bytes_in_common(tmp_path):
    for name, content in {"a": b"1" + bytes(9999), "b": b"2" + bytes(9999), "c": b"1" + bytes(9999), "d": b"1"}.items():
        (tmp_path / name).write_bytes(content)
    assert find_copies(str(tmp_path / name) for name in "abcda") == {str(tmp_path / "c"): str(tmp_path / "a")}
