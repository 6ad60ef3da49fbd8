"""subset-archive, through the real command."""

import numpy as np
import pytest

import svkit
from svkit.io.archive import Archive
from tests.support import save_features, save_vectors, svk, synthetic_speech


@pytest.fixture(params=["features", "vectors"])
def whole(request, tmp_path):
    speech = synthetic_speech("s", 3, 4, frames=20)
    if request.param == "features":
        return save_features(tmp_path / "whole.h5", speech)
    return save_vectors(tmp_path / "whole.h5", {id_: frames[0] for id_, frames in speech.items()})


def test_the_rows_are_the_archives_and_the_labels_the_folders(whole, tmp_path):
    (tmp_path / "utt2spk").write_text("s02-01 ann\ns00-03 bob\ns02-00 ann\n")
    (tmp_path / "model2utt").write_text("m s02-01\n")
    svk("subset-archive", whole, tmp_path, tmp_path / "part.h5")
    part = svkit.load(tmp_path / "part.h5")
    assert part.ids.tolist() == ["s00-03", "s02-00", "s02-01"]
    assert part.speakers.tolist() == ["bob", "ann", "ann"]
    np.testing.assert_array_equal(part[part.ids], svkit.load(whole)[part.ids])
    assert part.archive.read("model2utt").tolist() == [["m", "s02-01"]]
    assert (part.archive.kind, part.archive.origin) == (Archive.open(whole).kind, Archive.open(whole).origin)


def test_an_utterance_that_the_archive_lacks_is_named(whole, tmp_path):
    (tmp_path / "utt2spk").write_text("s00-00 ann\ns09-00 bob\n")
    assert "s09-00" in svk("subset-archive", whole, tmp_path, tmp_path / "part.h5", status=2).stderr
    assert not (tmp_path / "part.h5").exists()
