"""Running the pending nodes in one process, independent ones side by side."""

import ctypes
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from svkit.atomic import remove_leftovers
from svkit.engine.blas import one_blas_thread
from svkit.engine.job import Job
from svkit.experiment.commands import command_line
from svkit.experiment.display import Display
from svkit.experiment.graph import Node
from svkit.experiment.survey import Survey

if TYPE_CHECKING:
    from svkit.engine.cluster import Cluster

MOST_AT_ONCE = 4  # each holds its own models, and more would only wait for HDF5's one lock
# Two threads that enter one of these packages by different modules can each get the other's half-loaded one.
LOADED_FIRST = ("svkit.jit", "scipy.linalg")


def make_pending(survey: Survey, display: Display) -> None:
    """Run the nodes that a `survey` found pending. The first failure stops the others."""
    threads, waiting = survey.options.threads, list(survey.pending)
    running: dict[Future[None], list[Node]] = {}
    for module in LOADED_FIRST:
        import_module(module)
    with (
        one_blas_thread(),
        _cluster(survey) as workers,
        display.counting(len(waiting)),
        ThreadPoolExecutor(threads) as pool,
        ThreadPoolExecutor(MOST_AT_ONCE) as stages,
    ):
        try:
            while waiting or running:
                while len(running) < min(threads, MOST_AT_ONCE) and (batch := _next_batch(survey, waiting)):
                    waiting = [node for node in waiting if node not in batch]
                    running[stages.submit(_make, survey, batch, pool, workers, display)] = batch
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    for node in running.pop(future):
                        survey.finish(node)
                        del survey.pending[node]
                        display.advance()
        except BaseException:
            display.stopping.set()
            raise
    _return_free_memory()


def _cluster(survey: Survey) -> AbstractContextManager["Cluster | None"]:
    """One for all the nodes, so that its workers queue once."""
    if not (survey.options.cluster and any(node.stage.heavy for node in survey.pending)):
        return nullcontext()
    from svkit.engine.cluster import connect

    return connect(survey.options.cluster)


def _return_free_memory() -> None:
    """glibc keeps what each thread has freed, and the report would come on top of that."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _next_batch(survey: Survey, waiting: list[Node]) -> list[Node]:
    """The first node that is ready, with those of its stage that it can share work with."""
    ready = (node for node in waiting if not any(other in survey.pending for other in (*node.parents, node.twin)))
    first = next(ready, None)
    if first is None:
        return []
    return [first, *(node for node in ready if node.stage is first.stage)] if first.stage.together else [first]


def _make(survey: Survey, batch: list[Node], pool: Executor, workers: "Cluster | None", display: Display) -> None:
    exp, options, calls = survey.plan.folder.path, survey.options, []
    with ExitStack() as logs:
        for node in batch:
            remove_leftovers(node.path)
            given, force = survey.given(node), survey.is_forced(node)
            log = exp / "log" / f"{'-'.join(node.path.relative_to(exp).parts).removesuffix('.h5')}.log"
            job = Job(node.stage.name, options.threads, force=force, pool=pool, workers=workers)
            job.console = logs.enter_context(display.logged(log, command_line(node.stage, node.settings, given)))
            job.cluster = options.cluster if node.stage.heavy else None
            job.reuse = node.twin.path if node.twin and node.twin.path.exists() else options.reuse
            calls.append((job, node.stage_settings(), given))
        batch[0].stage.make(calls)
