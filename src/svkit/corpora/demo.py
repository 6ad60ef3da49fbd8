"""A small synthetic corpus, for trying the toolkit without a download."""

import io
import wave
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from svkit.corpora import voices
from svkit.corpora.protocol import Protocol, all_trials, data_dir, recording
from svkit.lists.prepared import File

# For each kind of speaker, a row per session: the part that it goes to, its utterances, and their seconds.
SESSIONS = {
    "anchor": [("anchors", 1, 5.0)] * 2,
    "background": [("background", 1, 3.0)] * 8,
    "client": [("enroll", 2, 3.0)] * 3 + [("test", 2, 3.0)] * 4,
}
SYNTHETIC = "The speech is synthetic. These error rates show the toolkit at work, and say nothing about real voices."


@dataclass(frozen=True)
class Cast:
    speakers: dict[str, int]  # how many of each kind
    seed: int

    def roles(self) -> Iterator[tuple[str, str, str]]:
        """Each speaker's name, kind and gender."""
        for kind, count in self.speakers.items():
            yield from ((f"{kind}{number + 1:02}", kind, "fm"[number % 2]) for number in range(count))


def synthesise(cast: Cast, mapper: Callable[..., Iterable[list[File]]] = map) -> Iterator[File]:
    """The audio files of a `cast`. `mapper` is like `map`, and may use several threads."""
    return chain.from_iterable(mapper(lambda role: list(_recordings(cast.seed, *role)), list(cast.roles())))


def _recordings(seed: int, speaker: str, kind: str, gender: str) -> Iterator[File]:
    rng = np.random.default_rng([seed, *speaker.encode()])
    voice = voices.SyntheticVoice.draw(rng, gender)
    for _, ids, seconds in _sessions(speaker, kind):
        session = voices.Session.draw(rng)
        for id_ in ids:
            yield f"{speaker}/{id_}.wav", _wav(voices.speak(rng, voice, session, seconds))


def protocol(cast: Cast, audio: Path) -> Protocol:
    """The lists of a `cast` whose files are in the folder `audio`."""
    genders = {speaker: gender for speaker, _, gender in cast.roles()}
    rows = [
        (part, recording(id_, speaker, audio / speaker / f"{id_}.wav"))
        for speaker, kind, _ in cast.roles()
        for part, ids, _ in _sessions(speaker, kind)
        for id_ in ids
    ]
    parts = {name: data_dir((u for part, u in rows if part == name), genders) for name in dict(rows)}
    made = Protocol(
        parts, {"trials": all_trials(parts["enroll"], parts["test"], same_gender=True)}, cautions=[SYNTHETIC]
    )
    return made.with_sessions({u.id: u.id.split("-")[1] for _, u in rows})


def _sessions(speaker: str, kind: str) -> Iterator[tuple[str, list[str], float]]:
    for session, (part, utterances, seconds) in enumerate(SESSIONS[kind], start=1):
        yield part, [f"{speaker}-s{session}-{number + 1}" for number in range(utterances)], seconds


def _wav(samples: np.ndarray) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, voices.RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return content.getvalue()
