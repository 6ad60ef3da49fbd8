"""Decisions on recordings with several voices: `python -m tests.benchmarks.several_voices DATA BUNDLE [PART...]`.

DATA holds LibriSpeech, speechocean762, commonvoice6 and emodb. The recordings are put together from speakers on whom no
setting was chosen. With TUNING=1 they are of the others. The parts are guards, one_person, identification and
enrolment.
"""

import os
import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from svkit.api import Recognizer, SeveralVoices, UserError
from tests.benchmarks.conversations import LEVEL, RATE, conversation, draw, over_a_line, populations, spoken
from tests.benchmarks.harness import scratch

PAIRS, ENROLLED, TALKS = 40, 20, int(os.environ.get("TALKS", "24"))
KINDS = "readers", "language", "learners", "readers", "children"
ACTORS = "03", "08", "09", "10", "11", "12", "13", "14", "15", "16"


@cache
def clip(path, seconds=6):
    return spoken(path)[: seconds * RATE]


def joined(rng, *signals, pause=0.4):
    signal = np.concatenate([part for own in signals for part in (own, np.zeros(int(pause * RATE)))])
    return (signal + rng.normal(0, LEVEL / 1000, len(signal))).astype(np.float32)


def share(what, outcomes):
    print(f"| {what} | {sum(outcomes)} of {len(outcomes)} |", flush=True)


def succeeds(call, *arguments, **options):
    try:
        return bool(call(*arguments, rate=RATE, **options))
    except SeveralVoices:
        return False


def refused(call, *arguments, **options):
    return not succeeds(lambda *given, **named: [call(*given, **named)], *arguments, **options)


def guards(recognizer, groups, rng):
    readers, outcomes = groups["readers"], {}
    for _ in range(PAIRS):
        first, second, third = draw(groups, "readers", 3, rng).values()
        guests, hosts = [clip(first[0]), clip(second[0])], [joined(rng, *map(clip, third[k : k + 2])) for k in (0, 2)]
        for what, pair in {
            "nobody else": [joined(rng, guest) for guest in guests],
            "a radio 20 dB down": [joined(rng, guest, host / 10) for guest, host in zip(guests, hosts, strict=True)],
            "one host, in turns": [joined(rng, host, guest) for guest, host in zip(guests, hosts, strict=True)],
            "one host, on a channel": [np.c_[h[: len(g)], g[: len(h)]] for g, h in zip(guests, hosts, strict=True)],
        }.items():
            outcomes.setdefault(what, []).append(succeeds(recognizer.same, *pair))
    for what, own in outcomes.items():
        share(f"Strangers called `same`, with {what}", own)
    alone, with_radio = [], []
    for (name, files), radio in zip(readers.items(), np.roll(list(readers), 1), strict=True):
        recognizer.enroll(name, list(map(clip, files[:3])), rate=RATE, insist=True)
        alone.append(succeeds(recognizer.verify, joined(rng, clip(files[-1])), name))
        test = joined(rng, clip(files[-1]), *(clip(own) / 10**1.5 for own in readers[radio][:3]))
        with_radio.append(succeeds(recognizer.verify, test, name))
    share("Owners accepted, alone", alone)
    share("Owners accepted, with a radio 30 dB down", with_radio)


def one_person(recognizer, groups, rng):
    def several(signals):
        answers = recognizer.decide(signals, rate=RATE)
        return [sum(not voice.faint for voice in own.voices) > 1 for own in answers if not own.error]

    def files(count):
        (own,) = draw(groups, rng.choice(["readers", "readers", "learners", "children", "language"]), 1, rng).values()
        return [own[row] for row in rng.permutation(len(own))[:count]]

    recognizer.enroll("anyone", clip(files(1)[0]), rate=RATE, insist=True)
    single = [clip(*files(1), 15) for _ in range(180)]
    paused = [joined(rng, *map(clip, files(4)), pause=rng.uniform(1, 6)) for _ in range(90)]
    for what, signals in (("single clips", single), ("four clips with long pauses", paused)):
        signals = [over_a_line(own, rng) if row % 3 == 0 else own for row, own in enumerate(signals)]
        share(f"One person taken for several: {what}, a third by telephone", several(signals))
    actors = groups["actors"].values()
    acted = [joined(rng, *map(clip, rng.choice(own, 6, replace=False))) for own in actors for _ in range(10)]
    share("One person taken for several: six clips of acted emotions", several(acted))
    pairs = [files(6) for _ in range(90)]
    pairs = [[joined(rng, *map(clip, own[k::2])) for k in (0, 1)] for own in pairs]
    share(
        "Pairs of one person that `same` refuses, of three clips each",
        [refused(recognizer.same, *own) for own in pairs],
    )


