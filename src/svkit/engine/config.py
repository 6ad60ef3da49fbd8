"""Experiment configs: a section per stage, and named systems that override them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from svkit import shipped
from svkit.engine import catalogue
from svkit.engine.settings import definitions, setting
from svkit.engine.yamlfile import Node
from svkit.errors import UserError, suggestion

DEFAULT = shipped.CONF / "default.yaml"
MAX_FILES = 64
SYSTEM_NAME = re.compile(r"\w[\w.+-]{0,99}")
SCORERS = ("svm", "distance", "plda", "gmm", "gmm-svm", "sequence-svm", "fusion")

Sections = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Recipe:
    """The `recipe` section."""

    systems: str = setting("anchor", "Families or systems that a recipe runs without --systems.")


@dataclass(frozen=True)
class System:
    """What a system says beside its overrides. They are kept as its section `system`."""

    family: str = setting("", "A name by which --systems chooses several systems at once.")
    scorer: str = setting("", "How the system scores a trial.", choices=SCORERS)
    vectors: str = setting("anchor", "What svm, distance and plda score.", choices=("anchor", "supervector", "ivector"))
    enroll_per: str = setting(
        "model", "Enrol one vector from a model's pooled frames, or one per utterance.", choices=("model", "utterance")
    )
    score_norm: str = setting("none", "Normalise the scores against a cohort.", choices=("none", "z", "t", "s"))
    fuse: str = setting("", "The systems whose scores `fusion` calibrates and combines.")


@dataclass
class Config:
    sections: Sections = field(default_factory=dict)
    systems: dict[str, Sections] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def values(self, section: str, system: str | None = None) -> dict[str, Any]:
        """Every setting of a section. Later wins: built-in default, section, system."""
        if system is not None and system not in self.systems:
            raise UserError(f"{self.files[0]} has no system '{system}'. {suggestion(system, self.systems)}")
        defaults = {name: item.default for name, item in definitions(_settings_of(section)).items()}
        overrides = self.systems[system].get(section, {}) if system else {}
        return defaults | self.sections.get(section, {}) | overrides

    def choose(self, listing: str | None = None) -> list[str]:
        """The systems that a list of families and systems names, in its order."""
        families: dict[str, list[str]] = {}
        for name, sections in self.systems.items():
            families.setdefault(sections["system"].get("family", ""), []).append(name)
        known = {name: [name] for name in self.systems} | {name: s for name, s in families.items() if name}
        words = (listing or self.values("recipe")["systems"]).replace(",", " ").split()
        for word in words or [""]:
            if word not in known:
                raise UserError(f"{self.files[0]} has no system or family '{word}'. {suggestion(word, known)}")
        return list(dict.fromkeys(name for word in words for name in known[word]))


def read_config(path: Path | None = None) -> Config:
    """A config on top of those that it `extends`. Without that key, it extends the shipped default.yaml."""
    config = Config()
    _merge_file(config, path or DEFAULT, ())
    for name, sections in config.systems.items():
        if not sections["system"].get("scorer"):
            raise UserError(f"{config.files[0]}: the system '{name}' needs a scorer: {', '.join(SCORERS)}.")
    return config


def _merge_file(config: Config, path: Path, extending: tuple[Path, ...]) -> None:
    if path.resolve() in extending:
        raise UserError(f"{path} extends itself. Remove it from one of the `extends` keys.")
    if path.resolve() in map(Path.resolve, config.files):  # a shared base must not undo what came after it
        return
    if len(config.files) == MAX_FILES:
        raise UserError(f"{config.files[0]} extends more than {MAX_FILES} files.")
    config.files.append(path)
    stages = catalogue.stage_names()
    entries = Node.read(path).mapping([*stages, "extends", "recipe", "systems"], "section")

    extends, systems = entries.pop("extends", None), entries.pop("systems", None)
    for base in [_find_base(extends, name) for name in extends.items()] if extends else [DEFAULT]:
        _merge_file(config, base, (*extending, path.resolve()))
    for section, node in entries.items():
        _merge_section(config.sections, section, node)
    own_keys = definitions(System)
    for name, system in systems.mapping().items() if systems else ():
        if not SYSTEM_NAME.fullmatch(name):
            system.fail(f"'{name}' will name files, so write it with letters, digits and . _ + - alone.")
        sections = config.systems.setdefault(name, {"system": {}})
        for key, node in system.mapping([*own_keys, *stages]).items():
            if key in own_keys:
                sections["system"][key] = node.parsed(key, own_keys[key])
            else:
                _merge_section(sections, key, node)


def _find_base(extends: Node, name: str) -> Path:
    """The file beside the config that names it, else the shipped one."""
    if not name.endswith((".yaml", ".yml")):
        extends.fail(f"a config can extend only .yaml files, not '{name}'.")
    for candidate in (extends.path.parent / name, shipped.CONF / name):
        if candidate.is_file() and not candidate.samefile(extends.path):
            return candidate
    return extends.fail(f"'{name}' is neither beside this file nor in {shipped.CONF}.")


def _merge_section(sections: Sections, section: str, node: Node) -> None:
    known = definitions(_settings_of(section))
    entries = node.mapping(known, f"{section} setting")
    sections.setdefault(section, {}).update({key: value.parsed(key, known[key]) for key, value in entries.items()})


def _settings_of(section: str) -> type:
    return {"recipe": Recipe, "system": System}.get(section) or catalogue.load_stage(section).settings
