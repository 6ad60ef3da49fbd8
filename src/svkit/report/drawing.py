"""Drawing a report's figures. matplotlib holds the GIL, so it takes a second process to use a second core."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROGRAM = f"import {__name__} as drawing; drawing.assist()"


class Drawing(NamedTuple):
    name: str
    figure: "partial[Figure]"
    formats: Sequence[str] = ("png",)


Draw = Callable[[Sequence[Drawing]], dict[str, bytes]]


def draw(drawings: Sequence[Drawing]) -> dict[str, bytes]:
    """The content of each file of the `drawings`, by its name."""
    from svkit.report.plots.style import render

    figures = ((drawing, drawing.figure()) for drawing in drawings)
    return {f"{own.name}.{format_}": render(figure, format_) for own, figure in figures for format_ in own.formats}


@contextmanager
def assisted() -> Iterator[Draw]:
    """As `draw`, but another process draws half. It starts now, to load matplotlib while this one measures."""
    environment, pipe = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, subprocess.PIPE
    command = [sys.executable, "-P", "-c", PROGRAM]
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment) as assistant,
        ThreadPoolExecutor(1) as waiting,
    ):

        def shared(drawings: Sequence[Drawing]) -> dict[str, bytes]:
            from matplotlib import rcParams

            ours, theirs = drawings[: len(drawings) // 2], drawings[len(drawings) // 2 :]
            style = {key: rcParams[key] for key in rcParams if key != "backend"}
            answer = waiting.submit(assistant.communicate, pickle.dumps((style, theirs)))
            images, sent = draw(ours), answer.result()[0]
            return images | (draw(theirs) if assistant.returncode else pickle.loads(sent))

        try:
            yield shared
        finally:
            assistant.kill()


def assist() -> None:
    """The other process. If the report's is killed, this one's input or output closes, and it ends too."""
    gc.disable()
    import matplotlib.figure

    style: Any
    style, drawings = pickle.load(sys.stdin.buffer)
    with matplotlib.rc_context(style):
        pickle.dump(draw(drawings), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the report waits for this
