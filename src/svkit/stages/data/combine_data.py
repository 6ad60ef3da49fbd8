"""Join data directories.

An id that is in several must mean the same in each. The paths in OUT are absolute.

Example:
  svk combine-data data/switchboard data/sre04 data/ubm
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from svkit.engine.arguments import AUDIO_ROOT, ReadsData
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError, examples
from svkit.lists.datadir import DataDir
from svkit.stages.data._preparation import OUT, save_data

T = TypeVar("T")


@stage(NoSettings, ReadsData("data", "data directories", many=True), OUT, AUDIO_ROOT)
def run(job: Job, settings: NoSettings, data: list[DataDir], out: Path, **_: object) -> str:
    _union(data, "recording", lambda part: ((u.recording, u.source) for u in part.utterances))
    utterances = _union(data, "utterance", lambda part: ((u.id, u) for u in part.utterances))
    genders = _union(data, "speaker", lambda part: part.spk2gender.items())
    channels = _union(data, "utterance", lambda part: part.utt2channel.items())
    sessions = _union(data, "utterance", lambda part: part.utt2session.items())
    models = {}
    if any(part.model2utt for part in data):
        models = _union(data, "model", lambda part: ((m, [u.id for u in own]) for m, own in part.models().items()))

    for name, labels, ids in [
        ("spk2gender", genders, {u.speaker for u in utterances.values()}),
        ("utt2channel", channels, set(utterances)),
        ("utt2session", sessions, set(utterances)),
    ]:
        if labels and (missing := sorted(ids - set(labels))):
            job.warn(f"{name} is left out, because no input has it for {examples(missing)}")
            labels.clear()
    joined = DataDir(sorted(utterances.values()), genders, models, channels, utt2session=sessions)
    return save_data(job, out, joined, data)


def _union(parts: list[DataDir], noun: str, entries: Callable[[DataDir], Iterable[tuple[str, T]]]) -> dict[str, T]:
    first: dict[str, tuple[T, Path]] = {}
    for part in parts:
        for name, value in entries(part):
            if first.setdefault(name, (value, part.path))[0] != value:
                raise UserError(
                    f"the {noun} '{name}' is not the same in {first[name][1]} and in {part.path}. Rename it in one."
                )
    return {name: value for name, (value, _) in first.items()}
