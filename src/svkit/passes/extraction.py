"""Sharing out a data directory's audio, so that each recording is decoded once."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from svkit.engine.job import Job
from svkit.frontend.batch import Batch
from svkit.io.audio import AudioOptions, Survey, read_utterances
from svkit.io.datadir import Utterance
from svkit.io.features import runs

TASK_SECONDS = 240.0  # each task ends in a write, which has a fixed cost
LEAST_SECONDS = 0.1  # what any utterance counts for

FrontEnd = Callable[[Sequence[np.ndarray]], Batch]
Frames = tuple[np.ndarray, np.ndarray]  # and the count of each utterance


def extract_all(
    job: Job, front_end: FrontEnd, options: AudioOptions, utterances: list[Utterance], survey: Survey, scratch: Path
) -> Iterator[Frames]:
    """The frames of the utterances, in their order."""
    order, bounds = plan_tasks(utterances, survey)
    tasks = [[utterances[row] for row in order[start:stop].tolist()] for start, stop in bounds]
    batches = job.map(extract, (front_end, options), tasks, "extracting")
    return batches if (np.diff(order) > 0).all() else _reordered(batches, order, scratch)


def plan_tasks(utterances: list[Utterance], survey: Survey) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """An order of work, and its cuts. The utterances of a source that cannot seek all join the first of them."""
    leaders = np.arange(len(utterances))
    first: dict[str, int] = {}
    for row in np.flatnonzero(~survey.seekable).tolist():
        leaders[row] = first.setdefault(utterances[row].source, row)
    order = np.argsort(leaders, kind="stable")
    starts = np.flatnonzero(np.diff(leaders[order], prepend=-1))
    seconds = np.where(survey.rates > 0, np.maximum(survey.seconds, LEAST_SECONDS), TASK_SECONDS / 4)
    cuts = np.append(starts, len(order))
    return order, [(cuts[a], cuts[b]) for a, b in runs(np.add.reduceat(seconds[order], starts), int(TASK_SECONDS))]


def extract(shared: tuple[FrontEnd, AudioOptions], utterances: list[Utterance]) -> Frames:
    front_end, options = shared
    signals = read_utterances(utterances, options)
    batches = [front_end(group) for group in _groups(signals, 2 * TASK_SECONDS * options.sample_rate)]
    frames = batches[0].frames if len(batches) == 1 else np.concatenate([batch.frames for batch in batches])
    return frames, np.concatenate([batch.counts for batch in batches])


def _groups(signals: Iterable[np.ndarray], samples: float) -> Iterator[list[np.ndarray]]:
    """A task can be far longer than planned: a command's output, or every segment of one recording."""
    group, held = [], 0
    for signal in signals:
        group.append(signal)
        if (held := held + len(signal)) >= samples:
            yield group
            group, held = [], 0
    if group:
        yield group


def _reordered(batches: Iterable[Frames], order: np.ndarray, scratch: Path) -> Iterator[Frames]:
    """Back into the order of the ids, through a file."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        counts = []
        for frames, batch_counts in batches:
            file.write(frames.tobytes())
            counts.append(batch_counts)
        spans = np.array(list(pairwise(np.cumsum([0, *np.concatenate(counts)]))))[np.argsort(order)]
        row_bytes = frames.itemsize * frames.shape[1]
        for start, stop in spans:
            file.seek(start * row_bytes)
            own = np.frombuffer(file.read((stop - start) * row_bytes), frames.dtype)
            yield own.reshape(-1, frames.shape[1]), np.array([stop - start])
