"""Lay out an editable copy of the recipes and configs.

Example:
  svk init my-experiments && my-experiments/recipes/demo/run.sh
"""

import shlex
import sys
from pathlib import Path

from svkit import shipped
from svkit.engine.arguments import Location
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError, examples

LAUNCHER = """#!/usr/bin/env bash
# The svk that the recipes in this folder run.
exec {python} -P -m svkit "$@"
"""


@stage(NoSettings, Location("dir", "a new folder, or one whose files would not change"))
def run(job: Job, settings: NoSettings, dir: Path) -> str:
    files = {
        dir / source.relative_to(shipped.ROOT): source.read_bytes()
        for folder in (shipped.CONF, shipped.RECIPES)
        for source in sorted(folder.rglob("*"))
        if source.suffix in (".sh", ".yaml", ".md", ".csv")
    }
    files[dir / "bin" / "svk"] = LAUNCHER.format(python=shlex.quote(sys.executable)).encode()
    if edited := [path for path, content in files.items() if path.exists() and path.read_bytes() != content]:
        raise UserError(f"{dir} has its own version of {examples(edited)}. Choose a new folder.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(path.stat().st_mode | 0o111)
    return f"laid out {dir}; try {dir / 'recipes' / 'demo' / 'run.sh'}"
