import numpy as np
import pytest

from svkit.io.archive import Archive
from svkit.io.foreign.arrays import open_arrays
from svkit.io.foreign.kaldi import write_ark
from svkit.io.vectors import Vectors
from svkit.lists.speakers import read_speakers
from tests.miniatures import write_lines
from tests.support import svk

IDS = [f"id{speaker}-video-{take}" for speaker in range(4) for take in (1, 2, 3)]
MATRIX = np.random.default_rng(0).normal(size=(len(IDS), 5)).astype("f4")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ark(tmp_path / "all.ark", zip(IDS, MATRIX, strict=True))
    return tmp_path


def prepare(*options, status=0):
    return svk(
        "prepare", "embeddings", "data", "--vectors", "all.scp", "--trials", "key", *options, status=status
    ).stderr


def test_a_voxceleb_list_meets_kaldis_ids_and_the_background_does_not_leak(here):
    write_lines(here / "key", ["1 id0/video/1.wav id0/video/2.wav", *["0 id0/video/1.wav id1/video/2.wav"] * 2])
    said = prepare("--background", "all.ark")
    assert "left out 6 background vectors of 2 speakers of the trials" in said
    assert "left out 1 line" in said
    assert (here / "data/trials").read_text() == "id0-video-1 id0-video-2 target\nid0-video-1 id1-video-2 nontarget\n"
    assert read_speakers(here / "data/enroll").model2utt == {"id0-video-1": ["id0-video-1"]}
    assert list(read_speakers(here / "data/background").speakers()) == ["id2", "id3"]


def test_a_model_may_be_a_speaker_and_never_holds_a_test(here):
    write_lines(here / "who", [f"{name} {'ann' if name < 'id1' else 'bob'}" for name in IDS])
    write_lines(here / "key", ["ann id0-video-3 target", "ann id1-video-1 nontarget"])
    assert "no vector for 1 id: ann" in prepare(status=2)
    assert "warning" not in prepare("--utt2spk", "who")
    assert read_speakers(here / "data/enroll").model2utt == {"ann": IDS[:2]}


def test_vectors_are_imported_without_a_data_directory(here):
    np.savez("table.npz", embeddings=MATRIX[::-1], ids=IDS[::-1])
    svk("import", "vectors", "table.npz", "all.h5", "--origin", "net")
    vectors = Vectors.open(Archive.open(here / "all.h5"))
    np.testing.assert_array_equal(vectors.read(), MATRIX)
    assert vectors.labels.speakers.tolist() == [name[:3] for name in IDS]


def test_a_matrix_with_its_ids_beside_it_and_a_folder_of_arks(here):
    np.save("matrix.npy", MATRIX)
    write_lines(here / "matrix.ids", IDS)
    for job in (0, 1):
        write_ark(here / f"jobs/xvector_{job}.ark", zip(IDS[job::2], MATRIX[job::2], strict=True))
    for source in map(open_arrays, (here / "matrix.npy", here / "jobs")):
        np.testing.assert_array_equal([source.read(name) for name in IDS], MATRIX)
