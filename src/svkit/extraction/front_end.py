"""From the settings of extract-features to a front end, refusing those that would give poor frames."""

from collections.abc import Callable

from svkit.errors import UserError, counted
from svkit.extraction.settings import FeatureSettings
from svkit.frontend.extractor import Extractor, KaldiBands
from svkit.frontend.fbank import Filterbank
from svkit.frontend.mfcc import Mfcc
from svkit.frontend.mlp_vad import EDGES_HZ, MlpDetector
from svkit.frontend.plp import Plp
from svkit.frontend.screen import Screen
from svkit.frontend.spectrum import Framing
from svkit.frontend.vad import EnergyDetector, RangeDetector
from svkit.io.archive import Archive

KALDI_FILTERS = 23
MLP_MARGIN = 30  # the MLP measures the noise in the pauses, so it needs some
DESIGNS: dict[str, Callable[..., Mfcc | Plp]] = {"mfcc": Mfcc.design, "lfcc": Mfcc.linear, "plp": Plp.design}


def design_extractor(settings: FeatureSettings, vad_model: Archive | None = None) -> Extractor:
    """The front end that these `settings` describe. `vad_model` is the output of train-vad, for `vad: mlp`."""
    framing = _framing(settings)
    return Extractor(
        framing,
        _cepstra(settings, framing),
        _screen(settings),
        _detector(settings, vad_model),
        settings.energy and settings.type != "fbank",
        settings.rasta,
        settings.deltas,
        settings.delta_width,
        settings.normalize,
        settings.normalize_window,
        (settings.high_hz or settings.sample_rate / 2) if settings.narrow_band != "keep" else 0,
        settings.narrow_band == "drop",
    )


def _filterbank(settings: FeatureSettings) -> Filterbank:
    frames = settings.window, settings.frame_ms, settings.shift_ms, settings.preemphasis
    return Filterbank(
        settings.sample_rate, settings.filters or KALDI_FILTERS, *frames, settings.low_hz, settings.high_hz
    )


def _framing(settings: FeatureSettings) -> Framing:
    length, shift = (round(ms * settings.sample_rate / 1000) for ms in (settings.frame_ms, settings.shift_ms))
    fft_size = settings.fft_size or 1 << (length - 1).bit_length()
    if settings.type == "fbank":
        if settings.fft_size:
            raise UserError("Kaldi's filterbanks choose the size of their FFT. Set fft-size to 0.")
        bank = _filterbank(settings)
        length, shift, fft_size = bank.length, bank.shift, bank.fft_size
    if fft_size.bit_count() != 1:
        raise UserError(f"fft-size is {fft_size}, which is no power of two. Set it to one, or to 0.")
    if fft_size < length:
        raise UserError(f"An FFT of {fft_size} points would cut frames of {length} samples. Set fft-size to 0.")
    preemphasis = 0.0 if settings.type == "plp" else settings.preemphasis
    return Framing(settings.sample_rate, length, shift, fft_size, settings.window, preemphasis, settings.remove_offset)


def _cepstra(settings: FeatureSettings, framing: Framing) -> Mfcc | Plp | KaldiBands:
    low, high = settings.low_hz, settings.high_hz or framing.rate / 2
    if not low < high <= framing.rate / 2:
        raise UserError(
            f"The filters cannot run from {low:g} to {high:g} Hz. Keep low-hz below high-hz, and that at most "
            f"half the sample rate, {framing.rate / 2:g} Hz."
        )
    cepstra: Mfcc | Plp | KaldiBands
    if settings.type == "fbank":
        cepstra = KaldiBands(_filterbank(settings))
    else:
        cepstra = DESIGNS[settings.type](framing, settings.filters, low, high, settings.cepstra, settings.lifter)
    filters = len(cepstra.bands)
    if empty := int((~cepstra.bands.any(axis=1)).sum()):
        raise UserError(
            f"{empty} of the {filters} filters cover no bin of the {framing.fft_size}-point FFT. "
            "Use fewer filters, or a larger fft-size."
        )
    if settings.cepstra > filters and settings.type != "fbank":
        raise UserError(f"{counted(filters, 'filter')} cannot give {settings.cepstra} cepstra. Use more filters.")
    return cepstra


def _screen(settings: FeatureSettings) -> Screen | None:
    if settings.vad == "mlp" and settings.vad_screen:
        return Screen(MLP_MARGIN)
    return Screen() if settings.vad == "speech" else None


def _detector(settings: FeatureSettings, model: Archive | None) -> EnergyDetector | RangeDetector | MlpDetector | None:
    if (settings.vad == "mlp") != (model is not None):
        raise UserError("--vad mlp and --vad-model go together. `svk train-vad` makes the model.")
    if settings.vad == "speech":
        return RangeDetector(settings.vad_range)
    if model is None:
        return EnergyDetector(settings.vad_threshold, settings.vad_range) if settings.vad == "energy" else None
    if settings.sample_rate < 2 * EDGES_HZ[-1]:
        raise UserError(f"The MLP detector listens up to {EDGES_HZ[-1]:.0f} Hz. Raise sample-rate to 8000.")
    return model.get(MlpDetector)
