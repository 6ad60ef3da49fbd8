"""The detection cost function."""

import math
from dataclasses import astuple, dataclass
from typing import Any

from svkit.errors import UserError


@dataclass(frozen=True)
class Costs:
    """What a miss and a false alarm cost, and how likely a target trial is."""

    c_miss: float
    c_fa: float
    p_target: float
    second_prior: float | None = None  # NIST's primary cost is the mean of the DCFs at two priors

    def __post_init__(self) -> None:
        priors = [prior for prior in (self.p_target, self.second_prior) if prior is not None]
        weights = [weight for prior in priors for weight in (self.c_miss * prior, self.c_fa * (1 - prior))]
        if not (all(0 < prior < 1 for prior in priors) and all(1e-100 < weight < 1e100 for weight in weights)):
            raise UserError(f"Costs must be above 0, and a prior between 0 and 1, unlike in {self.text}.")

    def __str__(self) -> str:
        return f"C_miss {self.c_miss:g}, C_fa {self.c_fa:g}, P_target {self.p_target:g}"

    @property
    def text(self) -> str:
        """As `parse_costs` reads it."""
        return ",".join(repr(value) for value in astuple(self) if value is not None)

    def at_each_prior(self) -> list["Costs"]:
        return [Costs(self.c_miss, self.c_fa, p) for p in (self.p_target, self.second_prior) if p is not None]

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
        """The normalised cost of the miss rate `p_miss` and the false-alarm rate `p_fa`, which are fractions."""
        return (self.weights[0] * p_miss + self.weights[1] * p_fa) / self.normaliser


PRESETS = {
    "sre06": Costs(10, 1, 0.01),
    "sre10": Costs(1, 1, 0.001),
    **dict.fromkeys(("sre16", "sre18", "sre19"), Costs(1, 1, 0.01, 0.005)),  # their telephone trials
    "sre21": Costs(1, 1, 0.01, 0.05),
    "voxceleb": Costs(1, 1, 0.01),
    "voxsrc": Costs(1, 1, 0.05),
}
DEFAULT_COSTS = "sre06"
EQUAL_COSTS = Costs(1, 1, 0.5)  # its DCF is twice the HTER


def parse_costs(text: str) -> Costs:
    """The costs that `text` names: a preset, or 'C_MISS,C_FA,P_TARGET' with or without a second prior."""
    if text.lower() in PRESETS:
        return PRESETS[text.lower()]
    try:
        return Costs(*map(float, text.replace(",", " ").split()))
    except (ValueError, TypeError, UserError):
        raise UserError(
            f"costs: expected {', '.join(PRESETS)}, or C_MISS,C_FA,P_TARGET with positive costs and a prior "
            f"between 0 and 1, as in 10,1,0.01; found '{text}'."
        ) from None
