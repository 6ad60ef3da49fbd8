"""What a config holds, and the settings that each of its systems ends with."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from svkit.engine import catalogue
from svkit.engine.settings import Setting, definitions, setting
from svkit.errors import UserError, suggestion

SEED = "seed"  # as a swept key, it stands for the seed of every stage
DUMPER = yaml.CSafeDumper if yaml.__with_libyaml__ else yaml.SafeDumper

Sections = dict[str, dict[str, Any]]
Sweep = dict[str, list[Any]]  # the values of each SECTION.KEY


@dataclass(frozen=True)
class Recipe:
    """The `recipe` section."""

    systems: str = setting("anchor", "Families or systems that a recipe runs without --systems.")


@dataclass(frozen=True)
class SystemKeys:
    """What a system says beside its overrides. They are kept as its section `system`."""

    family: str = setting("", "A name by which --systems chooses several systems at once. It is not inherited.")
    extends: str = setting("", "Systems whose keys, overrides and sweep this one starts from. Later ones win.")
    scorer: str = setting("", "svm, distance, plda, gmm, gmm-svm, sequence-svm, fusion, or a plugin's.")
    vectors: str = setting("anchor", "What svm, distance and plda score: anchor, supervector, ivector or network.")
    enroll_per: str = setting(
        "model", "Enrol one vector from a model's pooled frames, or one per utterance.", choices=("model", "utterance")
    )
    score_norm: str = setting("none", "Normalise the scores against a cohort.", choices=("none", "z", "t", "s"))
    needs_background: bool = setting(
        True, "If false and the corpus has no background, `distance` scores the raw vectors, with no correction."
    )
    fuse: str = setting("", "The systems whose scores `fusion` calibrates and combines.")


@dataclass
class Config:
    sections: Sections = field(default_factory=dict)
    systems: dict[str, Sections] = field(default_factory=dict)  # what each says itself, without what it inherits
    sweeps: dict[str, Sweep] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def values(self, section: str, system: str | None = None) -> dict[str, Any]:
        """Every setting of a `section`. Later wins: the built-in default, the section, the `system`."""
        defaults = {name: item.default for name, item in section_settings(section).items()}
        overrides = self.overrides(system).get(section, {}) if system is not None else {}
        return defaults | self.sections.get(section, {}) | overrides

    def overrides(self, system: str) -> Sections:
        """What a `system` says, on top of what it inherits."""
        merged: Sections = {}
        for name in self.lineage(system):
            merged.get("system", {}).pop("family", None)
            for section, values in self.systems[name].items():
                merged.setdefault(section, {}).update(values)
        return merged

    def sweep(self, system: str) -> Sweep:
        """The keys that a `system` sweeps. An inherited one is dropped where the system gives it one value."""
        merged: Sweep = {}
        for name in self.lineage(system):
            fixed = {split_key(key) for key in merged} & set(_keys(self.systems[name]))
            merged = {key: values for key, values in merged.items() if split_key(key) not in fixed}
            merged |= self.sweeps.get(name, {})
        return merged

    def lineage(self, system: str, heirs: tuple[str, ...] = ()) -> list[str]:
        """The systems that `system` extends at any depth, each once and bases first, and then itself."""
        if system not in self.systems:
            asked = f", which '{heirs[-1]}' extends" if heirs else ""
            raise UserError(f"{self.files[0]} has no system '{system}'{asked}. {suggestion(system, self.systems)}")
        if system in heirs:
            raise UserError(f"{self.files[0]}: the system '{system}' extends itself. Remove one of the `extends` keys.")
        bases = words(self.systems[system]["system"].get("extends", ""))
        return [*dict.fromkeys(name for base in bases for name in self.lineage(base, (*heirs, system))), system]

    def choose(self, listing: str | None = None) -> list[str]:
        """The systems that a `listing` of families and systems names, in its order."""
        families: dict[str, list[str]] = {}
        for name, sections in self.systems.items():
            families.setdefault(sections["system"].get("family", ""), []).append(name)
        known = {name: [name] for name in self.systems} | {name: s for name, s in families.items() if name}
        listed = words(listing or self.values("recipe")["systems"])
        for word in listed or [""]:
            if word not in known:
                raise UserError(f"{self.files[0]} has no system or family '{word}'. {suggestion(word, known)}")
        return list(dict.fromkeys(name for word in listed for name in known[word]))

    def set(self, assignment: str) -> str:
        """Apply an `assignment` SECTION.KEY=VALUE, which wins over every system as a flag does. Returns the key."""
        name, equals, text = assignment.partition("=")
        try:
            if not equals or "." not in name:
                raise ValueError("write it as SECTION.KEY=VALUE, such as train-ubm.gaussians=64.")
            section, key = split_key(name)
            self.sections.setdefault(section, {})[key] = key_setting(name).parse(text.strip().strip("[]"))
        except ValueError as error:
            raise UserError(f"--set {assignment}: {error}") from None
        for system, sections in self.systems.items():
            sections.get(section, {}).pop(key, None)
            self.sweeps.get(system, {}).pop(f"{section}.{key}", None)
        return f"{section}.{key}"

    def text(self, system: str | None = None) -> str:
        """The config as YAML, with every setting. With a `system`, the sections are as that system sees them."""
        sections = {section: self.values(section, system) for section in ["recipe", *catalogue.stage_names()]}
        systems = {
            name: self.systems[name]["system"]
            | {section: values for section, values in self.systems[name].items() if section != "system" and values}
            | ({"sweep": self.sweeps[name]} if self.sweeps.get(name) else {})
            for name in (self.systems if system is None else self.lineage(system))
        }
        content = {"extends": [], **{name: values for name, values in sections.items() if values}, "systems": systems}
        return yaml.dump(content, Dumper=DUMPER, sort_keys=False, allow_unicode=True)


def section_settings(section: str) -> dict[str, Setting]:
    """The settings of a config's `section`, by their keys."""
    return definitions({"recipe": Recipe, "system": SystemKeys}.get(section) or catalogue.load_stage(section).settings)


def split_key(name: str) -> tuple[str, str]:
    """SECTION.KEY as a pair. A `name` without a section is one of a system's own keys."""
    section, _, key = name.strip().replace("_", "-").rpartition(".")
    return section or "system", key


def key_setting(name: str) -> Setting:
    """The setting that a `name` such as train-ubm.gaussians stands for. A ValueError says what is wrong."""
    if name == SEED:
        return Setting(0, "", minimum=0)
    section, key = split_key(name)
    if "." in name:
        _require_known(section, [*catalogue.stage_names(), "recipe"], "section")
    _require_known(key, section_settings(section), f"{section} setting")
    return section_settings(section)[key]


def words(listing: str) -> list[str]:
    """The names in a `listing` that has commas or spaces between them."""
    return listing.replace(",", " ").split()


def _keys(sections: Sections) -> list[tuple[str, str]]:
    return [(section, key) for section, values in sections.items() for key in values]


def _require_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        raise ValueError(f"unknown {what} '{name}'. {suggestion(name, known)}")
