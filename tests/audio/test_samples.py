import pickle

import numpy as np
import pytest
import soundfile

from svkit.audio.folders import sort_files, walk
from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions, check_audio, read_utterances
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.lists.datadir import DataDir, Utterance
from tests.miniatures import write_audio
from tests.sounds import speech
from tests.support import svk


def held(values, rate=16000):
    return Utterance("u", "s", "u", "an array |", samples=Samples(values, rate))


def test_an_array_is_read_like_its_file(tmp_path):
    sides = np.column_stack([speech(), speech()[::-1]])
    soundfile.write(tmp_path / "a.wav", sides, 16000)
    forms = [sides, sides.T, sides / 32768, sides.astype("i4") << 16, (sides / 32768).tolist()]
    utterances = [Utterance("u", "s", "u", str(tmp_path / "a.wav")), *map(held, forms)]
    options = AudioOptions(channel="mix")
    assert check_audio(DataDir(utterances), options).seconds.tolist() == [1] * 6
    expected, *others = read_utterances(pickle.loads(pickle.dumps(utterances)), options)
    np.testing.assert_array_equal(others, [expected] * 5)


def test_two_arrays_of_one_name_stay_apart():
    first, second = read_utterances([held(speech(), 8000), held(speech()[::-1], 8000)], AudioOptions())
    np.testing.assert_array_equal(first, second[::-1])


@pytest.mark.parametrize(
    ("values", "rate", "cause"),
    [
        ([0.0, np.nan], 8000, "NaN"),
        ([1, 2], 8000, "int64"),
        ([], 8000, "array of samples"),
        (np.zeros((200, 80)), 8000, "array of samples"),
        ([0.0], 44.1, "whole number"),
        ([0.0], None, "whole number"),
    ],
)
def test_what_is_no_audio_is_refused(values, rate, cause):
    with pytest.raises(UserError, match=cause):
        Samples(values, rate)


def test_every_file_of_a_folder_is_accounted_for(tmp_path):
    soundfile.write(tmp_path / "take.dat", speech(), 8000, format="WAV")
    (tmp_path / "cut.dat").write_bytes((tmp_path / "take.dat").read_bytes()[:999])
    for name in ("notes.txt", "notes.mp3", ".hidden"):
        (tmp_path / name).write_text("no audio in here")
    found = sort_files(walk(tmp_path, set()))
    assert [[path.name for path in paths] for paths in (found.audio, found.broken, found.others)] == [
        ["take.dat"],
        ["cut.dat", "notes.mp3"],
        ["notes.txt"],
    ]


def test_a_folder_of_audio_needs_no_lists(tmp_path):
    for name in ("Ann Lee/day 1/a.wav", "Ann Lee/b.flac", "bob/a.wav", "loose.wav"):
        write_audio(tmp_path / "audio" / name, speech())
    (tmp_path / "audio/notes.txt").write_text("no audio in here")
    said = svk("extract-features", tmp_path / "audio", tmp_path / "all.h5", "--vad", "none").stderr
    assert f"left out 1 file of another kind than audio: {tmp_path / 'audio/notes.txt'}" in said
    labels = Features.open(Archive.open(tmp_path / "all.h5")).labels
    assert labels.ids.tolist() == ["Ann_Lee/b.flac", "Ann_Lee/day_1/a.wav", "bob/a.wav", "loose.wav"]
    assert labels.speakers.tolist() == ["Ann_Lee", "Ann_Lee", "bob", "loose.wav"]


def test_a_folder_of_audio_with_no_headers_is_read_as_the_config_says(tmp_path):
    (tmp_path / "audio/ann").mkdir(parents=True)
    soundfile.write(tmp_path / "audio/ann/a.ul", speech(), 8000, "ULAW", format="RAW")
    (tmp_path / "my.yaml").write_text("extract-features: {raw: ulaw, vad: none}")
    svk("extract-features", tmp_path / "audio", tmp_path / "all.h5", "--config", tmp_path / "my.yaml")
    assert Features.open(Archive.open(tmp_path / "all.h5")).labels.ids.tolist() == ["ann/a.ul"]
