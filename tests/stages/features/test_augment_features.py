import numpy as np
import pytest
import soundfile

from svkit.frontend.sessions import in_random_session
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.lists.text import write_rows
from tests.support import svk

IDS = ["a-1", "a-2", "b-1", "b-2", "c-1", "c-2"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A data directory of noise, in which c-2 is digital silence, and its features."""
    folder, rng = tmp_path_factory.mktemp("augment"), np.random.default_rng(0)
    for number, id_ in enumerate(IDS):
        soundfile.write(folder / f"{id_}.wav", rng.normal(0, 0.1 * (id_ != "c-2"), 8000 + 900 * number), 8000)
    write_rows(folder / "wav.scp", [(id_, f"{id_}.wav") for id_ in IDS])
    write_rows(folder / "utt2spk", [(id_, id_[0]) for id_ in IDS])
    svk("extract-features", ".", "feats.h5", "--cepstra", 7, "--vad", "energy", cwd=folder)
    return folder


def frames(path):
    features = Features.open(Archive.open(path))
    return dict(
        zip(features.labels.ids, np.split(features.archive.read("frames"), features.offsets[1:-1]), strict=True)
    )


def augment(work, name, *options):
    svk("augment-features", ".", "feats.h5", name, *options, cwd=work)
    return frames(work / name)


def test_copies_are_new_speakers_at_other_speeds_and_some_are_degraded(work):
    clean, mixed = augment(work, "clean.h5", "--degraded", 0), augment(work, "mixed.h5")
    svk("extract-features", ".", "fast.h5", "--cepstra", 7, "--vad", "energy", "--speed", 1.1, cwd=work)
    original, fast = frames(work / "feats.h5"), frames(work / "fast.h5")
    for id_ in IDS:
        np.testing.assert_array_equal(mixed[f"0-{id_}"], original[id_])
        np.testing.assert_array_equal(clean[f"2-{id_}"], fast[id_])
    assert len(clean["1-a-1"]) > len(original["a-1"])
    assert 0 < sum(not np.array_equal(clean[id_], mixed[id_]) for id_ in clean) < 10
    assert not len(mixed["1-c-2"])
    speakers = Archive.open(work / "mixed.h5").read("speakers")
    assert speakers.tolist() == [id_[0] + suffix for suffix in ("", "@0.9", "@1.1") for id_ in IDS]


@pytest.mark.parametrize(("limit", "count"), [(17, 14), (5, 6)])
def test_the_limit_leaves_out_whole_speakers_copies_and_no_original(work, limit, count):
    assert len(augment(work, "few.h5", "--limit", limit)) == count


def test_features_whose_front_end_cannot_be_repeated_are_refused(work):
    svk("transform-features", "feats.h5", "warped.h5", "--normalize", "warp", cwd=work)
    assert "made by transform-features" in svk("augment-features", ".", "warped.h5", "x.h5", cwd=work, status=2).stderr


@pytest.mark.parametrize("seed", range(5))
def test_a_session_keeps_the_length_and_power_and_adds_an_echo_and_faint_noise(seed):
    signal = np.zeros(24_000, np.int16)
    signal[8000:12_000] = np.random.default_rng(9).normal(0, 3000, 4000)
    degraded = in_random_session(signal, 8000, np.random.default_rng(seed))
    assert len(degraded) == len(signal)
    assert degraded.std() == pytest.approx(signal.std(), rel=1e-3)
    assert -36 < 20 * np.log10(degraded[:7000].std() / degraded.std()) < -17
    assert degraded[12_000:12_200].std() > 1.5 * degraded[:7000].std()
