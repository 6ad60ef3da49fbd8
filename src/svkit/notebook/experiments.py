"""Whole experiments as one call, and their results as tables."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from svkit.engine.settings import text_of
from svkit.errors import UserError
from svkit.report import sweeps
from svkit.report.summary import read_results
from svkit.report.tables import cautions

File = str | PathLike[str]


def run_experiment(
    corpus: File,
    exp: File,
    config: File | None = None,
    systems: str | list[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Run an experiment as the recipe `custom` does, and return its results.tsv as a polars table.

    What is up to date is not run again.

    Args:
        corpus: The folder that holds the data directories and `trials`, itself or in `protocol`.
        exp: The folder that everything is written to.
        config: A YAML file of settings and systems; by default, the built-in ones.
        systems: The families or systems to run; by default, those that the config names.
        settings: Single values that override the config, as in `{"train-ubm.gaussians": 64}`.
        threads: By default, all usable cores.
    """
    from svkit.experiment.plan import Options, Plan
    from svkit.experiment.run import Runner

    root = Path(corpus)
    protocol = root / "protocol" if (root / "protocol").is_dir() else root
    if not (protocol / "trials").is_file():
        raise UserError(f"Found neither {root / 'protocol/trials'} nor {root / 'trials'}. Give a prepared corpus.")
    assignments = [f"{key}={_spelled(value)}" for key, value in (settings or {}).items()]
    listing = _spelled(systems) if systems else None
    plan = Plan.new(Path(exp), protocol, Path(config) if config else None, listing, assignments, audio_root=root).save()
    with plan.folder.locked():
        Runner(plan, Options(threads=threads) if threads else Options()).run()
    return results_frame(plan.folder.path / "results.tsv")


def results_frame(path: Path) -> pl.DataFrame:
    """The results.tsv at `path`. A swept key whose values are all numbers is a column of numbers."""
    if not path.is_file():
        raise UserError(f"{path}: no such file. Give an archive, or a folder in which a recipe has finished.")
    rows = read_results(path)
    for text in cautions(rows):
        warnings.warn(text.removeprefix("Warning: "), stacklevel=3)
    frame = pl.DataFrame(rows, infer_schema_length=None)
    for key in sweeps.swept_keys(rows):
        casts = (frame[key].cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        frame = frame.with_columns(next((c for c in casts if c.null_count() == frame[key].null_count()), frame[key]))
    return frame


def _spelled(value: Any) -> str:
    return ",".join(map(text_of, value)) if isinstance(value, list | tuple) else text_of(value)
