"""What a user may choose of a DET plot's axes. It is apart from the plots, so that it needs no matplotlib."""

from dataclasses import dataclass

from svkit.errors import UserError

Range = tuple[float, float]  # percent


@dataclass(frozen=True)
class DetAxes:
    x_range: Range | None = None
    y_range: Range | None = None
    x_label: str = "False-alarm rate (%)"
    y_label: str = "Miss rate (%)"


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
