"""A small command loads no library that it has no use for, and the one that is put off still works."""

import subprocess
import sys

import numpy as np

from tests.support import save_vectors, svk

PROGRAM = """
import sys
from svkit.cli.tuning import tune_process
tune_process()
import numba, numpy as np

assert numba.njit(lambda x: x + 1)(1) == 2 and "scipy.linalg" not in sys.modules
assert numba.njit(lambda x: np.dot(x, x))(np.arange(3.0)) == 5
import scipy.linalg.cython_blas
assert scipy.linalg.cython_blas.__file__ and scipy.linalg.det(np.eye(2)) == 1
"""


def test_compiled_loops_load_blas_only_if_they_use_it():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)


def test_a_short_trial_list_needs_no_polars(tmp_path, monkeypatch):
    vectors = save_vectors(tmp_path / "vectors.h5", dict(zip(["a-1", "b-1"], np.eye(2), strict=True)))
    (tmp_path / "trials").write_text("a b-1 nontarget\na a-1 target\n")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = svk("score-distance", vectors, vectors, tmp_path / "trials", tmp_path / "scores.h5").stderr
    assert "h5py" in imports
    assert "polars" not in imports
