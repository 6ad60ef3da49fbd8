"""Whether a bundle's ratios hold for new speakers, by the amount of speech.

Usage: python -m tests.benchmarks.calibration BUNDLE ENROLL TEST [--audio-root DIR]

ENROLL and TEST are data directories of speakers that the bundle has not met. A speaker with too few recordings has the
longest cut in two. A cell gives Cllr, and the percentage of impostor trials (of the same gender) with a ratio of 4 or
more. The bundle has a calibration of its own: recipes/network-calibration measures the shipped one.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.engine.job import Job
from svkit.evaluation.metrics import cllr
from svkit.frontend.speech import LEAST_SECONDS, speech_samples
from svkit.io.archive import Archive
from svkit.lists.datadir import read_data_dir
from svkit.speakers.bundles import Bundle
from svkit.speakers.listening import score_signals

BOLD = 4.0


def so_many(signals, count):
    signals = signals[:count]
    while len(signals) < count:
        longest = int(np.argmax([len(own) for own in signals]))
        signals = signals[:longest] + np.array_split(signals[longest], 2) + signals[longest + 1 :]
    return signals


def clips(speech, samples, count):
    starts = np.linspace(0, len(speech) - samples, min(count, len(speech) // samples)).astype(int)
    return [speech[start : start + samples] for start in starts]


def scored(bundle, given):
    """What `cells` takes: the raw scores, each side's speech, and each side's speaker, gender and cell."""
    rate, enrolments, tests, rows, columns = bundle.system.rate, [], [], [], []
    enroll, test = (read_data_dir(folder, given.audio_root) for folder in (given.enroll, given.test))

    def read(utterances):
        return list(read_utterances(utterances[:20], AudioOptions(rate, upsample=True)))

    for name, utterances in enroll.speakers().items():
        own, who = read(utterances), (name, enroll.spk2gender.get(name, ""))
        word = clips(speech_samples(own[-1], rate), round(0.6 * rate), 1)
        for label, signals in [("one word", word), *((str(count), so_many(own, count)) for count in given.recordings)]:
            enrolments, rows = enrolments + [signals] * bool(signals), rows + [(*who, label)] * bool(signals)
        speech = np.concatenate([speech_samples(signal, rate) for signal in read(test.speakers()[name])])
        for seconds in given.seconds:
            cut = clips(speech, round(seconds * rate), min(given.clips, max(2, round(4 * given.clips / seconds))))
            tests, columns = tests + cut, columns + [(*who, f"{seconds:g} s")] * len(cut)
    return (
        *score_signals(Job("", 1, quiet=True), bundle.system, enrolments, tests, rate),
        np.array(rows),
        np.array(columns),
    )


def cells(calibration, scores, enrolled, tests, rows, columns):
    """By enrolment and then by length of test: the ratios of the targets, and those of the impostors."""
    ratios, is_target = calibration.ratios(scores, enrolled, tests), rows[:, :1] == columns[:, 0]
    enough = np.outer(enrolled.seconds >= LEAST_SECONDS, tests.seconds >= LEAST_SECONDS)
    tried, found = (rows[:, 1:2] == columns[:, 1]) & enough, {}
    for label, length in product(dict.fromkeys(rows[:, 2]), dict.fromkeys(columns[:, 2])):
        cell = tried & np.outer(rows[:, 2] == label, columns[:, 2] == length)
        found.setdefault(label, {})[length] = ratios[cell & is_target], ratios[cell & ~is_target]
    return found


def print_table(found):
    lengths = next(iter(found.values()))
    print("| Recordings |", " | ".join(lengths), "|\n|---|" + "--:|" * len(lengths))
    for label, row in found.items():
        print(
            f"| {label} |", " | ".join(f"{cllr(*own):.2f}, {np.mean(own[1] >= BOLD):.1%}" for own in row.values()), "|"
        )


def arguments(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bundle", "enroll", "test", "--audio-root"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--recordings", type=int, nargs="+", default=[1, 3, 10, 20])
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.5, 1, 3, 10])
    parser.add_argument("--clips", type=int, default=8, help="the most tests of one length and speaker")
    return parser.parse_args(words)


if __name__ == "__main__":
    given = arguments()
    bundle = Bundle.read(Archive.open(given.bundle, "bundle"))
    with threadpool_limits(1):
        print_table(cells(bundle.calibration, *scored(bundle, given)))
