"""A run of a stage as a value: as it was typed, and with all its settings resolved."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from svkit.engine.arguments import Switch
from svkit.engine.job import Job
from svkit.engine.settings import definitions, from_values, text_of
from svkit.engine.stage import Stage, command_name
from svkit.io.writer import Provenance

if TYPE_CHECKING:
    from svkit.engine.config import Config


@dataclass(frozen=True, eq=False)
class Command:
    stage: Stage
    values: dict[str, Any]  # of its settings
    given: Mapping[str, Any]  # its arguments

    @property
    def settings(self) -> Any:
        return from_values(self.stage.settings, self.values)

    @property
    def archive(self) -> Path:
        """The one that it makes."""
        assert self.stage.output
        return Path(self.given[self.stage.output.name])

    @cached_property
    def inputs(self) -> list[Path]:
        """Its other files and folders, each with its `place`."""
        others = (argument for argument in self.stage.arguments if argument is not self.stage.output)
        return [place(value) for own in others for value in own.listed(self.given) if own.is_path(value)]

    def wanted(self) -> Provenance:
        """What its archive would record, as far as its inputs are there."""
        known = {**self.given, **self.values}
        return self.stage.provenance(self.settings, self.given, lambda own, value: own.remains(value, known), True)

    def with_paths(self, change: Callable[[str], Any]) -> Self:
        """The same command, with a `change` to each of its paths."""
        given = {}
        for argument in self.stage.arguments:
            own = [change(value) if argument.is_path(value) else value for value in argument.listed(self.given)]
            given[argument.name] = own if argument.many else next(iter(own), None)
        return replace(self, given=given)

    def execute(self, job: Job) -> None:
        self.stage.execute(job, self.settings, self.given)

    def text(self, exp: Path | None = None) -> str:
        """As a shell's command that needs no config. Paths inside `exp` are written as "$exp"/PATH."""
        positional: list[str] = []
        flags: list[str] = []
        for argument in self.stage.arguments:
            flag = f"--{command_name(argument.name)}"
            for value in argument.listed(self.given):
                if isinstance(argument, Switch):
                    flags += [flag] * bool(value)
                else:
                    word = _quoted(str(value), exp if argument.is_path(value) else None)
                    (flags if argument.option else positional).append(f"{flag} " * argument.option + word)
        for key, setting in definitions(self.stage.settings).items():
            if (value := self.values.get(key, setting.default)) != setting.default:
                switch = f"--{key}" if value else f"--no-{key}"
                flags.append(switch if isinstance(value, bool) else f"--{key} {shlex.quote(text_of(value))}")
        return " ".join(["svk", *self.stage.words, *positional, *flags])


class Line(NamedTuple):
    """A command line as it was typed."""

    stage: Stage
    job: Job
    flags: dict[str, Any]  # the settings on it
    given: Mapping[str, Any]

    def command(self, config: "Config | None" = None) -> Command:
        """Its flags win over the --config that it names, or else over this `config`."""
        if self.job.config or (self.job.system and not config):
            from svkit.engine.config import read_config

            config = read_config(self.job.config)
        below = config.values(self.stage.name, self.job.system) if config else {}
        return Command(self.stage, below | self.flags, self.given)


def place(path: str | Path) -> Path:
    """One spelling for each `path`."""
    return Path(os.path.abspath(path))  # noqa: PTH100 (links stay: an experiment may keep its features on another disk)


def _quoted(word: str, exp: Path | None) -> str:
    if exp and place(word).is_relative_to(place(exp)):
        inside = place(word).relative_to(place(exp))
        return '"$exp"' + (f"/{shlex.quote(str(inside))}" if inside.parts else "")
    return shlex.quote(word)
