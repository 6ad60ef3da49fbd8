"""The detection cost function."""

import math
from dataclasses import dataclass
from typing import Any

from svkit.errors import UserError


@dataclass(frozen=True)
class Costs:
    c_miss: float
    c_fa: float
    p_target: float

    def __str__(self) -> str:
        return f"C_miss {self.c_miss:g}, C_fa {self.c_fa:g}, P_target {self.p_target:g}"

    @property
    def weights(self) -> tuple[float, float]:
        """Of the miss rate and of the false-alarm rate."""
        return self.c_miss * self.p_target, self.c_fa * (1 - self.p_target)

    @property
    def normaliser(self) -> float:
        """The cost of the better of accepting all and rejecting all."""
        return min(self.weights)

    @property
    def bayes_threshold(self) -> float:
        """Where a natural-log likelihood ratio gives the lowest expected cost."""
        return math.log(self.weights[1] / self.weights[0])

    def dcf(self, p_miss: Any, p_fa: Any) -> Any:
        """The normalised cost."""
        return (self.weights[0] * p_miss + self.weights[1] * p_fa) / self.normaliser


PRESETS = {
    "sre06": Costs(10, 1, 0.01),
    "sre10": Costs(1, 1, 0.001),
    "voxceleb": Costs(1, 1, 0.01),
    "voxsrc": Costs(1, 1, 0.05),
}
EQUAL_COSTS = Costs(1, 1, 0.5)  # its DCF is twice the HTER


def parse_costs(text: str) -> Costs:
    if text.lower() in PRESETS:
        return PRESETS[text.lower()]
    try:
        c_miss, c_fa, p_target = map(float, text.replace(",", " ").split())
        costs = Costs(c_miss, c_fa, p_target)
        if not (0 < p_target < 1 and all(1e-100 < weight < 1e100 for weight in costs.weights)):
            raise ValueError
    except ValueError:
        raise UserError(
            f"costs: expected {', '.join(PRESETS)}, or C_MISS,C_FA,P_TARGET with positive costs and a prior "
            f"between 0 and 1, as in 10,1,0.01; found '{text}'."
        ) from None
    return costs
