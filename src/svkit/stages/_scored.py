"""The former place of these names."""

from svkit.passes.result_options import DATA, CostSettings, ReadsSpeakers, chosen_costs
from svkit.passes.score_files import data_sides, read_scores, read_systems

__all__ = ["DATA", "CostSettings", "ReadsSpeakers", "chosen_costs", "data_sides", "read_scores", "read_systems"]
