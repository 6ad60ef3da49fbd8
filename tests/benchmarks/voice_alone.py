"""Whether a bundle's decisions move when a tone, a wait or an offset is added: a table of docs/speech-detection.md.

Usage: python -m tests.benchmarks.voice_alone CORPUS WORK-DIR [SYSTEM ...]

CORPUS is laid out like open-8k. Small systems are trained on its `dev` clients and bundled. Eight `eval` speakers are
then enrolled and tested, with one change on both sides. A cell gives the impostors accepted and the owners rejected.
"""

import sys
from pathlib import Path

import numpy as np

import svkit
from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.lists.datadir import read_data_dir
from tests.benchmarks.harness import print_table
from tests.sounds import RATE, copy_lists, other_sounds
from tests.support import svk

SYSTEMS = ["gmm-ubm", "best", "lr-sph", "svm-meandev-vze"]
SPEAKERS, ENROLLED, TESTED = 8, 5, 3


def changes():
    """Functions of a signal with unit power."""
    sounds, pink = other_sounds(2), other_sounds(150)["pink"]

    def before(name):
        return lambda x: np.r_[sounds[name], x]

    def waiting(seconds):
        def change(x):
            noise = np.roll(pink, 7 * len(x))[: seconds * RATE + len(x)]
            return 0.01 * noise + np.pad(x, (len(noise) - len(x), 0))

        return change

    return {
        "nothing": lambda x: x,
        **{f"2 s of {name} before": before(name) for name in ("ring", "keys", "melody", "chords", "fan")},
        "a ring in the middle": lambda x: np.insert(x, len(x) // 2, sounds["ring"]),
        "pink noise, 40 dB down": waiting(0),
        "the same, with a wait of 10 s": waiting(10),
        "the same, with a wait of 120 s": waiting(120),
        "an offset of 16 times the speech": lambda x: x + 16,
    }


def train(corpus, work, systems):
    """Returns the speakers who took no part."""
    groups = dict(line.split() for line in (corpus / "protocol/spk2group").read_text().splitlines())
    clients = sorted(name for name, group in groups.items() if group == "dev")
    for name, step in {"anchors": 2, "background": 2, "enroll": 1, "test": 1}.items():
        data = read_data_dir(corpus / "protocol" / name, corpus)
        kept = [u for u in data.utterances[::step] if groups.get(u.speaker, "dev") == "dev"]
        copy_lists(kept, work / "data" / name)
    lines = [line.split() for line in (corpus / "protocol/trials").read_text().splitlines()]
    trials = [" ".join(line) + "\n" for line in lines if line[0] in clients and line[1].split("-")[0] in clients]
    (work / "data/trials").write_text("".join(trials))
    svkit.run_experiment(work / "data", work / "exp", systems=systems, settings={"train-ubm.gaussians": 64}, threads=1)
    return sorted(groups.keys() - clients)


def main(corpus, work, *systems):
    corpus, work, systems = Path(corpus), Path(work), list(systems or SYSTEMS)
    strangers = train(corpus, work, systems)
    names = strangers[:: len(strangers) // SPEAKERS][:SPEAKERS]

    def read(part, count):
        speakers = read_data_dir(corpus / "protocol" / part, corpus).speakers()
        return {name: [x / x.std() for x in read_utterances(speakers[name][:count], AudioOptions())] for name in names}

    enrolments, tests, columns = read("enroll", ENROLLED), read("test", TESTED), []
    changed = changes()
    for system in systems:
        bundle = work / f"{system}.h5"
        svk("bundle", work / f"exp/scores/{system}.h5", bundle, "--calibration-speakers", 16, "--threads", 1)
        recognizer, cells = svkit.Recognizer(bundle, threads=1), []
        for change in changed.values():
            speakers = {name: [0.01 * change(x) for x in signals] for name, signals in enrolments.items()}
            assert not any(done.error for done in recognizer.enroll_all(speakers, rate=RATE, replace=True, insist=True))
            verdicts = [
                (verdict.speaker == name, verdict.accepted)
                for name, signals in tests.items()
                for x in signals
                for verdict in recognizer.rank(0.01 * change(x), rate=RATE, threshold=0)
            ]
            cells.append(f"{verdicts.count((False, True))}, {verdicts.count((True, False))}")
        print(system, cells, file=sys.stderr, flush=True)
        alone = list(recognizer.decide([0.01 * sound for sound in other_sounds(3).values()], rate=RATE))
        columns.append([*cells, f"{sum(bool(answer.error) for answer in alone)} of {len(alone)}"])
    owners = SPEAKERS * TESTED
    header = [f"Of {owners * (SPEAKERS - 1)} impostors and {owners} owners", *systems]
    print_table(header, zip([*changed, "other sounds alone, refused"], *columns, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
