"""The parallel map, on Dask. Workers read their own slices, so they need the same file system and svkit."""

import io
import pickle
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svkit import __version__
from svkit.engine.launch import ClusterFile, Scheduler, running_scheduler  # first: it says so when Dask is missing
from svkit.engine.parallel import Outcome, Shared, Task, in_order
from svkit.errors import UserError
from svkit.registry import load_plugins

import distributed  # isort: skip

TASKS_PER_THREAD = 4
LOST = (distributed.client.FutureCancelledError, distributed.client.ClosedClientError, distributed.comm.CommClosedError)


@dataclass(frozen=True)
class Watched:
    """A task's future. Dask would wait for ever after the last worker has gone."""

    future: distributed.Future
    check: Callable[[], object]

    def result(self) -> Any:
        while not self.future.done():
            with suppress(TimeoutError):
                return self.future.result(timeout=1)
            self.check()
        return self.future.result()

    def cancel(self) -> None:
        with suppress(*LOST, OSError, RuntimeError):
            self.future.cancel()


class Cluster:
    def __init__(self, client: distributed.Client, expected_threads: int, check: Callable[[], object]) -> None:
        self._client, self._check = client, check
        self._expected_threads = expected_threads  # queued workers may join in mid-pass

    def map(
        self, function: Callable[[Shared, Task], Outcome], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Outcome]:
        client, name = self._client, f"svkit-{uuid.uuid4().hex}"

        def submit(task: Task) -> Watched:
            return Watched(client.submit(_run, name, _pickled(task), pure=False), self._check)

        try:
            window = TASKS_PER_THREAD * max(self._expected_threads, sum(client.nthreads().values()))
            client.register_plugin(Work(_pickled((function, shared))), name=name)
            yield from in_order(submit, tasks, window)
        except distributed.KilledWorker as error:
            raise UserError(f"A task killed every worker that tried it. Give them more memory. ({error})") from None
        except LOST as error:
            self._check()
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
        load_plugins()
        self.function, self.shared = pickle.loads(self.payload)
        self.payload = b""


@contextmanager
def connect(path: Path) -> Iterator[Cluster]:
    """The cluster that the file at `path` names, or one that is started as it describes and stopped afterwards."""
    wanted = ClusterFile.read(path)
    with running_scheduler(wanted) as scheduler, ExitStack() as cleanup:
        address, timeout = scheduler.address, min(wanted.wait, 30)
        try:
            client = distributed.Client(address, security=scheduler.security, set_as_default=False, timeout=timeout)
            _wait_for_a_worker(cleanup.enter_context(client), scheduler, wanted)
        except (OSError, ValueError, RuntimeError, *LOST) as error:
            scheduler.check()
            raise UserError(f"{path}: no Dask scheduler answers at {address} ({error}). Start it first.") from None
        yield Cluster(client, wanted.workers * wanted.threads, scheduler.check)


def _wait_for_a_worker(client: distributed.Client, scheduler: Scheduler, wanted: ClusterFile) -> None:
    deadline = time.monotonic() + wanted.wait
    while not client.nthreads():
        scheduler.check()
        if time.monotonic() > deadline:
            raise UserError(f"{wanted.path}: no worker came in {wanted.wait:g} s. Look at the queue, or raise `wait`.")
        time.sleep(0.2)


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
