"""A sweep's results, from the rows of results.tsv: the mean over seeds, and the settings that win on `dev`."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from statistics import fmean, stdev
from typing import Any

from svkit.errors import counted
from svkit.evaluation.results import Row
from svkit.report.table_forms import Column, ReportTable
from svkit.report.tables import GROUP_NOTE, INTERVAL, SESSIONS, cautions, filled, first_cautions, names

ENDS = ("eval_eer_low", "eval_eer_high")
SPLIT_COLUMNS = ("dev_eer", "dev_min_dcf", "eval_eer", *ENDS, "eval_min_dcf", "eval_hter")
MEASURES = ("eer", "min_dcf", "hter", *(key for key in SPLIT_COLUMNS if key not in ENDS))
FEW = 12  # choices of settings that can all be shown
SPREAD = "± is the standard deviation over the seeds."


def swept_keys(rows: Sequence[Row]) -> list[str]:
    """In `rows`, they stand between the run's name and its figures. Rows without `run` have none."""
    return list(takewhile(lambda key: key != "targets", rows[0]))[2:] if "run" in rows[0] else []


def is_seed(key: str) -> bool:
    """Whether a swept `key` only draws lots, so that results are averaged over it."""
    return key.rpartition(".")[2] == "seed"


def setting_keys(rows: Sequence[Row]) -> list[str]:
    """The swept keys of `rows` that are no seeds."""
    return [key for key in swept_keys(rows) if not is_seed(key)]


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Row]]:
    """The `rows` by their values of `keys`, in the order of their first appearance."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def mean_and_spread(rows: Sequence[Row], key: str) -> tuple[float | None, float | None]:
    """The mean and the standard deviation of one column of `rows`, where they have them."""
    values = [float(value) for row in rows if (value := row.get(key)) is not None]
    if len(values) < len(rows):
        return None, None
    return fmean(values), stdev(values) if len(values) > 1 else None


def over_seeds(rows: Sequence[Row]) -> list[Row]:
    """The rows of sweep.tsv: one for each system and choice of settings among the runs in `rows`."""
    keys = ["system", *setting_keys(rows)]
    means: list[Row] = []
    for values, runs in grouped(rows, keys).items():
        row: Row = dict(zip(keys, values, strict=True)) | {"seeds": len(runs), "first_run": runs[0]["run"]}
        for key in (*MEASURES, *(column.keys[0] for column in SESSIONS if column.keys[0] in rows[0])):
            row[key], row[f"{key}_sd"] = mean_and_spread(runs, key)
        row |= {key: mean_and_spread(runs, key)[0] for key in ENDS}
        means.append(row | first_cautions(runs))
    return means


def leaders(means: Sequence[Row]) -> list[Row]:
    """The `means` by their EER on dev, and then minDCF. Of many, only each system's best."""
    prefix = "dev_" if has_split(means) else ""
    best = sorted(means, key=lambda row: (row[f"{prefix}eer"], row[f"{prefix}min_dcf"]))
    return best if len(best) <= FEW else [own[0] for own in grouped(best, ["system"]).values()]


def has_split(means: Sequence[Row]) -> bool:
    """Whether all the `means` have figures on both dev and eval."""
    return all(row["dev_eer"] is not None and row["eval_eer"] is not None for row in means)


def means_table(rows: Sequence[Row]) -> ReportTable:
    """Every choice of settings among the runs in `rows`."""
    columns = [
        *names(setting_keys(rows)),
        Column("seeds", ("seeds",), "{:d}"),
        *_spread("EER %", "eer"),
        *SESSIONS,
        *_spread("minDCF", "min_dcf", "{:.4f}"),
        *_spread("HTER %", "hter"),
        *_spread("dev EER %", "dev_eer"),
        *_spread("eval EER %", "eval_eer"),
    ]
    return filled(columns, over_seeds(rows), [f"Means over the seeds. {SPREAD}", GROUP_NOTE], cautions(rows))


def winners_table(rows: Sequence[Row]) -> ReportTable:
    """The settings among the runs in `rows` as dev ranks them, with their figures on eval."""
    best = leaders(means := over_seeds(rows))
    if has_split(means):
        columns = [
            Column("dev EER %", ("dev_eer",), "{:.2f}"),
            *_spread("eval EER %", "eval_eer"),
            Column(INTERVAL, ENDS, "{:.2f}-{:.2f}"),
            Column("eval minDCF", ("eval_min_dcf",), "{:.4f}"),
            Column("eval HTER %", ("eval_hter",), "{:.2f}"),
        ]
        note = "The first row is the winner. It is chosen on the dev speakers, so quote its figures on eval."
    else:
        columns = [*_spread("EER %", "eer"), Column("minDCF", ("min_dcf",), "{:.4f}")]
        note = (
            "The trials cannot be split into dev and eval. The best settings on all of them look better than they are."
        )
    seeds = f" Figures are means over the seeds; {SPREAD}" if any(row["seeds"] != 1 for row in best) else ""
    notes = [note, f"{counted(len(rows), 'run')}.{seeds}"]
    if any(key.startswith("prepare-") for key in swept_keys(rows)):
        notes.append("The split is swept, so a speaker may be dev in one run and eval in another.")
    if len(best) < len(means):
        notes.append(f"Each system is shown with its best settings. sweep.tsv has all {len(means):,} rows.")
    return filled([*names(setting_keys(rows)), *columns], best, notes, cautions(rows))


def _spread(title: str, key: str, form: str = "{:.2f}") -> list[Column]:
    return [Column(title, (key,), form), Column("±", (f"{key}_sd",), form)]
