"""What every corpus becomes: data directories, and trials between two of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from svkit.errors import counted
from svkit.io.datadir import DataDir, Utterance
from svkit.io.prepared import File, data_files, list_file

Trial = tuple[str, str, bool]  # model, test utterance, target
Warn = Callable[[str], None]
Key = TypeVar("Key")
MAX_NAME = 100


@dataclass(frozen=True)
class Protocol:
    """Data directories, trial lists and other files, each under its path in the output."""

    parts: dict[str, DataDir]
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    extra: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was found and chosen, for the user to check

    def files(self) -> Iterator[File]:
        for name, data in self.parts.items():
            yield from data_files(data, name)
        for name, trials in self.trials.items():
            yield trial_file(name, trials)
        yield from self.extra

    def describe(self) -> str:
        parts = [f"{name}: {data.describe()}" for name, data in self.parts.items()]
        return "; ".join(parts + [f"{name}: {describe_trials(trials)}" for name, trials in self.trials.items()])


def recording(id_: str, speaker: str, path: object, channel: int | None = None) -> Utterance:
    """An utterance that is a whole file, or one side of it."""
    return Utterance(id_, speaker, id_, str(path), channel)


def unique_ids(names: dict[Key, str]) -> dict[Key, str]:
    """The values as single words, numbered where two would be the same."""
    ids, taken = {}, set()
    for key, name in names.items():
        word = id_ = re.sub(r"[^\w.+-]", "_", unicodedata.normalize("NFC", name).replace("/", "-"))[:MAX_NAME]
        number = 1
        while id_ in taken:
            number += 1
            id_ = f"{word}~{number}"
        taken.add(id_)
        ids[key] = id_
    return ids


def data_dir(
    utterances: Iterable[Utterance],
    genders: Mapping[str, str] | None = None,
    models: Mapping[str, list[str]] | None = None,
) -> DataDir:
    ordered = sorted(set(utterances))
    return DataDir(ordered, {u.speaker: genders[u.speaker] for u in ordered} if genders else {}, dict(models or {}))


def all_trials(enroll: DataDir, test: DataDir, *, same_gender: bool) -> list[Trial]:
    """Every model against every test utterance, or against those of its own gender."""
    speakers = {model: utterances[0].speaker for model, utterances in enroll.models().items()}
    return [
        (model, utterance.id, speaker == utterance.speaker)
        for model, speaker in speakers.items()
        for utterance in test.utterances
        if not same_gender or enroll.spk2gender[speaker] == test.spk2gender[utterance.speaker]
    ]


def trial_file(name: str, trials: Iterable[Trial]) -> File:
    return list_file(name, ((model, id_, "target" if target else "nontarget") for model, id_, target in sorted(trials)))


def describe_trials(trials: list[Trial]) -> str:
    targets = sum(target for _, _, target in trials)
    return f"{counted(len(trials), 'trial')} ({targets:,} target, {len(trials) - targets:,} non-target)"
