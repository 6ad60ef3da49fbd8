"""The front end from samples to normalised speech frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend import vad
from svkit.frontend.batch import Batch, in_pieces
from svkit.frontend.deltas import with_deltas
from svkit.frontend.fbank import Filterbank
from svkit.frontend.mfcc import Mfcc
from svkit.frontend.mlp_vad import MlpDetector
from svkit.frontend.normalise import normalise
from svkit.frontend.plp import Plp
from svkit.frontend.rasta import rasta
from svkit.frontend.screen import Screen, speech_of, spoken_part
from svkit.frontend.spectrum import Framing, log_energies


@dataclass(frozen=True)
class KaldiBands:
    """Kaldi's log mel filterbanks, which stand in the place of cepstra."""

    filterbank: Filterbank

    @property
    def bands(self) -> np.ndarray:
        return self.filterbank.triangles.T

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(log_bands)


@dataclass(frozen=True)
class Extractor:
    framing: Framing
    cepstra: Mfcc | Plp | KaldiBands
    screen: Screen | None  # cuts out what is no voice, before the detector and the filters see it
    detector: vad.EnergyDetector | vad.RangeDetector | MlpDetector | None
    energy: bool
    rasta: bool
    deltas: int
    delta_width: int
    normalize: str
    normalize_window: int
    needed_hz: float  # a recording that fills too little of the band up to here is narrow; 0 if any will do
    drops_narrow: bool = False  # such a recording gets no frames

    def __call__(self, signals: Sequence[np.ndarray], speech: Sequence[np.ndarray] | None = None) -> Batch:
        """The speech frames of each signal, which do not depend on the other signals.

        Args:
            signals: one channel each, at the front end's rate, in the range of 16-bit integers.
            speech: their `screen.speech_of`, if another front end has needed it already.
        """
        logs, chosen = self._analyse(signals, speech)
        frames = with_deltas(self._statics(logs), self.deltas, self.delta_width, chosen)
        return normalise(frames, self.normalize, self.normalize_window)

    def _analyse(self, signals: Sequence[np.ndarray], speech: Sequence[np.ndarray] | None) -> tuple[Batch, np.ndarray]:
        """The log energy of each band and then of the whole frame, and which frames are speech."""
        own = np.vstack([self.cepstra.bands, np.ones(len(self.framing.frequencies))])
        if self.detector is None:
            logs = self._log_energies(signals, own, [])
            return logs, np.ones(len(logs.frames), bool)
        signals = [signal[:0] if vad.is_constant(signal) else signal for signal in signals]
        speech = (speech or speech_of(signals, self.framing.rate)) if self.screen else []
        spoken = [spoken_part(marks, self.framing.rate) for marks in speech]
        logs = self._log_energies(signals, np.vstack([own, self.detector.bands(self.framing)]), spoken)
        # The log of digital silence is arbitrary, and must not reach its neighbours through the filters.
        kept = voice = vad.levels(logs).frames > vad.DIGITAL_SILENCE
        if self.screen:
            near, voice = self.screen(speech, logs.counts, self.framing)
            kept = kept & near
        logs = logs.select(kept)
        chosen = voice[kept] & self.detector(logs.with_frames(logs.frames[:, len(own) :]), self.framing)
        return logs.with_frames(logs.frames[:, : len(own)]), chosen

    def _log_energies(self, signals: Sequence[np.ndarray], bands: np.ndarray, spoken: Sequence[slice]) -> Batch:
        logs = log_energies(signals, self.framing, bands, spoken)
        if isinstance(self.cepstra, KaldiBands):  # Kaldi treats each frame on its own before the FFT
            logs.frames[:, : len(self.cepstra.bands)] = np.concatenate([*map(self.cepstra.filterbank, signals)])
        return logs

    def _statics(self, logs: Batch) -> Batch:
        if self.rasta:
            logs = rasta(logs.with_frames(np.ascontiguousarray(logs.frames)))
        cepstra = in_pieces(self.cepstra, logs.frames[:, :-1])
        if self.energy:
            cepstra[:, 0] = logs.frames[:, -1]
        return logs.with_frames(cepstra)
