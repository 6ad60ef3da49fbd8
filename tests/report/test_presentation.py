import csv
from itertools import combinations

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.evaluation.costs import PRESETS
from svkit.evaluation.histogram import histogram
from svkit.evaluation.results import measure
from svkit.evaluation.roc import roc
from svkit.evaluation.trials import Scored
from svkit.report import tables
from svkit.report.axes import DetAxes
from svkit.report.history import History, StageRun, experiments_table
from svkit.report.plots.det import det_figure
from svkit.report.plots.histograms import histogram_figure
from svkit.report.plots.style import render
from svkit.report.table_forms import tsv

COSTS = PRESETS["sre06"]
TRIALS = Scored(np.array([2.0, 4, 1, 3]), np.array([True, True, False, False]))


def table_of(name):
    return tables.results_table([vars(measure(name, TRIALS, COSTS))], COSTS)


def test_names_stay_text_in_latex_and_markdown():
    table = table_of(r"[a]_b & 5% $x$ \input{y} <i>|")
    assert r"{[}a]\_b \& 5\% \$x\$ \textbackslash{}input\{y\} \textless{}i\textgreater{}\textbar{} &" in table.latex()
    assert r"| \[a\]\_b \& 5% \$x\$ \\input{y} \<i\>\| |" in table.markdown()


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@SUM(A1)", "\t=1"])
def test_names_are_no_spreadsheet_formulas(name):
    (row,) = csv.DictReader(tsv(table_of(name).rows).splitlines(), delimiter="\t")
    assert (row["system"], row["eer"], row["hter"]) == (f"'{name}", "25.0", "")


def test_det_is_on_probit_axes_and_its_legend_is_literal():
    rng = np.random.default_rng(0)
    curve = roc(rng.normal(3, 1, 50_000), rng.normal(0, 1, 50_000))
    figure = det_figure({"_a $\\frac$": curve, "twin": curve}, COSTS, "$\\bad$")
    x, y = figure.axes[0].lines[0].get_data()
    central = (np.abs(x) < 2.5) & (np.abs(y) < 2.5)
    assert np.abs(x + y + 3)[central].max() < 0.1  # normal scores give a straight line
    labels = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert labels[0].startswith("_a $\\frac$")
    assert labels[1].endswith("same curve as _a $\\frac$")
    for format_, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        image = render(figure, format_)
        assert image.startswith(start)
        assert image == render(figure, format_)


@pytest.mark.parametrize("width", [80, 170])
def test_a_det_plot_fits_its_width_with_text_of_8_points(width):
    names = ["W" * 70, *(f"system {number}" for number in range(11))]
    curves = {name: roc(np.arange(200) + 20 * number, np.arange(3000) / 10) for number, name in enumerate(names)}
    figure = det_figure(curves, COSTS, "A long title " * 8, "A LONG NOTE " * 20, DetAxes(width=width))
    render(figure, "png")
    assert figure.get_figwidth() == pytest.approx(width / 25.4)
    (axes,) = figure.axes
    texts = [*figure.texts, *axes.get_legend().get_texts(), axes.xaxis.label, axes.yaxis.label]
    texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    assert {text.get_fontsize() for text in texts} == {8}
    boxes = [text.get_window_extent() for text in texts]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(first.padded(-1).overlaps(second) for first, second in combinations(boxes, 2))


def test_an_unknown_latex_column_is_explained():
    with pytest.raises(UserError, match=r"no column 'mindcf'\. Did you mean 'min_dcf'"):
        tables.chosen("eer,mindcf", table_of("a").rows)


def test_constant_or_silent_scores_can_be_drawn():
    systems = {"constant": TRIALS.with_scores(np.ones(4)), "silent": TRIALS.with_scores(np.full(4, -np.inf))}
    histograms = {name: histogram(trials) for name, trials in systems.items()}
    assert [shares.targets.sum() for shares in histograms.values()] == [1, 0]
    assert render(histogram_figure(histograms), "png")
    assert render(det_figure({name: trials.curve for name, trials in systems.items()}, COSTS), "png")


def test_a_deleted_archive_is_no_difference_between_experiments():
    ubm, scorer = StageRun("ubm.h5", "train-ubm", {"gaussians": 8}, 1), StageRun("s.h5", "score-gmm", {"top": 5}, 1)
    whole = History([ubm, scorer])
    assert not experiments_table({("a", "s"): whole, ("b", "s"): History([scorer], ["ubm.h5"])}).rows
    table = experiments_table({("a", "s"): whole, ("b", "s"): History([scorer])})
    assert table.cells()[1:] == [["train-ubm: gaussians", "8", "not used", "s"]]
