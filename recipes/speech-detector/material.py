"""Reading the speech, the sounds and the instruments that scenes are made of."""

import os
import struct

import numpy as np
import soundfile
import soxr
from scenes import FRAME, clean_labels
from sounds import RATE

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.lists.datadir import read_data_dir

SILERO_RATE, SILERO_STEP, SILERO_CONTEXT = 16_000, 512, 64


def labelled_speech(folders, silero):
    """Each utterance of data directories laid out as CORPUS/protocol/NAME, with labels from Silero and its energy."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model, state = onnxruntime.InferenceSession(silero, options), np.zeros((1, 1, 128), np.float32)
    for folder in folders:
        for signal in read_utterances(read_data_dir(folder, folder.parents[1]).utterances, AudioOptions(RATE)):
            signal = signal.astype(np.float32)
            wide = np.pad(
                soxr.resample(signal / np.abs(signal).max() / 2, RATE, SILERO_RATE), (SILERO_CONTEXT, SILERO_STEP)
            )
            windows = np.lib.stride_tricks.sliding_window_view(wide, SILERO_CONTEXT + SILERO_STEP)[::SILERO_STEP]
            chances = model.run(None, {"input": windows.copy(), "h": state, "c": state})[0]
            steps = np.arange(len(signal) // FRAME) * FRAME * SILERO_RATE // RATE // SILERO_STEP
            yield signal, clean_labels(signal, chances[steps] > 0.5)


def recordings(folder):
    """The audio files below a folder, without the silence at their ends."""
    for path in sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac", ".ogg")):
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        signal = soxr.resample(samples.mean(axis=1), rate, RATE)
        audible = np.flatnonzero(np.abs(signal) > 1e-3 * np.abs(signal).max())
        yield signal[audible[0] : audible[-1] + 1]


def instruments(path):
    """The recorded notes of a SoundFont."""
    content = path.read_bytes()
    samples = np.frombuffer(content, "<i2", offset=content.index(b"smpl") + 8)
    headers = content.rindex(b"shdr") + 8
    (size,) = struct.unpack_from("<I", content, headers - 4)
    for start, end, rate in struct.iter_unpack("<20xII8xI6x", content[headers : headers + size]):
        if end - start > rate / 10:
            yield soxr.resample(samples[start:end].astype(np.float32), rate, RATE)
