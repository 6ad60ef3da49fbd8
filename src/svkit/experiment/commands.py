"""Stage runs as command lines: for the logs, and for the script that rebuilds an experiment."""

import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from svkit import registry, shipped
from svkit.engine.arguments import Switch
from svkit.engine.settings import definitions
from svkit.engine.stage import Stage, command_name
from svkit.experiment.names import text_of

HEAD = """#!/usr/bin/env bash
# Rebuilds this experiment, one stage at a time. Usage: commands.sh [FOLDER]
# Each run of the recipe writes this file anew, so edit a copy.
set -euo pipefail
exp={exp}
if [ $# -gt 0 ]; then mkdir -p "$1" && exp=$(CDPATH='' cd "$1" && pwd); fi
PATH={bin}:$PATH
cd {cwd} # where relative paths start
"""


def command_line(stage: Stage, values: Mapping[str, Any], given: Mapping[str, Any], exp: Path | None = None) -> str:
    """The command that runs a `stage` with these `values` of its settings and `given` arguments, and needs no config.

    Paths inside `exp` are written as "$exp"/PATH.
    """
    positional: list[str] = []
    flags: list[str] = []
    for argument in stage.arguments:
        value, flag = given.get(argument.name), f"--{command_name(argument.name)}"
        if isinstance(argument, Switch):
            flags += [flag] * bool(value)
        for item in [] if value is None or isinstance(argument, Switch) else value if argument.many else [value]:
            (flags if argument.option else positional).append(f"{flag} " * argument.option + quoted(item, exp))
    for key, setting in definitions(stage.settings).items():
        if (value := values.get(key, setting.default)) != setting.default:
            switch = f"--{key}" if value else f"--no-{key}"
            flags.append(switch if isinstance(value, bool) else f"--{key} {shlex.quote(text_of(value))}")
    return " ".join(["svk", *stage.words, *positional, *flags])


def quoted(value: Any, exp: Path | None) -> str:
    """A `value` as one word of a shell's, which starts with "$exp" if it is a path inside `exp`."""
    if exp and isinstance(value, Path) and value.absolute().is_relative_to(exp.absolute()):
        inside = value.absolute().relative_to(exp.absolute())
        return '"$exp"' + (f"/{shlex.quote(str(inside))}" if inside.parts else "")
    return shlex.quote(str(value))


def script(exp: Path, blocks: Iterable[tuple[str, list[str]]]) -> str:
    """The text of commands.sh for the folder `exp`, from `blocks` of a title and command lines."""
    launcher = shipped.ROOT / "bin" if (shipped.ROOT / "bin/svk").exists() else Path(sys.executable).parent
    places = {"exp": exp.absolute(), "bin": launcher, "cwd": Path.cwd()}
    text = HEAD.format(**{name: shlex.quote(str(path)) for name, path in places.items()})
    if files := registry.plugin_files():
        text += f"export {registry.FILES_VARIABLE}={shlex.quote(':'.join(files))}\n"
    return text + "".join(f"\n# {title}\n" + "\n".join(lines) + "\n" for title, lines in blocks if lines)
