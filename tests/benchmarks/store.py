"""The commands on a large folder of speakers, and `identify` on segments that alternate between two M4A files.

    python -m tests.benchmarks.store BUNDLE RECORDING [SPEAKERS...]

The speakers are one model under many names. Beyond the first 200 their files are empty, since the index stands for
them; so a command that opened one would warn, and end the benchmark. The figures are processor time of whole processes.
"""

import shlex
import sys
from dataclasses import replace

import numpy as np

from svkit.api import Recognizer
from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.speakers.enrolled import Enrolled
from svkit.speakers.folder import INDEX
from svkit.speakers.listening import described, hear
from tests.benchmarks.harness import SVK, measure, print_table, scratch
from tests.miniatures import encode
from tests.sounds import data_dir

WRITTEN, SEGMENTS = 200, 60


def enrol(bundle, recording, path, count):
    recognizer = Recognizer(bundle, path)
    job, system, cache = recognizer.job, recognizer.bundle.system, recognizer._speakers
    (heard,) = hear(job, system, recognizer.finder.recordings(recording), AudioOptions(channel="mix"))
    models, names = system.enroll(job, [described(heard)]), [f"s{number}" for number in range(count)]
    with cache.folder.locked():
        one = Enrolled.joined([cache.store(name, models, heard) for name in names[:WRITTEN]])
    for name in names[WRITTEN:]:
        cache.folder.file_of(name).touch()
    many, named = one.rows([0] * count), {cache.folder.file_of(name).name: name for name in names}
    stamps = cache.folder.stamps()
    names = [named[stamp.partition("/")[0]] for stamp in stamps]
    cache.folder.index(replace(many, roster=replace(many.roster, stamps=np.array(stamps), names=np.array(names))))


def seconds(*words):
    command = f"({SVK} {shlex.join(map(str, words))} || true) 2>&1 | (! grep -e left.out -e Traceback >&2)"
    return f"{measure(command).cpu_seconds:.2f} s"


def speakers(bundle, recording, count):
    with scratch() as folder:
        enrol(bundle, recording, folder, count)
        commands = [("remove-speakers", "s0"), ("identify", recording), ("list-speakers",)]
        commands += [("verify", recording, "--speaker", name) for name in ("s1", "nobody")]
        row = [f"{count:,}", *(seconds(name, bundle, *words, "--speakers", folder) for name, *words in commands)]
        (folder / INDEX).unlink(missing_ok=True)
        return [*row, seconds("identify", bundle, recording, "--speakers", folder) if count <= WRITTEN else ""]


def alternating(bundle, recording):
    (signal,) = read_utterances(Recognizer(bundle).finder.recordings(recording), AudioOptions(8000, "mix"))
    with scratch() as folder:
        enrol(bundle, recording, folder / "speakers", 2)
        for name in "ab":
            (folder / name).write_bytes(encode(np.resize(signal, 8000 * 5 * SEGMENTS).astype("i2"), rate=44100))
        spans = [(name, 5 * number, 5 * number + 3) for name in "ab" for number in range(SEGMENTS)]
        for order, pattern in (("grouped", "{0}{1:05}"), ("alternating", "{1:05}{0}")):
            data = data_dir(
                folder / order, {name: folder / name for name in "ab"}, {pattern.format(*s): s for s in spans}
            )
            yield order, seconds("identify", bundle, data, "--speakers", folder / "speakers")


if __name__ == "__main__":
    bundle, recording, *counts = sys.argv[1:]
    header = ["speakers", "remove", "then identify", "list", "verify", "a wrong name", "identify with no index"]
    print_table(header, [speakers(bundle, recording, int(count)) for count in counts or (WRITTEN, 5000, 100_000)])
    print_table(["segments", "identify"], list(alternating(bundle, recording)))
