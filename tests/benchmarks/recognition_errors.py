"""How often a bundle names the right speaker or a stranger, and how often it stops an enrolment.

    python -m tests.benchmarks.recognition_errors BUNDLE CORPUS

CORPUS has protocol/enroll and protocol/test. The speakers of its protocol/anchors and protocol/background make the
crowd larger, so a bundle that was trained on those must be given another corpus.
"""

import sys
from pathlib import Path

import numpy as np

from svkit.api import Recognizer
from svkit.audio.utterances import AudioOptions
from svkit.errors import SeveralVoices
from svkit.lists.datadir import read_data_dir
from svkit.speakers.decisions import default_thresholds
from svkit.speakers.separating import foreground, hear_voices
from svkit.speakers.shared_voice import shared_voice

ENROLLED, DRAWS, CROWD = 30, 200, 1000
MIXTURES = [(10, 0), (4, 0), (2, 0), (5, 5), (9, 1), (2, 2), (1, 1)]  # recordings of the speaker, and of another


def heard(recognizer, corpus, part, most=None):
    """By speaker: the gender, and the recordings that have enough speech."""
    data = read_data_dir(Path(corpus) / "protocol" / part, Path(corpus))
    bundle, groups = recognizer.bundle, {name: own[:most] for name, own in data.speakers().items()}
    utterances = [utterance for own in groups.values() for utterance in own]
    stream = hear_voices(recognizer.job, bundle, utterances, AudioOptions())
    found = {
        name: [max(foreground(next(stream)), key=lambda voice: voice.seconds) for _ in own]
        for name, own in groups.items()
    }
    return {name: (data.spk2gender[name], [one for one in own if not one.error]) for name, own in found.items()}


def identification(recognizer, enrolled, tested, crowd):
    bundle, rng = recognizer.bundle, np.random.default_rng(0)
    groups = [own for _, own in [*enrolled.values(), *crowd.values()] if own]
    tests = [one for _, own in tested.values() for one in own]
    owners = np.repeat([list(enrolled).index(name) for name in tested], [len(own) for _, own in tested.values()])
    ratios, _ = bundle.compare(recognizer.job, groups, tests)

    rates = []
    for _ in range(DRAWS):
        chosen = rng.permutation(len(enrolled))[:ENROLLED]
        own = ratios[chosen]
        named = np.where(own.max(axis=0) >= default_thresholds(own), chosen[own.argmax(axis=0)], -1)
        known = np.isin(owners, chosen)
        rates.append([np.mean(named[known] == owners[known]), np.mean(named[~known] >= 0)])
    low, mean, high = np.min(rates, axis=0), np.mean(rates, axis=0), np.max(rates, axis=0)
    print(f"{ENROLLED} speakers: {mean[0]:.1%} named rightly ({low[0]:.1%} in the worst of {DRAWS} draws)")
    print(f"{ENROLLED} speakers: {mean[1]:.1%} of strangers named ({high[1]:.1%} in the worst draw)")

    is_owner = np.arange(len(groups))[:, None] == owners
    without_owner = np.where(is_owner, -np.inf, ratios)
    for count in (len(groups), CROWD):
        # Each speaker beyond the real ones raises the threshold, and adds as much chance of a match as a real one.
        absent = np.full((count - len(groups), len(tests)), -np.inf)
        found = (ratios >= default_thresholds(np.vstack([ratios, absent])))[is_owner].mean()
        passed = without_owner >= default_thresholds(np.vstack([without_owner, absent]))
        strangers = 1 - (1 - passed.any(axis=0).mean()) ** (count / len(groups))
        print(f"{count} speakers: {found:.1%} pass as themselves, and {strangers:.1%} of strangers are named")
    return ratios, is_owner


def mixed_enrolments(recognizer, enrolled, tested):
    rng = np.random.default_rng(0)
    voices = {name: (gender, own + tested[name][1]) for name, (gender, own) in enrolled.items()}

    def some(name, count):
        own = voices[name][1]
        return [own[row] for row in rng.permutation(len(own))[:count]]

    refused = []
    for name, (gender, _) in voices.items():
        others = [other for other in voices if other != name and voices[other][0] == gender]
        for own, foreign in MIXTURES:
            recordings = [[one] for one in some(name, own) + some(rng.choice(others), foreign)]
            try:
                shared_voice(recognizer.job, recognizer.bundle, name, recordings, [])
            except SeveralVoices:
                refused.append((own, foreign))
    for own, foreign in MIXTURES:
        count = refused.count((own, foreign))
        print(f"{own} recordings, and {foreign} of another speaker: {count} of {len(voices)} enrolments stopped")


def main(bundle, corpus):
    recognizer = Recognizer(bundle, threads=1)
    enrolled, tested = heard(recognizer, corpus, "enroll"), heard(recognizer, corpus, "test")
    crowd = heard(recognizer, corpus, "anchors") | heard(recognizer, corpus, "background", 4)
    identification(recognizer, enrolled, tested, crowd)
    mixed_enrolments(recognizer, enrolled, tested)


if __name__ == "__main__":
    main(*sys.argv[1:])
