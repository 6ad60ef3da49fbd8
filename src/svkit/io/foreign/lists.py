"""Any system's keys and scores, told apart by their content."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import h5py

from svkit.errors import UserError
from svkit.io.archive import hdf5_file
from svkit.io.foreign import bosaris
from svkit.lists.layouts import has_scores
from svkit.lists.scorelists import ScoreList, parse_scores
from svkit.lists.table import Table
from svkit.lists.trials import Trials, parse_trials


def read_any_scores(path: Path, columns: str = "") -> ScoreList:
    """The scores at `path`. `columns` gives the role of each column of a text file, as in 'model,test,-,score'."""
    return bosaris.read_scores(path) if h5py.is_hdf5(path) else parse_scores(Table.read(path), columns)


def read_any_trials(path: Path, columns: str = "", warn: Callable[[str], None] | None = None) -> Trials:
    """The trial list at `path`, or the trials of a score file that is its own key.

    `columns` is as for scores. With `warn`, lines that repeat others are reported to it, and are no error.
    """
    if is_archive(path):
        raise UserError(f"{path} is an svkit archive, where a trial list is needed. The list comes after the scores.")
    return bosaris.read_key(path) if h5py.is_hdf5(path) else parse_trials(Table.read(path), columns, warn)


def split_key(paths: Sequence[Path]) -> tuple[list[Path], Path]:
    """The score files and the key among the `paths` of a command. The key is the last, and may hold scores itself."""
    *scores, key = paths
    if not scores or not key.is_file() or h5py.is_hdf5(key) or any(key.samefile(path) for path in scores):
        return scores or [key], key
    with suppress(UserError):  # reading it will explain that
        if has_scores(Table.read(key)):
            scores.append(key)
    return scores, key


def is_archive(path: Path) -> bool:
    """Whether svkit wrote the file at `path`."""
    if not h5py.is_hdf5(path):
        return False
    with hdf5_file(path) as file:
        return "format_version" in file.attrs
