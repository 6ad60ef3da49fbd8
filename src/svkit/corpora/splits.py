"""Dividing the speakers of a corpus that comes without a protocol."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from svkit.corpora.protocol import Protocol, all_trials, data_dir
from svkit.corpora.sampling import in_turns, shuffled
from svkit.errors import UserError, counted
from svkit.lists.datadir import DataDir, Utterance

Speakers = dict[str, list[list[Utterance]]]  # each speaker's sessions
MIN_TRAINING_SPEAKERS = 4
BACKGROUND_PER_SPEAKER = 8  # a bounded background takes fewer speakers rather than fewer utterances than this


@dataclass(frozen=True)
class Limits:
    """The most that a split takes."""

    anchors: int
    per_speaker: int
    background: int
    seed: int


def by_session(utterances: Iterable[tuple[Utterance, str]]) -> Speakers:
    """Each speaker's sessions, from `utterances` that are each paired with a session's name."""
    speakers: dict[str, dict[str, list[Utterance]]] = {}
    for utterance, session in sorted(utterances):
        speakers.setdefault(utterance.speaker, {}).setdefault(session, []).append(utterance)
    return {name: list(sessions.values()) for name, sessions in speakers.items()}


def training_parts(speakers: Speakers, limits: Limits, genders: Mapping[str, str] | None = None) -> dict[str, DataDir]:
    """Anchors and background, of different `speakers` with these `genders`, within the `limits`.

    Speakers with one utterance are of more use as anchors.
    """
    if len(speakers) < MIN_TRAINING_SPEAKERS:
        raise UserError(
            f"found {counted(len(speakers), 'speaker')} outside the trials, and training needs at least "
            f"{MIN_TRAINING_SPEAKERS}. Add the corpus's training part."
        )
    spread = sorted(
        (in_turns(speakers[name]) for name in shuffled(speakers, limits.seed)), key=lambda own: len(own) > 1
    )
    count = min(limits.anchors, len(spread) // 2)
    anchors = [utterance for own in spread[:count] for utterance in own[: limits.per_speaker]]
    others = spread[count:][-max(2, limits.background // BACKGROUND_PER_SPEAKER) :]
    return {
        "anchors": data_dir(anchors, genders),
        "background": data_dir(in_turns(others)[: limits.background], genders),
    }


def split_protocol(
    clients: Speakers, others: Speakers, limits: Limits, genders: Mapping[str, str] | None = None
) -> Protocol:
    """Each of the `clients` enrols on the first half of its sessions, and is tested on the rest.

    The `others` are trained on, within the `limits`. With `genders`, trials are within each gender.
    """
    enrolled, tested = [], []
    for sessions in clients.values():
        enrolled += in_turns(sessions[: len(sessions) // 2])[: limits.per_speaker]
        tested += in_turns(sessions[len(sessions) // 2 :])[: limits.per_speaker]
    enroll, test = data_dir(enrolled, genders), data_dir(tested, genders)
    parts = training_parts(others, limits, genders) | {"enroll": enroll, "test": test}
    return Protocol(parts, {"trials": all_trials(enroll, test, same_gender=bool(genders))})
