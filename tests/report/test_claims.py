from types import SimpleNamespace

import numpy as np
import pytest

from svkit.engine.config import read_config
from svkit.errors import UserError
from svkit.evaluation.bootstrap import Resampled
from svkit.report.claims import claim_rows, verdict
from svkit.report.papers import paper_files, read_paper

PAPERS = [read_paper(path) for path in paper_files()]
SPREAD = np.linspace(-1, 1, 201)  # its 95% interval is ±0.95


@pytest.mark.parametrize(
    ("low", "high", "lower", "equal", "not_higher"),
    [
        (-3, -1, "holds", "reversed", "holds"),
        (-0.4, -0.1, "holds", "holds", "holds"),
        (0, 0, "too close to tell", "holds", "holds"),
        (-2, 0.3, "too close to tell", "too close to tell", "holds"),
        (-0.1, 2, "too close to tell", "too close to tell", "too close to tell"),
        (0.1, 2, "reversed", "reversed", "reversed"),
    ],
)
def test_a_verdict_follows_from_the_interval(low, high, lower, equal, not_higher):
    assert [verdict(finds, low, high, 0.5) for finds in ("lower", "equal", "not-higher")] == [lower, equal, not_higher]


@pytest.mark.parametrize("paper", PAPERS, ids=lambda paper: paper.name)
def test_the_shipped_papers_name_shipped_systems_and_agree_with_their_own_figures(paper):
    named = {row[0] for table in paper.tables.values() for row in table.rows if row[1:]}
    assert named <= set(read_config().systems)
    assert {name for claim in paper.claims for name in (claim.first, claim.second)} <= named
    for claim in paper.claims if paper.published else ():
        difference = paper.published[claim.first]["eer"] - paper.published[claim.second]["eer"]
        assert verdict(claim.finds, difference, difference, paper.margin) == "holds"


def run(system, eer, swept, trials="one"):
    draws = (eer + SPREAD * (system == "lr")) / 100
    figures = {"result": SimpleNamespace(eer=eer), "resampled": Resampled(draws, draws), "cautions": {"leak": None}}
    return SimpleNamespace(experiment="", trials=trials, swept=swept, is_run_of=system.__eq__, **figures)


def test_in_a_sweep_a_claim_is_judged_for_each_setting_on_the_mean_of_the_seeds():
    runs = [run("lr", 5 + seed, {"seed": seed}) for seed in (0, 2)]
    runs += [run("lr-sph", eer, {"a.d": d, "seed": seed}) for d, eer in (("1", 4), ("9", 8)) for seed in (0, 2)]
    rows = claim_rows(PAPERS, runs)
    assert [(row["a.d"], row["difference"], row["verdict"]) for row in rows] == [
        ("1", -2, "holds"),
        ("9", 2, "reversed"),
    ]
    assert (rows[0]["low"], rows[0]["high"], rows[0]["paper_difference"]) == pytest.approx((-2.95, -1.05, -1.52))
    assert "seed" not in rows[0]


def test_runs_on_other_trials_are_never_paired():
    runs = [run(name, 5, {"prepare-folder.seed": s}, trials=s) for name in ("lr", "lr-sph") for s in "01"]
    assert [row["prepare-folder.seed"] for row in claim_rows(PAPERS, runs)] == ["0", "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claims: [{systems: [a], finds: lower, section: 1, says: x}]", "mine.yaml:3: a claim compares two"),
        ("claims: [{systems: [a, b], finds: lowr, section: 1, says: x}]", "Did you mean 'lower'"),
        ("claims: [{systems: [a, b]}]", "'finds' is missing"),
        ("figures: {1: {table: 2}}", "a figure needs its `curves`"),
        ("tables: {../x: {columns: [a], rows: []}}", "goes by its number"),
        ("published: {a: {eer: low}}", "eer: expected a number"),
    ],
)
def test_a_mistake_in_a_papers_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(f"title: my paper\ncorpus: mine\n{text}\n")
    with pytest.raises(UserError, match=message):
        read_paper(tmp_path / "mine.yaml")
