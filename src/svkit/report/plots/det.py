"""DET curves: the miss rate against the false-alarm rate, on axes that make normal scores a straight line."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from svkit.evaluation import metrics
from svkit.evaluation.costs import Costs
from svkit.evaluation.roc import Roc
from svkit.report.axes import DetAxes, Range
from svkit.report.plots.style import COLOURS, DASHES, fitted, inches_wide, legend, panel, styled

# In percent. Where labels lack room, the earlier ones stay.
TICKS = (1, 10, 0.1, 0.01, 0.001, 0.0001, 40, 80, 20, 5, 60, 0.5, 2, 95, 99, 90, 0.2, 0.05, 0.02, 0.005, 0.002)
DRAWN = 1e-7  # rates of 0 and 1 have no place on the axes, so they go this near, beyond the frame
AROUND_EER = 0.7  # how much the axes show on each side of an EER, in standard deviations
AROUND_DCF = 0.2
HIGHEST = 0.8  # a cheapest point that misses more than this is not followed
POINTS = 8  # the size of all its text
LINE = 1.2 * POINTS / 72  # inches, as are the next
LEFT, RIGHT, BELOW = 0.55, 0.12, 0.45  # around the axes
EDGE = 0.05  # beside the texts
HANDLE, GAP = 0.26, 0.08  # before a label of the legend, and between its columns
DIGIT = 0.07

probit = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, DRAWN), 1 - DRAWN)), otypes=[float])


@styled
def det_figure(
    curves: Mapping[str, Roc],
    costs: Costs,
    title: str = "",
    note: str = "",
    chosen: DetAxes | None = None,
    published: Mapping[str, float] | None = None,
) -> Figure:
    """DET curves, each with marks at its EER and its minimum DCF. The legend is below, to suit a column.

    Args:
        curves: By the name that the legend shows, in its order.
        costs: They place the mark of the minimum DCF.
        title: The text above the plot.
        note: The text below it.
        chosen: The width, and the ranges and labels of the axes. A range that is not given follows the curves.
        published: A paper's EER for some of the names, in percent.
    """
    chosen, curves = chosen or DetAxes(), {name: curve.thinned() for name, curve in curves.items()}
    eers = {name: float(metrics.eer(curve)) for name, curve in curves.items()}
    twins = {name: next(first for first in curves if curves[first].same_as(curve)) for name, curve in curves.items()}
    labels = [
        f"{name}  {100 * eers[name]:.2f}%"
        + (f" (paper: {published[name]:.2f}%)" if published and name in published else "")
        + f"\n  same curve as {twin}" * (twin != name)
        for name, twin in twins.items()
    ] + ["EER (convex hull)", "minimum DCF"]
    figure, axes, add_legend = _column(chosen.width / 25.4, title, labels, f"DCF: {costs}.\n{note}")
    handles: list[Line2D] = []
    cheapest = []
    for index, (name, curve) in enumerate(curves.items()):
        if twins[name] != name:  # it would hide the first
            handles.append(handles[list(curves).index(twins[name])])
            continue
        round_, colour = divmod(index, len(COLOURS))
        point = metrics.cheapest_point(curve, costs)
        cheapest.append((curve.p_fa[point], curve.p_miss[point]))
        handles.append(
            Line2D(*probit([curve.p_fa, curve.p_miss]), c=COLOURS[colour], ls=DASHES[round_ % len(DASHES)], lw=1.1)
        )
        axes.add_artist(handles[-1])
        face = "white" if round_ % 2 else None
        for marker, rates in {"o": (eers[name], eers[name]), "s": cheapest[-1]}.items():
            axes.add_artist(
                Line2D(*probit(rates)[:, None], marker=marker, c=COLOURS[colour], mfc=face, ms=3.5, zorder=3)
            )

    equal = np.array([*eers.values()])
    false_alarms, misses = np.array([point for point in cheapest if point[1] <= HIGHEST] or [(equal[0], equal[0])]).T
    _probit_axes(
        axes,
        axes.get_position().width * figure.get_figwidth(),
        chosen.x_range or followed(equal, false_alarms, max(curve.false_alarms[0] for curve in curves.values())),
        chosen.y_range or followed(equal, misses, max(curve.misses[-1] for curve in curves.values())),
    )
    axes.set_xlabel(chosen.x_label, size=POINTS)
    axes.set_ylabel(chosen.y_label, size=POINTS)
    add_legend([*handles, *(Line2D([], [], marker=marker, c="grey", ls="", ms=3.5) for marker in "os")])
    return figure


def _column(width: float, title: str, labels: list[str], note: str) -> tuple[Figure, Axes, Callable[[list], None]]:
    """A figure so many inches wide: the title, square axes, a legend and the note. The function fills the legend."""
    size, inside = width - LEFT - RIGHT, width - 2 * EDGE
    title, note = fitted(title, inside, POINTS), fitted(note, inside, POINTS)
    labels = [fitted(label, inside - HANDLE, POINTS) for label in labels]
    columns = int((inside + GAP) / (HANDLE + GAP + inches_wide("\n".join(labels), POINTS)))
    parts = np.array_split([label.count("\n") + 1.1 for label in labels], max(columns, 1))
    top = 0.1 + LINE * len(title.splitlines())
    height = top + size + BELOW + LINE * (max(part.sum() for part in parts) + len(note.splitlines()) + 1)
    figure = Figure((width, height), dpi=220)
    figure.text(EDGE / width, 1 - 0.04 / height, title, size=POINTS, va="top")
    figure.text(EDGE / width, 0.03 / height, note, size=POINTS, va="bottom", c="dimgrey")
    axes = panel(figure, LEFT, top, (size, size))
    axes.tick_params(labelsize=POINTS, length=2.5, pad=3)
    axes.xaxis.set_label_coords(0.5, -0.23 / size)
    axes.yaxis.set_label_coords(-0.39 / size, 0.5)
    spacing: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0, "labelspacing": 0.25, "columnspacing": 0.7}
    spacing |= {"handlelength": 1.8, "handletextpad": 0.5}
    corner = (EDGE - LEFT) / size, -BELOW / size
    return figure, axes, partial(legend, axes, labels=labels, at=corner, ncols=len(parts), fontsize=POINTS, **spacing)


def followed(eers: np.ndarray, cheapest: np.ndarray, trials: int) -> Range:
    """An axis in percent, from tick to tick, around the `eers` and the `cheapest` points' rates on it.

    It ends near the rate of one error in so many `trials`, since no curve has a point below that.
    """
    least = min(1 / trials, 0.1)
    marks = [(probit(eers.clip(least)), AROUND_EER), (probit(cheapest.clip(least)), AROUND_DCF)]
    low = max(min(places.min() - around for places, around in marks), probit(least))
    high = max(places.max() + around for places, around in marks)
    ticks = np.sort(TICKS)
    places = probit(ticks / 100)
    first, last = np.searchsorted(places, low, side="right") - 1, np.searchsorted(places, high)
    return float(ticks[max(first, 0)]), float(ticks[min(last, len(ticks) - 1)])


def _probit_axes(axes: Axes, inches: float, x_range: Range, y_range: Range) -> None:
    for axis, (low, high) in ((axes.xaxis, x_range), (axes.yaxis, y_range)):
        ticks = _ticks(low, high, inches)
        axis.set_ticks(probit(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks])
    axes.set(xlim=probit(np.array(x_range) / 100), ylim=probit(np.array(y_range) / 100))
    axes.add_artist(Line2D(probit([0, 1]), probit([0, 1]), c="silver", lw=0.7, zorder=1))
    axes.grid()


def _ticks(low: float, high: float, inches: float) -> list[float]:
    """Both ends, and the round rates between them whose labels have room on an axis of this length."""
    scale = inches / (probit(high / 100) - probit(low / 100))
    places = {end: scale * probit(end / 100) for end in (low, high)}
    for tick, place in zip(TICKS, scale * probit(np.array(TICKS) / 100), strict=True):
        room = (abs(place - at) - DIGIT * len(f"{tick:g}{other:g}") / 2 for other, at in places.items())
        if low < tick < high and min(room) > DIGIT / 2:
            places[tick] = place
    return sorted(places)
