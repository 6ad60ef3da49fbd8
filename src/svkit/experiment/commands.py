"""commands.sh, the script that rebuilds an experiment."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from svkit import registry, shipped

HEAD = """#!/usr/bin/env bash
# Rebuilds this experiment, one stage at a time. Usage: commands.sh [FOLDER]
# By default it works in the experiment that holds it. Each run of the recipe writes this file anew, so edit a copy.
set -euo pipefail
exp=$(dirname "$0")
[ -d "$exp/state" ] || [ -d "$exp/scores" ] || exp={exp}
mkdir -p "${{1:-$exp}}" && exp=$(CDPATH='' cd "${{1:-$exp}}" && pwd)
PATH={bin}:$PATH
cd {cwd} # where relative paths start
"""


def script(exp: Path, blocks: Iterable[tuple[str, list[str]]]) -> str:
    """The text of commands.sh for the folder `exp`, from `blocks` of a title and command lines."""
    launcher = shipped.ROOT / "bin" if (shipped.ROOT / "bin/svk").exists() else Path(sys.executable).parent
    places = {"exp": exp.absolute(), "bin": launcher, "cwd": Path.cwd()}
    text = HEAD.format(**{name: shlex.quote(str(path)) for name, path in places.items()})
    if files := registry.plugin_files():
        text += f"export {registry.FILES_VARIABLE}={shlex.quote(':'.join(files))}\n"
    return text + "".join(f"\n# {title}\n" + "\n".join(lines) + "\n" for title, lines in blocks if lines)
