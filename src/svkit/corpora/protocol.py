"""What every corpus becomes: data directories, and trials between two of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from svkit.errors import counted
from svkit.lists.datadir import CAUTIONS, DataDir, Utterance
from svkit.lists.prepared import File, data_files, list_file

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
    cautions: list[str] = field(default_factory=list)  # sentences on why its error rates may mislead

    def with_sessions(self, sessions: Mapping[str, str]) -> Self:
        """The same, with the `sessions` of the enrolled and the tested utterances, which are given by their ids."""
        sides = {name: self.parts[name] for name in ("enroll", "test")}
        known = {n: replace(d, utt2session={u.id: sessions[u.id] for u in d.utterances}) for n, d in sides.items()}
        return replace(self, parts=self.parts | known)

    def files(self) -> Iterator[File]:
        for name, data in self.parts.items():
            yield from data_files(data, name)
        for name, trials in self.trials.items():
            yield trial_file(name, trials)
        yield from self.extra
        if self.cautions:
            yield list_file(CAUTIONS, ([caution] for caution in self.cautions))

    def describe(self) -> str:
        parts = [f"{name}: {data.describe()}" for name, data in self.parts.items()]
        return "; ".join(parts + [f"{name}: {describe_trials(trials)}" for name, trials in self.trials.items()])


def recording(id_: str, speaker: str, path: object, channel: int | None = None) -> Utterance:
    """The utterance `id_` of a `speaker` that is the whole file at `path`, or one `channel` of it."""
    return Utterance(id_, speaker, id_, str(path), channel)


def unique_ids(names: dict[Key, str]) -> dict[Key, str]:
    """The values of `names` as single words, numbered where two would be the same."""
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


def session_words(sessions: Mapping[str, str]) -> dict[str, str]:
    """The `sessions` of utterances as single words. Those without a name count as one, which flatters no result."""
    words = unique_ids({name: name or "unnamed" for name in sorted(set(sessions.values()))})
    return {id_: words[name] for id_, name in sessions.items()}


def data_dir(
    utterances: Iterable[Utterance],
    genders: Mapping[str, str] | None = None,
    models: Mapping[str, list[str]] | None = None,
) -> DataDir:
    """The `utterances`, with their speakers' `genders` and the `models` that they make up."""
    ordered = sorted(set(utterances))
    return DataDir(ordered, {u.speaker: genders[u.speaker] for u in ordered} if genders else {}, dict(models or {}))


def all_trials(enroll: DataDir, test: DataDir, *, same_gender: bool) -> list[Trial]:
    """Every model of `enroll` against every utterance of `test`, or with `same_gender` against those of its own."""
    speakers = {model: utterances[0].speaker for model, utterances in enroll.models().items()}
    return [
        (model, utterance.id, speaker == utterance.speaker)
        for model, speaker in speakers.items()
        for utterance in test.utterances
        if not same_gender or enroll.spk2gender[speaker] == test.spk2gender[utterance.speaker]
    ]


def alternating_groups(enroll: DataDir) -> File:
    """A spk2group in which the speakers of `enroll`, in the order of gender and id, are dev and eval in turn."""
    ordered = sorted(enroll.speakers(), key=lambda name: (enroll.spk2gender[name], name))
    return list_file("spk2group", sorted((name, ("dev", "eval")[number % 2]) for number, name in enumerate(ordered)))


def trial_file(name: str, trials: Iterable[Trial]) -> File:
    """The `trials` as a list with this `name`."""
    return list_file(name, ((model, id_, "target" if target else "nontarget") for model, id_, target in sorted(trials)))


def describe_trials(trials: list[Trial]) -> str:
    """How many `trials` there are of each kind."""
    targets = sum(target for _, _, target in trials)
    return f"{counted(len(trials), 'trial')} ({targets:,} target, {len(trials) - targets:,} non-target)"
