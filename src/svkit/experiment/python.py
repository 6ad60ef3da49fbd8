"""A whole experiment as one Python call."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from svkit.errors import UserError
from svkit.experiment.names import text_of
from svkit.experiment.plan import Options, Plan
from svkit.experiment.run import Runner

File = str | PathLike[str]


def run_experiment(
    corpus: File,
    exp: File,
    config: File | None = None,
    systems: str | list[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> Path:
    """Run an experiment as `recipes/custom` does, and return the path of its results.tsv.

    `corpus` holds the data directories and `trials`, itself or in its folder `protocol`. `exp` is where all is written.
    `config` is a YAML file, and `systems` names families or systems. `settings` overrides single values, as in
    `{"train-ubm.gaussians": 64}`. `threads` is by default the number of usable cores.
    """
    root = Path(corpus)
    protocol = root / "protocol" if (root / "protocol").is_dir() else root
    if not (protocol / "trials").is_file():
        raise UserError(f"Found neither {root / 'protocol/trials'} nor {root / 'trials'}. Give a prepared corpus.")
    assignments = [f"{key}={_spelled(value)}" for key, value in (settings or {}).items()]
    listing = _spelled(systems) if systems else None
    plan = Plan.new(Path(exp), protocol, Path(config) if config else None, listing, assignments, audio_root=root).save()
    with plan.folder.locked():
        Runner(plan, Options(threads=threads) if threads else Options()).run()
    return plan.folder.path / "results.tsv"


def _spelled(value: Any) -> str:
    return ",".join(map(text_of, value)) if isinstance(value, list | tuple) else text_of(value)
