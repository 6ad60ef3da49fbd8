"""The runs of an experiment: one for each system, or for each point of its sweep."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from svkit.engine.config import Config, split_key
from svkit.engine.settings import text_of
from svkit.errors import UserError
from svkit.experiment.names import Mark, label

MAX_RUNS = 2000
LONGEST_LABEL = 120


@dataclass(frozen=True)
class Run:
    system: str
    swept: dict[str, Any] = field(default_factory=dict)  # a value for each SECTION.KEY

    @property
    def name(self) -> str:
        marks = [Mark(*split_key(key), value) for key, value in self.swept.items()]
        keys = [mark.key for mark in marks]
        short = [mark._replace(section="system") if keys.count(mark.key) == 1 else mark for mark in marks]
        return self.system + label(
            [m if m.key == "enabled" else s for m, s in zip(marks, short, strict=True)], "", LONGEST_LABEL
        )


def runs_of(config: Config, systems: Iterable[str]) -> list[Run]:
    """Every run of these `systems` of a `config`."""
    runs: list[Run] = []
    for system in systems:
        sweep = config.sweep(system)
        if (count := len(runs) + math.prod(map(len, sweep.values()))) > MAX_RUNS:
            raise UserError(f"With the sweep of '{system}' there are {count:,} runs, and the limit is {MAX_RUNS:,}.")
        runs += [Run(system, dict(zip(sweep, point, strict=True))) for point in product(*sweep.values())]
    return runs


def runs_table(runs: list[Run], stems: list[str]) -> str:
    """What `svk report --runs` reads: each of the `runs`, by the stem of its score archive, with its swept values."""
    keys = list(dict.fromkeys(key for run in runs for key in run.swept))
    rows = [
        [stem, run.system, *(" ".join(text_of(run.swept.get(key, "")).split()) for key in keys)]
        for run, stem in zip(runs, stems, strict=True)
    ]
    return "".join("\t".join(row) + "\n" for row in [["run", "system", *keys], *rows])
