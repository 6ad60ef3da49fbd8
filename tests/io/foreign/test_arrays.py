import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.io.foreign.arrays import open_arrays
from svkit.io.foreign.kaldi import write_ark

MATRIX = np.array([[0, 10, -1], [1, 20, -2], [2, 30, -4], [3, 40, -8], [4, 50, -16]])
# What Kaldi's copy-feats made of MATRIX by compression methods 2, 3 and 5, and its own reading of the third row.
COMPRESSED = {
    "75200042434d20000080c10000844205000000030000000f3ef041b249934dd964a28b35d9ffff0000081f4d362e3a004080c0ff004080c0"
    "ffffc0954000": [1.999817, 29.99959, -4.015745],
    "75200042434d3220000080c10000844205000000030000000f3ed9642e3af041a28b4d36d1456cb28b2eb24935d9081f934dffff0000": [
        1.999817,
        30.00009,
        -4.000458,
    ],
    "75200042434d3320000080c10000844205000000030000003e643a428b3646b22e49d81f4dff00": [2.117647, 30.07059, -4.094117],
}
VECTOR = bytes.fromhex("7520004246562004020000000000803f00002040")  # copy-vector's 'u [ 1 2.5 ]'
TEXT = b"v  [ 1 2.5e0 ]\r\nm  [\n  1 2 \n  3 4 ]\nempty  [ ]\n"


def read_all(path, content=None, ids=None):
    if content is not None:
        path.write_bytes(content)
    source = open_arrays(path, ids)
    return {name: source.read(name).tolist() for name in source.places}


@pytest.mark.parametrize(("code", "row"), COMPRESSED.items(), ids=["CM", "CM2", "CM3"])
def test_compressed_matrices_read_as_in_kaldi(tmp_path, code, row):
    matrix = np.array(read_all(tmp_path / "a.ark", bytes.fromhex(code))["u"])
    assert matrix[2] == pytest.approx(row, abs=2e-5)
    assert matrix == pytest.approx(MATRIX, abs=0.15)


def test_text_archives(tmp_path):
    assert read_all(tmp_path / "a.txt", TEXT) == {"v": [1, 2.5], "m": [[1, 2], [3, 4]], "empty": []}


def test_written_archives_have_kaldis_bytes_and_read_back_through_their_list(tmp_path):
    path = tmp_path / "a folder" / "a.ark"
    listing = write_ark(path, [("u", np.array([1, 2.5], np.float32)), ("zoé", MATRIX / 3)])
    assert path.read_bytes().startswith(VECTOR)
    assert read_all(listing) == read_all(path) == {"u": [1, 2.5], "zoé": (MATRIX / 3).tolist()}
    assert read_all(path.with_name("relative.scp"), b"u a.ark:2\r\n") == {"u": [1, 2.5]}


def test_an_export_does_not_replace_an_unrelated_list(tmp_path):
    (tmp_path / "wav.scp").write_text("u u.wav\n")
    with pytest.raises(UserError, match="would be lost"):
        write_ark(tmp_path / "wav.ark", [("u", MATRIX)])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ark", b"", "holds no arrays"),
        ("a.ark", VECTOR + b"w" + VECTOR[1:-1], "cut short"),
        ("a.ark", TEXT[:25], "cut short"),
        ("a.ark", VECTOR * 2, "more than once: u"),
        ("a.ark", b"u [ 1 nan ]", "NaN"),
        ("a.ark", b"u [\n1 2\n3 ]", "rows differ"),
        ("a.ark", b"u PKL" + pickle.dumps([1.0]), "no Kaldi archive"),
        ("a.scp", b"u copy-vector a.ark - |", "a command"),
        ("a.scp", b"u a.ark:2[0:1]", "a range"),
        ("a.scp", b"u gone.ark:2", "neither here nor beside"),
        ("a.npz", pickle.dumps({"u": [1.0]}), "Pickled objects are not read"),
        ("a.npy", b"", "needs --ids"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read_all(tmp_path / name, content)


def test_numpy_sources(tmp_path):
    expected = {"a/1.wav": [1, 2, 3], "b": [4, 5, 6]}
    np.savez_compressed(tmp_path / "all.npz", **expected)
    np.save(tmp_path / "matrix.npy", list(expected.values()))
    (tmp_path / "ids").write_text("a/1.wav\nb speaker\n")
    (tmp_path / "each" / "a").mkdir(parents=True)
    for name, vector in expected.items():
        np.save(tmp_path / "each" / f"{name}.npy", vector)
    assert read_all(tmp_path / "all.npz") == read_all(tmp_path / "each") == expected
    assert read_all(tmp_path / "matrix.npy", ids=tmp_path / "ids") == expected
    (tmp_path / "ids").write_text("b\n")
    with pytest.raises(UserError, match="a row for each"):
        read_all(tmp_path / "matrix.npy", ids=tmp_path / "ids")


def test_arrays_of_objects_are_not_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", u=np.array([{"a": 1}], object))
    with pytest.raises(UserError, match="no array of numbers"):
        read_all(tmp_path / "a.npz")


@settings(max_examples=300)
@given(st.sampled_from([VECTOR, TEXT, *map(bytes.fromhex, COMPRESSED)]), st.integers(0, 40), st.binary(max_size=4))
def test_a_changed_archive_gives_finite_arrays_or_a_message(tmp_path_factory, content, place, change):
    changed = content[:place] + change + content[place + max(1, len(change)) :]
    with suppress(UserError):
        arrays = read_all(tmp_path_factory.getbasetemp() / "fuzzed.ark", changed)
        assert all(np.isfinite(array).all() for array in arrays.values())
