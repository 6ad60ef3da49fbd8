import numpy as np
import pytest
import python_speech_features as reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal
from scipy.fft import dct

from svkit.frontend import plp
from svkit.frontend.batch import Batch
from svkit.frontend.mfcc import Mfcc
from svkit.frontend.product import product
from svkit.frontend.rasta import rasta
from svkit.frontend.spectrum import Framing, flat_weights, log_energies
from tests.sounds import speech, tone

FRAMING = Framing(8000, 200, 80, 256, "hamming", 0.97)
FLAT = Framing(8000, 200, 80, 256, "hamming", 0.0)


@given(st.integers(20, 600), st.integers(20, 300), st.integers(0, 1), st.lists(st.integers(0, 9000), min_size=1))
def test_the_spectrum_is_numpys(length, shift, padding, sizes):
    framing = Framing(8000, length, shift, 1 << (length - 1).bit_length() + padding, "hamming", 0.9)
    rng = np.random.default_rng(length)
    signals = [rng.normal(0, 100, size).astype("f4") for size in sizes[:4]]
    bands = rng.random((1 + shift % 30, len(framing.frequencies))) ** 8
    expected = [
        bands @ np.abs(np.fft.rfft(emphasised[start : start + length] * np.hamming(length), framing.fft_size)) ** 2
        for emphasised in (x - 0.9 * np.r_[0, x][:-1] for x in signals)
        for start in range(0, len(emphasised) - length + 1, shift)
    ]
    found = log_energies(signals, framing, bands * framing.fft_size)
    np.testing.assert_allclose(found.frames, np.log(expected).reshape(-1, len(bands)), atol=1e-4)
    assert found.counts.sum() == len(expected)


@given(st.integers(0, 40), st.integers(1, 40), st.integers(1, 40), st.booleans())
def test_the_product_is_numpys_for_any_shape_and_layout(rows, inputs, outputs, transposed):
    rng = np.random.default_rng(rows)
    wider, matrix = rng.normal(size=(rows, inputs + 3)).astype("f4"), rng.normal(size=(inputs, outputs))
    part = (np.asfortranarray(wider) if transposed else wider)[:, 1:-2]
    np.testing.assert_allclose(product(part, matrix), part @ matrix, atol=1e-4)


@pytest.mark.parametrize("width", [1, 2, 7, 9, 17])
def test_what_spills_from_the_last_row_stays_inside_the_array(monkeypatch, width):
    """Vector stores are unchecked, so each new array gets a guard behind it."""
    guards = []

    def guarded(shape, dtype):
        room = np.full(np.prod(shape) + 64, 7, dtype)
        guards.append(room[-64:])
        return room[:-64].reshape(shape)

    def compute(frames):
        product(np.ones((frames, 3), "f4"), np.ones((3, width)))
        log_energies([np.ones(120 + 80 * frames)], FRAMING, np.ones((width, 129)))

    compute(1)  # numba must compile with the real np.empty
    monkeypatch.setattr(np, "empty", guarded)
    for frames in range(18):
        compute(frames)
    assert len(guards) >= 36
    assert (np.array(guards) == 7).all()


def test_only_whole_frames_count():
    assert FRAMING.count(np.array([0, 199, 200, 279, 280, 8000])).tolist() == [0, 0, 1, 1, 2, 98]


@pytest.mark.parametrize("framing", [FRAMING, FLAT, Framing(8000, 256, 80, 512, "hann", 0.5)])
def test_flat_weights_give_the_mean_square(framing):
    power = np.exp(log_energies([tone(1000) + 100], framing, flat_weights(framing)[None]).frames)
    np.testing.assert_allclose(power[1:], 8000**2 / 2, rtol=0.01)


@pytest.mark.parametrize(("window", "shape"), [("hamming", np.hamming), ("rectangular", np.ones)])
def test_mfcc_is_that_of_python_speech_features(window, shape):
    framing = Framing(8000, 200, 80, 512, window, 0.97)
    mfcc = Mfcc.design(framing, 30, 100, 3800, 20, 22)
    expected = reference.mfcc(speech(), 8000, 0.025, 0.01, 20, 30, 512, 100, 3800, appendEnergy=False, winfunc=shape)
    np.testing.assert_allclose(mfcc(log_energies([speech()], framing, mfcc.bands).frames), expected[:-1], atol=0.005)


