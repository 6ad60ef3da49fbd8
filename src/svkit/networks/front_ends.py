"""How each family of networks hears a signal. A wrong front end raises no error, so none is guessed."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svkit.errors import UserError
from svkit.frontend.fbank import Filterbank, SlaneyFilterbank, mel_triangles
from svkit.registry import Registry

RATE = 16_000
STEP = RATE // 100  # samples from one frame to the next
BANDS = 80
FRONT_END_HELP = "If the network's file does not say: 3d-speaker, wespeaker, nemo, redimnet2, waveform, or a plugin's."
TO_UNIT = 2**-15  # from the 16-bit range to that of −1 to 1


class NetworkFrontEnd:
    """All that differs between families of networks. A plugin enters a subclass with `@FRONT_ENDS.add(name)`.

    There are two steps, because the frames that are not speech are dropped between them.
    """

    output: ClassVar[int | None] = None  # which of the graph's outputs is the vector, if it has several
    least_frames: ClassVar[int] = 25  # fewer are repeated: networks need several strides for a standard deviation
    piece_frames: ClassVar[int] = 4000  # up to one and a half times as many are taken whole
    delay: ClassVar[int] = 1  # the middle of frame i is in the 10 ms numbered i + delay
    metadata: ClassVar[Mapping[str, str]] = {}  # what a file must not contradict, with sherpa-onnx's keys

    def frames(self, signal: np.ndarray) -> np.ndarray:
        """A row for every 10 ms of a mono `signal`, which is at 16 kHz and in the 16-bit range. It may be empty."""
        raise NotImplementedError

    def inputs(self, frames: np.ndarray) -> list[np.ndarray]:
        """The graph's inputs for one utterance's `frames`, in order. Leading axes of size 1 are added as needed."""
        return [centred(frames)]


FRONT_ENDS: Registry[type[NetworkFrontEnd]] = Registry("front end", __name__)


@FRONT_ENDS.add("3d-speaker")
class Speaker3d(NetworkFrontEnd):
    filterbank = Filterbank(window="povey", gain=TO_UNIT)
    metadata: ClassVar = {"normalize_samples": "1", "feature_normalize_type": "global-mean"}

    def frames(self, signal: np.ndarray) -> np.ndarray:
        return self.filterbank(signal)


@FRONT_ENDS.add("wespeaker")
class WeSpeaker(Speaker3d):
    filterbank = Filterbank(window="hamming")
    metadata: ClassVar = {"normalize_samples": "0", "feature_normalize_type": "global-mean"}


@FRONT_ENDS.add("nemo")
class Nemo(NetworkFrontEnd):
    """TitaNet, as sherpa-onnx exports and runs it."""

    filterbank = SlaneyFilterbank(window="hann", low_hz=0, high_hz=7600, gain=TO_UNIT, remove_mean=False)
    output = 1  # after the logits of the training speakers
    metadata: ClassVar = {
        "feature_normalize_type": "per_feature",
        "window_size_ms": "25",
        "window_stride_ms": "10",
        "window_type": "hann",
    }

    def frames(self, signal: np.ndarray) -> np.ndarray:
        return self.filterbank(signal)

    def inputs(self, frames: np.ndarray) -> list[np.ndarray]:
        deviations = np.sqrt(np.maximum(frames.var(axis=0), 1e-5)) + 1e-5
        return [(centred(frames) / deviations).T, np.array(len(frames), np.int64)]


@FRONT_ENDS.add("redimnet2")
class ReDimNet2(NetworkFrontEnd):
    """As the package redimnet2-onnx exports it. Its graphs take 96 to 2,996 frames, in multiples of 4."""

    least_frames, piece_frames, delay = 96, 2000, 0
    triangles = mel_triangles(np.linspace(0, RATE / 2, 256), 20, 7600, 72)  # it was trained with the bins misplaced so

    def frames(self, signal: np.ndarray) -> np.ndarray:
        if len(signal) < 400:
            return np.zeros((0, 72), np.float32)
        unit = signal * TO_UNIT
        unit = (unit - unit.mean()) / (unit.std() + 1e-8)
        emphasised = np.pad(unit - 0.97 * np.r_[unit[1], unit[:-1]], STEP // 2)
        spectra = np.fft.rfft(sliding_window_view(emphasised, 400)[::STEP] * np.hamming(400), 512)[:, :256]
        bands = (spectra.real**2 + spectra.imag**2).clip(1e-8, 1e8) @ self.triangles
        return np.log(bands.clip(1e-8, 1e8) + 1e-8).astype(np.float32)

    def inputs(self, frames: np.ndarray) -> list[np.ndarray]:
        return [centred(frames)[: min(len(frames) // 4 * 4, 2996)].T]


@FRONT_ENDS.add("waveform")
class Waveform(NetworkFrontEnd):
    """For a graph that holds its own front end, and takes samples from −1 to 1."""

    delay = 0

    def frames(self, signal: np.ndarray) -> np.ndarray:
        unit = (signal * TO_UNIT).astype(np.float32)
        return np.pad(unit, (0, -len(unit) % STEP), constant_values=np.nan).reshape(-1, STEP)

    def inputs(self, frames: np.ndarray) -> list[np.ndarray]:
        return [frames[~np.isnan(frames)]]  # without what filled up the last frame


def centred(frames: np.ndarray) -> np.ndarray:
    """The `frames` less each band's mean."""
    return frames - frames.mean(axis=0, dtype=np.float64).astype(np.float32)


def front_end_of(family: str) -> NetworkFrontEnd:
    """The front end that has the name `family`."""
    return FRONT_ENDS[family]()


def is_shipped(family: str) -> bool:
    """Whether that front end is svkit's own, and not a plugin's."""
    return FRONT_ENDS[family].__module__ == __name__


def declared_front_end(metadata: Mapping[str, str], name: str) -> str | None:
    """The family that a file's metadata names, as sherpa-onnx's exports do; None if it names none that is known.

    Args:
        metadata: the keys and values of the ONNX file.
        name: what messages call the file.
    """
    family = metadata.get("framework", "").lower()
    if not family or family not in FRONT_ENDS:
        return None
    for key, value in {"sample_rate": str(RATE), **FRONT_ENDS[family].metadata}.items():
        if (metadata.get(key) or value) != value:
            raise UserError(
                f"Network {name}: its metadata has {key} = {metadata[key]}, but the front end of {family} has "
                f"{value}. Use another network, or add its front end in a plugin."
            )
    return family
