"""Sharing out a data directory's audio, so that each recording is decoded and searched for speech once."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from svkit.audio.folders import as_data_dir
from svkit.audio.utterances import AudioOptions, Survey, read_utterances
from svkit.engine.arguments import ReadsData
from svkit.engine.job import Job
from svkit.errors import counted, examples
from svkit.frontend.band import is_narrow
from svkit.io.features import runs
from svkit.lists.datadir import DataDir, Utterance
from svkit.threads import batches

if TYPE_CHECKING:
    from svkit.frontend.extractor import Extractor

TASK_SECONDS = 240.0  # each task ends in a write, which has a fixed cost
LEAST_SECONDS = 0.1  # what any utterance counts for


class ReadsRecordings(ReadsData):
    """It also takes audio with no lists: a folder or one file."""

    def load(self, value: Any, given: Mapping[str, Any]) -> DataDir:
        path = None if isinstance(value, DataDir) else Path(value)
        if path and path.exists() and not any(own.exists() for own in (path / "wav.scp", path / "utt2spk")):
            return as_data_dir(path, given.get("raw", "none"))
        return super().load(value, given)


RECORDINGS = ReadsRecordings("data", "a data directory; or a folder of audio, whose own folders are the speakers")


def warn_left_out(job: Job, data: DataDir) -> None:
    """Have the `job` name the files that `RECORDINGS` has passed over in the folder of some `data`."""
    if data.left_out:
        job.warn(
            f"left out {counted(len(data.left_out), 'file')} of another kind than audio: {examples(data.left_out)}. "
            "For A-law or mu-law with no header, give --raw."
        )


@dataclass(frozen=True)
class Extracted:
    """What one front end made of some utterances."""

    frames: np.ndarray
    counts: np.ndarray  # of each utterance's frames
    narrow: np.ndarray  # which utterances have too narrow a band

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return (
            parts[0]
            if len(parts) == 1
            else cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
        )


@dataclass(frozen=True)
class FrontEnds:
    """Front ends that hear the same audio."""

    extractors: Sequence["Extractor"]
    options: AudioOptions
    change: Callable[[np.ndarray], np.ndarray] | None = None  # what is done to each signal first

    def __call__(self, signals: list[np.ndarray]) -> list[Extracted]:
        from svkit.frontend.screen import speech_of

        rate, bands = self.options.sample_rate, {extractor.needed_hz for extractor in self.extractors}
        narrow = {hertz: np.array([hertz > 0 and is_narrow(own, rate, hertz) for own in signals]) for hertz in bands}
        signals = list(map(self.change, signals)) if self.change else signals
        speech = speech_of(signals, rate) if any(extractor.screen for extractor in self.extractors) else None
        made = []
        for extractor in self.extractors:
            dropped = narrow[extractor.needed_hz] & extractor.drops_narrow
            batch = extractor([own[:0] if drop else own for own, drop in zip(signals, dropped, strict=True)], speech)
            made.append(Extracted(batch.frames, batch.counts, narrow[extractor.needed_hz]))
        return made


def extract_all(
    job: Job, front_ends: FrontEnds, utterances: list[Utterance], survey: Survey, scratch: Path
) -> Iterator[list[Extracted]]:
    """The frames of a few utterances at a time, in their order, from each front end.

    Args:
        job: where the work runs.
        front_ends: how the audio is read, and what is made of it.
        utterances: those of a data directory.
        survey: what `check_audio` found of them.
        scratch: a folder for a temporary file, in case the utterances must be read in another order.
    """
    order, bounds = plan_tasks(utterances, survey)
    tasks = [[utterances[row] for row in order[start:stop].tolist()] for start, stop in bounds]
    made = job.map(extract, front_ends, tasks, "extracting")
    return made if (np.diff(order) > 0).all() else _reordered(made, order, scratch)


def plan_tasks(utterances: list[Utterance], survey: Survey) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """An order for the `utterances`, and where tasks begin and end in it, from the `survey` of their headers.

    The utterances of a file that cannot seek all join the first of them.
    """
    leaders = np.arange(len(utterances))
    first: dict[str, int] = {}
    for row in np.flatnonzero(~survey.seekable).tolist():
        leaders[row] = first.setdefault(utterances[row].source, row)
    order = np.argsort(leaders, kind="stable")
    starts = np.flatnonzero(np.diff(leaders[order], prepend=-1))
    seconds = np.where(survey.rates > 0, np.maximum(survey.seconds, LEAST_SECONDS), TASK_SECONDS / 4)
    cuts = np.append(starts, len(order))
    return order, [(cuts[a], cuts[b]) for a, b in runs(np.add.reduceat(seconds[order], starts), int(TASK_SECONDS))]


def extract(front_ends: FrontEnds, utterances: list[Utterance]) -> list[Extracted]:
    """One task of `extract_all`."""
    signals = read_utterances(utterances, front_ends.options)
    # A task can be far longer than planned: a command's output, or every segment of one recording.
    parts = map(front_ends, batches(signals, len, int(2 * TASK_SECONDS * front_ends.options.sample_rate)))
    return [Extracted.joined(own) for own in zip(*parts, strict=True)]


def _reordered(made: Iterable[list[Extracted]], order: np.ndarray, scratch: Path) -> Iterator[list[Extracted]]:
    """Back into the order of the ids, through a file."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        places = []
        for batch in made:
            ends = [np.cumsum(own.counts) for own in batch]
            for row in range(len(batch[0].counts)):
                places.append((file.tell(), [(own.counts[row], own.narrow[row]) for own in batch]))
                for own, end in zip(batch, ends, strict=True):
                    file.write(own.frames[end[row] - own.counts[row] : end[row]].tobytes())
        widths = [own.frames.shape[1] for own in batch]
        for row in np.argsort(order).tolist():
            file.seek(places[row][0])
            yield [
                Extracted(
                    np.frombuffer(file.read(4 * count * width), np.float32).reshape(count, width),
                    np.array([count]),
                    np.array([narrow]),
                )
                for (count, narrow), width in zip(places[row][1], widths, strict=True)
            ]
