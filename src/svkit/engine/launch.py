"""Cluster files, and starting the Dask cluster that one describes. What we start always speaks TLS."""

import logging
import shlex
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from svkit.engine.parallel import usable_cores
from svkit.engine.settings import Setting
from svkit.engine.yamlfile import YamlValue
from svkit.errors import UserError

NO_DASK = "A cluster needs Dask. Install svkit's `cluster` extra; in a checkout: bin/setup cluster"
try:
    import distributed
except ImportError:
    raise UserError(NO_DASK) from None

from svkit.engine.queues import QUEUES, WORKER_TLS, Jobs, job_options  # noqa: E402

LOOPBACK = "127.0.0.1"
TLS = {"ca": "tls_ca_file", "cert": "tls_client_cert", "key": "tls_client_key"}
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
        root = YamlValue.read(path)
        entries, values = root.mapping([*KEYS, "tls", "job", "failure"]), dict[str, Any]()
        if failure := entries.get("failure"):  # start-cluster leaves it for the stages
            raise UserError(failure.text())
        if tls := entries.pop("tls", None):
            values["tls"] = {key: node.text() for key, node in tls.mapping(TLS).items()}
        if job := entries.pop("job", None):
            values["job"] = {key.replace("-", "_"): node.plain() for key, node in job.mapping().items()}
        values |= {key: node.parsed(key, KEYS[key]) for key, node in entries.items()}
        if bool(values.get("address")) == bool(values.get("start")):
            root.fail("a cluster file has either `address` or `start`. See conf/cluster/.")
        return cls(path, **values)


@dataclass(frozen=True)
class Scheduler:
    address: str
    security: distributed.Security  # a client's credentials
    check: Callable[[], object]  # raises a UserError once it is known that no worker will come


@contextmanager
def running_scheduler(wanted: ClusterFile) -> Iterator[Scheduler]:
    """The scheduler that is `wanted`. One that has to be started is stopped afterwards."""
    if wanted.address:
        security = distributed.Security(**{TLS[key]: value for key, value in wanted.tls.items()})
        yield Scheduler(wanted.address, security, lambda: wanted.path.is_file() and ClusterFile.read(wanted.path))
    elif wanted.start == "local":
        with _start_local(wanted) as cluster:
            yield Scheduler(cluster.scheduler_address, cluster.security, lambda: None)
    else:
        # The jobs read their keys from the shared file system, in a folder that only this user can open.
        shared = wanted.job.get("shared_temp_directory", ".")
        with tempfile.TemporaryDirectory(prefix=".svkit-keys-", dir=shared, ignore_cleanup_errors=True) as keys:
            jobs = Jobs(QUEUES[wanted.start], Path(keys).resolve(), wanted.path)
            with _start_jobs(wanted, jobs) as cluster:
                cluster.scale(jobs=wanted.workers)
                jobs.wait_for_answers(wanted.workers, wanted.wait)
                workers = cluster.scheduler.workers
                yield Scheduler(cluster.scheduler_address, cluster.security, lambda: jobs.check(bool(workers)))


def connection_file(wanted: ClusterFile, scheduler: Scheduler) -> str:
    """The text of a cluster file that names the `scheduler`, which is now running as `wanted`."""
    address, tls = scheduler.address, {key: getattr(scheduler.security, name) for key, name in TLS.items()}
    sizes = {"workers": wanted.workers, "threads": wanted.threads, "wait": wanted.wait}
    return yaml.safe_dump({"address": address, **sizes, "tls": {key: value for key, value in tls.items() if value}})


def failure_file(error: UserError) -> str:
    """The text of a cluster file that gives this `error` to whoever reads it."""
    return yaml.safe_dump({"failure": str(error)})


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


def _start_jobs(wanted: ClusterFile, jobs: Jobs) -> Any:
    worker_arguments = ["--no-dashboard", "--dashboard-address", NO_DASHBOARD["dashboard_address"]]
    if wanted.host == LOOPBACK:
        worker_arguments += ["--host", LOOPBACK]
    options: dict[str, Any] = {"cores": wanted.threads, "processes": 1, "memory": "4GB", **wanted.job}
    options.setdefault("python", shlex.quote(sys.executable))
    options["worker_extra_args"] = worker_arguments + options.get("worker_extra_args", [])
    queue = _jobqueue_class(jobs.queue.cluster)
    try:
        return queue(
            job_cls=jobs.watched(queue.job_cls),
            security=_stored_keys(jobs.folder),
            protocol="tls://",
            scheduler_options={"host": wanted.host or socket.gethostname(), **NO_DASHBOARD},
            **job_options(wanted.start, options),
        )
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{wanted.path}: dask-jobqueue could not start the cluster: {error}") from None


def _jobqueue_class(name: str) -> Any:
    """On import, dask-jobqueue takes over Ctrl-C, which would then exit with 0."""
    ours = signal.getsignal(signal.SIGINT)
    try:
        import dask_jobqueue
    except ImportError:
        raise UserError(NO_DASK) from None
    if signal.getsignal(signal.SIGINT) is not ours:
        signal.signal(signal.SIGINT, ours)
    return getattr(dask_jobqueue, name)


def _stored_keys(folder: Path) -> distributed.Security:
    """New keys, of which the workers' are files in the folder."""
    security = distributed.Security.temporary()
    for name in WORKER_TLS:
        (folder / name).write_text(getattr(security, name))
        setattr(security, name, str(folder / name))
    return security
