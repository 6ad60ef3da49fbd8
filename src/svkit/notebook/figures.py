"""Figures that show themselves in a notebook. Each is matplotlib's, so `savefig` writes it to a file."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from svkit.backend.checks import require_speakers, require_vectors
from svkit.errors import UserError
from svkit.evaluation.costs import DEFAULT_COSTS, parse_costs
from svkit.evaluation.maps import METHODS, map_points
from svkit.gmm.checks import require_choice
from svkit.notebook.results import checked_trials
from svkit.report.axes import DetAxes, Range, parse_range
from svkit.report.plots.det import det_figure
from svkit.report.plots.style import render
from svkit.report.plots.vectors import commonest, map_figure


def plot_det(
    systems: Mapping[str, ArrayLike],
    is_target: ArrayLike,
    *,
    costs: str = DEFAULT_COSTS,
    title: str = "",
    x_range: Range | None = None,
    y_range: Range | None = None,
) -> Figure:
    """DET curves, with the EER and the minimum DCF marked.

    Args:
        systems: The scores of each system, by the name that the legend shows.
        is_target: True for each target trial, in the shape of every system's scores.
        costs: A preset or 'C_MISS,C_FA,P_TARGET'. They place the mark of the minimum DCF.
        title: The text above the plot.
        x_range: The lowest and the highest false-alarm rate, in percent. By default, they fit the curves.
        y_range: The same for the miss rate.
    """
    if not (isinstance(systems, Mapping) and systems):
        raise UserError("systems must give the scores of each system by its name, as in {'mine': scores}.")
    curves = {str(name): checked_trials(scores, is_target).curve for name, scores in systems.items()}
    axes = DetAxes(_checked_range(x_range, "x_range"), _checked_range(y_range, "y_range"))
    return _shown(det_figure(curves, parse_costs(costs), title, chosen=axes))


def plot_vectors(vectors: ArrayLike, speakers: ArrayLike, *, method: str = "pca", title: str = "") -> Figure:
    """A map of vectors in two dimensions. The 30 speakers with the most vectors get colours, and the rest are grey.

    Args:
        vectors: A row each, and at least three.
        speakers: The speaker of each row.
        method: 'pca' keeps the large distances. 'tsne' keeps neighbours together, and is slower.
        title: The text above the plot.
    """
    require_choice(method, "method", tuple(METHODS))
    matrix = require_vectors(vectors, "vectors")
    names = require_speakers(speakers, matrix).astype(str)
    if len(matrix) < 3:
        raise UserError(f"A map needs at least 3 vectors, and there are {len(matrix)}.")
    return _shown(map_figure(map_points(matrix, method), names, commonest(names), title, f"By {METHODS[method]}."))


def _checked_range(ends: Any, name: str) -> Range | None:
    return None if ends is None else parse_range(",".join(map(str, np.ravel(ends))) or "nothing", name)


def _shown(figure: Figure) -> Figure:
    """Jupyter draws by itself only the figures that come from pyplot."""
    vars(figure)["_repr_png_"] = partial(render, figure, "png")
    return figure
