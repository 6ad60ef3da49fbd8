from functools import partial

import matplotlib
import numpy as np
import pytest

from svkit.evaluation.histogram import histogram
from svkit.evaluation.trials import Scored
from svkit.report import drawing
from svkit.report.plots.histograms import histogram_figure

SCORES = histogram(Scored(np.array([2.0, 4, 1, 3]), np.array([True, True, False, False])))
DRAWINGS = [drawing.Drawing(name, partial(histogram_figure, {name: SCORES}), ("svg",)) for name in "ab"]


@pytest.mark.parametrize(("program", "drawn_here"), [(drawing.PROGRAM, [1]), ("raise SystemExit(1)", [1, 1])])
def test_a_second_process_gives_the_same_bytes_and_may_fail(monkeypatch, program, drawn_here):
    counts, draw = [], drawing.draw
    monkeypatch.setattr(drawing, "PROGRAM", program)
    monkeypatch.setattr(drawing, "draw", lambda drawings: counts.append(len(drawings)) or draw(drawings))
    with matplotlib.rc_context({"axes.edgecolor": "red"}), drawing.assisted() as shared:
        assert list(shared(DRAWINGS).items()) == list(draw(DRAWINGS).items())
    assert counts == drawn_here
