"""The contents of archives, as mappings from ids or names to arrays."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from svkit.errors import UserError, counted, examples
from svkit.gmm.model import GMM
from svkit.io.archive import Archive, datasets_in
from svkit.io.features import Features
from svkit.io.vectors import Vectors
from svkit.lists.labels import Labels
from svkit.lists.text import other_spelling

if TYPE_CHECKING:
    from svkit.notebook.front_end import FrontEnd

PAGE_VALUES = 1 << 17  # of vectors, that are read and kept when one of them is asked for


class UnknownId(UserError, KeyError):
    """A mapping's users expect a KeyError, which would put its message in quotes."""

    __str__ = Exception.__str__


class Contents(Mapping[str, Any]):
    """An archive's datasets by their names. `archive` says how it was made: its kind, stage and settings."""

    noun = "dataset"

    def __init__(self, archive: Archive) -> None:
        self.archive = archive

    def __getitem__(self, name: str) -> Any:
        self._row(name)
        return self.archive.read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __repr__(self) -> str:
        return f"<{self.archive.kind} {self.archive.path}: {counted(len(self), self.noun)} ({examples(self._rows)})>"

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self._keys())}

    def _keys(self) -> list[str]:
        with self.archive.file() as file:
            return list(datasets_in(file))

    def _row(self, key: str) -> int:
        if not isinstance(key, str) or key not in self._rows:
            hint = other_spelling([key], self._rows) or f"It has {examples(self._rows)}."
            raise UnknownId(
                f"{self.archive.path} has no {self.noun} {str(key) if isinstance(key, str) else key!r}. {hint}".rstrip()
            )
        return self._rows[key]


class LoadedRows(Contents):
    """An archive with a row for each id. `ids`, `speakers`, `genders` and `seconds` of speech are in the same order."""

    def __init__(self, archive: Archive, labels: Labels, no_speech: np.ndarray) -> None:
        super().__init__(archive)
        self.ids, self.speakers, self.genders = labels.ids, labels.speakers, labels.genders
        self.seconds, self.no_speech = labels.seconds, no_speech

    def _keys(self) -> list[str]:
        return list(self.ids.tolist())


class LoadedVectors(LoadedRows):
    """`vectors[id]` is one vector, and `vectors[ids]` a matrix. A row without speech is all zeros."""

    noun = "vector"

    def __init__(self, archive: Archive) -> None:
        self._index, self._pages = Vectors.open(archive), dict[int, np.ndarray]()
        super().__init__(archive, self._index.labels, self._index.no_speech)

    @cached_property
    def matrix(self) -> np.ndarray:
        """All the vectors, in the order of `ids`. It is read-only."""
        matrix = self._index.read()
        matrix.flags.writeable = False
        return matrix

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.matrix, dtype, copy=copy)

    def __getitem__(self, ids: str | Iterable[str]) -> np.ndarray:
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            return self._vector(ids).astype(np.float64)
        return np.fromiter(map(self._vector, ids), (np.float64, (self._index.dimension,)))

    def _vector(self, id_: str) -> np.ndarray:
        size = max(1, PAGE_VALUES // self._index.dimension)
        page, row = divmod(self._row(id_), size)
        if page not in self._pages:
            self._pages[page] = self.archive.read("vectors", slice(page * size, (page + 1) * size))
        return np.asarray(self._pages[page][row])


class LoadedFeatures(LoadedRows):
    """`features[id]` is an utterance's speech, frames × dimensions, and `features[ids]` several end to end."""

    noun = "utterance"

    def __init__(self, archive: Archive) -> None:
        self._index = Features.open(archive)
        super().__init__(archive, self._index.labels, self._index.frame_counts == 0)

    @property
    def frames(self) -> np.ndarray:
        """The frames of all the utterances, end to end in the order of `ids`."""
        return self.archive.read("frames")

    @cached_property
    def front_end(self) -> "FrontEnd":
        """What made these features, with its trained parts, to use on other audio."""
        from svkit.notebook.front_end import FrontEnd

        return FrontEnd.of(self.archive)

    def __getitem__(self, ids: str | Iterable[str]) -> np.ndarray:
        rows = np.fromiter(map(self._row, [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids), int)
        return self._index.select(rows).read() if len(rows) else np.zeros((0, self._index.dimension), np.float32)


class LoadedClients(LoadedRows):
    """`clients[id]` is a model's mixture."""

    noun = "model"

    def __init__(self, archive: Archive) -> None:
        from svkit.io.clients import Clients

        self._index = Clients.open(archive)
        super().__init__(archive, self._index.labels, self._index.no_speech)

    def __getitem__(self, id_: str) -> GMM:
        return self._index.models(np.array([self._row(id_)]))[0]
