"""Whether time and memory grow no faster than the job: commands and Python calls at three sizes.

Usage: python -m tests.benchmarks.growth CORPUS NETWORK [PART ...] [--only PATTERN] [--keep DIR]

A PART is vectors, recordings, length, talk or sweeps.
CORPUS is laid out like open-8k, and NETWORK is CAM++'s file. The sizes are a tenth of a usual job, a usual job, and
ten times that. Each figure is of a whole process on all cores. The last column is the large job's cost over the usual
one's, so a figure above 10 is a fault.
"""

import argparse
import re
import shlex
from pathlib import Path

import numpy as np
import soundfile

from svkit.lists.datadir import read_data_dir
from tests.benchmarks.harness import PYTHON, SVK, measure, scratch
from tests.support import ROOT

SIZES = (1, 10, 100)
DIMENSION = 256

# A job that starts with `svk` or `recipes/` is a command, and any other is Python. Later ones read what earlier write.
LOADED = "v, b = svkit.load('exp/data/test.h5'), svkit.load('exp/data/background.h5'); "
TRIALS = "t = svkit.load('exp/scores/neural-cosine.h5').to_frame(); s, y = t['score'], t['target']; "
SCORES = "exp/scores/neural-cosine.h5 exp/scores/neural-asnorm.h5"
VECTOR_JOBS = {
    "`recipes/embeddings`": "recipes/embeddings/run.sh --vectors test.npy --trials list --background other.npy "
    "--exp exp --systems neural-cosine,neural-asnorm,neural-plda",
    "`import vectors`": "svk import vectors test.npy all.h5 --origin synthetic",
    "`export` of vectors": "svk export all.h5 all.ark",
    "`import vectors` from Kaldi": "svk import vectors all.scp again.h5 --origin synthetic",
    "`export` of scores": "svk export exp/scores/neural-cosine.h5 scores.txt",
    "`evaluate` of text": "svk evaluate scores.txt list",
    "`evaluate --false-accepts`": "svk evaluate scores.txt list --false-accepts 1%",
    "`evaluate --by speaker`": f"svk evaluate {SCORES} list --by speaker",
    "`calibrate`": f"svk calibrate {SCORES} list calibrated.h5",
    "`train-calibration`": f"svk train-calibration {SCORES} list fusion.h5",
    "`apply-calibration`": f"svk apply-calibration fusion.h5 {SCORES} fused.h5",
    "`analyze-errors`": f"svk analyze-errors {SCORES} list",
    "`plot-calibration`": "svk plot-calibration fused.h5 list bayes.png",
    "`plot-vectors`": "svk plot-vectors all.h5 map.png",
    "`load`, `vectors[ids]`": LOADED + "v[v.ids[::-1]]; [v[name] for name in v.ids[::10]]",
    "`to_frame`": TRIALS,
    "`evaluate`": TRIALS + "svkit.evaluate(s, y, speakers=(t['model_speaker'], t['test_speaker']))",
    "`fit_calibration`": TRIALS + "svkit.fit_calibration(s, y, speakers=t['model_speaker', 'test_speaker'])(s)",
    "`plot_det`": TRIALS + "svkit.plot_det({'cosine': s}, y).savefig('det.png')",
    "`plot_vectors`": LOADED + "svkit.plot_vectors(v.matrix, v.speakers).savefig('map.png')",
    "`NormChain`": LOADED + "svkit.NormChain('VZ,E').fit(b.matrix, b.speakers).transform(v.matrix)",
    "`PLDA`": LOADED + "svkit.PLDA().fit(b.matrix, b.speakers).score_trials(v.matrix[:50], v.matrix)",
    "`SVM`": LOADED + "svkit.SVM().fit(v.matrix[:50], v.ids[:50], background=b.matrix).score_trials(v.matrix)",
}

