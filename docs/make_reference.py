"""Write reference.md from the stages' own help and settings. Usage: .venv/bin/python docs/make_reference.py"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from svkit.engine import catalogue
from svkit.engine.arguments import Argument, Switch
from svkit.engine.config.sections import Recipe, SystemKeys
from svkit.engine.settings import definitions
from svkit.engine.stage import Stage, command_name

HEAD = """# Stage and config reference

`docs/make_reference.py` writes this page from the code; `svk STAGE --help` says the same.

A setting is both a flag (`--gaussians 512`) and a key of its stage's config section (`train-ubm: {gaussians: 512}`).
Later wins: the default, the section, the system, the flag. Arguments and other options cannot be set in a config.

| Option | Taken by | Meaning |
|---|---|---|
| `--config FILE`, `--system NAME` | every stage | settings from this file, with this system's overrides |
| `--threads N` | stages that write an archive, and heavy ones | by default, all usable cores; it changes no result |
| `--force` | stages that write an archive | run even if up to date, and replace any file at the output |
| `--exp DIR` | the same, and `prepare` and `export` | work in [this experiment](recipes.md#without-a-recipe) |
| `--plugin FILE` | every stage, and `svk` itself | first run [a Python file of yours](extending.md) |
| `--reuse DIR` | stages that write an archive | take a matching archive from another experiment |
| `--cluster FILE` | where it is listed | work on [a Dask cluster](cluster.md) |

## Config files

Beside a section for each stage, a config has three keys. `extends` names the configs that it changes, beside it or
in the shipped `conf/`; without that key it extends `default.yaml`. `recipe` takes:
"""
SYSTEMS = """Each entry of `systems` is a name with these keys, any stage sections that it overrides, and perhaps
[a `sweep`](sweeps.md):
"""


def table(titles: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    cells = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    lines = [list(titles), ["---"] * len(list(titles)), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if cells else ""


def settings_table(settings: type) -> str:
    rows = []
    for key, item in definitions(settings).items():
        default = str(item.default).lower() if isinstance(item.default, bool) else str(item.default)
        rows.append([f"`{key}`", default and f"`{default}`", ", ".join(item.choices) or item.bounds, item.help])
    return table(["Setting", "Default", "Values", "Meaning"], rows)


def spelled(argument: Argument) -> str:
    value = argument.usage or argument.name.upper() + "..." * argument.many
    flag = f"--{command_name(argument.name)}"
    return value if not argument.option else flag if isinstance(argument, Switch) else f"{flag} {value}"


def stage_section(stage: Stage) -> Iterator[str]:
    command = " ".join(stage.words)
    text, _, example = stage.help.partition("\nExample:\n")
    words = [spelled(a) for a in stage.arguments if a.required or not a.option] + ["[--cluster FILE]"] * stage.heavy
    yield f"### {stage.name}\n"
    yield f"`{' '.join(['svk', command, *words])}`\n"
    yield re.sub(r"\x08\n((?:.+\n)+)", r"```\n\1```\n", text)  # click's mark for a paragraph that keeps its lines
    yield table(["Argument", "Meaning"], ([f"`{spelled(a)}`", a.help] for a in stage.arguments))
    yield settings_table(stage.settings)
    yield f"```sh\n{textwrap.dedent(example)}```\n"


def reference() -> str:
    parts = [HEAD, settings_table(Recipe), SYSTEMS, settings_table(SystemKeys)]
    for topic in catalogue.topics():
        names = [name for name, module in catalogue.stage_names().items() if module.startswith(f"{topic}.")]
        parts += [f"## {catalogue.summary(topic).rstrip('.')}\n", ", ".join(f"[{n}](#{n})" for n in names) + "\n"]
        for name in names:
            parts += stage_section(catalogue.load_stage(name))
    return "\n".join(filter(None, parts))


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
