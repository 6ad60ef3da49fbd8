"""The calibration plot: the Bayes error against the prior."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from svkit.evaluation.bayes import LOG_ODDS, BayesErrors
from svkit.evaluation.costs import Costs
from svkit.report.plots.style import COLOURS, DASHES, framed, legend, styled

KEYS = {"at the Bayes threshold": "-", "at the best threshold": DASHES[2], "the prior of the DCF": DASHES[1]}


@styled
def calibration_figure(systems: Mapping[str, BayesErrors], costs: Costs, title: str = "", note: str = "") -> Figure:
    """Two curves for each system, which lie together where its scores are well calibrated.

    Args:
        systems: By the name that the legend shows.
        costs: A line marks the prior that gives their threshold.
        title: The text above the plot.
        note: The text below it.
    """
    labels = [*systems, *KEYS]
    reading = "The scores are read as log-likelihood ratios. Above 1, they do more harm than good."
    figure, axes = framed((4.8, 3.4), labels, f"{reading}\n{note}")
    handles = []
    for index, errors in enumerate(systems.values()):
        round_, colour = divmod(index, len(COLOURS))
        handles.append(Line2D(LOG_ODDS, errors.actual, c=COLOURS[colour], lw=1.4 / (1 + round_)))
        axes.add_artist(handles[-1])
        axes.add_artist(Line2D(LOG_ODDS, errors.minimum, c=COLOURS[colour], ls=DASHES[2], lw=1.2 / (1 + round_)))
    axes.add_artist(Line2D([-costs.bayes_threshold] * 2, [0, 2], c="grey", ls=DASHES[1], lw=0.8))
    axes.set(xlim=LOG_ODDS[[0, -1]], ylim=(0, 1.25), xticks=range(-8, 9, 4), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.set(title=title, xlabel="Prior log odds of a target", ylabel="Normalised Bayes error")
    axes.grid()
    legend(axes, [*handles, *(Line2D([], [], c="grey", ls=dashes) for dashes in KEYS.values())], labels)
    return figure
