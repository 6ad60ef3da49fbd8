"""Find the stages by their file names, so that a command imports only its own.

`stages/models/train_ubm.py` is `svk train-ubm`. A folder inside a topic is a command with subcommands:
`stages/data/prepare/sre06.py` is `svk prepare sre06`, and its config section is `prepare-sre06`.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from svkit import stages
from svkit.engine.stage import ADDED_STAGES, Stage, command_name
from svkit.errors import UserError


@cache
def commands(package: str) -> dict[str, str]:
    """The module of each command in a package of stages. Names that start with '_' are shared helpers."""
    found = sorted(
        path.stem for path in _path(package).iterdir() if path.suffix in (".py", "") and path.name[0] not in "_."
    )
    return {command_name(name): f"{package}.{name}" for name in found}


def topics() -> list[str]:
    return [f"{stages.__name__}.{topic}" for topic in stages.TOPICS]


def is_group(module: str) -> bool:
    return _path(module).is_dir()


def stage_names() -> dict[str, str]:
    """The module of each stage, the plugins' too, by the name of its config section."""
    if taken := sorted(shipped_stages().keys() & ADDED_STAGES.keys()):
        raise UserError(f"svkit has a stage '{taken[0]}' already. Give the plugin's stage another name.")
    return shipped_stages() | {name: added.run.__module__ for name, added in ADDED_STAGES.items()}


@cache
def shipped_stages() -> dict[str, str]:
    """The module of each of svkit's own stages."""
    names: dict[str, str] = {}
    for topic in topics():
        for name, module in commands(topic).items():
            members = commands(module) if is_group(module) else {}
            names |= {f"{name}-{member}": inner for member, inner in members.items()} or {name: module}
    return names


def load_stage(name: str) -> Stage:
    """The stage that has this `name`, as a config section spells it."""
    if name in shipped_stages():
        stage: Stage = import_module(shipped_stages()[name]).run
        return stage
    return ADDED_STAGES[name]


def summary(module: str) -> str:
    """The first line of a module's docstring, read without importing it."""
    source = _path(module) / "__init__.py" if is_group(module) else _path(module).with_suffix(".py")
    return source.read_text(encoding="utf-8").partition("\n")[0].strip('"')


def _path(module: str) -> Path:
    return Path(stages.__file__).parent.joinpath(*module.split(".")[2:])
