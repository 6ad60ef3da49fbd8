"""Ctrl-C does not wait for a task that never looks up."""

import signal
import subprocess
import sys
import time

import pytest

from tests.support import svk

PLUGIN = """
import pathlib, time
from svkit.engine.arguments import WritesArchive
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage

def work(_, task):
    pathlib.Path("begun").touch()
    time.sleep(600)

@stage(NoSettings, WritesArchive("out", "", "scores"))
def run(job, settings, out):
    list(job.map(work, None, [1, 2]))
"""


@pytest.mark.parametrize("command", ["slow a.h5 --threads 2", "together lines"])
def test_a_long_task_is_left_behind_and_leaves_no_file(tmp_path, command):
    (tmp_path / "slow.py").write_text(PLUGIN)
    (tmp_path / "lines").write_text("svk slow a.h5 --threads 2\n# a comment\nsvk slow 'b c.h5'\n")
    process = subprocess.Popen(
        [sys.executable, "-m", "svkit", "--plugin", "slow.py", *command.split()],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    while not (tmp_path / "begun").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["begun", "lines", "slow.py"]


def test_a_signal_that_arrives_in_a_finaliser_is_not_lost(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import signal, time\nclass Brief:\n  def __del__(self): signal.raise_signal(15)\nBrief()\ntime.sleep(30)"
    )
    svk("--plugin", tmp_path / "mine.py", "list-systems", status=143)


def test_a_line_that_cannot_run_with_others_is_named(tmp_path):
    assert "-:2: No closing quotation" in svk("together", "-", input="\nsvk info 'a", status=2).stderr
    assert "`svk info` makes no archive" in svk("together", "-", input="svk info a.h5", status=2).stderr
