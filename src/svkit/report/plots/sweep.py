"""The error of a sweep's runs against each swept key."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svkit.evaluation.results import Row
from svkit.report import sweeps
from svkit.report.ordering import natural_key
from svkit.report.plots.style import COLOURS, DASHES, LETTER, LINE, MARKERS, legend, panel, styled, wrapped

SIZE = (4.2, 3.0)  # of a panel, in inches
COLUMNS = 2
MOST_LINES = 12  # on a panel; beyond that, a line is a system's mean over the other keys
SPREAD = 0.16  # of the lines, sideways, so that their bars do not hide each other

Lines = dict[str, tuple[int, int, list[Row]]]  # by label: the number of the system, that of the line in it, the runs


@styled
def sweep_figure(rows: Sequence[Row], note: str = "") -> Figure:
    """A panel for each swept key of `rows`, which are those of results.tsv, and a `note` below."""
    lines = {key: _lines(rows, key) for key in sweeps.setting_keys(rows) or sweeps.swept_keys(rows)}
    labels = [label for own in lines.values() for label in own]
    width = 1 + max(SIZE[0], 0.4 + LETTER * max(map(len, labels)))
    height = SIZE[1] + 1 + LINE * max(map(len, lines.values()))
    columns = min(COLUMNS, len(lines))
    reading = "A point is the mean of its runs on all the trials, and a bar is their standard deviation."
    note = wrapped(f"{reading}\n{note}", columns * width - 0.9)
    figure = Figure((columns * width, math.ceil(len(lines) / columns) * height + 0.14 * len(note.splitlines()) + 0.1))
    for index, (key, own) in enumerate(lines.items()):
        row, column = divmod(index, columns)
        _draw(panel(figure, 0.7 + column * width, 0.2 + row * height, SIZE), key, own)
    top = max(axes.get_ylim()[1] for axes in figure.axes)
    for axes in figure.axes:
        axes.set_ylim(0, top)
    figure.text(0.7, 0.08, note, c="dimgrey", fontsize=8, transform=figure.dpi_scale_trans)
    return figure


def _lines(rows: Sequence[Row], key: str) -> Lines:
    """A line for each system that sweeps the key and, if they are few, for each choice of its other keys."""
    systems = list(dict.fromkeys(row["system"] for row in rows))
    rows = [row for row in rows if row[key] is not None]
    others = [other for other in sweeps.setting_keys(rows) if other != key]
    groups = sweeps.grouped(rows, ["system", *others])
    if len(groups) > MOST_LINES:
        others, groups = [], sweeps.grouped(rows, ["system"])
    lines: Lines = {}
    for (system, *values), runs in groups.items():
        settings = (f"{_short(name, others)} {value}" for name, value in zip(others, values, strict=True) if value)
        number = systems.index(system)
        lines[", ".join([system, *settings])] = number, sum(line[0] == number for line in lines.values()), runs
    return lines


def _short(key: str, keys: Sequence[str]) -> str:
    """A `key` without its section, if that leaves it clear among the `keys`."""
    name = key.rpartition(".")[2]
    is_clear = name != "enabled" and [other.rpartition(".")[2] for other in keys].count(name) == 1
    return name if is_clear else key.removesuffix(".enabled")


def _draw(axes: Axes, key: str, lines: Lines) -> None:
    values = sorted({str(run[key]) for *_, runs in lines.values() for run in runs}, key=natural_key)
    handles = []
    shifts = np.linspace(-SPREAD / 2, SPREAD / 2, len(lines) + 2)[1:-1]
    for shift, (system, line, runs) in zip(shifts, lines.values(), strict=True):
        groups = sweeps.grouped(runs, [key])
        points = [
            (i + shift, *sweeps.mean_and_spread(groups[(v,)], "eer")) for i, v in enumerate(values) if (v,) in groups
        ]
        x, mean, spread = np.array(points, float).T
        round_, colour = divmod(system, len(COLOURS))
        style: dict[str, Any] = {"ls": DASHES[line % len(DASHES)], "marker": MARKERS[(line + round_) % len(MARKERS)]}
        handles.append(axes.errorbar(x, mean, np.nan_to_num(spread), c=COLOURS[colour], lw=1.2, ms=4, **style)[0])
    axes.set(
        xticks=range(len(values)), xticklabels=values, xlim=(-0.3, len(values) - 0.7), xlabel=key, ylabel="EER (%)"
    )
    axes.grid(axis="y")
    legend(axes, handles, list(lines), at=(-0.02, -0.5 / SIZE[1]))
