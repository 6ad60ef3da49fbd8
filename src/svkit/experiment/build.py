"""From a config and its chosen systems to the graph."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from svkit.engine.config import SEED, Config, split_key
from svkit.errors import UserError
from svkit.experiment.graph import Graph, Node
from svkit.experiment.sweeps import PREPARE, Run, runs_of, split_folder
from svkit.experiment.system import Key, System
from svkit.experiment.wiring.scores import scores
from svkit.lists.prepared import has_written

OUTSIDE_THE_GRAPH = ("recipe", "prepare", "import", "export", "evaluate", "report")  # how those sections' names start


class NoEffect(UserError):
    """A setting that the user has given, and that no chosen system uses."""


@dataclass(frozen=True)
class Design:
    graph: Graph
    runs: list[Run]
    scores: list[Node]  # of each run
    held_out: list[Node]  # the scores of the second protocol, which the report leaves out
    corpora: dict[Path, Path]  # the data of each split, by the folder that has its archives

    @property
    def outputs(self) -> list[Node]:
        return self.scores + self.held_out


def build(
    config: Config,
    systems: Iterable[str],
    exp: Path,
    corpus: Path,
    assigned: Iterable[str] = (),
    audio_root: Path | None = None,
    held_out: str = "",
) -> Design:
    """The graph of some `systems` of a `config`, on the data directories in `corpus`, with its archives in `exp`.

    An override that can have no effect is an error. So is such a key among those that --set has `assigned`.
    Relative paths of audio start at `audio_root`. The system `held_out` also runs on the protocol of that name.
    """
    graph = Graph()
    runs = [
        System(config, run, graph, *_places(config, run, exp, corpus), audio_root) for run in runs_of(config, systems)
    ]
    outputs = [scores(run) for run in runs]

    own: dict[str, set[Key]] = {}  # what any run of a system has used
    for system in (system for run in runs for system in run.with_parts()):
        own.setdefault(system.run.system, set()).update(system.used)
    for name, used in own.items():
        _check_overrides(config, name, used)
    for name in dict.fromkeys(run.run.system for run in runs):
        used = {key for run in runs if run.run.system == name for part in run.with_parts() for key in part.used}
        for key in (key for key in config.sweep(name) if not key.startswith(PREPARE)):
            if not (any(own_key == SEED for _, own_key in used) if key == SEED else split_key(key) in used):
                raise NoEffect(f"The system {name} sweeps {key}, which has no effect on it. Remove that key.")
    for key in assigned:
        if not key.startswith(OUTSIDE_THE_GRAPH) and not any(split_key(key) in used for used in own.values()):
            raise NoEffect(f"--set {key} has no effect on the chosen systems. Remove it, or choose others.")
    again = [scores(replace(run, held_out=True, parts=[])) for run in runs if run.run.system == held_out]
    return Design(graph, [run.run for run in runs], outputs, again, {run.exp: run.corpus for run in runs})


def _places(config: Config, run: Run, exp: Path, corpus: Path) -> tuple[Path, Path]:
    """The folder for a run's archives, and that of its data."""
    if not (split := run.split(config)):
        return exp, corpus
    folder = split_folder(exp, split)
    for section, key, _ in split:
        if not has_written(folder / "data", section):
            raise UserError(
                f"The system {run.system} sweeps {section}.{key}, but {section} has not made {folder / 'data'}. "
                "Run a recipe that prepares this corpus, from --stage 0, or remove that key."
            )
    return folder, folder / "data"


def _check_overrides(config: Config, system: str, used: set[Key]) -> None:
    """Only those that the system gives itself: it need not use all that it inherits."""
    for section, values in config.systems[system].items():
        for key, value in values.items():
            if (section, key) not in used and key not in ("family", "extends") and value != config.values(section)[key]:
                name = key if section == "system" else f"{section}.{key}"
                fused = config.values("system", system)["scorer"] == "fusion"
                remedy = "Give it to the systems that it fuses." if fused else "Remove it, or switch on what it is for."
                raise NoEffect(f"The system {system} sets {name}, which has no effect on it. {remedy}")
