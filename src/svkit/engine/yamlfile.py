"""YAML as a tree of text that remembers its lines. Nothing is constructed from it, so it cannot run code."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

import yaml

from svkit.engine.settings import Setting
from svkit.errors import UserError, suggestion

MAX_BYTES = 1 << 20
MAX_DEPTH = 16
LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


@dataclass(frozen=True)
class YamlValue:
    path: Path
    node: yaml.Node

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
        if len(source) > MAX_BYTES:
            raise UserError(f"{path} is larger than a config may be ({MAX_BYTES:,} bytes).")
        try:
            depth = 0
            for event in yaml.parse(source, LOADER):  # composing recurses, so the depth is checked first
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_DEPTH:
                    raise UserError(f"{path} is nested more than {MAX_DEPTH} deep.")
            return cls(path, yaml.compose(source, LOADER) or yaml.MappingNode("", [], yaml.Mark("", 0, 0, 0, None, 0)))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UserError(f"{path}:{line}: not valid YAML: {error.problem}. Indent with spaces.") from None
        except yaml.YAMLError:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None

    def fail(self, message: str) -> NoReturn:
        raise UserError(f"{self.path}:{self.node.start_mark.line + 1}: {message}")

    def mapping(self, known: Collection[str] | None = None, what: str = "key") -> dict[str, Self]:
        """The entries of a mapping, whose keys must be `known`. A section left empty has none."""
        if self.node.value == "":
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            self.fail("expected 'key: value' lines here.")
        entries = {}
        for key_node, value in self.node.value:
            key = type(self)(self.path, key_node)
            name = key.text()
            if known is not None:
                name = name.replace("_", "-")
                if name not in known:
                    key.fail(f"unknown {what} '{key.text()[:80]}'. {suggestion(name, known)}")
            if name in entries:
                key.fail(f"'{name}' is given twice. Merge the two.")
            entries[name] = type(self)(self.path, value)
        return entries

    def items(self) -> list[str]:
        """A list, or one value as a list of one."""
        values = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not all(isinstance(value, yaml.ScalarNode) for value in values):
            self.fail("expected a value or a list of values here.")
        return [value.value for value in values]

    def elements(self) -> list[Self]:
        """The nodes of a list, or one node as a list of one."""
        values = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return [type(self)(self.path, value) for value in values]

    def text(self) -> str:
        """A value as a flag would spell it: a list has commas between its items."""
        return ",".join(self.items())

    def parsed(self, key: str, setting: Setting) -> Any:
        try:
            return setting.parse(self.text())
        except ValueError as error:
            self.fail(f"{key}: {error}")

    def plain(self) -> list[str] | bool | int | str:
        """A value for another library, where no setting gives its type."""
        if isinstance(self.node, yaml.SequenceNode):
            return self.items()
        text = self.text()
        if isinstance(self.node, yaml.ScalarNode) and self.node.style:  # quoted
            return text
        return int(text) if text.isdecimal() else {"true": True, "false": False}.get(text, text)
