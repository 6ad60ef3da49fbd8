"""Trial lists: which model is tried against which test utterance."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.errors import UserError
from svkit.io.text import read_lines


@dataclass(frozen=True)
class Trials:
    """Unique pairs of indices into the sorted, unique ids, sorted by model and then by test."""

    model_ids: np.ndarray
    test_ids: np.ndarray
    model_index: np.ndarray
    test_index: np.ndarray
    is_target: np.ndarray | None  # None for a list without labels

    def __len__(self) -> int:
        return len(self.model_index)


def read_trials(path: Path) -> Trials:
    """Lines of `model test [target|nontarget]`."""
    rows = sorted(line.split() for _, line in read_lines(path))
    if not rows:
        raise UserError(f"{path} lists no trials.")
    columns = [np.array(column) for column in zip(*rows, strict=True)]
    model_ids, model_index = np.unique(columns[0], return_inverse=True)
    test_ids, test_index = np.unique(columns[1], return_inverse=True)
    is_target = columns[2] == "target" if len(columns) > 2 else None
    return Trials(model_ids, test_ids, model_index, test_index, is_target)
