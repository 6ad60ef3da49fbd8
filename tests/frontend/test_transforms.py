import numpy as np
import pytest
from scipy import linalg, stats

from svkit.frontend import hlda, mapping
from svkit.frontend.batch import Batch
from svkit.gmm.model import GMM
from svkit.gmm.statistics import statistics

ROOT = GMM.fitted(np.full(4, 0.25), 30 * np.random.default_rng(0).normal(size=(4, 3)), np.ones((4, 3)))


def recording(channel, seed):
    """What was said, and how a channel that shifts and scales each Gaussian in its own way changes it."""
    rng, own = np.random.default_rng(seed), np.random.default_rng([channel, 1])
    shifts, scales = own.normal(0, 1.5, (4, 3)), own.uniform(0.6, 1.5, (4, 3))
    gaussians, noise = rng.integers(4, size=1500), rng.normal(size=(1500, 3))
    heard = (ROOT.means + shifts)[gaussians] + noise * scales[gaussians]
    return ROOT.means[gaussians] + noise, heard.astype("f4")


def test_feature_mapping_finds_the_channels_and_undoes_them():
    channels = np.arange(18) % 3
    gathered = [statistics(ROOT, recording(channel, seed)[1]) for seed, channel in enumerate(channels)]
    found = mapping.cluster_recordings(ROOT, gathered, 3, 16, seed=0)
    assert len(set(found)) == len(set(zip(found, channels, strict=True))) == 3

    model = mapping.fit_map(ROOT, gathered, np.r_[channels[:-1], mapping.UNKNOWN], 16)
    for channel in range(3):
        said, heard = recording(channel, 100)
        batch = Batch(heard.astype("f4"), np.array([0, len(heard)]))
        assert model.detect(batch).tolist() == [channel]
        assert np.abs(model(batch).frames - said).mean() < 0.06 < np.abs(heard - said).mean() / 10


def test_a_channel_without_frames_keeps_the_root():
    adapted = mapping.adapt_channel(ROOT, statistics(ROOT, np.zeros((0, 3))), 16)
    np.testing.assert_allclose([adapted.means, adapted.variances], [ROOT.means, ROOT.variances])


@pytest.fixture
def mixed():
    """Classes that differ in mean along one hidden direction and only in variance along another."""
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=20_000)
    hidden, mixing = rng.normal(size=(len(classes), 5)), rng.normal(size=(5, 5))
    hidden[:, 0] += 2 * classes
    hidden[:, 1] *= np.array([0.3, 2, 1, 0.5])[classes]
    hidden[:, 1] += 0.05 * (classes % 2)
    return (hidden @ mixing + 50).astype("f4"), classes, np.linalg.inv(mixing)


def test_hlda_keeps_the_directions_that_tell_classes_apart(mixed):
    frames, classes, unmixing = mixed
    model, gain = hlda.fit_hlda(frames, classes, 2, 50)
    assert np.degrees(linalg.subspace_angles(model.projection, unmixing[:, :2]).max()) < 2
    assert gain > 0
    np.testing.assert_allclose(model(frames), (frames - frames.mean(0, dtype=float)) @ model.projection, atol=1e-3)


def test_every_pass_raises_the_likelihood_which_is_that_of_the_frames(mixed):
    frames, classes, _ = mixed
    scatter = hlda.class_scatter(frames, classes)
    passes = [hlda.lda_rows(scatter)]
    for _ in range(5):
        passes.append(hlda.improve_rows(passes[-1], scatter, 2))
    values = [hlda.log_likelihood(rows, scatter, 2) for rows in passes]
    assert (np.diff(values) > -1e-12).all()

    projected = frames @ passes[-1].T
    parts = [projected[classes == name, :2] for name in range(4)] + [projected[:, 2:]]
    direct = sum(stats.norm.logpdf(part, part.mean(0), part.std(0)).sum() for part in parts) / len(frames)
    expected = direct + np.linalg.slogdet(passes[-1])[1] + 2.5 * np.log(2 * np.pi * np.e)
    assert values[-1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("scale", [0, 1])
def test_hlda_bears_constant_dimensions_and_classes_of_one_frame(scale):
    frames = np.random.default_rng(0).normal(size=(8, 5)).astype("f4") * scale
    frames[:, 3] = 2
    assert np.isfinite(hlda.fit_hlda(frames, np.array([0, 0, 0, 0, 1, 1, 2, 5]), 4, 5)[0](frames)).all()
