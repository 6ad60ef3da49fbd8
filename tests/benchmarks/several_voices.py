"""Decisions on recordings with several voices: `python -m tests.benchmarks.several_voices DATA BUNDLE [PART...]`.

DATA holds LibriSpeech, speechocean762, commonvoice6 and emodb. The recordings are put together from speakers on whom no
setting was chosen. The parts are guards, one_person, identification and enrolment.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from svkit.api import Recognizer, SeveralVoices, UserError
from tests.benchmarks.conversations import LEVEL, RATE, conversation, draw, over_a_line, populations, spoken
from tests.benchmarks.harness import scratch

PAIRS, ENROLLED = 40, 20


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


def guards(recognizer, groups, rng):
    readers, outcomes = groups["readers"], {}
    for _ in range(PAIRS):
        first, second, third = draw(groups, "readers", 3, rng).values()
        guests, hosts = [clip(first[0]), clip(second[0])], [joined(rng, *map(clip, third[k : k + 2])) for k in (0, 2)]
        for what, pair in {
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
    actors = [
        sorted(groups["actors"].glob(f"{actor}*.wav"))
        for actor in ["03", "08", "09", "10", "11", "12", "13", "14", "15", "16"]
    ]
    acted = [joined(rng, *map(clip, rng.choice(own, 6, replace=False))) for own in actors for _ in range(10)]
    share("One person taken for several: six clips of acted emotions", several(acted))


def identification(recognizer, groups, rng):
    names = list(groups["readers"])
    later = {"readers": {name: files[len(files) // 2 :] for name, files in groups["readers"].items()}}
    for telephone in (False, True):
        for name in names[:ENROLLED]:
            clips = [clip(own) for own in groups["readers"][name][:4]]
            clips = [over_a_line(own, rng) for own in clips] if telephone else clips
            recognizer.enroll(name, clips, rate=RATE, replace=True, insist=True)
        missed, wrong = [], []
        for number in range(30):
            people = draw(later, "readers", 2 if telephone else 1 + number % 6, rng)
            tracks, _ = conversation(people, 30 if telephone else 10 * len(people), rng, telephone)
            named = recognizer.identify(tracks.sum(axis=1), rate=RATE).speakers
            missed += [name not in named for name in people if name in names[:ENROLLED]]
            wrong.append(len(set(named) - set(people)))
        what = "telephone calls of two" if telephone else "conversations of up to six"
        share(f"Enrolled people missed in {what}", missed)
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
            outcomes.setdefault(what, []).append(not succeeds(recognizer.enroll, "someone", recordings, replace=True))
    for what, own in outcomes.items():
        share(f"Enrolments refused: {what}", own)


def main(data, bundle, *parts):
    groups = dict(populations(Path(data), held_out=True), actors=Path(data, "emodb/wav"))
    for part in parts or ("guards", "one_person", "identification", "enrolment"):
        with scratch() as folder:
            try:
                globals()[part](Recognizer(bundle, folder, threads=1), groups, np.random.default_rng(0))
            except UserError as error:
                print(f"| {part} | {error} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
