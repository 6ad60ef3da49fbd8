"""The runs of an experiment: one for each system, or for each point of its sweep."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from svkit.engine.config import Config, split_key
from svkit.engine.settings import text_of
from svkit.errors import UserError
from svkit.experiment.names import Mark, label
from svkit.report.summary import SPLITS

MAX_RUNS = 2000
LONGEST_LABEL = 120
PREPARE = "prepare-"  # how the sections start that decide the split of a corpus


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

    def split(self, config: Config) -> tuple[Mark, ...]:
        """The swept settings in which its split of the corpus differs from the `config`'s."""
        marks = (Mark(*split_key(key), value) for key, value in self.swept.items() if key.startswith(PREPARE))
        return tuple(sorted(mark for mark in marks if mark.value != config.values(mark.section)[mark.key]))


def split_folder(exp: Path, split: tuple[Mark, ...]) -> Path:
    """Where a further `split` of the experiment `exp` has its data and its archives."""
    return exp / SPLITS / label(split).removeprefix(".")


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
