"""Reading a config from its YAML file and from those that it extends."""

import re
from collections.abc import Iterable
from pathlib import Path

from svkit import shipped
from svkit.engine import catalogue
from svkit.engine.config.sections import Config, Sections, Sweep, key_setting, section_settings
from svkit.engine.yamlfile import YamlValue
from svkit.errors import UserError

DEFAULT = shipped.CONF / "default.yaml"
MAX_FILES = 64
SYSTEM_NAME = re.compile(r"\w[\w.+-]{0,99}")
NOT_SWEPT = ("family", "extends")


def read_config(path: Path | None = None, defaults: Iterable[Path] = ()) -> Config:
    """The config at `path`, on top of those that it `extends`, or else of the shipped default.yaml.

    `defaults` are further configs, which lie below it.
    """
    config = Config()
    for file in [*defaults, path or DEFAULT]:
        _merge_file(config, file, ())
    config.files.sort(key=lambda file: file != (path or DEFAULT))  # messages name the first
    bases = {base for name in config.systems for base in config.lineage(name)[:-1]}
    for name in config.systems:
        if name not in bases and not config.overrides(name)["system"].get("scorer"):
            raise UserError(f"{config.files[0]}: the system '{name}' needs a scorer, or a system that it `extends`.")
    return config


def _merge_file(config: Config, path: Path, extending: tuple[Path, ...]) -> None:
    if path.resolve() in extending:
        raise UserError(f"{path} extends itself. Remove it from one of the `extends` keys.")
    if path.resolve() in map(Path.resolve, config.files):  # a shared base must not undo what came after it
        return
    if len(config.files) == MAX_FILES:
        raise UserError(f"{config.files[0]} extends more than {MAX_FILES} files.")
    config.files.append(path)
    entries = YamlValue.read(path).mapping([*catalogue.stage_names(), "extends", "recipe", "systems"], "section")

    extends, systems = entries.pop("extends", None), entries.pop("systems", None)
    for base in [_find_base(extends, name) for name in extends.items()] if extends else [DEFAULT]:
        _merge_file(config, base, (*extending, path.resolve()))
    for section, node in entries.items():
        _merge_section(config.sections, section, node)
    for name, system in systems.mapping().items() if systems else ():
        _merge_system(config, name, system)


def _find_base(extends: YamlValue, name: str) -> Path:
    """The file beside the config that names it, else the shipped one."""
    if not name.endswith((".yaml", ".yml")):
        extends.fail(f"a config can extend only .yaml files, not '{name}'.")
    for candidate in (extends.path.parent / name, shipped.CONF / name):
        if candidate.is_file() and not candidate.samefile(extends.path):
            return candidate
    return extends.fail(f"'{name}' is neither beside this file nor in {shipped.CONF}.")


def _merge_system(config: Config, name: str, system: YamlValue) -> None:
    if not SYSTEM_NAME.fullmatch(name):
        system.fail(f"'{name}' will name files, so write it with letters, digits and . _ + - alone.")
    sections, own_keys = config.systems.setdefault(name, {"system": {}}), section_settings("system")
    for key, node in system.mapping([*own_keys, "sweep", *catalogue.stage_names()]).items():
        if key in own_keys:
            sections["system"][key] = node.parsed(key, own_keys[key])
        elif key == "sweep":
            config.sweeps.setdefault(name, {}).update(_sweep(node))
        else:
            _merge_section(sections, key, node)


def _merge_section(sections: Sections, section: str, node: YamlValue) -> None:
    known = section_settings(section)
    entries = node.mapping(known, f"{section} setting")
    sections.setdefault(section, {}).update({key: value.parsed(key, known[key]) for key, value in entries.items()})


def _sweep(node: YamlValue) -> Sweep:
    sweep = {}
    for name, values in node.mapping().items():
        key = name.replace("_", "-")
        try:
            setting = key_setting(key)
        except ValueError as error:
            values.fail(f"{error} A sweep's keys are written as SECTION.KEY, such as train-ubm.gaussians.")
        sweep[key] = [value.parsed(key, setting) for value in values.elements()]
        if key in NOT_SWEPT:
            values.fail(f"`{key}` cannot be swept. Give each system a sweep of its own.")
        if not sweep[key] or len(set(sweep[key])) < len(sweep[key]):
            values.fail(f"{key}: expected a list of different values.")
    return sweep
