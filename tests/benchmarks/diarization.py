"""Who spoke when, beside senko: `python -m tests.benchmarks.diarization DATA FOLDER [PART...]`.

DATA holds LibriSpeech, speechocean762, commonvoice6 and ami. The synthetic conversations are kept in FOLDER, with
senko's turns. SENKO names the Python of an environment that has senko, and NETWORK the network. The parts are errors,
speed, growth, cost and grouping.
"""

import os
import shlex
import subprocess
import time
from itertools import pairwise
from pathlib import Path
from sys import argv

import numpy as np
import soundfile

from svkit.api import Recognizer
from svkit.audio.utterances import AudioOptions
from svkit.report.der_table import der_rows
from svkit.speakers.listening import hear
from tests.benchmarks.conversations import RATE, conversation, draw, populations, save, spoken, write_set
from tests.benchmarks.harness import SVK, measure

NETWORK = os.environ.get("NETWORK", "campplus")
SENKO = [os.environ.get("SENKO", ""), str(Path(__file__).with_name("senko_turns.py"))]
PLANTED = 10  # faults of each kind


def diarize(folder, cores=1):
    """The cost of `svk diarize` on a folder, whose turns go into svkit.rttm."""
    quoted = shlex.quote(str(folder))
    return measure(f"{SVK} diarize {quoted}/*.wav --network {shlex.quote(NETWORK)} > {quoted}/svkit.rttm", cores)


def der(folder, name):
    return der_rows([folder / f"{name}.rttm", folder / "reference.rttm"], 0.25, [], lambda _: None)[0]["der"]


def errors(data, folder, groups):
    if not (folder / "ami").exists():
        write_set(folder / "wideband", groups, False, 30, 1)
        write_set(folder / "telephone", groups, True, 60, 2)
        (folder / "ami").mkdir()
        for path in (data / "ami/tests/data").glob("[dt]*.wav"):
            soundfile.write(folder / "ami" / path.name.replace("ñ", "n"), *soundfile.read(path))
        (folder / "ami/reference.rttm").write_text("".join(map(Path.read_text, data.glob("ami/tests/data/*.rttm"))))
    for name in ("wideband", "telephone", "ami"):
        diarize(folder / name)
        if not (folder / name / "senko.rttm").exists():
            subprocess.run([*SENKO, folder / name], check=True, capture_output=True)
        print(f"| DER, {name} | {der(folder / name, 'svkit'):.1f}% | senko: {der(folder / name, 'senko'):.1f}% |")


def meeting(folder, groups, people, minutes):
    if not folder.exists():
        rng = np.random.default_rng(minutes)
        tracks, turns = conversation(draw(groups, "readers", people, rng), 60 * minutes, rng, longest=20)
        save(folder, {"meeting": (tracks.sum(axis=1), turns)})
    return folder


def speed(data, folder, groups):
    """Our start-up counts, and senko's does not."""
    ours = diarize(own := meeting(folder / "minutes", groups, 4, 5), cores=2)
    seconds = float(subprocess.run([*SENKO, own], check=True, capture_output=True).stdout.split()[-2])
    print(f"| 5 minutes, 2 cores | {ours.seconds:.1f} s | senko: {seconds:.1f} s, {seconds / ours.seconds:.1f}x |")


def growth(data, folder, groups):
    hour, longer = meeting(folder / "hour", groups, 12, 60), folder / "hours"
    cost = diarize(hour, cores=2)
    print(f"| An hour of 12 people | {cost.cpu_seconds:.0f} s of processor, {cost.megabytes:.0f} MB |")
    print(f"| Its DER | {der(hour, 'svkit'):.1f}% |")
    if hours := int(os.environ.get("HOURS", "10")):
        longer.mkdir(exist_ok=True)
        with soundfile.SoundFile(longer / "meeting.wav", "w", RATE, 1) as file:
            for _ in range(hours):
                file.write(soundfile.read(hour / "meeting.wav", dtype="int16")[0])
        cost = diarize(longer, cores=2)
        print(f"| That hour {hours} times | {cost.cpu_seconds:.0f} s of processor, {cost.megabytes:.0f} MB |")
        (longer / "meeting.wav").unlink()


def cost(data, folder, groups):
    """Of hearing one voice with the voices told apart, against hearing it whole. BUNDLE names another system."""
    bundle = os.environ.get("BUNDLE")
    recognizer = Recognizer(bundle, threads=1) if bundle else Recognizer.from_network(NETWORK, threads=1)
    job, system = recognizer.job, recognizer.bundle.system

    def whole(*pair):
        heard = [own for (own,) in hear(job, system, recognizer.finder.recordings(pair, RATE), AudioOptions())]
        recognizer.bundle.compare(job, [[own] for own in heard], heard)

    for seconds in (3, 10):
        clips = [
            spoken(max(own, key=os.path.getsize))[: seconds * RATE] for own in list(groups["readers"].values())[:12]
        ]
        used = np.zeros(2)
        for row, pair in enumerate(pairwise(clips)):
            for way, call in enumerate((whole, lambda *pair: recognizer.same(*pair, rate=RATE))):
                started = time.process_time()
                call(*pair)
                used[way] += (time.process_time() - started) * (row > 0)
        print(f"| `same` on clips of {seconds} s | {used[1] / used[0]:.2f} times the cost without the guard |")


def grouping(data, folder, groups):
    rng, readers = np.random.default_rng(0), {}
    for path in sorted(data.glob("LibriSpeech/*/*/*/*.flac")):
        readers.setdefault(path.name.split("-")[0], []).append(path)
    for what, people in (("readers", readers), ("learners and children", groups["learners"] | groups["children"])):
        names = [str(name) for name in rng.permutation(sorted(people))[:80]]
        # Files are spread over a reader's chapters, so that the two halves of a speaker come from different ones.
        listed = {path: name for name in names for path in people[name][:: len(people[name]) // 8][:8]}
        moved, receivers, joined, hosts, halved = (names[k * PLANTED :][:PLANTED] for k in range(5))
        files = {name: [path for path in listed if listed[path] == name] for name in names}
        listed |= {files[name][3]: other for name, other in zip(moved, receivers, strict=True)}
        listed |= {path: host for name, host in zip(joined, hosts, strict=True) for path in files[name]}
        listed |= {path: f"{name}b" for name in halved for path in files[name][4:]}
        (lists := folder / "planted").mkdir(exist_ok=True, parents=True)
        (lists / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in listed))
        (lists / "utt2spk").write_text("".join(f"{path.stem} {name}\n" for path, name in listed.items()))
        command = [*shlex.split(SVK), "group-speakers", lists, "--network", NETWORK, "--threads", "1"]
        rows = [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()[1:]]
        found = {
            (kind, (files or [other])[0] if kind != "two-people" else name) for kind, name, other, _, *files in rows
        }
        planted = {
            "mislabelled": [files[name][3].stem for name in moved],
            "two-people": hosts,
            "two-ids": [f"{name}b" for name in halved],
        }
        counts = {kind: sum((kind, own) in found for own in true) for kind, true in planted.items()}
        print(f"| {PLANTED} of each fault, 80 {what} | {counts}; {len(rows) - sum(counts.values())} false alarms |")


def main(data, folder, *parts):
    groups = populations(Path(data), held_out=True)
    for part in parts or ("errors", "speed", "growth", "cost", "grouping"):
        globals()[part](Path(data), Path(folder), groups)


if __name__ == "__main__":
    main(*argv[1:])
