"""One system's view of the graph: its settings, its data, and the nodes that it asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from svkit.engine.catalogue import load_stage
from svkit.engine.config import SEED, Config, Sections, split_key
from svkit.errors import UserError
from svkit.experiment.graph import RESULTS, Graph, Input, Node
from svkit.experiment.names import Mark, label
from svkit.experiment.sweeps import Run
from svkit.lists.datadir import HELD_OUT
from svkit.registry import Registry

Key = tuple[str, str]  # a section, and one of its settings
DIVIDED = ("background", "enroll", "test", "trials")  # what the held-out protocol has of its own


@dataclass(frozen=True)
class Part:
    """Some speech of the experiment: a data directory, perhaps with made-up copies, or one side of its split."""

    data: str
    augmented: bool = False
    split: str = ""  # `cohort` or `rest`, as select-cohort makes them

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.data, "augmented" * self.augmented, self.split]))

    @property
    def whole(self) -> Self:
        return replace(self, split="")


@dataclass(frozen=True)
class Comparison:
    """What a scorer is asked for."""

    enroll: Part
    test: Part
    negatives: Part  # what it may learn from: the background, less any cohort that is held out
    trials: Path | str  # a list, or `all`
    path: str  # of the scores, in the experiment's folder


@dataclass
class System:
    config: Config
    run: Run
    graph: Graph
    exp: Path
    corpus: Path  # the folder of the data directories
    audio_root: Path | None = None
    fusions: tuple[str, ...] = ()  # those that it is a part of
    held_out: bool = False  # it runs on the protocol in the folder HELD_OUT
    used: set[Key] = field(default_factory=set)  # the settings that have had an effect
    parts: list[Self] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._values: Sections = {}

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def trials(self) -> Path:
        return self._place("trials")

    @property
    def whole(self) -> Self:
        """The same system on the main protocol."""
        return replace(self, held_out=False)

    def setting(self, key: str, section: str = "system") -> Any:
        """The value of a `key`: by default one of the system's own, else of a stage's `section`."""
        self.used.add((section, key))
        return self._section(section)[key]

    def enabled(self, section: str) -> bool:
        """Whether the optional stage of this `section` is switched on."""
        return bool(self.setting("enabled", section))

    def may_ignore(self, *sections: str) -> None:
        """Say that overrides of these `sections` are no mistake, though this corpus gives them nothing to do."""
        self.used |= {(section, key) for section in sections for key in self._section(section)}

    def has(self, name: str) -> bool:
        """Whether the corpus has the data directory `name`."""
        return self._place(name).is_dir()

    def takes_rows(self, part: Part) -> bool:
        """Whether a `part`'s features and vectors are some of the whole background's.

        Without a `ubm` directory they are not, since the models then learn from the background.
        """
        own = self._is_held_out(self._place(part.data))
        return own and part == Part(part.data) and self.has("ubm")

    def data(self, name: str) -> Path:
        """The data directory `name`, which must exist."""
        if not self.has(name):
            raise UserError(
                f"The system {self.name} needs the data directory {self._place(name)}, which does not exist."
            )
        return self._place(name)

    def node(
        self, stage: str, path: str, /, *, beside: Node | None = None, marks: tuple[Mark, ...] = (), **given: Any
    ) -> Node:
        """Ask for a run of a `stage` with this system's settings.

        `path` is the archive's place in the experiment's folder, or in the folder of the node that it is `beside`. Its
        `{}` becomes a label of the settings that set the archive apart, and of any further `marks`. `given` has the
        stage's inputs by name (nodes, paths, lists of them, or None), and any settings that no config may change.
        """
        declared = load_stage(stage)
        names = {argument.name for argument in declared.arguments}
        inputs: dict[str, list[Input]] = {
            name: value if isinstance(value, list) else [value]
            for name, value in given.items()
            if name in names and value
        }
        fixed = {name.replace("_", "-"): value for name, value in given.items() if name not in names}
        free = {key: value for key, value in self._section(stage).items() if key not in fixed}
        self.used |= {(stage, key) for key in free}
        inherited = [mark for values in inputs.values() for v in values if isinstance(v, Node) for mark in v.marks]
        own = self.marks(stage, *(key for key in free if key != "enabled"))
        marks = tuple(dict.fromkeys([*inherited, *marks, *own]))
        shown = [mark for mark in marks if not beside or mark not in beside.marks]
        late = any(self._is_held_out(value) for values in inputs.values() for value in values)
        folder = beside.path.parent if beside else self.exp / HELD_OUT if late else self.exp
        place = folder / path.replace("{}", label(shown, stage))
        return self.graph.add(declared, self._section(stage) | fixed, inputs, place, marks, RESULTS if late else 0)

    def marks(self, section: str, *keys: str) -> tuple[Mark, ...]:
        """Those of a `section`'s `keys` in which this system differs from the config."""
        own, usual = self._section(section), self.config.values(section)
        return tuple(Mark(section, key, own[key]) for key in keys if own[key] != usual[key])

    def part(self, name: str) -> Self:
        """The system `name` as a part of this fusion, which passes the stages' swept values on to it."""
        if name in (*self.fusions, self.run.system):
            raise UserError(f"The system {name} fuses itself. Take it out of its own parts.")
        if name not in self.config.systems:
            raise UserError(f"The system {self.run.system} fuses '{name}', which the config does not define.")
        if self.config.sweep(name):
            raise UserError(f"The fusion {self.run.system} has the part {name}, which is a sweep. Sweep the fusion.")
        passed = {
            k: v for k, v in self.run.swept.items() if k == SEED or split_key(k)[0] not in ("system", "calibrate")
        }
        fusions = (*self.fusions, self.run.system)
        self.parts.append(replace(self, run=Run(name, passed), fusions=fusions, used=set(), parts=[]))
        return self.parts[-1]

    def with_parts(self) -> Iterator[Self]:
        yield self
        for part in self.parts:
            yield from part.with_parts()

    def _place(self, name: str) -> Path:
        return self.corpus / HELD_OUT / name if self.held_out and name in DIVIDED else self.corpus / name

    def _is_held_out(self, value: Input) -> bool:
        if isinstance(value, Node):
            return value.path.is_relative_to(self.exp / HELD_OUT)
        return Path(value).parent == self.corpus / HELD_OUT

    def _section(self, section: str) -> dict[str, Any]:
        if section not in self._values:
            values = self._values[section] = self.config.values(section, self.run.system)
            for name, value in self.run.swept.items():
                if (name == SEED and SEED in values) or (name != SEED and split_key(name)[0] == section):
                    values[split_key(name)[1]] = value
        return self._values[section]


ScorerWiring = Callable[[System, Comparison], Node]
VectorKind = Callable[[System, Part, str], Input]  # the text is `utterance` or `model`: what gets a vector

SCORERS: Registry[ScorerWiring] = Registry("scorer", __name__)
VECTOR_KINDS: Registry[VectorKind] = Registry("kind of vector", __name__)
