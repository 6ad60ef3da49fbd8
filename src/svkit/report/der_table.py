"""The diarisation error rate of RTTM files, as rows and as a table."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from svkit.errors import UserError, counted, examples
from svkit.evaluation.der import Errors, diarization_errors
from svkit.evaluation.results import Row
from svkit.lists.rttm import is_rttm, read_rttm
from svkit.report.score_files import system_names
from svkit.report.table_forms import Column, ReportTable

PARTS = {"der": "DER %", "missed": "missed %", "false_alarm": "false alarm %", "confusion": "confusion %"}


def der_rows(paths: Sequence[Path], collar: float, by: Sequence[str], warn: Callable[[str], None]) -> list[Row]:
    """A row for each guess, with the figures in percent of the true speech.

    Args:
        paths: The guesses, and then the reference.
        collar: The seconds that are not scored on each side of a true turn's start and end.
        by: With the word `recording`, each recording gets a row too.
        warn: Is told of recordings that only one of the files has.
    """
    if len(paths) < 2 or not all(map(is_rttm, paths)):
        raise UserError("For who spoke when, give only .rttm files: `svk evaluate GUESS.rttm REFERENCE.rttm`.")
    if set(by) - {"recording"}:
        raise UserError("The results of RTTM files can only be split with `--by recording`.")
    if not (reference := read_rttm(paths[-1])):
        raise UserError(f"{paths[-1]} has no turns. The reference is the last file.")
    rows: list[Row] = []
    for path, name in zip(paths, system_names(paths[:-1]), strict=False):
        guess = read_rttm(path)
        if guess and not guess.keys() & reference.keys():
            raise UserError(
                f"{path} has none of the recordings of {paths[-1]}: it has {examples(guess)}, and the reference has "
                f"{examples(reference)}. Give them the same names."
            )
        if lacking := [own for own in reference if own not in guess]:
            warn(f"{path} has no turns for {counted(len(lacking), 'recording')}, all missed: {examples(lacking)}")
        if extra := [own for own in guess if own not in reference]:
            warn(f"left out {counted(len(extra), 'recording')} that {paths[-1]} does not list: {examples(extra)}")
        errors = {own: diarization_errors(guess.get(own, []), turns, collar) for own, turns in reference.items()}
        for recording, own in [
            ("all", Errors(*np.sum(list(errors.values()), axis=0))),
            *(errors.items() if by else ()),
        ]:
            shares = [own.rate, *(part / (own.speech or np.inf) for part in own[1:])]
            figures = {key: float(100 * share) for key, share in zip(PARTS, shares, strict=True)}
            rows.append({"system": name, "recording": recording, **figures, "speech_seconds": float(own.speech)})
    return rows


def der_table(rows: Sequence[Row], collar: float) -> ReportTable:
    """The `rows` of `der_rows`, which were scored with this `collar`."""
    columns = [
        *(Column(key, (key,)) for key in ("system", "recording")),
        *(Column(title, (key,), "{:.2f}") for key, title in PARTS.items()),
        Column("speech s", ("speech_seconds",), "{:,.1f}"),
    ]
    note = f"Overlap counts. A collar of {collar:g} s on each side of every true start and end is not scored."
    return ReportTable(columns, rows, [note])
