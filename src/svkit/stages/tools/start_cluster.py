"""Start a Dask cluster and keep it for several stages.

A stage that is given a cluster file starts and stops the cluster itself. To queue only once, run this in the
background and give the stages its OUT. Recipes do so. Stop it with Ctrl-C or `kill`.

Example:
  svk start-cluster conf/cluster/slurm.yaml exp/cluster.yaml &
"""

import os
import sys
import time
from pathlib import Path

from svkit.atomic import replacing
from svkit.engine.arguments import ReadsFile, Switch, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError


@stage(
    NoSettings,
    ReadsFile("file", "a cluster file"),
    WritesFile("out", "a cluster file with the address and the keys, there while the cluster runs"),
    Switch("with_parent", "Also stop when the process that started this one is gone.", option=True),
)
def run(job: Job, settings: NoSettings, file: Path, out: Path, with_parent: bool) -> None:
    parent = os.getppid()
    from svkit.engine.launch import ClusterFile, connection_file, failure_file, running_scheduler

    wanted = ClusterFile.read(file)
    with running_scheduler(wanted) as scheduler:
        _write_private(out, connection_file(wanted, scheduler))
        job.note(f"the scheduler is at {scheduler.address}; give stages --cluster {out}")
        try:
            while not with_parent or os.getppid() == parent:
                scheduler.check()
                time.sleep(0.5)
        except UserError as error:
            _write_private(out, failure_file(error))  # the stages that wait read it
            raise
        finally:
            if not isinstance(sys.exception(), UserError):
                out.unlink(missing_ok=True)


def _write_private(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.touch(mode=0o600)
        temporary.write_text(text)
