"""LibriSpeech with short enrolment: models of one utterance and of three, and no utterance longer than 10 s."""

from collections.abc import Iterable, Mapping

from svkit.audio.utterances import probe
from svkit.corpora.protocol import Protocol, all_trials, alternating_groups, data_dir
from svkit.corpora.sampling import in_turns, shuffled
from svkit.corpora.splits import Limits, Speakers
from svkit.lists.datadir import Utterance

SECONDS = 10.0
MODELS = {"one": slice(0, 1), "three": slice(1, 4)}  # which utterances of a reader's longest chapter each one has
PER_READER = 12  # tests, or utterances in the background


def protocol(
    clients: Speakers, background: Speakers, anchors: Speakers, limits: Limits, genders: Mapping[str, str]
) -> Protocol:
    """Each client enrols in its longest chapter, and is tested in the others.

    Args:
        clients: Readers with two chapters or more.
        background: Other readers.
        anchors: Those whose first utterance makes an anchor. The background never has that utterance.
        limits: The most anchors, and the most background utterances.
        genders: Of all these readers.
    """
    models: dict[str, list[Utterance]] = {}
    tests = []
    for reader, chapters in clients.items():
        longest, *others = sorted(chapters, key=len, reverse=True)
        models |= {f"{reader}-{name}": own for name, part in MODELS.items() if (own := _body(longest)[part])}
        tests += _spread(others)
    members = {model: [utterance.id for utterance in own] for model, own in models.items()}
    trained_on = in_turns(_spread(background[reader]) for reader in shuffled(background, limits.seed))
    parts = {
        "anchors": [anchors[reader][0][0] for reader in shuffled(anchors, limits.seed)[: limits.anchors]],
        "background": trained_on[: limits.background],
        "enroll": [utterance for own in models.values() for utterance in own],
        "test": tests,
    }
    data = {
        name: data_dir(map(_cut, own), genders, members if name == "enroll" else None) for name, own in parts.items()
    }
    trials = all_trials(data["enroll"], data["test"], same_gender=True)
    return Protocol(data, {"trials": trials}, [alternating_groups(data["enroll"])])


def _body(chapter: list[Utterance]) -> list[Utterance]:
    """Without the first utterance, which often only reads out the title."""
    return chapter[1:] or chapter


def _spread(chapters: Iterable[list[Utterance]]) -> list[Utterance]:
    return in_turns(map(_body, chapters))[:PER_READER]


def _cut(utterance: Utterance) -> Utterance:
    info = probe(utterance.source)
    return utterance._replace(end=SECONDS) if info.frames > SECONDS * info.rate else utterance
