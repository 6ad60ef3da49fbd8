"""A real scheduler and workers, on loopback."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from tests.support import ROOT, save_features, svk, synthetic_speech


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    running = tmp_path_factory.mktemp("cluster") / "running.yaml"
    command = [
        sys.executable,
        "-m",
        "svkit",
        "start-cluster",
        "--with-parent",
        ROOT / "conf/cluster/local.yaml",
        running,
    ]
    process = subprocess.Popen(command, cwd=running.parent, env=os.environ | {"PYTHONPATH": str(ROOT)})
    while not running.exists():
        assert process.poll() is None
        time.sleep(0.1)
    yield running, psutil.Process(process.pid)
    process.terminate()
    process.wait()
    assert not running.exists()


def test_it_listens_on_loopback_alone_and_keeps_its_keys_private(cluster):
    running, process = cluster
    sockets = [link for member in [process, *process.children(recursive=True)] for link in member.net_connections()]
    assert {link.laddr.ip for link in sockets if link.status == "LISTEN"} == {"127.0.0.1"}
    assert "address: tls://127.0.0.1:" in running.read_text()
    assert running.stat().st_mode & 0o077 == 0


def test_stages_give_the_threaded_results(cluster, tmp_path):
    save_features(tmp_path / "feats.h5", synthetic_speech("s", 40, 3, frames=600))

    def run(name, *options):
        """With relative paths, which the workers cannot resolve from their own folder."""
        for stage in (
            f"train-ubm feats.h5 {name}-ubm.h5 --gaussians 8 --passes 2",
            f"train-anchors {name}-ubm.h5 feats.h5 {name}-anchors.h5",
            f"extract-vectors {name}-anchors.h5 feats.h5 {name}-vectors.h5",
            f"train-svm {name}-vectors.h5 {name}-vectors.h5 {name}-svms.h5 --c 1",
        ):
            svk(*stage.split(), *options, cwd=tmp_path)
        return [archive.digest for archive in Archive.open(tmp_path / f"{name}-svms.h5").history()]

    assert run("dask", "--cluster", cluster[0]) == run("threads")


def square_or_die(marker, number):
    if number == 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2


def refuse(_, number):
    raise UserError(f"utterance {number} is bad")


def test_killing_a_worker_in_mid_pass_changes_nothing(cluster, tmp_path):
    job = Job("test", cluster=cluster[0])
    with job.cleanup:
        assert list(job.map(square_or_die, tmp_path / "died", range(40))) == [number**2 for number in range(40)]
        with pytest.raises(UserError, match="utterance 0 is bad"):
            list(job.map(refuse, None, range(3)))
    assert (tmp_path / "died").exists()


def test_queued_jobs_start_from_a_folder_with_spaces(tmp_path):
    """Two scripts stand in for Slurm."""
    folder = tmp_path / "my work; é"
    folder.mkdir()
    scripts = {"sbatch": 'set -m; bash -c "$(cat "$1")" >job.log 2>&1 & echo $!', "scancel": 'kill -- "-$1"'}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / "slurm.yaml").write_text("{start: slurm, workers: 1, host: 127.0.0.1, wait: 60}")
    save_features(folder / "feats.h5", synthetic_speech("s", 40, 3, frames=600))
    stage = ["train-ubm", "feats.h5", "ubm.h5", "--gaussians", 2, "--passes", 1, "--cluster", "slurm.yaml"]
    svk(*stage, cwd=folder, env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"})
    assert "tls://127.0.0.1" in (folder / "job.log").read_text()
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "either `address` or `start`"),
        ("workers: 2", "either `address` or `start`"),
        ("start: slurn", "Did you mean 'slurm'"),
        ("strat: local", "'start'"),
    ],
)
def test_a_bad_cluster_file_is_explained(tmp_path, text, message):
    Path(tmp_path, "cluster.yaml").write_text(text)
    job = Job("test", cluster=tmp_path / "cluster.yaml")
    with pytest.raises(UserError, match=message):
        job.map(refuse, None, range(2))