def test_lfcc_is_the_dct_of_evenly_spaced_triangles():
    framing = Framing(8000, 200, 80, 256, "hamming", 0.97)
    lfcc = Mfcc.linear(framing, 19, 200, 3800, 12, 0)
    triangles = [np.interp(framing.frequencies, np.arange(3) * 180 + low, [0, 1, 0]) for low in range(200, 3441, 180)]
    frames = reference.sigproc.framesig(reference.sigproc.preemphasis(speech(), 0.97), 200, 80, np.hamming)[:-1]
    expected = dct(np.log(reference.sigproc.powspec(frames, 256) @ np.transpose(triangles)), norm="ortho")[:, :12]
    np.testing.assert_allclose(lfcc(log_energies([speech()], framing, lfcc.bands).frames), expected, atol=0.005)


def test_the_all_pole_model_is_that_of_the_toeplitz_system():
    lags = np.random.default_rng(0).uniform(0.1, 10, (21, 17)) @ plp.autocorrelation_matrix(17, 12).T
    for own, found in zip(lags, plp.all_pole_cepstra(lags), strict=True):
        model = np.r_[1, linalg.solve_toeplitz(own[:-1], -own[1:])]
        spectrum = own @ model / np.abs(np.fft.rfft(model, 4096)) ** 2
        np.testing.assert_allclose(found, np.fft.irfft(np.log(spectrum))[:13])


def test_an_all_pole_spectrum_gives_back_its_cepstrum():
    model = np.poly([0.8 * np.exp(0.7j), 0.8 * np.exp(-0.7j), 0.6j, -0.6j, -0.5]).real
    spectrum = 3 / np.abs(np.fft.rfft(model, 512)) ** 2
    (found,) = plp.all_pole_cepstra(spectrum[None] @ plp.autocorrelation_matrix(257, 8).T)
    np.testing.assert_allclose(found, np.fft.irfft(np.log(spectrum))[:9])


def test_the_auditory_curves():
    assert plp.bark(5000) == pytest.approx(16.9, abs=0.05)
    distances = np.array([-2.6, -1.5, -0.5, 0.5, 0.9, 1.4])
    np.testing.assert_allclose(plp.critical_band(distances), [0, 0.1, 1, 1, 0.1, 0])
    per_octave = 10 * np.log10(plp.equal_loudness(np.array([20, 1e5])) / plp.equal_loudness(np.array([10, 5e4])))
    np.testing.assert_allclose(per_octave, [12, 0], atol=0.05)


def test_plp_against_a_plain_loop():
    design = plp.Plp.design(FLAT, 0, 0, 4000, 13, 0)
    found = design(log_energies([speech(0.5)], FLAT, design.bands).frames)
    centres = np.linspace(0, plp.bark(4000), 17)
    for t in range(0, 48, 5):
        power = np.abs(np.fft.rfft(speech(0.5)[80 * t :][:200] * np.hamming(200), 256)) ** 2 / 256
        bands = np.array([power @ plp.critical_band(plp.bark(FLAT.frequencies) - centre) for centre in centres])
        loudness = np.cbrt(bands * plp.equal_loudness(600 * np.sinh(centres / 6)))
        loudness[[0, -1]] = loudness[[1, -2]]
        lags = np.fft.irfft(loudness)[:13]
        model = np.r_[1, linalg.solve_toeplitz(lags[:-1], -lags[1:])]
        cepstrum = np.fft.irfft(np.log(lags @ model / np.abs(np.fft.rfft(model, 4096)) ** 2))
        np.testing.assert_allclose(found[t], cepstrum[:13], atol=1e-4)


def test_rasta_is_the_published_filter_along_time():
    logs = np.random.default_rng(0).normal(size=(1200, 3)).astype("f4")
    expected = signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], logs, axis=0)
    np.testing.assert_allclose(rasta(Batch(logs, np.array([1200]))).frames[700:-2], expected[702:], atol=1e-4)


def test_rasta_removes_a_fixed_channel_from_the_first_frame_on():
    logs, counts = np.random.default_rng(0).normal(size=(90, 3)).astype("f4"), np.array([50, 0, 1, 39])
    channels = np.repeat(np.arange(12, dtype="f4").reshape(4, 3), counts, axis=0)
    assert not rasta(Batch(channels, counts)).frames.any()
    np.testing.assert_allclose(
        rasta(Batch(logs + channels, counts)).frames, rasta(Batch(logs, counts)).frames, atol=1e-5
    )


def test_noted_mel_filters_are_the_librarys_and_spare_its_import(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    expected = {high: reference.get_filterbanks(20, FRAMING.fft_size, FRAMING.rate, 100, high) for high in (3000, 3400)}
    for _ in range(2):
        for high, bands in expected.items():
            np.testing.assert_array_equal(Mfcc.design(FRAMING, 20, 100, high, 13, 22).bands, bands)
        monkeypatch.setattr(reference, "get_filterbanks", None)
