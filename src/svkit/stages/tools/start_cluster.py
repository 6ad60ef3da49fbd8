"""Start a Dask cluster and keep it for several stages.

A stage that is given a cluster file starts and stops the cluster itself. To queue only once, run this in the
background and give the stages its OUT. Recipes do so. Stop it with Ctrl-C or `kill`.

Example:
  svk start-cluster conf/cluster/slurm.yaml exp/cluster.yaml &
"""

import os
import time
from pathlib import Path

from svkit.engine.arguments import ReadsFile, Switch, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.atomic import replacing


@stage(
    NoSettings,
    ReadsFile("file", "a cluster file"),
    WritesFile("out", "a cluster file with the address and the keys, there while the cluster runs"),
    Switch("with_parent", "Also stop when the process that started this one is gone.", option=True),
)
def run(job: Job, settings: NoSettings, file: Path, out: Path, with_parent: bool) -> None:
    parent = os.getppid()
    from svkit.engine.launch import ClusterFile, connection_file, running_scheduler

    wanted = ClusterFile.read(file)
    with running_scheduler(wanted) as (address, security):
        with replacing(out) as temporary:
            temporary.touch(mode=0o600)
            temporary.write_text(connection_file(wanted, address, security))
        job.cleanup.callback(out.unlink, missing_ok=True)
        job.note(f"the scheduler is at {address}; give stages --cluster {out}")
        while not with_parent or os.getppid() == parent:
            time.sleep(1)
