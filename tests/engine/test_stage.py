"""What every stage does around its work, through the real command."""

import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

from svkit.engine.catalogue import load_stage
from svkit.engine.job import Job
from svkit.io.archive import Archive
from tests.support import save_features, save_vectors, svk, synthetic_speech


def some_vectors(path, seed=0):
    rng = np.random.default_rng(seed)
    return save_vectors(path, {f"s{index % 5}-{index}": rng.normal(size=4) for index in range(30)})


@pytest.fixture
def vectors(tmp_path):
    return some_vectors(tmp_path / "vectors.h5")


def test_only_a_change_redoes_the_work(vectors, tmp_path):
    norm = tmp_path / "new folder" / "norm.h5"
    svk("estimate-norm", vectors, norm)
    first = norm.stat().st_mtime_ns
    assert "is up to date" in svk("estimate-norm", vectors, norm, "--threads", 1).stderr
    assert norm.stat().st_mtime_ns == first
    assert "chain changed from VZ,E to C" in svk("estimate-norm", vectors, norm, "--chain", "C").stderr
    some_vectors(vectors, seed=1)
    assert "VECTORS changed" in svk("estimate-norm", vectors, norm, "--chain", "C").stderr
    assert "wrote" in svk("estimate-norm", vectors, norm, "--chain", "C", "--force").stderr


def test_a_flag_beats_the_system_even_when_it_spells_the_default(vectors, tmp_path):
    svk("estimate-norm", vectors, tmp_path / "a.h5", "--system", "dm-shift")
    svk("estimate-norm", vectors, tmp_path / "b.h5", "--system", "dm-shift", "--chain", "VZ,E")
    assert [Archive.open(tmp_path / name).settings["chain"] for name in ("a.h5", "b.h5")] == ["SHIFT", "VZ,E"]


def test_a_reused_archive_has_a_history_in_its_new_place(vectors, tmp_path):
    svk("estimate-norm", vectors, tmp_path / "old" / "norm.h5")
    new = tmp_path / "new" / "deeper" / "norm.h5"
    assert "reused" in svk("estimate-norm", vectors, new, "--reuse", tmp_path / "old").stderr
    for path in (new, tmp_path / "old" / "norm.h5"):
        assert Archive.open(path).history()[0].path == vectors


def test_other_files_and_inputs_are_never_lost(vectors, tmp_path):
    notes, other = tmp_path / "notes.txt", shutil.copy(vectors, tmp_path / "other.h5")
    notes.write_text("mine")
    (tmp_path / "link.h5").symlink_to(vectors)
    assert "--force" in svk("estimate-norm", vectors, notes, status=2).stderr
    assert "kind 'vectors'" in svk("estimate-norm", vectors, other, status=2).stderr
    assert "both an input" in svk("estimate-norm", vectors, tmp_path / "link.h5", "--force", status=2).stderr
    assert (notes.read_text(), Archive.open(other).kind, Archive.open(vectors).kind) == ("mine", "vectors", "vectors")
    svk("estimate-norm", vectors, notes, "--force")


def test_a_wrong_kind_and_another_front_end_are_refused(tmp_path):
    speech = synthetic_speech("s", 2, 2)
    mfcc, plp = save_features(tmp_path / "mfcc.h5", speech), save_features(tmp_path / "plp.h5", speech, "plp")
    assert "kind 'features', where 'ubm'" in svk("train-anchors", mfcc, plp, tmp_path / "out.h5", status=2).stderr
    assert "type: mfcc against plp" in svk("train-ubm", mfcc, plp, tmp_path / "out.h5", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mfcc.h5", "plp.h5"]


def newer(file):
    file.attrs["format_version"] = 99


def foreign(file):
    file.attrs.clear()


def linked(file):
    del file["vectors"]
    file["vectors"] = h5py.ExternalLink("elsewhere.h5", "/vectors")


def stored_outside(file):
    del file["vectors"]
    file.create_dataset("vectors", (30, 4), "f8", external=[("elsewhere.bin", 0, 960)])


def virtual(file):
    layout = h5py.VirtualLayout((30, 4), "f8")
    layout[:] = h5py.VirtualSource("elsewhere.h5", "vectors", (30, 4))
    del file["vectors"]
    file.create_virtual_dataset("vectors", layout)


def incomplete(file):
    del file["speakers"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (newer, "Upgrade svkit"),
        (foreign, "not an svkit archive"),
        (linked, "stored elsewhere"),
        (stored_outside, "stored elsewhere"),
        (virtual, "stored elsewhere"),
        (incomplete, "is damaged"),
    ],
)
def test_an_unusable_archive_is_explained(vectors, tmp_path, change, message):
    with h5py.File(vectors, "r+") as file:
        change(file)
    assert message in svk("estimate-norm", vectors, tmp_path / "norm.h5", status=2).stderr


def test_a_checkpoint_of_another_version_of_the_stage_is_not_taken_up(vectors, tmp_path):
    stage, keys = load_stage("estimate-norm"), set()
    for version in (1, 1, 2):
        job = Job(stage.name, force=True, quiet=True)
        replace(stage, version=version).execute(job, stage.settings(), {"vectors": vectors, "norm": tmp_path / "n.h5"})
        keys.add(job.key)
    assert len(keys) == 2
