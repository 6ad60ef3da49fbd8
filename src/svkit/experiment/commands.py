"""commands.sh, the script that rebuilds an experiment."""

import shlex
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from svkit import registry, shipped

HEAD = """#!/usr/bin/env bash
# Rebuilds this experiment, stage by stage. Usage: commands.sh [FOLDER]
# By default it works in the experiment that holds it. Each run of the recipe writes this file anew, so edit a copy.
set -euo pipefail
exp=$(dirname "$0")
[ -d "$exp/state" ] || [ -d "$exp/scores" ] || exp={exp}
mkdir -p "${{1:-$exp}}" && exp=$(CDPATH='' cd "${{1:-$exp}}" && pwd)
PATH={bin}:$PATH
export SVK_RECIPE_PID=$$ # each command ends when this script is killed
cd {cwd} # where relative paths start
"""

TOGETHER = r"""
# Neighbouring lines of these stages wait, and then run in one process, where they share work. Any other command first
# runs what waits. Without this paragraph, each line is a process of its own and gives the same archive.
stages="@STAGES" waiting='' waits=false
svk() {
  local word quote=\'\"\'\"\'
  if ! $waits || [ "$BASH_SUBSHELL" -gt 0 ]; then command svk "$@"; return; fi
  for word in svk "$@"; do waiting+="'${word//\'/$quote}' "; done
  waiting+=$'\n'
}
run_waiting() {
  local lines=$waiting
  waiting='' waits=false
  if [ -n "$lines" ]; then command svk together - <<<"$lines" || exit; fi
}
before() { if [[ $1 =~ ^svk\ ($stages)\ [^\>]*$ ]]; then waits=true; else run_waiting; fi; }
trap run_waiting EXIT
trap 'before "$BASH_COMMAND"' DEBUG
"""


def script(exp: Path, blocks: Iterable[tuple[str, list[str]]], stages: Collection[str]) -> str:
    """The text of commands.sh for the folder `exp`, from `blocks` of a title and command lines.

    `stages` are those that make its archives.
    """
    launcher = shipped.ROOT / "bin" if (shipped.ROOT / "bin/svk").exists() else Path(sys.executable).parent
    places = {"exp": exp.absolute(), "bin": launcher, "cwd": Path.cwd()}
    text = HEAD.format(**{name: shlex.quote(str(path)) for name, path in places.items()})
    if files := registry.plugin_files():
        text += f"export {registry.FILES_VARIABLE}={shlex.quote(':'.join(files))}\n"
    text += TOGETHER.replace("@STAGES", "|".join(sorted(stages))) if stages else ""
    return text + "".join(f"\n# {title}\n" + "\n".join(lines) + "\n" for title, lines in blocks if lines)
