"""What all the figures share: colours, sizes in inches, legends that keep names literal, and rendering."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import TextToPath

# Okabe and Ito's colours, without the yellow that white paper swallows. Dashes tell the rounds of them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 3)))
MARKERS = "os^Dv"
LETTER = 0.072  # inches
LINE = 0.19
# No date or random id goes into a file, and a '$' in a name is no formula.
STYLE: Any = {
    "font.size": 9,
    "figure.dpi": 130,
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",  # hinting takes a sixth of the time
    "svg.hashsalt": "svkit",
    "pdf.fonttype": 42,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # else every label is measured, to find a place for the title
}
OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}

styled = matplotlib.rc_context(STYLE)


def framed(size: tuple[float, float], labels: Sequence[str], note: str) -> tuple[Figure, Axes]:
    """A figure with axes of this `size` in inches, room at their right for a legend of `labels`, and a `note` below."""
    lines = "\n".join(labels).splitlines()
    width = size[0] + 1.5 + LETTER * max(map(len, lines), default=0)
    note = wrapped(note, width - 0.9)
    height = max(size[1] + 1, 0.6 + LINE * len(lines)) + 0.14 * len(note.splitlines())
    figure = Figure((width, height))
    figure.text(0.7 / width, 0.08 / height, note, c="dimgrey", fontsize=8)
    return figure, panel(figure, 0.7, 0.4, size)


def panel(figure: Figure, left: float, top: float, size: tuple[float, float]) -> Axes:
    """Axes of this `size`, at these distances from the `figure`'s left and top edges. All are in inches."""
    width, height = figure.get_size_inches()
    axes = figure.add_axes((left / width, 1 - (top + size[1]) / height, size[0] / width, size[1] / height))
    axes.xaxis.set_label_coords(0.5, -0.3 / size[1])  # a fixed place saves measuring the ticks' labels
    axes.yaxis.set_label_coords(-0.45 / size[0], 0.5)
    return axes


def legend(
    axes: Axes, handles: Sequence[Line2D], labels: Sequence[str], at: tuple[float, float] = (1.01, 1.01), **style: Any
) -> None:
    """A legend of `handles` and their `labels`, whose upper left corner is `at` this place on the `axes`.

    `style` has further options of matplotlib's.
    """
    box = axes.legend(handles, [""] * len(labels), loc="upper left", bbox_to_anchor=at, frameon=False, **style)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)  # given to `legend`, a name that starts with '_' would be hidden


def inches_wide(text: str, points: float) -> float:
    """Of the longest line of a `text`, in letters of so many `points`."""
    font, measure = FontProperties(size=points), TextToPath().get_text_width_height_descent
    return max((float(measure(line, font, False)[0]) for line in text.splitlines() if line), default=0) / 72


def fitted(text: str, inches: float, points: float) -> str:
    """The `text` in lines that are sure to fit so many `inches`, in letters of so many `points`."""

    def lines(paragraph: str) -> str:
        letters, width = len(paragraph), inches_wide(paragraph, points)
        while width > inches:
            letters = min(letters - 1, int(letters * inches / width) + 1)
            width = inches_wide(filled := textwrap.fill(paragraph, letters), points)
        return filled if letters < len(paragraph) else paragraph

    return "\n".join(map(lines, text.strip().splitlines()))


def wrapped(note: str, inches: float) -> str:
    """The `note` in lines that fit so many `inches`."""
    return "\n".join(textwrap.fill(line, int(16 * inches)) for line in note.strip().splitlines())


@styled
def render(figure: Figure, format_: str) -> bytes:
    """The `figure` as the bytes of a file. `format_` is png, pdf or svg."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the box that stands in for it says as much
        figure.savefig(image, format=format_, dpi="figure", **OPTIONS[format_])
    return image.getvalue()
