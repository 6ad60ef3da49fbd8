from dataclasses import dataclass

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.writer import Provenance, create_archive
from svkit.lists.labels import Labels
from tests.support import save_features, save_vectors, synthetic_speech

MADE = Provenance("test", "test", 1, {"size": 3}, {})


@dataclass(frozen=True)
class Part:
    name: str
    values: np.ndarray | None


@dataclass(frozen=True)
class Whole:
    parts: tuple[Part, ...]
    ids: np.ndarray
    scale: float


def test_an_archive_in_memory_reads_as_its_file_does_and_can_be_packed(tmp_path):
    rows = {"zoë-1": [1.0, 2.0, 3.0], "b-1": [4.0, 5.0, 6.0]}
    stored = Archive.open(save_vectors(tmp_path / "a.h5", rows))
    held = stored.loaded()
    stored.path.unlink()
    with create_archive(tmp_path / "b.h5", Provenance("bundle", "test", 1, {}, {}), {}) as writer:
        writer.pack("inner", held)
    packed = Archive.open(tmp_path / "b.h5")
    for archive in (held, packed.member("inner"), packed.loaded().member("inner")):
        assert archive.digest == stored.digest
        assert archive.read("ids").tolist() == ["b-1", "zoë-1"]
        assert archive.read("vectors", slice(1, 2)).tolist() == [rows["zoë-1"]]


def test_an_archive_opens_while_plain_h5py_has_it_open(tmp_path):
    with h5py.File(save_vectors(tmp_path / "a.h5", {"a-1": [1.0, 2.0]})):
        assert Archive.open(tmp_path / "a.h5").read("vectors").tolist() == [[1, 2]]


def test_dataclasses_and_long_lists_of_any_text_round_trip(tmp_path):
    ids = np.array([f"José/{index} 声.wav" for index in range(20_000)])
    with create_archive(tmp_path / "a.h5", MADE, {}) as writer:
        writer.put("", Whole((Part("", None), Part("é", np.ones((2, 3)))), ids, 0.5))
    whole = Archive.open(tmp_path / "a.h5").get(Whole)
    assert (whole.parts[0], whole.parts[1].name, whole.parts[1].values.shape) == (Part("", None), "é", (2, 3))
    assert (whole.ids.tolist(), whole.scale) == (ids.tolist(), 0.5)


def test_plain_h5py_reads_it_and_no_lock_is_taken(tmp_path, monkeypatch):
    real = h5py.File

    def without_locks(*arguments, locking=True, **options):
        if locking:
            raise OSError(37, "No locks available")
        return real(*arguments, locking=False, **options)

    with monkeypatch.context() as patch:
        patch.setattr(h5py, "File", without_locks)
        Features.open(Archive.open(save_features(tmp_path / "a.h5", synthetic_speech("s", 2, 3))))
    with h5py.File(tmp_path / "a.h5") as file:
        assert (file.attrs["kind"], file["frames"].shape, file["ids"].asstr()[0]) == ("features", (1200, 6), "s00-00")


def test_nan_is_never_written(tmp_path):
    with pytest.raises(UserError, match="NaN"), create_archive(tmp_path / "a.h5", MADE, {}) as writer:
        writer.append("scores", np.array([1, np.nan]))
    assert not list(tmp_path.iterdir())


def test_an_archive_that_is_replaced_in_mid_read_is_noticed(tmp_path):
    features = Features.open(Archive.open(save_features(tmp_path / "a.h5", synthetic_speech("s", 2, 3))))
    save_features(tmp_path / "a.h5", synthetic_speech("s", 2, 3, seed=1))
    with pytest.raises(UserError, match="was replaced"):
        features.slices()[0].read()


def test_damage_anywhere_is_an_error_or_harmless(tmp_path):
    def content(path):
        archive = Archive.open(path)
        header = (archive.kind, archive.digest, archive.settings, archive.origin)
        return header, archive.read("frames").tolist(), archive.get(Labels).ids.tolist()

    path = save_features(tmp_path / "a.h5", synthetic_speech("s", 2, 3, frames=900))
    whole, expected, noticed = path.read_bytes(), content(path), 0
    for place in [*range(0, 6000, 41), *range(6000, len(whole), 4001)]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert content(path) == expected, place
            except UserError:
                noticed += 1
    assert noticed > 200


@given(st.lists(st.integers(0, 40), min_size=1, max_size=12), st.integers(1, 50), st.booleans())
def test_slices_and_pools_cover_every_frame_once(tmp_path_factory, lengths, size, whole):
    utterances = {f"s{index % 3}-{index:02}": np.full((length, 2), index) for index, length in enumerate(lengths)}
    features = Features.open(Archive.open(save_features(tmp_path_factory.getbasetemp() / "cut.h5", utterances)))
    expected = np.concatenate([utterances[id_] for id_ in features.labels.ids])
    np.testing.assert_array_equal(
        np.concatenate([s.read() for s in features.slices(frames=size, whole=whole)]), expected
    )
    speakers = features.speakers()
    pooled = [own for pools in features.pools(speakers, most=2) for own in np.split(pools.read(), pools.offsets[1:-1])]
    for frames, rows in zip(pooled, speakers.rows, strict=True):
        np.testing.assert_array_equal(frames, np.concatenate([utterances[id_] for id_ in features.labels.ids[rows]]))
