"""The commands calibrate, train-calibration and apply-calibration, on synthetic scores."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from svkit.backend.calibration import fit_calibration
from svkit.cli.command import StageCommand
from svkit.engine.catalogue import load_stage
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import Provenance, create_archive
from tests.scored import save_key, save_scores, synthetic_scores
from tests.support import svk


@pytest.fixture(autouse=True)
def _work(tmp_path):
    with chdir(tmp_path):
        for seed, name in enumerate("abc"):
            save_scores(tmp_path / f"{name}.h5", synthetic_scores(2 - seed / 2, seed=seed))
        save_key(tmp_path / "trials", synthetic_scores())
        yield


def run(line):
    name, *words = line.split()
    StageCommand(name, load_stage(name)).main(words, standalone_mode=False)
    return words[-1]


def read(name):
    return Archive.open(Path(name)).get(Scores)


def store(name, scores, stage="score-svm", inputs=None):
    with create_archive(Path(name), Provenance("scores", stage, 1, {}, inputs or {}), {}) as writer:
        writer.put("", scores)


def speakers_of(scores):
    return np.c_[scores.models.speakers[scores.model_index], scores.tests.speakers[scores.test_index]]


@pytest.mark.parametrize("nested", [False, True])
def test_a_groups_ratios_do_not_depend_on_any_label_of_its_speakers(nested):
    def fused():
        parts = f"{run('calibrate a.h5 b.h5 trials ab.h5')} c.h5" if nested else "a.h5 b.h5 c.h5"
        return read(run(f"calibrate {parts} trials out.h5")).scores

    before, scores = fused(), read("a.h5")
    dev = scores.models.ids[scores.models.groups == "dev"]
    rows = [line.split() for line in Path("trials").read_text().splitlines()]
    for row in rows:
        if (row[0] in dev or row[1][:3] in dev) and row[1].endswith("2_a"):
            row[2] = "nontarget" if row[2] == "target" else "target"
    Path("trials").write_text("".join(" ".join(row) + "\n" for row in rows))
    after, own = fused(), np.isin(speakers_of(scores)[:, 0], dev)
    np.testing.assert_array_equal(after[own], before[own])
    assert (after[~own] != before[~own]).all()


def test_a_fusion_of_fusions_is_the_fusion_of_their_parts():
    run("calibrate a.h5 b.h5 trials ab.h5")
    nested, flat = run("calibrate ab.h5 b.h5 c.h5 trials nested.h5"), run("calibrate a.h5 b.h5 c.h5 trials flat.h5")
    np.testing.assert_array_equal(read(nested).scores, read(flat).scores)
    Path("a.h5").unlink()
    with pytest.raises(UserError, match=r"ab\.h5 is calibrated.*a\.h5: no such file"):
        run("calibrate ab.h5 c.h5 trials other.h5")


def test_scores_made_from_calibrated_ones_are_refused():
    fusion = Archive.open(Path(run("calibrate a.h5 trials fused.h5")))
    store("clipped.h5", read("b.h5"), "clip-scores", {"scores": [{"digest": fusion.digest, "path": "fused.h5"}]})
    with pytest.raises(UserError, match="calibrate last"):
        run("calibrate clipped.h5 trials out.h5")


@pytest.mark.parametrize("fitting", ["train-calibration", "calibrate"])
def test_a_fit_on_one_list_is_applied_to_a_blind_one_as_on_arrays(tmp_path, fitting):
    for seed, name in enumerate("xy", 5):
        save_scores(tmp_path / f"{name}.h5", synthetic_scores(speakers=5, seed=seed) | {("s00", "s01-1_a"): -np.inf})
    run(f"{fitting} a.h5 b.h5 trials fit.h5")
    speakers = speakers_of(read("a.h5"))
    known, blind = (np.column_stack([read(f"{name}.h5").scores for name in names]) for names in ("ab", "xy"))
    expected = fit_calibration(known, speakers[:, 0] == speakers[:, 1], speakers=speakers)(blind)
    result = read(run("apply-calibration fit.h5 x.h5 y.h5 out.h5"))
    np.testing.assert_allclose(result.scores, expected, atol=1e-9)
    assert result.no_speech.sum() == 1


def test_the_seconds_in_the_archive_correct_a_shift_with_length(tmp_path):
    save_key(tmp_path / "trials", listed := synthetic_scores(3.0, speakers=40))
    plain = read(save_scores(tmp_path / "plain.h5", listed))
    models, tests = (
        replace(side, seconds=np.random.default_rng(0).uniform(1, 20, len(side.ids)))
        for side in (plain.models, plain.tests)
    )
    shifted = plain.scores + 3 * np.log(tests.seconds)[plain.test_index]
    store("shifted.h5", replace(plain, models=models, tests=tests, scores=shifted))
    ratios, unshifted = (read(run(f"calibrate {name}.h5 trials out.h5")).scores for name in ("shifted", "plain"))
    assert np.corrcoef(shifted, plain.scores)[0, 1] < 0.5 < 0.9 < np.corrcoef(ratios, unshifted)[0, 1]


def test_the_wrong_systems_and_the_fits_own_scores_are_named():
    run("train-calibration a.h5 b.h5 trials fit.h5")
    assert "fitted on 2 systems: a, b" in svk("apply-calibration", "fit.h5", "b.h5", "a.h5", "o.h5", status=2).stderr
    assert "these very scores" in svk("apply-calibration", "fit.h5", "a.h5", "b.h5", "o.h5").stderr
    with pytest.raises(UserError, match="same systems"):
        run("apply-calibration fit.h5 a.h5 out.h5")
    with pytest.raises(UserError, match="holds no calibration"):
        run("apply-calibration a.h5 b.h5 out.h5")