OPENED = "r = svkit.Recognizer('voices.h5', 'python'); "
RECORDING_JOBS = {
    "`extract-embeddings`": "svk extract-embeddings data vectors.h5 --network campplus.onnx",
    "`group-speakers`": "svk group-speakers audio --network campplus.onnx",
    "`diarize`": "svk diarize data --network campplus.onnx",
    "`augment-embeddings`": "svk augment-embeddings data vectors.h5 more.h5 --copies $(wc -l <data/wav.scp)",
    "`bundle --network`": "svk bundle --network campplus.onnx voices.h5",
    "`enroll --folder`": "svk enroll voices.h5 --folder audio",
    "`identify`": "svk identify voices.h5 audio",
    "`verify`": "svk verify voices.h5 audio --speaker $(ls audio | head -1)",
    "`list-speakers`": "svk list-speakers voices.h5",
    "`remove-speakers`": "svk remove-speakers voices.h5 $(svk list-speakers voices.h5 | cut -f1)",
    "`Recognizer.enroll_all`": OPENED + "list(r.enroll_all('audio'))",
    "`Recognizer.decide`": OPENED + "list(r.decide('audio'))",
    "`FrontEnd`, a file at a time": "f = svkit.FrontEnd(); [f(path).shape for path in Path('audio').glob('*/*')]",
    "`extract-features`": "svk extract-features data feats.h5",
    "`together`": "svk together lines",
    "`load`, `features[id]`": "f = svkit.load('feats.h5'); [f[name].shape for name in f.ids]",
    "`GMM`": "x = svkit.load('feats.h5').frames; svkit.GMM(64).fit(x).adapt(x).score(x)",
}

LENGTH_JOBS = {
    "`same`": "svk same long.wav long.wav --network campplus.onnx --insist",  # repeats pass for other voices
    "`bundle --network`": "svk bundle --network campplus.onnx voices.h5",
    "`enroll`": "svk enroll voices.h5 ann long.wav --insist",
    "`identify`": "svk identify voices.h5 long.wav",
    "`Recognizer.verify`": "import soundfile; svkit.Recognizer('voices.h5').verify(soundfile.read('long.wav'), 'ann')",
    "`FrontEnd`": "svkit.FrontEnd(type='plp', rasta=True, normalize='heq')('long.wav')",
}

TALK_JOBS = {
    "`diarize`": "svk diarize talk.wav --network campplus.onnx >found.rttm",
    "`diarize`, with all outputs": "svk diarize talk.wav --network campplus.onnx --data-dir turns --timeline turns.png",
    "`evaluate` of RTTM": "svk evaluate found.rttm found.rttm",
    "`bundle --network`": "svk bundle --network campplus.onnx voices.h5",
    "`enroll`": "svk enroll voices.h5 ann ann.wav",
    "`identify --rttm`": "svk identify voices.h5 talk.wav --rttm named.rttm",
    "`Recognizer.verify` of an upload": "svkit.Recognizer('voices.h5').verify(Path('talk.wav').read_bytes(), 'ann')",
}

SWEEP = "--config sweep.yaml --exp exp"
SWEEP_JOBS = {
    "a sweep": f"recipes/demo/run.sh {SWEEP}",
    "the same, with nothing to do": f"recipes/demo/run.sh {SWEEP}",
    "`--dry-run`": f"recipes/demo/run.sh {SWEEP} --dry-run --force",
    "`analyze-errors` of all its runs": "svk analyze-errors exp",
    "`run_experiment`": "svkit.run_experiment('exp/data', 'python', 'sweep.yaml')",
}


