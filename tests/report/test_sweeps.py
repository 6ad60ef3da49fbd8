from itertools import product

import pytest

from svkit.report import sweeps
from svkit.report.plots.sweep import sweep_figure
from svkit.report.summary import read_results, short
from svkit.report.table_forms import tsv


def run(system, size, seed, dev, on_eval):
    figures = dict.fromkeys([*sweeps.MEASURES, *sweeps.ENDS], on_eval) | {"dev_eer": dev}
    return {"system": system, "run": f"{system}{size}{seed}", "a.size": size, "seed": seed, "targets": 9} | figures


def grid(systems):
    """Size 16 is best on dev, by its mean. Size 8 has the luckiest seed, and 128 is best on eval."""
    on_dev = {"8": (1.0, 9.0), "16": (3.0, 5.0), "128": (6.0, 6.0)}
    on_eval = {"8": (5.0, 5.0), "16": (6.0, 8.0), "128": (1.0, 1.0)}
    return [
        run(system, size, str(seed), on_dev[size][seed] - number / 10, on_eval[size][seed])
        for (number, system), size, seed in product(enumerate(systems), ("128", "16", "8"), (0, 1))
    ]


def test_the_winner_is_chosen_by_its_mean_on_dev_and_quoted_on_eval():
    titles, winner, *others = short(grid("vwxyz"), []).cells()
    assert titles[:5] == ["system", "a.size", "dev EER %", "eval EER %", "±"]
    assert winner[:5] == ["z", "16", "3.60", "7.00", "1.41"]
    assert [row[:2] for row in others] == [[system, "16"] for system in "yxwv"]


def test_a_small_sweep_is_shown_whole_beside_systems_that_sweep_nothing():
    rows = [*grid("x"), run("plain", None, None, 4.5, 2.0)]
    assert [row[:2] for row in short(rows, []).cells()[1:]] == [["x", "16"], ["plain", "-"], ["x", "8"], ["x", "128"]]
    (axes,) = sweep_figure(rows).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["8", "16", "128"]
    assert axes.lines[0].get_ydata().tolist() == [5, 7, 1]


def test_without_groups_the_table_says_that_the_choice_flatters():
    table = short([row | {"dev_eer": None} for row in grid("x")], [])
    assert table.cells()[1][:3] == ["x", "128", "1.00"]
    assert "look better than they are" in table.text()


@pytest.mark.parametrize("value", ["=1+1", "-5", "1.10", "a\tb"])
def test_results_are_read_as_they_were_written(tmp_path, value):
    rows = [run(value, value, None, 1.5, 2.0)]
    (tmp_path / "results.tsv").write_text(tsv(rows))
    assert read_results(tmp_path / "results.tsv") == rows


def test_the_legend_tells_keys_of_one_name_apart():
    rows = [{"a.enabled": "true", "b.passes": "1", "c.passes": "2"} | row for row in grid("x")]
    rows = [{"system": "x", "run": row["run"]} | row for row in rows]
    (label,) = sweep_figure(rows).axes[-1].get_legend().get_texts()
    assert label.get_text() == "x, a true, b.passes 1, c.passes 2"
