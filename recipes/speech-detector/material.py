"""Reading the speech, the sounds and the instruments that scenes are made of."""

import os
import struct
import zlib

import numpy as np
import soundfile
import soxr
from scenes import FRAME, Material, clean_labels
from scipy import fft
from scipy.signal import istft, stft
from sounds import RATE, between, gain

WIDE, SILERO_STEP, SILERO_CONTEXT = 16_000, 512, 64
LONGEST = 8  # seconds of a clip
ADULT = 18
FIT, CHOOSE, REPORT = "fit", "choose", "report"
ROLES = (FIT, CHOOSE, FIT, FIT, REPORT, FIT)  # in turn, for languages and for speakers


def populations(data):
    """The files of each population below the folder of downloads, by its role and its name."""
    found = {FIT: {}, CHOOSE: {}, REPORT: {}}
    for number, clips in enumerate(sorted(data.glob("commonvoice6/*/clips"))):
        found[ROLES[number % len(ROLES)]][clips.parent.name] = sorted(clips.glob("*.mp3"))
    for path in sorted(data.glob("mini_speech_commands/*/*.wav")):
        speaker = zlib.crc32(path.name.split("_")[0].encode())
        found[ROLES[speaker % len(ROLES)]].setdefault("words", []).append(path)
    for role, part in ((FIT, "train"), (REPORT, "test")):  # the adults are open-8k's speakers
        ages = map(str.split, (data / "speechocean762" / part / "spk2age").read_text().splitlines())
        children = sorted(speaker for speaker, age in ages if int(age) < ADULT)
        found[role]["children"] = [
            path for child in children for path in sorted(data.glob(f"speechocean762/WAVE/SPEAKER{child}/*"))
        ]
    found[FIT]["readers"] = sorted(data.glob("LibriSpeech/train-clean-5/*/*/*.flac"))
    return found


def read(path, rate, seconds=None):
    with soundfile.SoundFile(path) as file:
        samples = file.read(seconds * file.samplerate if seconds else -1, "float32", always_2d=True)
        return soxr.resample(samples.mean(axis=1), file.samplerate, rate)


def silero(path):
    """A function from a signal at 16 kHz to Silero's chance of speech in each 10 ms."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model, state = onnxruntime.InferenceSession(path, options), np.zeros((1, 1, 128), np.float32)

    def chances(signal):
        padded = np.pad(signal / (2 * np.abs(signal).max() + 1e-9), (SILERO_CONTEXT, SILERO_STEP))
        windows = np.lib.stride_tricks.sliding_window_view(padded, SILERO_CONTEXT + SILERO_STEP)[::SILERO_STEP]
        steps = np.arange(len(signal) * 100 // WIDE) * (WIDE // 100) // SILERO_STEP
        return model.run(None, {"input": windows.copy(), "h": state, "c": state})[0][steps]

    return chances


def revoiced(rng, signal, whisper):
    """A whisper, or a shout: a far higher pitch under nearly the same formants. Also how much faster it is."""
    speed = 1 if whisper else between(rng, 1.25, 1.9)
    spectra = stft(soxr.resample(signal, WIDE * speed, WIDE, "MQ"), nperseg=512)[2].T
    cepstra = fft.dct(np.log(np.abs(spectra) + 1e-7), norm="ortho")
    envelope = fft.idct(cepstra[:, :24], n=spectra.shape[1], norm="ortho")
    bins = np.arange(spectra.shape[1])
    if whisper:
        spectra = stft(rng.standard_normal(len(signal), np.float32), nperseg=512)[2].T * np.exp(envelope)
    else:
        moved = np.minimum(np.rint(bins * speed / rng.uniform(1, 1.2)).astype(int), bins[-1])
        spectra *= np.exp(envelope[:, moved] - envelope)
    spectra *= gain(np.interp(bins, [0, 32], [-rng.uniform(3, 25), 0]))  # both are weak below 1 kHz
    return istft(spectra.T)[1].astype(np.float32), speed


def labelled_speech(rng, paths, chances_of):
    """The clips in which Silero finds speech, with a label for each frame. Some come again as shouts or whispers."""
    for path in paths:
        signal = read(path, WIDE, LONGEST)
        chances = chances_of(signal)
        if (chances > 0.5).sum() < 15:
            continue
        narrow = soxr.resample(signal, WIDE, RATE)
        labels = clean_labels(narrow[: len(chances) * FRAME], chances)
        yield narrow, labels
        if (kind := rng.random()) < 0.2:
            changed, speed = revoiced(rng, signal, kind < 0.03)
            rows = (np.arange(0.5, int(len(labels) / speed) - 1) * speed).astype(int)
            yield soxr.resample(changed, WIDE, RATE), labels[rows]


def recordings(paths):
    """Without the silence at their ends."""
    for path in sorted(paths):
        signal = read(path, RATE)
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


def read_material(data):
    """All that the network learns from, below the folder of downloads."""
    rng, chances_of = np.random.default_rng(0), silero(data / "silero_vad_16k_sequence.onnx")
    fitted, most = populations(data)[FIT], {"words": 3000, "children": 600, "readers": 250}
    speech = {
        name: list(labelled_speech(rng, rng.permutation(paths)[: most.get(name, 60)], chances_of))
        for name, paths in fitted.items()
    }
    words, notes = speech.pop("words"), list(instruments(data / "usr/share/sounds/sf2/FluidR3_GM.sf2"))
    everyday = list(recordings(data.glob("esc10/*/[345]-*.ogg")))
    samples = list(recordings(data.glob("usr/share/sonic-pi/samples/*.flac")))
    return Material([clip for clips in speech.values() for clip in clips], words, [everyday, samples, notes], notes)
