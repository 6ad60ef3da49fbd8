"""From audio files to vectors: extract-embeddings against a plain ONNX Runtime loop and against PyTorch.

    .venv/bin/python -m tests.benchmarks.networks CAMPPLUS.onnx AUDIO_FOLDER [FILES]

TORCH_PYTHON names a Python with torch, soundfile and kaldi-native-fbank, and SENKO the folder `senko` of that wheel,
which has CAM++ as a PyTorch module; without them PyTorch is left out. BRIEF=1 stops after these two peers.
The audio must be at 16 kHz.
A peer's start-up, its cost on one file, is subtracted. Ours is timed whole.
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGINT, default_int_handler
from signal import signal as handle

import numpy as np
import soundfile

from svkit.io.archive import Archive
from tests.benchmarks.harness import PYTHON, SVK, Cost, compare, measure, scratch

LOOP = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import kaldi_native_fbank as kaldi, numpy as np, soundfile
{load}
options = kaldi.FbankOptions()
options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
for line in open(sys.argv[2]):
    signal, rate = soundfile.read(line.split(maxsplit=1)[1].strip(), dtype="float32")
    computer = kaldi.OnlineFbank(options)
    computer.accept_waveform(rate, signal)
    frames = np.array([computer.get_frame(index) for index in range(computer.num_frames_ready)])
    embed((frames - frames.mean(axis=0))[None])
"""
ONNX = """
import onnxruntime
settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], settings)
embed = lambda frames: session.run(None, {session.get_inputs()[0].name: frames})
"""
TORCH = """
import glob, torch
sys.path.append(sys.argv[1])
from camplusplus import CAMPPlus
torch.set_num_threads(1)
model = CAMPPlus(feat_dim=80, embedding_size=192).eval()
model.load_state_dict(torch.load(glob.glob(sys.argv[1] + "/models/speech_campplus*/*.pt")[0], map_location="cpu"))
embed = torch.inference_mode()(lambda frames: model(torch.from_numpy(frames)))
"""


def data_dir(folder, paths):
    folder.mkdir()
    (folder / "wav.scp").write_text("".join(f"u{index:06} {path}\n" for index, path in enumerate(paths)))
    (folder / "utt2spk").write_text("".join(f"u{index:06} s\n" for index in range(len(paths))))
    return folder


def unit_vectors(path):
    vectors = Archive.open(Path(path)).read("vectors")
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def seconds_to_stop(command):
    handle(SIGINT, default_int_handler)  # or a benchmark in the background would pass on that it ignores Ctrl-C
    with subprocess.Popen(shlex.split(command), stderr=subprocess.DEVNULL) as process:
        time.sleep(2)
        process.send_signal(SIGINT)
        sent = time.perf_counter()
    assert process.returncode == 130
    return time.perf_counter() - sent


def main(network, audio, files="200"):
    paths = sorted(path for path in Path(audio).resolve().rglob("*") if path.suffix in (".flac", ".ogg", ".wav"))
    paths = paths[:: max(1, len(paths) // int(files))][: int(files)]
    work = f"{len(paths)} files, {sum(soundfile.info(path).duration for path in paths):,.0f} s"
    with scratch() as folder:
        data, one = data_dir(folder / "data", paths), data_dir(folder / "one", paths[:1])

        def extract(source, options=""):
            out = f"{source}.h5 --force --network {shlex.quote(network)}"
            return f"{SVK} extract-embeddings {source} {out} {options or '--threads 1'}"

        def peer(python, load, model):
            command = f"{python} -c {shlex.quote(LOOP.format(load=load))} {shlex.quote(model)}"
            start, whole = (measure(f"{command} {source}/wav.scp") for source in (one, data))
            return Cost(whole.seconds - start.seconds, whole.cpu_seconds - start.cpu_seconds, whole.megabytes)

        for precision in ("fast", "exact"):
            measure(extract(one, f"--precision {precision}"))  # prepares the network
        ours, loop = measure(extract(data)), peer(PYTHON, ONNX, network)
        compare(work, ours, "ONNX Runtime loop", loop)
        fast = unit_vectors(f"{data}.h5")
        if "TORCH_PYTHON" in os.environ:
            compare(work, ours, "PyTorch", peer(os.environ["TORCH_PYTHON"], TORCH, os.environ["SENKO"]))
        if os.environ.get("BRIEF"):
            return
        compare(f"{work}, exact", measure(extract(data, "--threads 1 --precision exact --vad none")), "the loop", loop)
        measure(extract(data, "--precision exact"), cores=2)
        cosines = (fast * unit_vectors(f"{data}.h5")).sum(axis=1)
        print(f"| cosine of fast to exact | {np.nanmean(cosines):.4f}, and {np.nanmin(cosines):.4f} at worst | | |")

        first, second = data_dir(folder / "first", paths[::2]), data_dir(folder / "second", paths[1::2])
        processes = measure(f"{extract(first)} & {extract(second)}; wait $!", cores=2)
        compare(f"{work}, two threads", measure(extract(data, "--threads 2"), cores=2), "two processes", processes)

        signal = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])
        soundfile.write(folder / "hour.wav", np.resize(signal, 3600 * 16_000), 16_000)
        hour = data_dir(folder / "hour", [folder / "hour.wav"])
        compare("an hour", measure(extract(hour, "--threads 2"), cores=2), "one thread", measure(extract(hour)))
        print(f"| Ctrl-C in that hour | {seconds_to_stop(extract(hour, '--threads 2')):.2f} s | | |")


if __name__ == "__main__":
    main(*sys.argv[1:])