def identification(recognizer, groups, rng):
    """Half of each group is enrolled, up to 20, and they talk with others of their group."""
    for what, telephone in (("conversations of up to six", False), ("telephone calls of two", True)):
        missed, wrong = [], []
        for kind in dict.fromkeys(KINDS):
            own = {
                group: dict(list(groups[group].items())[: 2 * ENROLLED]) for group in groups if group.startswith(kind)
            }
            later = {group: {name: files[len(files) // 2 :] for name, files in own[group].items()} for group in own}
            enrolled = {}
            for name, files in (person for people in own.values() for person in list(people.items())[::2]):
                clips = list(map(clip, files[: min(4, len(files) // 2)]))
                enrolled[name] = [over_a_line(signal, rng) for signal in clips] if telephone else clips
            if not any(done := recognizer.enroll_all(enrolled, rate=RATE, insist=True)):
                raise done[0].cause
            for number in range(TALKS * KINDS.count(kind)):
                people = draw(later, kind, 2 if telephone else 1 + number % 6, rng)
                tracks, _ = conversation(people, 30 if telephone else 10 * len(people), rng, telephone)
                named = recognizer.identify(tracks.sum(axis=1), rate=RATE).speakers
                missed += [(kind, name not in named) for name in people if name in enrolled]
                wrong.append(len(set(named) - set(people)))
            recognizer.remove(*(speaker.name for speaker in recognizer.speakers()))
        for kind in ("", *dict.fromkeys(KINDS)):
            share(f"Enrolled people missed in {what} {kind}", [own for group, own in missed if kind in group])
        share(f"Wrong names, against the number of {what}", wrong)


def enrolment(recognizer, groups, rng):
    readers, outcomes = list(groups["readers"].values()), {}
    for files, other, third in zip(readers, readers[1:], readers[2:], strict=False):
        own, foreign = (
            [clip(path, 4) for path in files[:: len(files) // 10][:10]],
            [clip(path, 4) for path in other[:5]],
        )
        for what, recordings in {
            "ten recordings of one person": own,
            "nine, and one of another": own[:9] + foreign[:1],
            "five each of two people": own[:5] + foreign,
            "one recording of two people": [joined(rng, own[0], foreign[0])],
            "two recordings, each with another guest": [
                joined(rng, own[0], foreign[0]),
                joined(rng, clip(third[0]), own[1]),
            ],
        }.items():
            outcomes.setdefault(what, []).append(refused(recognizer.enroll, "someone", recordings, replace=True))
    for what, own in outcomes.items():
        share(f"Enrolments refused: {what}", own)
    for kind in dict.fromkeys((*KINDS, "actors")):  # actors share a studio, so only their voices tell them apart
        pairs = [draw(groups, kind, 2, rng).values() for _ in range(PAIRS)]
        talks = [joined(rng, *(clip(path) for files in pair for path in rng.choice(files, 2, False))) for pair in pairs]
        done = recognizer.enroll_all({str(row): own for row, own in enumerate(talks)}, rate=RATE, replace=True)
        share(f"Enrolments refused: two clips each of two {kind} in one recording", [not own for own in done])
        share("Refused, or warned of", [not own or bool(own.doubt) for own in done])


def main(data, bundle, *parts):
    warnings.simplefilter("ignore", UserWarning)
    actors = {name: sorted(Path(data, "emodb/wav").glob(f"{name}*.wav")) for name in ACTORS}
    groups = dict(populations(Path(data), held_out=not os.environ.get("TUNING")), actors=actors)
    for part in parts or ("guards", "one_person", "identification", "enrolment"):
        with scratch() as folder:
            try:
                globals()[part](Recognizer(bundle, folder, threads=1), groups, np.random.default_rng(0))
            except UserError as error:
                print(f"| {part} | {str(error).splitlines()[0]} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
