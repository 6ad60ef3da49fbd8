"""Interruptions and full disks: earlier results survive, and a rerun gives the undisturbed numbers."""

import resource
import signal
import subprocess
import sys
import time

import pytest

from svkit.io.archive import Archive
from tests.support import save_features, svk, synthetic_speech

LONG = ("--gaussians", 16, "--passes", 150)


@pytest.fixture(scope="module")
def feats(tmp_path_factory):
    return save_features(tmp_path_factory.mktemp("faults") / "feats.h5", synthetic_speech("s", 20, 4, frames=500))


@pytest.fixture(scope="module")
def undisturbed(feats):
    svk("train-ubm", feats, feats.with_name("ubm.h5"), *LONG)
    return Archive.open(feats.with_name("ubm.h5")).digest


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.slow
def test_an_interrupted_ubm_resumes(feats, undisturbed, tmp_path, number, status):
    ubm = tmp_path / "ubm.h5"
    svk("train-ubm", feats, ubm, "--gaussians", 2, "--passes", 1)
    earlier = ubm.read_bytes()
    process = subprocess.Popen(
        [sys.executable, "-m", "svkit", "train-ubm", feats, ubm, *map(str, LONG)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    while not (tmp_path / ".ubm.h5.checkpoint").exists():
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert ubm.read_bytes() == earlier

    assert "resuming after pass" in svk("train-ubm", feats, ubm, *LONG).stderr
    assert Archive.open(ubm).digest == undisturbed
    assert list(tmp_path.iterdir()) == [ubm]


@pytest.mark.parametrize("room", [0, 3_000, 100_000, 900_000])
def test_a_full_disk_loses_nothing(feats, tmp_path, room):
    """A limit on file size fails a write as a full disk does."""
    out = tmp_path / "out.h5"
    svk("transform-features", feats, out, "--normalize", "mean")
    earlier = out.read_bytes()
    result = svk(
        *("transform-features", feats, out, "--normalize", "mean", "--force"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        status=2,
    )
    assert f"Cannot write {out}" in result.stderr
    assert out.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [out]
