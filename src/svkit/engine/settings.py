"""A setting is defined once, as a dataclass field; its flag, YAML key and help all come from that."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, cast

from svkit.errors import UserError, suggestion

T = TypeVar("T", bool, int, float, str)

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Setting:
    """What a field of a `Settings` class accepts. Its type is that of the default."""

    default: bool | int | float | str
    help: str
    choices: tuple[str, ...] = ()
    minimum: float = -math.inf
    above: float = -math.inf
    maximum: float = math.inf
    before: bool | int | float | str | None = None  # how stored archives that lack the setting were made

    def parse(self, text: str) -> bool | int | float | str:
        """The value that a flag or a YAML scalar spells; a ValueError says what was expected."""
        text = text.strip()
        if isinstance(self.default, bool):
            if text.lower() not in BOOLEANS:
                raise ValueError(f"expected true or false, found '{text}'.")
            return BOOLEANS[text.lower()]
        if isinstance(self.default, str):
            if self.choices and text.lower() not in self.choices:
                raise ValueError(f"'{text}' is not a choice. {suggestion(text, self.choices)}")
            return text.lower() if self.choices else text
        whole = isinstance(self.default, int)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        in_range = self.minimum <= value <= self.maximum and value > self.above
        if not (math.isfinite(value) and in_range) or (whole and not value.is_integer()):
            wanted = " ".join(["a whole number" if whole else "a number", self.bounds]).strip()
            raise ValueError(f"expected {wanted}, found '{text}'.")
        return int(value) if whole else value

    @property
    def bounds(self) -> str:
        limits = {"from": self.minimum, "above": self.above, "up to": self.maximum}
        return " ".join(f"{word} {limit:.10g}" for word, limit in limits.items() if math.isfinite(limit))


class Checked:
    """A field that takes only what its flag would take, so that a wrong value from Python is refused too."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, settings: Any, owner: type) -> Any:
        return self.setting.default if settings is None else vars(settings)[self.name]

    def __set__(self, settings: Any, value: Any) -> None:
        try:
            if value is self or value is self.setting.default:
                vars(settings)[self.name] = self.setting.default
            else:
                text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
                vars(settings)[self.name] = self.setting.parse(text)
        except ValueError as error:
            raise UserError(f"{self.name}: {error}") from None


def setting(default: T, help: str, **limits: Any) -> T:
    """A field of a stage's `Settings`; `limits` are those of `Setting`."""
    definition = Setting(default, help, **limits)
    return cast(T, field(default=Checked(definition), metadata={"setting": definition}))


def definitions(settings: type) -> dict[str, Setting]:
    """A class's settings by the name that flags and YAML use."""
    return {item.name.replace("_", "-"): item.metadata["setting"] for item in fields(settings)}


def to_values(settings: Any) -> dict[str, Any]:
    return {item.name.replace("_", "-"): getattr(settings, item.name) for item in fields(settings)}


def text_of(value: Any) -> str:
    """A setting's `value` as a flag or a config spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))


def from_values(settings: type, values: dict[str, Any]) -> Any:
    return settings(**{name.replace("-", "_"): value for name, value in values.items()})


def stored_values(settings: type, values: dict[str, Any]) -> dict[str, Any]:
    """An archive's settings, with those that have been added since it was made."""
    added = {key: item.default if item.before is None else item.before for key, item in definitions(settings).items()}
    return added | values


def from_stored(settings: type, values: dict[str, Any]) -> Any:
    """The `settings` that an archive with these `values` was made with."""
    return from_values(settings, stored_values(settings, values))


@dataclass(frozen=True)
class NoSettings:
    pass
