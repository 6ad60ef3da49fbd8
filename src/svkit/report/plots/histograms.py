"""Histograms of target and non-target scores."""

import math
import textwrap
from collections.abc import Mapping

from matplotlib.figure import Figure

from svkit.evaluation.histogram import Histogram
from svkit.report.plots.style import COLOURS, panel, styled, wrapped

MARGIN = 0.2  # inches, on each side of a panel
CLASSES = {"non-target scores": COLOURS[1], "target scores": COLOURS[0]}


@styled
def histogram_figure(systems: Mapping[str, Histogram], note: str = "") -> Figure:
    """A panel for each of the named `systems`, on which both classes have the same area, and a `note` below."""
    columns = min(4, len(systems))
    width, height = (2.6, 1.4) if len(systems) > 4 else (max(5.5 / columns, 3), 2.8)
    note = wrapped(note, columns * width - 2 * MARGIN)
    figure = Figure(
        (columns * width, math.ceil(len(systems) / columns) * height + 0.15 * len(note.splitlines()) + 0.45)
    )
    for index, (name, histogram) in enumerate(systems.items()):
        row, column = divmod(index, columns)
        axes = panel(figure, column * width + MARGIN, row * height + 0.7, (width - 2 * MARGIN, height - 0.65))
        areas = [
            axes.stairs(shares, histogram.edges, fill=True, color=colour, alpha=0.55)
            for shares, colour in zip((histogram.nontargets, histogram.targets), CLASSES.values(), strict=True)
        ]
        axes.set_title(textwrap.fill(name, 36), loc="center", size=9, pad=3)
        axes.locator_params("x", nbins=3)
        axes.yaxis.set_visible(False)
        axes.spines[["left", "right", "top"]].set_visible(False)
    figure.legend(areas, CLASSES, loc="upper center", ncols=2, frameon=False)
    figure.text(MARGIN, 0.08, note, c="dimgrey", fontsize=8, transform=figure.dpi_scale_trans)
    return figure
