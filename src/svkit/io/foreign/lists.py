"""Any system's keys and scores, told apart by their content."""

from pathlib import Path

import h5py

from svkit.errors import UserError
from svkit.io.archive import hdf5_file
from svkit.io.foreign import bob, bosaris, nist
from svkit.io.scorelists import ScoreList, is_number, parse_scores, score_list
from svkit.io.table import Table
from svkit.io.trials import LABELS, Trials, parse_trials


def read_any_scores(path: Path) -> ScoreList:
    return bosaris.read_scores(path) if h5py.is_hdf5(path) else _parse_any_scores(Table.read(path))


def read_any_trials(path: Path) -> Trials:
    """A trial list, or the trials of a score file that is its own key."""
    if is_archive(path):
        raise UserError(f"{path} is an svkit archive, where a trial list is needed. The list comes after the scores.")
    if h5py.is_hdf5(path):
        return bosaris.read_key(path)
    table = Table.read(path)
    if bob.is_csv(table) or (len(table.first) > 3 and any(map(is_number, table.first[2:]))):
        return _parse_any_scores(table).trials
    return parse_trials(table)


def is_archive(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with hdf5_file(path) as file:
        return "format_version" in file.attrs


def _parse_any_scores(table: Table) -> ScoreList:
    if bob.is_csv(table):
        return bob.parse_csv(table)
    if len(table.first) == nist.FIELDS:
        return nist.parse_submission(table)
    if len(table.first) == 4 and table.first[3].lower() in LABELS:  # as WeSpeaker writes; the key still decides
        models, tests, scores, _ = table.columns("model test score label", 2)
        return score_list(table, models, tests, scores)
    return bob.parse_columns(table) if len(table.first) in (4, 5) else parse_scores(table)
