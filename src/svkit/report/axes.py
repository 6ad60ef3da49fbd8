"""What a user may choose of a DET plot's axes. It is apart from the plots, so that it needs no matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from svkit.errors import UserError

Range = tuple[float, float]  # percent


@dataclass(frozen=True)
class DetAxes:
    x_range: Range | None = None
    y_range: Range | None = None
    x_label: str = "False-alarm rate (%)"
    y_label: str = "Miss rate (%)"
    width: float = 80.0  # millimetres: a column of a paper

    def holding(self, eers: Sequence[float]) -> Self:
        """The same axes if they show all these `eers`, in percent, and else ones that follow the curves."""
        ranges = [limits for limits in (self.x_range, self.y_range) if limits]
        shown = all(low < eer < high for low, high in ranges for eer in eers)
        return self if shown else replace(self, x_range=None, y_range=None)


def parse_range(text: str, name: str) -> Range | None:
    """The two percentages in `text`, or None if it is empty. `name` says in an error what the range was for."""
    if not text:
        return None
    try:
        low, high = map(float, text.replace(",", " ").replace("%", " ").split())
        if not 0.0001 <= low < high <= 99.9999:
            raise ValueError
    except ValueError:
        raise UserError(
            f"{name}: expected two percentages from 0.0001 to 99.9999, the lower first, as in 0.1,40; found '{text}'."
        ) from None
    return low, high
