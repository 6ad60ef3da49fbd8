"""The cost of decisions: a bundle against its recipe's stages, an enrolment, and `svk same`.

    python -m tests.benchmarks.recognition bulk EXP SYSTEM...    a finished experiment, with its audio in place
    python -m tests.benchmarks.recognition enroll BUNDLE CORPUS [OLD-SVK OLD-BUNDLE]
    python -m tests.benchmarks.recognition same NETWORK A B

CORPUS has protocol/enroll and protocol/test. Every figure is of whole processes on one core.
"""

import shlex
import sys
from pathlib import Path

from tests.benchmarks.harness import PYTHON, SVK, measure, scratch

BARE = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import kaldi_native_fbank as kaldi, numpy as np, onnxruntime, soundfile

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)

def vector(path):
    settings = kaldi.FbankOptions()
    settings.frame_opts.dither, settings.mel_opts.num_bins = 0, 80
    bank = kaldi.OnlineFbank(settings)
    bank.accept_waveform(16000, soundfile.read(path, dtype="float32")[0])
    frames = np.stack([bank.get_frame(row) for row in range(bank.num_frames_ready)])
    found = session.run(None, {session.get_inputs()[0].name: (frames - frames.mean(axis=0))[None]})[0][0]
    return found / np.linalg.norm(found)

print(vector(sys.argv[2]) @ vector(sys.argv[3]))
"""


def row(work, ours, other_name, other):
    print(
        f"| {work} | {ours.cpu_seconds:.2f} s, {ours.megabytes:,.0f} MB | {other_name}: {other.cpu_seconds:.2f} s "
        f"| {ours.cpu_seconds / other.cpu_seconds:.2f}x ({ours.seconds / other.seconds:.2f}x by the clock) |",
        flush=True,
    )


def svk(*words):
    """The status 1 is an answer."""
    return f"{SVK} {shlex.join(map(str, words))} || [ $? -eq 1 ]"


def data_of(archive):
    """The data directory that a stage read, and its audio root."""
    ((entry,),) = [entries for entries in archive.inputs.values() if "folder" in entries[0]]
    return archive.locate({"path": entry["folder"]}), entry["audio_root"]


def repeated_steps(scores, side):
    """The archives behind the scores that enrolling, or else testing, makes again."""
    from svkit.engine.catalogue import load_stage
    from svkit.io.archive import Archive
    from svkit.scoring.fusion import leaves

    def behind(archive, sides):
        for argument, whose in load_stage(archive.stage).speech.items():
            for parent in archive.parents(argument):
                if own := [one for one in sides if whose in (one, "same")]:
                    yield from behind(parent, own)
        if sides[-1] == side:
            yield archive

    found = (own for part in leaves(Archive.open(Path(scores))) for own in behind(part, ["enroll", "test"]))
    return list({own.digest: own for own in found}.values())


def stages(scores, side, folder):
    """Those stages in one process and through files, as a recipe runs them, with every model against every test."""
    from svkit.engine.arguments import ReadsData, ReadsTrials
    from svkit.engine.catalogue import load_stage
    from svkit.engine.job import Job
    from svkit.engine.settings import from_values

    new, calls = {}, {}
    for archive in repeated_steps(scores, side):
        stage, given = load_stage(archive.stage), {}
        for argument in stage.arguments:
            if isinstance(argument, ReadsData):
                given[argument.name], given["audio_root"] = data_of(archive)
            elif isinstance(argument, ReadsTrials):
                given[argument.name] = "all"
            elif parents := [new.get(own.digest, own.path) for own in archive.parents(argument.name)]:
                given[argument.name] = parents if argument.many else parents[0]
        new[archive.digest] = given[stage.output.name] = Path(folder) / f"{archive.digest}.h5"
        call = Job(stage.name, 1, force=True, quiet=True), from_values(stage.settings, archive.settings), given
        calls.setdefault(stage.name if "audio_root" in given else archive.digest, []).append(call)
    for together in calls.values():  # the front ends share their work, as in a recipe
        load_stage(together[0][0].stage).make(together)


def bulk(exp, *systems):
    for system in systems:
        scores = Path(exp) / f"scores/{system}.h5"
        with scratch() as folder:
            bundle = folder / "bundle.h5"
            measure(svk("bundle", scores, bundle, "--calibration-speakers", 8))
            for side, commands in {"enroll": ["enroll --insist", "enroll"], "test": ["identify"]}.items():
                data, root = data_of(repeated_steps(scores, side)[0])
                own = measure(f"{PYTHON} -m tests.benchmarks.recognition stages {scores} {side} {folder}")
                for command in commands:
                    words = ["--replace", "--folder", data] if side == "enroll" else [data]
                    ours = measure(f"{svk(*command.split(), bundle, *words, '--audio-root', root)} || true")
                    row(f"`{system}`: `{command}`", ours, "the recipe's stages", own)


def corpus_part(corpus, part):
    from svkit.lists.datadir import read_data_dir

    return read_data_dir(Path(corpus) / "protocol" / part, Path(corpus))


def enroll(bundle, corpus, old_svk=None, old_bundle=None):
    files = shlex.join(own.source for own in next(iter(corpus_part(corpus, "enroll").speakers().values())))
    versions = {"now": (SVK, bundle)} | ({"before": (old_svk, old_bundle)} if old_svk else {})
    for name, (program, path) in versions.items():
        with scratch() as folder:
            cost = measure(f"{program} enroll {path} a {files} --speakers {folder} --replace", repeats=2)
            sizes = [Path(path).stat().st_size / 1e6, sum(file.stat().st_size for file in folder.iterdir()) / 1e6]
        print(f"| {name} | {cost.cpu_seconds:.2f} s | bundle {sizes[0]:.1f} MB | speaker {sizes[1]:.2f} MB |")


def same(network, first, second):
    bare = measure(f"{PYTHON} -c {shlex.quote(BARE)} {network} {first} {second}", repeats=5)
    row("`svk same`", measure(svk("same", first, second, "--network", network), repeats=5), "a bare script", bare)


if __name__ == "__main__":
    {own.__name__: own for own in (bulk, stages, enroll, same)}[sys.argv[1]](*sys.argv[2:])
