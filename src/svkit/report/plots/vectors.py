"""A map of vectors in two dimensions, with a colour for each speaker."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from svkit.report.ordering import natural_key
from svkit.report.plots.style import COLOURS, MARKERS, framed, legend, styled

MOST_MARKED = len(COLOURS) * len(MARKERS)


def commonest(speakers: np.ndarray) -> list[str]:
    """Those who occur most often in `speakers`, as many as a map can tell apart."""
    return sorted((name for name, _ in Counter(speakers.tolist()).most_common(MOST_MARKED)), key=natural_key)


@styled
def map_figure(
    points: np.ndarray, speakers: np.ndarray, marked: Sequence[str], title: str = "", note: str = ""
) -> Figure:
    """A dot for each vector.

    Args:
        points: Vectors × 2.
        speakers: The speaker of each.
        marked: The speakers that get a colour and a line in the legend. The others are grey.
        title: The text above the plot.
        note: The text below it.
    """
    others = ~np.isin(speakers, marked)
    labels = [*marked, *["other speakers"] * bool(others.any())]
    figure, axes = framed((4.8, 4.8), labels, note)
    handles: list[Line2D] = []
    for index, speaker in enumerate(marked):
        round_, colour = divmod(index, len(COLOURS))
        marker, face = MARKERS[round_ % len(MARKERS)], "none" if round_ % 2 else None
        handles += axes.plot(*points[speakers == speaker].T, marker, c=COLOURS[colour], mfc=face, ms=4.5)
    if others.any():
        handles += axes.plot(*points[others].T, ".", c="#c8c8c8", ms=4, zorder=1)
    axes.set(title=title, xticks=[], yticks=[])
    legend(axes, handles, labels)
    return figure
