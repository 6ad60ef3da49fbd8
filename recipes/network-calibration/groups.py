"""A group is some of a population's clips in one condition, as the network's vectors. Each is computed once."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from zlib import crc32

import conditions as c
import numpy as np
from populations import FIT, REPORT, Population

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.backend.norm import unit_length
from svkit.frontend.band import WIDE_RATE, is_narrow
from svkit.frontend.speech import LEAST_SECONDS
from svkit.lists.datadir import Utterance

SECONDS = 6.0  # of a clip that is measured
GROUP_CLIPS, CLIPS_EACH = 48, 3  # in a condition other than `clean`
ALWAYS = {"telephone": c.telephone, "sessions": c.sessions, "telephone-2": c.telephone}
IN_TURN = [c.whispered, c.raised, c.wrong_rate, c.room, c.clipped, c.g711, c.interleaved, c.raised, c.codec]
IN_TURN += [c.wrong_rate, c.whispered, c.room, c.lowered, c.clipped]
TURNS = 2
LEAST_PEOPLE = 20  # smaller populations give too few impostors to be worth a condition's time
REPORTED = {
    "telephone": c.telephone,
    "g711": c.g711,
    "room": c.room,
    "raised": partial(c.raised, factor=1.3),
    "whispered": c.whispered,
    "wrong_rate": partial(c.wrong_rate, rate=22_050),
    "interleaved": c.interleaved,
    "clipped": partial(c.clipped, share=0.3),
}
ALL_REPORTED = ("librispeech", "commonvoice-ar", "learners")  # the rest get only the telephone


@dataclass(frozen=True)
class Group:
    """The arrays have a row for each clip in which speech was found, or for each model of several clips."""

    population: str
    part: str
    kind: str  # of condition
    vectors: np.ndarray  # of unit length
    lengths: np.ndarray  # that they had
    seconds: np.ndarray
    recordings: np.ndarray
    narrow: np.ndarray
    people: np.ndarray  # numbers that differ between populations too
    clips: np.ndarray  # a bit for each clip of the person
    sessions: np.ndarray  # a bit for each session of the person, where the corpus has them
    genders: np.ndarray

    def __len__(self):
        return len(self.vectors)

    def __getitem__(self, rows):
        return replace(self, **{name: own[rows] for name, own in self.columns().items()})

    def columns(self):
        return {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}

    def placed(self, anchors):
        return anchors.place(self.vectors * self.lengths[:, None], self.seconds, self.recordings, self.narrow)


def joined(groups):
    return replace(groups[0], **{name: np.concatenate([vars(g)[name] for g in groups]) for name in groups[0].columns()})


def plan(populations):
    """Each group that is wanted: its population, its condition's name and function, and its (person, clip) pairs."""
    turns = cycle(IN_TURN)
    for population in populations:
        rows = [(number, clip) for number, own in enumerate(population.people) for clip in range(len(own.clips))]
        yield population, "clean", c.clean, rows
        each = 2 * CLIPS_EACH if population.name == "librispeech" else CLIPS_EACH
        few = sorted((row for row in rows if row[1] < each), key=lambda row: -len(population.people[row[0]].clips[:2]))
        if population.part == REPORT:
            for name in REPORTED if population.name in ALL_REPORTED else ["telephone"]:
                yield population, name, REPORTED[name], few[: 3 * GROUP_CLIPS]
            continue
        if len(population.people) < LEAST_PEOPLE:
            continue
        size = GROUP_CLIPS * each // CLIPS_EACH
        for number in range(min(3, max(1, len(few) // size))):
            drawn = {change.__name__: change for change in islice(turns, TURNS)}
            if population.name == "librispeech" and not number:  # long, clean speech gives the highest cosines
                drawn = {change.__name__: change for change in IN_TURN}
            if c.whispered in drawn.values():
                drawn["breathed"] = c.breathed
            for name, change in (ALWAYS | drawn).items():
                yield population, f"{name}.{number}", change, few[number * size : (number + 1) * size]


def changed_signals(population, name, change, rows):
    """The audio of a group. Clips for the fit have many lengths, and the others are cut to their first seconds."""
    rng = np.random.default_rng(crc32(f"{population.name} {population.part} {name}".encode()))
    signals = []
    for person, clip in rows:
        utterance = Utterance("clip", "", "", str(population.people[person].clips[clip][0]))
        (signal,) = read_utterances([utterance], AudioOptions(WIDE_RATE, "mix", upsample=True))
        draw = rng.random() if population.part == FIT else 0.5
        if draw < 0.2:
            half, loudest = int(WIDE_RATE * rng.uniform(0.25, 1.25)), int(np.abs(signal).argmax())
            signal = signal[max(0, loudest - half) : loudest + half]
        signals.append(signal[: int(WIDE_RATE * SECONDS * (3 if draw > 0.8 else 1))])
    longest = int(WIDE_RATE * SECONDS * (3 if population.part == FIT and change is c.clean else 1))
    return [signal[:longest].astype(np.float32) for signal in change(signals, rng)]


def load_group(embed, cache: Path, population: Population, name, change, rows) -> Group:
    """A group of the `plan`, from the folder `cache` if it is there."""
    file = cache / f"{population.part} {population.name} {name}.npz"
    if not file.exists():
        signals = changed_signals(population, name, change, rows)
        vectors, seconds = zip(*map(embed, signals), strict=True)
        np.savez(file, vectors=vectors, seconds=seconds, narrow=[is_narrow(own, WIDE_RATE) for own in signals])
    numbers, clips = np.array(rows).T
    people, stored = [population.people[number] for number in numbers], dict(np.load(file))
    sessions = [[session for _, session in person.clips] for person in people]
    group = Group(
        population.name,
        population.part,
        name.partition(".")[0].removesuffix("-2"),
        **stored | {"vectors": unit_length(stored["vectors"])},
        lengths=np.linalg.norm(stored["vectors"], axis=1),
        recordings=np.ones(len(rows)),
        people=numbers + (crc32(f"{population.name} {population.part}".encode()) << 16),
        clips=1 << clips,
        sessions=np.array([bool(own[0]) << own.index(own[clip]) for own, clip in zip(sessions, clips, strict=True)]),
        genders=np.array([person.gender for person in people], "U1"),
    )
    return group[group.seconds >= LEAST_SECONDS]
