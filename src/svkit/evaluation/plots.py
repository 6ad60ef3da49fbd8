"""DET plots and score histograms, as the bytes of a PNG, PDF or SVG file."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from svkit.evaluation import metrics
from svkit.evaluation.costs import Costs
from svkit.evaluation.histogram import Histogram
from svkit.evaluation.roc import Roc

# Okabe and Ito's colours, without the yellow that white paper swallows. Dashes tell the rounds of them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 3)))
TICKS = (0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 95)  # percent
DRAWN = 1e-7  # rates of 0 and 1 have no place on the axes, so they go this near, beyond the frame
STEPS = 600  # points along each axis
# No date or random id goes into a file, and a '$' in a name is no formula.
STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "svkit",
    "pdf.fonttype": 42,
}
METADATA = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}

probit = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, DRAWN), 1 - DRAWN)), otypes=[float])


@matplotlib.rc_context(STYLE)
def det_figure(curves: Mapping[str, Roc], costs: Costs, title: str = "", note: str = "") -> Figure:
    """The legend lists the systems in the order given, each with its EER."""
    eers = {name: float(metrics.eer(curve)) for name, curve in curves.items()}
    twins = {name: next(first for first in curves if curves[first].same_as(curve)) for name, curve in curves.items()}
    labels = [
        f"{name}  {100 * eers[name]:.2f}%" + f"\n   same curve as {twin}" * (twin != name)
        for name, twin in twins.items()
    ]
    lines = "\n".join(labels).splitlines()
    width, height = 6.3 + 0.072 * max(18, *map(len, lines)), max(6.1, 1.5 + 0.19 * len(lines))
    figure = Figure((width, height))
    axes = figure.add_axes((0.7 / width, 1 - 5.2 / height, 4.8 / width, 4.8 / height))
    handles: list[Line2D] = []
    highest = 0.0
    for index, (name, curve) in enumerate(curves.items()):
        if twins[name] != name:  # it would hide the first
            handles.append(handles[list(curves).index(twins[name])])
            continue
        round_, colour = divmod(index, len(COLOURS))
        p_fa, p_miss = _thinned(curve)
        handles += axes.plot(probit(p_fa), probit(p_miss), c=COLOURS[colour], ls=DASHES[round_ % len(DASHES)], lw=1.3)
        point = metrics.cheapest_point(curve, costs)
        marks = {"o": (eers[name], eers[name]), "s": (curve.p_fa[point], curve.p_miss[point])}
        for marker, rates in marks.items():
            axes.plot(*probit(rates), marker, c=COLOURS[colour], mfc="white" if round_ % 2 else None, ms=4.5, zorder=3)
            highest = max(highest, *rates)
    _probit_axes(axes, max(curve.false_alarms[0] for curve in curves.values()), highest)
    keys = [Line2D([], [], marker=marker, c="grey", ls="", ms=4.5) for marker in "os"]
    legend = axes.legend([*handles, *keys], [""] * (len(labels) + 2), loc="upper left", bbox_to_anchor=(1.01, 1.01))
    legend.set_frame_on(False)
    for text, label in zip(legend.get_texts(), [*labels, "EER (convex hull)", "minimum DCF"], strict=True):
        text.set_text(label)  # given to `legend`, a name that starts with '_' would be hidden
    axes.set_title(title, loc="left", fontsize=10)
    figure.text(
        0.7 / width, 0.08 / height, f"DCF: {costs}.\n{textwrap.fill(note, 115)}".strip(), c="dimgrey", fontsize=8
    )
    return figure


@matplotlib.rc_context(STYLE)
def histogram_figure(systems: Mapping[str, Histogram], note: str = "") -> Figure:
    """A panel per system, on which each class has the same area. Trials without speech are left out."""
    columns = min(4, len(systems))
    rows = math.ceil(len(systems) / columns)
    width, height = (2.6, 1.5) if len(systems) > 4 else (max(5.5 / columns, 3), 2.8)
    total = rows * height + 0.7
    figure = Figure((columns * width, total))
    grid = figure.add_gridspec(rows, columns, left=0.03, right=0.97, top=1 - 0.65 / total, bottom=0.55 / total)
    grid.update(hspace=0.7, wspace=0.12)
    for index, (name, histogram) in enumerate(systems.items()):
        axes = figure.add_subplot(grid[index], yticks=[])
        for shares, colour in ((histogram.nontargets, COLOURS[1]), (histogram.targets, COLOURS[0])):
            axes.fill_between(histogram.edges, np.append(shares, 0), step="post", color=colour, alpha=0.55, lw=0)
        axes.set_title(textwrap.fill(name, 36), fontsize=9, y=1)
        axes.set_ylim(bottom=0)
        axes.locator_params("x", nbins=3)
        axes.spines[["left", "right", "top"]].set_visible(False)
    figure.legend(axes.collections, ["non-target scores", "target scores"], loc="upper center", ncols=2, frameon=False)
    figure.text(0.03, 0.08 / total, textwrap.fill(note, int(15 * columns * width)), c="dimgrey", fontsize=8)
    return figure


@matplotlib.rc_context(STYLE)
def render(figure: Figure, format_: str) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the box that stands in for it says as much
        figure.savefig(image, format=format_, dpi=130, metadata=METADATA[format_])
    return image.getvalue()


def _thinned(curve: Roc) -> tuple[np.ndarray, np.ndarray]:
    """The false-alarm and miss rates of no more points than a plot can show."""
    if len(curve.thresholds) <= 2 * STEPS:
        return curve.p_fa, curve.p_miss
    rates = np.array([NormalDist().cdf(z) for z in np.linspace(-5, 5, STEPS)])
    after = np.append(np.searchsorted(curve.p_miss, rates), np.searchsorted(-curve.p_fa, -rates))
    points = np.union1d(after, after - 1)
    return curve.p_fa[points], curve.p_miss[points]


def _probit_axes(axes: Axes, nontargets: int, highest_mark: float) -> None:
    """From a rate that still rests on several false alarms, to just beyond the marks."""
    lowest = 0.1 if nontargets < 100_000 else 0.01 if nontargets < 1_000_000 else 0.001
    top = next((tick for tick in TICKS if tick >= max(40, 100 * highest_mark + 2)), TICKS[-1])
    ticks = [tick for tick in TICKS if lowest <= tick <= top]
    places, labels = probit(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks]
    axes.set_xticks(places, labels)
    axes.set_yticks(places, labels)
    axes.set(xlim=places[[0, -1]], ylim=places[[0, -1]], xlabel="False-alarm rate (%)", ylabel="Miss rate (%)")
    axes.plot(places[[0, -1]], places[[0, -1]], c="silver", lw=0.7, zorder=1)
    axes.grid(c="#e6e6e6", lw=0.6)
