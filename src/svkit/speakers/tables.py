"""Archives in memory whose rows can be picked and joined.

Stages work on many recordings and speakers at once, and each speaker is stored alone. These functions go between the
two. docs/archives.md has the layouts that they rely on.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from xxhash import xxh3_128

from svkit.io.archive import Archive
from svkit.io.memory import Dataset, Group

ROW_GROUPS = ("svm", "models")  # any other group, such as `norm` or `ubm`, is the same for all rows
SIZES = "sizes"  # stands for `offsets` or `model_index`, which cannot simply be picked or joined

_MIXTURES = dict.fromkeys(["weights", "means", "variances"], SIZES)
# By kind: the datasets in which a row owns several entries, and the dataset that says how many.
RAGGED: dict[str, dict[str, str]] = {
    "features": {"frames": SIZES},
    "vectors": {},
    "svms": {},
    "clients": _MIXTURES,
    "sequence-svms": _MIXTURES | dict.fromkeys(["svm/centres", "svm/scales", "svm/weights"], "svm/sizes"),
    "scores": dict.fromkeys(["test_index", "scores", "no_speech"], SIZES),
}


@dataclass(frozen=True, eq=False)
class Table:
    """A row is a recording or a model; in scores it is a model. A kind outside `RAGGED` can only be kept whole."""

    described: Archive  # its attributes, without its content
    shared: dict[str, Group | Dataset]
    columns: dict[str, np.ndarray]

    @classmethod
    def of(cls, archive: Archive) -> Self:
        """The content of an `archive`, less `model2utt`: here, each speaker is one model."""
        content = archive.loaded().memory
        assert content is not None
        header = Group()
        header.attrs = content.attrs
        shared: dict[str, Group | Dataset] = {}
        columns: dict[str, np.ndarray] = {}
        for name, node in content.members.items():
            if archive.kind in RAGGED and name in ROW_GROUPS and isinstance(node, Group):
                columns |= {f"{name}/{path}": values for path, values in node.arrays().items()}
            elif archive.kind in RAGGED and isinstance(node, Dataset) and node.shape:
                columns[name] = node.array
            else:
                shared[name] = node
        columns.pop("model2utt", None)
        if "offsets" in columns:
            columns[SIZES] = np.diff(columns.pop("offsets"))
        if "model_index" in columns:
            columns[SIZES] = np.bincount(columns.pop("model_index"), minlength=len(columns["models/ids"]))
        return cls(replace(archive, memory=header), shared, columns)

    @cached_property
    def archive(self) -> Archive:
        """As a stage reads it."""
        assert self.described.memory is not None
        content, columns, digest = Group(), dict(self.columns), xxh3_128(self.described.digest.encode())
        if SIZES in columns and self.described.kind == "scores":
            sizes = columns.pop(SIZES)
            columns["model_index"] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        elif SIZES in columns:
            columns["offsets"] = np.concatenate([[0], np.cumsum(columns.pop(SIZES))])
        content.members.update(self.shared)
        for name, values in columns.items():
            content[name] = Dataset(values)
            digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
        content.attrs = self.described.memory.attrs | {"digest": digest.hexdigest()}
        return replace(self.described, digest=digest.hexdigest(), group="/", memory=content)

    @property
    def speakers(self) -> np.ndarray:
        return self.columns[f"{self._prefix}speakers"]

    @property
    def layout(self) -> Hashable:
        """Equal for tables of one step that can be joined. Another version of svkit may store other datasets."""
        return frozenset((name, values.shape[1:]) for name, values in self.columns.items())

    def take(self, rows: np.ndarray) -> Self:
        """These `rows`, in this order."""
        entries = {name: _entries(starts[rows], starts[rows + 1]) for name, starts in self._starts.items()}
        ragged = RAGGED[self.described.kind]
        picked = {name: values[entries.get(ragged.get(name, ""), rows)] for name, values in self.columns.items()}
        return replace(self, columns=picked)

    def of_speakers(self, names: Sequence[str]) -> Self:
        """The rows of the speakers with these `names`."""
        return self.take(np.flatnonzero(np.isin(self.speakers, names)))

    def spoken_by(self, speakers: np.ndarray) -> Self:
        """The same recordings, numbered in order, with one of the `speakers` for each."""
        return replace(self, columns=self.columns | {"ids": numbered(len(speakers)), "speakers": speakers})

    def by_speaker(self) -> Self:
        """The rows in the order of their speakers, with ids that are sorted, as in any archive."""
        ordered = self.take(np.argsort(self.speakers, kind="stable"))
        are_models = np.array_equal(ordered.columns[f"{self._prefix}ids"], ordered.speakers)
        return ordered if are_models else ordered.spoken_by(ordered.speakers)

    @property
    def _prefix(self) -> str:
        return "models/" if self.described.kind == "scores" else ""

    @cached_property
    def _starts(self) -> dict[str, np.ndarray]:
        counts = set(RAGGED[self.described.kind].values()) & set(self.columns)
        return {name: np.concatenate([[0], np.cumsum(self.columns[name])]) for name in counts}


def join(tables: Sequence[Table]) -> Table:
    """The rows of several `tables` of one step, in order, with the datasets that all of them have."""
    if len(tables) == 1:
        return tables[0]
    names = [name for name in tables[0].columns if all(name in table.columns for table in tables)]
    return replace(tables[0], columns={name: np.concatenate([t.columns[name] for t in tables]) for name in names})


def numbered(count: int) -> np.ndarray:
    """So many ids, whose sorted order is that of their rows."""
    return np.array([f"{number:08}" for number in range(count)])


def _entries(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
