"""Who spoke when, as bars on a time line."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from svkit.lists.rttm import Turns
from svkit.report.plots.style import COLOURS, LETTER, panel, styled

WIDTH, ROW, BETWEEN = 8.0, 0.24, 0.8  # inches
MOST_RECORDINGS = 40  # more would not fit in an image


@styled
def timeline_figure(recordings: Mapping[str, Turns]) -> Figure:
    """A panel for each of the named `recordings`, with a row for each speaker."""
    rows = {name: list(dict.fromkeys(speaker for *_, speaker in sorted(own))) for name, own in recordings.items()}
    left = 0.3 + LETTER * max((len(speaker) for own in rows.values() for speaker in own), default=0)
    heights = [ROW * max(1, len(own)) for own in rows.values()]
    figure, top = Figure((left + WIDTH + 0.3, sum(heights) + BETWEEN * len(rows) + 0.1)), 0.35
    for (name, speakers), height in zip(rows.items(), heights, strict=True):
        axes = panel(figure, left, top, (WIDTH, height))
        for row, speaker in enumerate(speakers):
            bars = [(start, end - start) for start, end, own in recordings[name] if own == speaker]
            axes.broken_barh(bars, (row - 0.35, 0.7), facecolor=COLOURS[row % len(COLOURS)])
        axes.set_yticks(range(len(speakers)), speakers)
        axes.set(title=name, xlabel="seconds", xlim=(0, None), ylim=(max(1, len(speakers)) - 0.5, -0.5))
        top += height + BETWEEN
    return figure
