"""An archive goes stale when its result could change, and only then."""

import json
import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from svkit.engine.source import plugin_digests
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.digests import LEAST_NOTED_BYTES
from svkit.io.writer import Provenance, create_archive
from svkit.registry import use_plugin
from tests.support import ROOT, save_vectors, svk

STAGES = ["extract-features", "train-ubm", "train-svm"]
DIGESTS = f"""
import json
from svkit.engine.catalogue import load_stage
from svkit.engine.source import source_digest
print(json.dumps([source_digest(load_stage(name).run.__module__) for name in {STAGES}]))"""

PLUGIN = """
from svkit.extend import LINKS, LinkKind


@LINKS.add("MINE")
class Mine(LinkKind):
    def shift(self, development):
        from helpers.sizes import SIZE

        return development.vectors.mean(axis=0) * SIZE
"""


@pytest.mark.slow
def test_only_an_edit_to_its_mathematics_changes_a_stage(tmp_path):
    package = shutil.copytree(ROOT / "src/svkit", tmp_path / "svkit", ignore=shutil.ignore_patterns("*.nb?"))
    places = {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def digests(added=None):
        for name, text in (added or {}).items():
            with (package / name).open("a") as file:
                file.write(text)
        return np.array(json.loads(subprocess.check_output([sys.executable, "-c", DIGESTS], env=os.environ | places)))

    first = digests()
    harmless = {"gmm/em.py": '\n# A comment\n"""A docstring"""\n', "frontend/mfcc.py": "\n\ndef unused(): pass\n"}
    readers = dict.fromkeys(["audio/wav.py", "lists/datadir.py", "io/features.py"], "\nEDITED = 1\n")
    for name, words in {"stages/models/train_ubm.py": '"feats", "', "backend/svm.py": 'UserError(f"'}.items():
        before, found, after = (package / name).read_text().partition(words)
        assert found
        (package / name).write_text(f"{before}{found}Reworded. {after}")
    assert (digests(harmless | readers) == first).all()
    second = digests({"backend/smo.py": "\nid(1)\n"})
    assert (second != first).tolist() == [False, False, True]
    third = digests({"frontend/band.py": "\nBIN_HZ = 30\n"})
    assert (third != second).tolist() == [True, False, False]
    fourth = digests({"audio/mixing.py": "\nOPPOSED = 0\n"})
    assert (fourth != third).tolist() == [True, False, False]
    fifth = digests({"frontend/speech_network.npz": " "})
    assert (fifth != fourth).tolist() == [True, False, False]
    assert (digests({"backend/smo.py": "\nimport cupy as np\n"}) != fifth).tolist() == [False, False, True]


def test_a_file_that_a_plugin_imports_counts_as_the_plugin(tmp_path):
    vectors = save_vectors(tmp_path / "v.h5", {f"s{n % 3}-{n}": [n, n * n, 1] for n in range(9)})
    (tmp_path / "helpers").mkdir()
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "helpers/sizes.py").write_text("from .base import SIZE\n")
    command = ("--plugin", tmp_path / "mine.py", "estimate-norm", vectors, tmp_path / "norm.h5", "--chain", "MINE")
    for text, said in [("SIZE = 1", "wrote"), ("SIZE = 1  # enough", "is up to date"), ("SIZE = 2", "code changed")]:
        (tmp_path / "helpers/base.py").write_text(text)
        assert said in svk(*command).stderr
    assert list(Archive.open(tmp_path / "norm.h5").plugins) == ["mine"]


ENTERED = "from svkit.extend import LINKS\nfrom kinds import kind\n{}\nLINKS.add('MINE')(kind(size))"
KINDS = """
from svkit.extend import LinkKind


def kind(size):
    class Mine(LinkKind):
        def shift(self, development):
            return development.vectors.mean(axis=0) * size

    return Mine
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "versions",
    [
        ("size = 1", "size = 2"),
        ("from math import pi as size", "from math import e as size"),
        ("n = 1\nsize = n\nn = 2", "n = 1\nn = 2\nsize = n"),
    ],
)
def test_a_plugin_counts_whole_though_its_entry_comes_from_another_file(tmp_path, versions):
    vectors = save_vectors(tmp_path / "v.h5", {f"s{n % 3}-{n}": [n, n * n, 1] for n in range(9)})
    (tmp_path / "kinds.py").write_text(KINDS)
    command = ("--plugin", tmp_path / "mine.py", "estimate-norm", vectors, tmp_path / "norm.h5", "--chain", "MINE")
    for text in versions:
        (tmp_path / "mine.py").write_text(ENTERED.format(text))
        assert "wrote" in svk(*command).stderr


def test_a_program_is_told_that_it_cannot_run_an_edited_plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("SVK_PLUGINS", "")
    monkeypatch.setattr(sys, "path", [*sys.path])
    (plugin := tmp_path / "run_only_once.py").write_text("SIZE = 1")
    use_plugin(plugin)
    use_plugin(plugin)
    plugin.write_text("SIZE = 2")
    with pytest.raises(UserError, match="Restart Python"):
        use_plugin(plugin)


@pytest.mark.parametrize("width", [3, LEAST_NOTED_BYTES // 4000])
def test_an_edit_in_place_counts_and_a_copy_does_not(tmp_path, width, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    rows = np.random.default_rng(0).normal(size=(1000, width))
    path = save_vectors(tmp_path / "v.h5", {f"s{n % 3}-{n}": row for n, row in enumerate(rows)})
    written, times = Archive.open(path), path.stat()
    assert Archive.open(shutil.copyfile(path, tmp_path / "copy.h5")).digest == written.digest == written.recorded

    with h5py.File(path, "r+") as file:
        file["vectors"][-1, -1] += 1
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert Archive.open(path).edited
    assert Archive.open(path).read("vectors")[-1, -1] == Archive.open(tmp_path / "copy.h5").read("vectors")[-1, -1] + 1


def test_rows_of_several_types_do_not_look_like_an_edit(tmp_path):
    with create_archive(tmp_path / "v.h5", Provenance("vectors", "mine", 1, {}, {}), {}) as writer:
        writer.append("vectors", np.ones((2, 3), np.float32))
        writer.append("vectors", np.ones((1, 3)))
    assert not Archive.open(tmp_path / "v.h5").edited


def test_a_plugins_digest_is_the_same_on_every_python(tmp_path, monkeypatch):
    """Stored bundles hold it. Python 3.12.3 writes this text back with other quotes."""
    (tmp_path / "same_everywhere.py").write_text("def shown(row):\n    return f\"{row['eer']:.{row['digits']}f} %\"\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert plugin_digests(["same_everywhere"]) == {"same_everywhere": "0cbe7770e9a64a7d"}


def test_a_library_is_no_part_of_a_plugin_wherever_it_is_installed(tmp_path):
    (library := tmp_path / "site-packages/some_library.py").parent.mkdir()
    (tmp_path / "uses_library.py").write_text("import some_library")
    program = "from svkit.engine.source import plugin_digests; print(plugin_digests(['uses_library']))"
    places = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "src", tmp_path, library.parent]))}
    digests = set()
    for version in (1, 2):
        library.write_text(f"VERSION = {version}")
        digests.add(subprocess.check_output([sys.executable, "-c", program], env=os.environ | places))
    assert len(digests) == 1
