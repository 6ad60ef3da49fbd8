"""Cluster files, and starting the Dask cluster that one describes. What we start always speaks TLS."""

import logging
import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from svkit.engine.parallel import usable_cores
from svkit.engine.settings import Setting
from svkit.engine.yamlfile import Node
from svkit.errors import UserError

try:
    import dask_jobqueue
    import distributed
except ImportError:
    raise UserError("A cluster needs Dask. Install svkit's `cluster` extra; in a checkout: bin/setup cluster") from None

LOOPBACK = "127.0.0.1"
QUEUES = {"slurm": "SLURMCluster", "pbs": "PBSCluster", "sge": "SGECluster", "lsf": "LSFCluster"}
TLS = {"ca": "tls_ca_file", "cert": "tls_client_cert", "key": "tls_client_key"}
WORKER_TLS = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")
KEYS = {
    "address": Setting("", "A running scheduler."),
    "start": Setting("", "The kind of cluster to start.", choices=("local", *QUEUES)),
    "workers": Setting(1, "Processes or jobs.", minimum=1, maximum=100_000),
    "threads": Setting(1, "Threads of each worker.", minimum=1, maximum=4096),
    "host": Setting("", "The address at which the nodes reach this machine."),
    "wait": Setting(3600.0, "Seconds to wait for the first worker.", above=0),
}
# Dask's web pages have no password, and listen on every address even when they are off.
NO_DASHBOARD = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}


@dataclass(frozen=True)
class ClusterFile:
    path: Path
    address: str = ""
    start: str = ""
    workers: int = field(default_factory=usable_cores)
    threads: int = 1
    host: str = ""
    wait: float = 3600.0
    tls: dict[str, str] = field(default_factory=dict)  # ca, cert and key, each a path or the PEM text
    job: dict[str, Any] = field(default_factory=dict)  # for dask-jobqueue

    @classmethod
    def read(cls, path: Path) -> Self:
        root = Node.read(path)
        entries, values = root.mapping([*KEYS, "tls", "job"]), dict[str, Any]()
        if tls := entries.pop("tls", None):
            values["tls"] = {key: node.text() for key, node in tls.mapping(TLS).items()}
        if job := entries.pop("job", None):
            values["job"] = {key.replace("-", "_"): node.plain() for key, node in job.mapping().items()}
        values |= {key: node.parsed(key, KEYS[key]) for key, node in entries.items()}
        if bool(values.get("address")) == bool(values.get("start")):
            root.fail("a cluster file has either `address` or `start`. See conf/cluster/.")
        return cls(path, **values)


@contextmanager
def running_scheduler(wanted: ClusterFile) -> Iterator[tuple[str, distributed.Security]]:
    """The scheduler's address, and a client's credentials."""
    if wanted.address:
        yield wanted.address, distributed.Security(**{TLS[key]: value for key, value in wanted.tls.items()})
    elif wanted.start == "local":
        with _start_local(wanted) as cluster:
            yield cluster.scheduler_address, cluster.security
    else:
        # The jobs read their keys from the shared file system, in a folder that only this user can open.
        with (
            tempfile.TemporaryDirectory(
                prefix=".svkit-keys-", dir=wanted.job.get("shared_temp_directory", ".")
            ) as keys,
            _start_jobs(wanted, Path(keys).resolve()) as cluster,
        ):
            cluster.scale(jobs=wanted.workers)
            yield cluster.scheduler_address, cluster.security


def connection_file(wanted: ClusterFile, address: str, security: distributed.Security) -> str:
    """The text of a cluster file that names a scheduler which is now running."""
    tls = {key: getattr(security, name) for key, name in TLS.items()}
    sizes = {"workers": wanted.workers, "threads": wanted.threads, "wait": wanted.wait}
    return yaml.safe_dump({"address": address, **sizes, "tls": {key: value for key, value in tls.items() if value}})


def _start_local(wanted: ClusterFile) -> distributed.LocalCluster:
    return distributed.LocalCluster(
        n_workers=wanted.workers,
        threads_per_worker=wanted.threads,
        processes=True,
        host=LOOPBACK,
        security=True,
        scheduler_kwargs=NO_DASHBOARD,
        dashboard_address=NO_DASHBOARD["dashboard_address"],
        worker_dashboard_address=NO_DASHBOARD["dashboard_address"],
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


def _start_jobs(wanted: ClusterFile, keys: Path) -> Any:
    worker_arguments = ["--no-dashboard", "--dashboard-address", NO_DASHBOARD["dashboard_address"]]
    if wanted.host == LOOPBACK:
        worker_arguments += ["--host", LOOPBACK]
    options: dict[str, Any] = {"cores": wanted.threads, "processes": 1, "memory": "4GB", **wanted.job}
    options.setdefault("python", shlex.quote(sys.executable))
    options["worker_extra_args"] = worker_arguments + options.get("worker_extra_args", [])
    queue = getattr(dask_jobqueue, QUEUES[wanted.start])
    try:
        return queue(
            job_cls=_quoting_keys(queue.job_cls),
            security=_stored_keys(keys),
            protocol="tls://",
            scheduler_options={"host": wanted.host or socket.gethostname(), **NO_DASHBOARD},
            **options,
        )
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{wanted.path}: dask-jobqueue could not start the cluster: {error}") from None


def _stored_keys(folder: Path) -> distributed.Security:
    """New keys, of which the workers' are files in the folder."""
    security = distributed.Security.temporary()
    for name in WORKER_TLS:
        (folder / name).write_text(getattr(security, name))
        setattr(security, name, str(folder / name))
    return security


def _quoting_keys(job: Any) -> type:
    """dask-jobqueue pastes the keys' paths into a shell script as they are."""

    class QuotingJob(job):
        def __init__(self, *arguments: Any, security: distributed.Security, **options: Any) -> None:
            quoted = distributed.Security(**{name: shlex.quote(getattr(security, name)) for name in WORKER_TLS})
            super().__init__(*arguments, security=quoted, **options)

    return QuotingJob
