"""BOSARIS and SIDEKIT HDF5 files: matrices of models by test segments."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from svkit.errors import UserError, counted, examples
from svkit.io.archive import hdf5_file, refuse_outside_data
from svkit.lists.datadir import MAX_ID
from svkit.lists.scorelists import ScoreList, unusable
from svkit.lists.table import Words
from svkit.lists.trials import Trials, sorted_trials

ID_NAMES = (("modelset", "segset"), ("ID/row_ids", "ID/column_ids"))
MAX_CELLS = 2_000_000_000


def read_key(path: Path) -> Trials:
    """The Key at `path`; or an Ndx, which has no -1 in its mask and so no labels."""
    trials, labels = _read_cells(path, "trial_mask", "trial_mask")
    return replace(trials, is_target=labels > 0) if (labels < 0).any() else trials


def read_scores(path: Path) -> ScoreList:
    """The Scores at `path`."""
    trials, scores = _read_cells(path, "score_mask", "scores")
    if len(wrong := np.flatnonzero(unusable(scores := scores.astype(float)))):
        raise UserError(f"{path} has {counted(len(wrong), 'score')} of NaN or inf: {trials.named(wrong)}.")
    return ScoreList(trials, scores)


def _read_cells(path: Path, mask_name: str, values_name: str) -> tuple[Trials, np.ndarray]:
    with hdf5_file(path) as file:
        refuse_outside_data(file, path)
        names = next((pair for pair in ID_NAMES if all(name in file for name in pair)), ())
        datasets = [file.get(name) for name in (*names, mask_name, values_name)]
        if not names or not all(isinstance(dataset, h5py.Dataset) for dataset in datasets):
            raise UserError(
                f"{path} is HDF5, but lacks the '{mask_name}' or the ids of a BOSARIS or SIDEKIT file. "
                "Check the order of the arguments."
            )
        if max(dataset.size for dataset in datasets) > MAX_CELLS:
            raise UserError(f"{path} has more than {MAX_CELLS:,} cells. Give its trials as text.")
        models, tests = (_ids(dataset, path) for dataset in datasets[:2])
        shape = (len(models), len(tests))
        mask, values = (_oriented(dataset, shape, path) for dataset in datasets[2:])
    rows, columns = np.nonzero(mask)
    if not len(rows):
        raise UserError(f"{path}: its '{mask_name}' marks no trial.")
    trials, order = sorted_trials(Words.of(models).rows(rows), Words.of(tests).rows(columns), path)
    return trials, values[rows, columns][order]


def _ids(dataset: h5py.Dataset, path: Path) -> np.ndarray:
    ids = [name.strip() for name in np.ravel(dataset.asstr("utf-8")[()]).tolist()]
    if wrong := [f"'{name[:40]}'" for name in ids if len(name.split()) != 1 or len(name) > MAX_ID]:
        raise UserError(f"{path}: an id is one word of up to {MAX_ID} characters, unlike {examples(wrong)}.")
    return np.array(ids)


def _oriented(dataset: h5py.Dataset, shape: tuple[int, int], path: Path) -> np.ndarray:
    """MATLAB may store the transpose. A square matrix is taken as models by segments."""
    if dataset.shape not in (shape, shape[::-1]) or dataset.dtype.kind not in "biuf":
        raise UserError(
            f"{path}: '{dataset.name}' should hold {shape[0]:,} × {shape[1]:,} numbers, one per pair of ids."
        )
    return np.asarray(dataset[()] if dataset.shape == shape else dataset[()].T)
