"""Histograms of target and non-target scores."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from svkit.evaluation.histogram import Histogram
from svkit.report.plots.style import COLOURS, styled, wrapped

MARGIN = 0.2  # inches, on each side of a panel
CLASSES = {"non-target scores": COLOURS[1], "target scores": COLOURS[0]}


@styled
def histogram_figure(systems: Mapping[str, Histogram], note: str = "") -> Figure:
    """A panel for each of the named `systems`, on which both classes have the same area, and a `note` below.

    The panels are drawn straight on the figure, in inches: as axes of their own they take five times as long.
    """
    columns = min(4, len(systems))
    width, height = (2.6, 1.4) if len(systems) > 4 else (max(5.5 / columns, 3), 2.8)
    note = wrapped(note, columns * width - 2 * MARGIN)
    top = math.ceil(len(systems) / columns) * height + 0.15 * len(note.splitlines()) + 0.1
    figure = Figure((columns * width, top + 0.35))
    inches = figure.dpi_scale_trans
    outlines: list[list[np.ndarray]] = [[], []]
    rules = []
    for index, (name, histogram) in enumerate(systems.items()):
        row, column = divmod(index, columns)
        left, right, base = column * width + MARGIN, (column + 1) * width - MARGIN, top - (row + 1) * height + 0.3
        low, high = histogram.edges[[0, -1]]
        x = np.linspace(left, right, len(histogram.edges)).repeat(2)
        scale = (height - 0.65) / (max(histogram.nontargets.max(), histogram.targets.max()) or 1)
        for own, shares in zip(outlines, (histogram.nontargets, histogram.targets), strict=True):
            own.append(np.column_stack([x, base + scale * np.pad(shares.repeat(2), 1)]))
        rules.append([(left, base), (right, base)])
        for tick in (tick for tick in MaxNLocator(3).tick_values(low, high) if low <= tick <= high):
            place = np.interp(tick, [low, high], [left, right])
            rules.append([(place, base), (place, base - 0.04)])
            figure.text(place, base - 0.18, f"{round(tick, 12) + 0.0:g}", ha="center", transform=inches)
        figure.text((left + right) / 2, base + height - 0.6, textwrap.fill(name, 36), ha="center", transform=inches)
    areas = [
        figure.add_artist(PolyCollection(own, color=colour, alpha=0.55, lw=0, transform=inches))
        for own, colour in zip(outlines, CLASSES.values(), strict=True)
    ]
    figure.add_artist(LineCollection(rules, color="black", lw=0.8, transform=inches))
    figure.legend(areas, CLASSES, loc="upper center", ncols=2, frameon=False)
    figure.text(MARGIN, 0.08, note, c="dimgrey", fontsize=8, transform=inches)
    return figure