def vectors(folder, size, _):
    """2,500 vectors, 10,000 trials and 500 background vectors for each unit of size. A third are targets."""
    rng = np.random.default_rng(size)
    for name, count, each in (("other", 500 * size, 5), ("test", 2500 * size, 50)):
        speakers = np.arange(count) // each
        voices = rng.standard_normal((count // each, DIMENSION), "f4") * np.geomspace(1.5, 0.1, DIMENSION, dtype="f4")
        np.save(folder / f"{name}.npy", voices[speakers] + rng.standard_normal((count, DIMENSION), "f4"))
        ids = [f"{name}{speaker}/{row}.wav" for row, speaker in enumerate(speakers)]
        (folder / f"{name}.ids").write_text("\n".join(ids) + "\n")
    models = rng.integers(count, size=4 * count)
    own = models // each * each + rng.integers(each, size=len(models))
    tests = np.where(rng.random(len(models)) < 1 / 3, own, rng.integers(count, size=len(models)))
    pairs = rng.permutation(np.unique(np.column_stack([models, tests])[models != tests], axis=0)).tolist()
    (folder / "list").write_text("".join(f"{int(a // each == b // each)} {ids[a]} {ids[b]}\n" for a, b in pairs))


def utterances_of(corpus):
    parts = (read_data_dir(corpus / "protocol" / part, corpus) for part in ("enroll", "test", "background"))
    return sorted(utterance for part in parts for utterance in part.utterances)


def recordings(folder, size, corpus):
    """25 recordings for each unit of size, five to a name."""
    rows, utterances = [], utterances_of(corpus)
    fives = np.arange(5 * size) * (len(utterances) // 5) // (5 * size)  # spread out, so every size has the same mix
    for row, utterance in enumerate(own for five in fives for own in utterances[5 * five : 5 * five + 5]):
        path = folder / "audio" / f"{utterance.speaker}-{row // 5}" / Path(utterance.source).name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(utterance.source)
        rows.append((utterance.id, path))
    (folder / "data").mkdir()
    (folder / "data/wav.scp").write_text("".join(f"{name} {path}\n" for name, path in rows))
    (folder / "data/utt2spk").write_text("".join(f"{name} {path.parent.name}\n" for name, path in rows))
    (folder / "lines").write_text("".join(f"svk extract-features data {n}.h5 --cepstra {n}\n" for n in (13, 20)))


def length(folder, size, corpus):
    """One recording of one speaker, with 30 s for each unit of size."""
    utterances = utterances_of(corpus)
    speech = [soundfile.read(own.source) for own in utterances if own.speaker == utterances[0].speaker]
    samples, rate = np.concatenate([own for own, _ in speech]), speech[0][1]
    soundfile.write(folder / "long.wav", np.resize(samples, 30 * size * rate), rate)


def talk(folder, size, corpus):
    """Five speakers in random turns, with 36 s for each unit of size."""
    utterances, rng = utterances_of(corpus), np.random.default_rng(size)
    speakers = sorted({own.speaker for own in utterances})[::7][:5]
    turns = [soundfile.read(own.source) for own in utterances if own.speaker in speakers]
    (first, rate), order = turns[0], rng.integers(len(turns), size=36 * size)
    soundfile.write(folder / "ann.wav", first, rate)
    soundfile.write(folder / "talk.wav", np.concatenate([turns[row][0] for row in order])[: 36 * size * rate], rate)


def sweeps(folder, size, _):
    """Two runs on the demo's corpus for each unit of size."""
    grid = f"{{train-ubm.gaussians: [4, 8], seed: {list(range(size))}}}"
    text = f"extends: demo.yaml\nrecipe: {{systems: gmm-ubm}}\nsystems:\n  gmm-ubm: {{sweep: {grid}}}\n"
    (folder / "sweep.yaml").write_text(text)


PARTS = {
    "vectors": (vectors, VECTOR_JOBS),
    "recordings": (recordings, RECORDING_JOBS),
    "length": (length, LENGTH_JOBS),
    "talk": (talk, TALK_JOBS),
    "sweeps": (sweeps, SWEEP_JOBS),
}


def shell(job):
    """A recording that is refused, or a stranger, is an answer here and no failure."""
    if job.startswith("recipes/"):
        return f"{shlex.quote(str(ROOT))}/{job}"
    if not job.startswith("svk "):
        return f"{PYTHON} -c {shlex.quote(f'import svkit; from pathlib import Path; {job}')}"
    answers = job.split()[1] in ("enroll", "identify", "verify")
    return job.replace("svk ", f"{SVK} ") + (" >said || [ -s said ]" if answers else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("network", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    parser.add_argument("--only", default="", help="the jobs whose names match; add those whose output they read")
    options = parser.parse_args()
    with scratch() as temporary:
        for part in options.parts:
            (prepare, jobs), top = PARTS[part], (options.keep or temporary).resolve() / part
            folders = [top / name for name in ("warm-up", "small", "usual", "large")]
            for folder, size in zip(folders, (SIZES[0], *SIZES), strict=True):
                folder.mkdir(parents=True)
                (folder / "campplus.onnx").symlink_to(options.network.resolve())
                prepare(folder, size, options.corpus.resolve())
            print(f"\n{part}: {prepare.__doc__}")
            for name, job in jobs.items():
                if not re.search(options.only, name):
                    continue
                _, *costs = (measure(f"cd {shlex.quote(str(folder))}; {shell(job)}", None) for folder in folders)
                cells = [f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in costs]
                usual, large = costs[1:]
                growth = f"{large.seconds / usual.seconds:.1f}x, {large.megabytes / usual.megabytes:.1f}x"
                print(f"| {name} | {' | '.join(cells)} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
