"""DET curves: the miss rate against the false-alarm rate, on axes that make normal scores a straight line."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from svkit.evaluation import metrics
from svkit.evaluation.costs import Costs
from svkit.evaluation.roc import Roc
from svkit.report.axes import DetAxes, Range
from svkit.report.plots.style import COLOURS, DASHES, framed, legend, styled

# In percent. Where labels lack room, the earlier ones stay.
TICKS = (1, 10, 0.1, 0.01, 0.001, 0.0001, 40, 80, 20, 5, 60, 0.5, 2, 95, 99, 90, 0.2, 0.05, 0.02, 0.005, 0.002)
DRAWN = 1e-7  # rates of 0 and 1 have no place on the axes, so they go this near, beyond the frame
AROUND_EER = 0.7  # how much the axes show on each side of an EER, in standard deviations
AROUND_DCF = 0.2
HIGHEST = 0.8  # a cheapest point that misses more than this is not followed
SIZE = 4.8  # inches

probit = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, DRAWN), 1 - DRAWN)), otypes=[float])


@styled
def det_figure(
    curves: Mapping[str, Roc], costs: Costs, title: str = "", note: str = "", chosen: DetAxes | None = None
) -> Figure:
    """DET curves, each with marks at its EER and its minimum DCF.

    Args:
        curves: By the name that the legend shows, in its order.
        costs: They place the mark of the minimum DCF.
        title: The text above the plot.
        note: The text below it.
        chosen: The ranges and labels of the axes. A range that is not given follows the curves.
    """
    chosen, curves = chosen or DetAxes(), {name: curve.thinned() for name, curve in curves.items()}
    eers = {name: float(metrics.eer(curve)) for name, curve in curves.items()}
    twins = {name: next(first for first in curves if curves[first].same_as(curve)) for name, curve in curves.items()}
    labels = [
        f"{name}  {100 * eers[name]:.2f}%" + f"\n   same curve as {twin}" * (twin != name)
        for name, twin in twins.items()
    ] + ["EER (convex hull)", "minimum DCF"]
    figure, axes = framed((SIZE, SIZE), labels, f"DCF: {costs}.\n{note}")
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
            Line2D(*probit([curve.p_fa, curve.p_miss]), c=COLOURS[colour], ls=DASHES[round_ % len(DASHES)], lw=1.3)
        )
        axes.add_artist(handles[-1])
        face = "white" if round_ % 2 else None
        for marker, rates in {"o": (eers[name], eers[name]), "s": cheapest[-1]}.items():
            axes.add_artist(
                Line2D(*probit(rates)[:, None], marker=marker, c=COLOURS[colour], mfc=face, ms=4.5, zorder=3)
            )

    equal = np.array([*eers.values()])
    false_alarms, misses = np.array([point for point in cheapest if point[1] <= HIGHEST] or [(equal[0], equal[0])]).T
    _probit_axes(
        axes,
        chosen.x_range or followed(equal, false_alarms, max(curve.false_alarms[0] for curve in curves.values())),
        chosen.y_range or followed(equal, misses, max(curve.misses[-1] for curve in curves.values())),
    )
    axes.set(title=title, xlabel=chosen.x_label, ylabel=chosen.y_label)
    legend(axes, [*handles, *(Line2D([], [], marker=marker, c="grey", ls="", ms=4.5) for marker in "os")], labels)
    return figure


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


def _probit_axes(axes: Axes, x_range: Range, y_range: Range) -> None:
    for axis, (low, high) in ((axes.xaxis, x_range), (axes.yaxis, y_range)):
        ticks = _ticks(low, high)
        axis.set_ticks(probit(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks])
    axes.set(xlim=probit(np.array(x_range) / 100), ylim=probit(np.array(y_range) / 100))
    axes.add_artist(Line2D(probit([0, 1]), probit([0, 1]), c="silver", lw=0.7, zorder=1))
    axes.grid()


def _ticks(low: float, high: float) -> list[float]:
    """Both ends, and the round rates between them whose labels have room."""
    places = {end: probit(end / 100) for end in (low, high)}
    room = (places[high] - places[low]) / 16
    for tick, place in zip(TICKS, probit(np.array(TICKS) / 100), strict=True):
        if low < tick < high and min(abs(place - other) for other in places.values()) > room:
            places[tick] = place
    return sorted(places)
