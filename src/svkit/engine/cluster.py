"""The parallel map, on Dask. Workers read their own slices, so they need the same file system and svkit."""

import io
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from svkit import __version__
from svkit.engine.launch import ClusterFile, running_scheduler  # first: it says so when Dask is missing
from svkit.engine.parallel import Result, Shared, Task, in_order
from svkit.errors import UserError

import distributed  # isort: skip

TASKS_PER_THREAD = 4


class Cluster:
    def __init__(self, client: distributed.Client, expected_threads: int) -> None:
        self._client = client
        self._expected_threads = expected_threads  # queued workers may join in mid-pass

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Result]:
        client, name = self._client, f"svkit-{uuid.uuid4().hex}"
        window = TASKS_PER_THREAD * max(self._expected_threads, sum(client.nthreads().values()))
        client.register_plugin(Work(_pickled((function, shared))), name=name)
        try:
            yield from in_order(lambda task: client.submit(_run, name, _pickled(task), pure=False), tasks, window)
        except distributed.KilledWorker as error:
            raise UserError(f"A task killed every worker that tried it. Give them more memory. ({error})") from None
        except distributed.client.FutureCancelledError as error:
            raise UserError(f"The cluster dropped a task. Check its scheduler, and run again. ({error})") from None
        finally:
            with suppress(Exception):  # the scheduler may be gone, and then that is the error to report
                client.unregister_worker_plugin(name)


class Work(distributed.WorkerPlugin):
    """A pass's function and model. As a plugin it reaches each worker once, late and restarted ones too."""

    def __init__(self, payload: bytes) -> None:
        self.payload, self.version = payload, __version__

    def setup(self, worker: distributed.Worker) -> None:
        import scipy.linalg  # noqa: F401 (the kernels use its BLAS, which must be loaded to be limited)
        from threadpoolctl import threadpool_limits

        if self.version != __version__:
            raise UserError(f"A worker has svkit {__version__}, and this is {self.version}. Install the same one.")
        threadpool_limits(1)
        self.function, self.shared = pickle.loads(self.payload)
        self.payload = b""


@contextmanager
def connect(path: Path) -> Iterator[Cluster]:
    """The cluster that the file names, or one that is started as it describes and stopped afterwards."""
    wanted = ClusterFile.read(path)
    with running_scheduler(wanted) as (address, security):
        try:
            client = distributed.Client(address, security=security, set_as_default=False, timeout=min(wanted.wait, 30))
        except (OSError, ValueError, RuntimeError) as error:
            raise UserError(f"{path}: no Dask scheduler answers at {address} ({error}). Start it first.") from None
        with client:
            try:
                client.wait_for_workers(1, timeout=wanted.wait)
            except TimeoutError:
                raise UserError(
                    f"{path}: no worker came in {wanted.wait:g} s. Check the queue and the jobs' logs, or raise `wait`."
                ) from None
            yield Cluster(client, wanted.workers * wanted.threads)


def _run(name: str, task: bytes) -> Any:
    work: Any = distributed.get_worker().plugins[name]
    return work.function(work.shared, pickle.loads(task))


def _pickled(value: object) -> bytes:
    """With absolute paths, since a worker has a current folder of its own."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {type(Path()): lambda path: (Path, (str(path.absolute()),))}
    pickler.dump(value)
    return buffer.getvalue()
