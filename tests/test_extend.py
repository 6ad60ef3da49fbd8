"""A plugin whose function returns the wrong thing gets one message, which names it."""

import numpy as np
import pytest

from tests.support import save_features, save_vectors, svk

PLUGIN = """
import numpy as np

from svkit.extend import LINKS, TRANSFORMS, LinkKind, scorer, vector_kind

scorer("matrix")(lambda models, tests: models @ tests.T)
vector_kind("ragged")(lambda frames: frames[:, 0])
TRANSFORMS.add("flat")(lambda frames: frames.ravel())
TRANSFORMS.add("half")(lambda frames: frames[:, :2] / 2)


@LINKS.add("TALL")
class Tall(LinkKind):
    def matrix(self, development):
        return np.ones((5, 2))


@LINKS.add("WIDE")
class Wide(LinkKind):
    def apply(self, vectors, shift, matrix):
        return np.hstack([vectors, vectors])
"""
FRAMES = {"a-1": np.arange(12.0).reshape(4, 3), "a-2": np.zeros((0, 3)), "b-1": np.ones((5, 3))}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    save_vectors(tmp_path / "v.h5", {"a-1": [1.0, 2.0, 3.0], "b-1": [3.0, 1.0, 2.0]})
    save_features(tmp_path / "f.h5", FRAMES)
    return lambda line, status=0: svk("--plugin", "mine.py", *line.split(), cwd=tmp_path, status=status)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "score-matrix v.h5 v.h5 all out.h5",
            "The scorer matrix returned the shape (4, 4). It must return a score for",
        ),
        ("extract-ragged f.h5 out.h5", "The kind of vector ragged returned the shape (5,). It must return one size"),
        ("estimate-norm v.h5 out.h5 --chain TALL", "The matrix of the link TALL returned the shape (5, 2)"),
        ("estimate-norm v.h5 out.h5 --chain WIDE", "The link WIDE makes 6 dimensions of 3"),
        ("train-transform f.h5 out.h5 --name flat", "The transform flat returned the shape (27,)"),
    ],
)
def test_a_wrong_shape(run, tmp_path, line, message):
    assert message in run(line, status=2).stderr
    assert not (tmp_path / "out.h5").exists()


def test_a_function_is_a_transform_of_frames(run, tmp_path):
    import svkit

    run("train-transform f.h5 half.h5 --name half")
    run("transform-features f.h5 out.h5 --transform half.h5")
    assert all(np.array_equal(svkit.load(tmp_path / "out.h5")[id_], own[:, :2] / 2) for id_, own in FRAMES.items())
