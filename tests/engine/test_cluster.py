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


@pytest.mark.slow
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


def test_a_stage_on_any_thread_can_load_the_cluster_and_ctrl_c_stays_as_it_was():
    code = (
        "import signal, concurrent.futures as f; f.ThreadPoolExecutor().submit(__import__, 'svkit.engine.cluster')"
        ".result(); assert signal.getsignal(signal.SIGINT) is before"
    )
    subprocess.run([sys.executable, "-c", f"import signal; before = signal.getsignal(2); {code}"], check=True)


def mock_queue(folder, monkeypatch, settings="start: slurm", **scripts):
    """Scripts in place of the queue's commands. None of a real queue's can be reached."""
    for name, script in (
        dict.fromkeys(["scancel", "bkill", "qdel", "squeue", "bjobs", "qstat"], "exit 1") | scripts
    ).items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.chdir(folder)
    (folder / "queue.yaml").write_text(f"{{{settings}, workers: 2, host: 127.0.0.1, wait: 60}}")
    return folder / "queue.yaml"


def failure_of(cluster_file):
    job = Job("test", cluster=cluster_file)
    with pytest.raises(UserError) as error, job.cleanup:
        list(job.map(refuse, None, range(2)))
    return str(error.value)


RUN_IT = 'bash -c "$(cat "$1")" >/dev/null 2>&1 & echo Submitted batch job $!'
BROKEN_PYTHON = "start: slurm, job: {python: /no/such/python}"


@pytest.mark.parametrize(("kind", "command"), [("slurm", "sbatch"), ("lsf", "bsub"), ("sge", "qsub"), ("pbs", "qsub")])
def test_a_refusal_is_reported_in_the_queues_words(tmp_path, monkeypatch, capfd, kind, command):
    file = mock_queue(tmp_path, monkeypatch, f"start: {kind}", **{command: "echo error: Invalid account >&2; exit 1"})
    assert f"{command} exited with status 1, and said: error: Invalid account" in failure_of(file)
    assert capfd.readouterr().err == ""
    assert not list(tmp_path.glob(".*"))


def test_jobs_that_die_at_their_start_are_reported_with_their_output(tmp_path, monkeypatch):
    said = failure_of(mock_queue(tmp_path, monkeypatch, BROKEN_PYTHON, sbatch=RUN_IT))
    assert "exited with status 127" in said
    assert "/no/such/python: No such file" in said


def test_jobs_that_never_run_are_reported_by_the_queue(tmp_path, monkeypatch):
    file = mock_queue(tmp_path, monkeypatch, sbatch="echo $$", squeue="echo FAILED JobLaunchFailure")
    assert "The queue says: FAILED JobLaunchFailure" in failure_of(file)


@pytest.mark.slow
def test_a_stage_hears_why_a_shared_cluster_failed(tmp_path, monkeypatch):
    file = mock_queue(tmp_path, monkeypatch, sbatch="echo $$", squeue="[ -e dead ] && echo NODE_FAIL || echo PENDING")
    command = [sys.executable, "-m", "svkit", "start-cluster", "--with-parent", file, "running.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "the scheduler is at" in process.stderr.readline()
        Path("dead").touch()
        assert "NODE_FAIL" in failure_of(Path("running.yaml"))
        assert "NODE_FAIL" in process.stderr.read()
    assert process.returncode == 2


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -t 04:00:00", "#SBATCH --cpus-per-task=4", "#SBATCH --mem=8G", "#SBATCH -A my-project"]),
        ("lsf", ["#BSUB -W 04:00", "#BSUB -n 4", '#BSUB -P "my-project"']),
        ("sge", ["#$ -l h_rt=04:00:00", "#$ -pe smp 4", "#$ -l mem_free=1908M", "#$ -S /bin/bash", "#$ -P my-project"]),
        ("pbs", ["#PBS -l walltime=04:00:00", "#PBS -l select=1:ncpus=4:mem=7630MB", "#PBS -A my-project"]),
    ],
)
def test_the_shipped_file_gives_each_queue_its_own_script(tmp_path, monkeypatch, kind, lines):
    show = 'cat ${1:+"$1"} >script; exit 1'
    file = mock_queue(tmp_path, monkeypatch, sbatch=show, bsub=show, qsub=show)
    text = (ROOT / "conf/cluster/slurm.yaml").read_text().replace("start: slurm", f"host: 127.0.0.1\nstart: {kind}")
    file.write_text(text.replace("workers: 16", "workers: 1").replace("# account", "account"))
    failure_of(file)
    assert set(lines) <= set(Path("script").read_text().splitlines())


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
