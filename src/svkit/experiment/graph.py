"""The graph of an experiment. Two systems share a node exactly when its stage, settings and inputs are equal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from svkit.engine.stage import Stage
from svkit.experiment.names import Mark
from svkit.io.digests import digest_of

# The numbered step of a recipe that makes each kind of archive. No node comes before its inputs.
STEPS = {"ubm": 2, "anchors": 3, "clients": 3, "ivector-extractor": 3, "vectors": 4, "scores": 6}
STEPS |= dict.fromkeys(("features", "vad", "feature-map", "hlda"), 1)
OTHER_MODELS, RESULTS = 5, 7


@dataclass(frozen=True, eq=False)
class Node:
    """One run of a stage, which makes the archive at `path`."""

    stage: Stage
    settings: dict[str, Any]
    inputs: dict[str, list["Input"]]
    path: Path
    marks: tuple[Mark, ...]  # what sets it apart from the config's own sections
    key: str
    step: int
    twin: "Node | None"  # the same run under another name, whose archive this one takes over

    @property
    def parents(self) -> list["Node"]:
        return [value for values in self.inputs.values() for value in values if isinstance(value, Node)]

    def arguments(self) -> dict[str, Any]:
        """The inputs and the output, as a command line would give them."""
        assert self.stage.output
        given: dict[str, Any] = {self.stage.output.name: self.path}
        for argument in self.stage.arguments:
            if paths := [
                value.path if isinstance(value, Node) else value for value in self.inputs.get(argument.name, [])
            ]:
                given[argument.name] = paths if argument.many else paths[0]
        return given


Input = Node | Path | str  # a path is a data directory, a trial list or an imported archive


@dataclass
class Graph:
    nodes: dict[str, Node] = field(default_factory=dict)  # by their paths, inputs first
    wideband: dict[tuple[str, ...], bool] = field(default_factory=dict)  # of the corpora that have been heard
    _first: dict[str, Node] = field(default_factory=dict)  # by their keys

    def add(
        self,
        stage: Stage,
        settings: dict[str, Any],
        inputs: dict[str, list[Input]],
        path: Path,
        marks: tuple[Mark, ...],
        earliest: int = 0,
    ) -> Node:
        """The node that runs `stage` with these `settings` and `inputs`, and not before the step `earliest`.

        It gets `path`, unless another has that.
        """
        keys = {name: [v.key if isinstance(v, Node) else str(v) for v in values] for name, values in inputs.items()}
        key = digest_of([stage.name, settings, keys])
        if (other := self.nodes.get(_slot(path))) and other.key != key:
            path = path.with_suffix(f".{key[:8]}.h5")
        if _slot(path) not in self.nodes:
            earlier = [value.step for values in inputs.values() for value in values if isinstance(value, Node)]
            step = max([earliest, step_of(stage), *earlier])
            node = Node(stage, settings, inputs, path, marks, key, step, self._first.get(key))
            self.nodes[_slot(path)] = node
            self._first.setdefault(key, node)
        return self.nodes[_slot(path)]

    def needed(self, wanted: Iterable[Node], is_given: Callable[[Node], bool] = lambda node: False) -> list[Node]:
        """The `wanted` nodes and all that they need, in the order of the steps. One that `is_given` needs none."""
        reached = set(wanted)
        for node in reversed(self.nodes.values()):
            if node in reached and not is_given(node):
                reached.update(node.parents)
        return sorted((node for node in self.nodes.values() if node in reached), key=lambda node: node.step)


def step_of(stage: Stage) -> int:
    """The earliest step of a recipe in which a `stage` runs."""
    assert stage.output
    return min(STEPS.get(kind, OTHER_MODELS) for kind in stage.output.kind.split("|"))


def _slot(path: Path) -> str:
    """Some file systems ignore case."""
    return str(path).casefold()
