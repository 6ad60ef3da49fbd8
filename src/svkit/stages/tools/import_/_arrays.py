"""What the imports of features and of vectors share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svkit.engine.arguments import Location, ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.errors import UserError, counted
from svkit.io.digests import digest_of
from svkit.io.foreign.arrays import ArraySource, open_arrays
from svkit.lists.datadir import DataDir, Utterance, require_listed
from svkit.lists.rows import read_map
from svkit.lists.speakers import speakers_of
from svkit.report.result_options import ReadsSpeakers


@dataclass(frozen=True)
class Settings:
    origin: str = setting("", "Required: a name for what made them. Only imports of one origin work together.")

    def __post_init__(self) -> None:
        if not self.origin:  # two networks of one size cannot be told apart by their output
            raise UserError("Name what made these arrays, as in --origin ecapa, and use the name for all that it made.")

    def describe(self, dimension: int) -> dict[str, Any]:
        return {"kind": "imported", "origin": self.origin, "dimension": dimension}


class ReadsArrays(Location):
    def load(self, value: Any, given: Mapping[str, Any]) -> ArraySource:
        return open_arrays(Path(value), IDS.load(given["ids"], given) if given.get("ids") else None)

    def digest(self, loaded: ArraySource) -> str:
        """As with audio, the size and time of a file stand for its content."""
        stamps = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, loaded.files)]
        return digest_of([[str(file.resolve()) for file in loaded.files], stamps])


SOURCE = ReadsArrays("source", "a Kaldi .ark or .scp, an .npz or a folder with an array per id, or an .npy with --ids")
DATA = ReadsSpeakers(
    "data",
    "A folder with utt2spk, and perhaps spk2gender and model2utt. It needs no audio.",
    option=True,
    required=True,
)
IDS = ReadsFile("ids", "For an .npy: a file whose lines start with the id of each row.", option=True)
UTT2SPK = ReadsFile(
    "utt2spk", "Lines of 'utterance speaker'. Without it, the speaker is the id up to its first / or -.", option=True
)


def everything_in(source: ArraySource, utt2spk: Path | None) -> DataDir:
    """All the ids of a `source` as utterances, with their speakers from the list `utt2spk`, or else from the ids."""
    listed = read_map(utt2spk, "utterance speaker") if utt2spk else None
    speakers = speakers_of(source.places, listed, source.path, utt2spk)
    return DataDir([Utterance(name, speakers[name], name, "") for name in sorted(speakers)])


def listed_ids(job: Job, source: ArraySource, data: DataDir) -> list[str]:
    """The utterances of `data`, which must all be in the `source`. The `job` hears of any others."""
    ids = [utterance.id for utterance in data.utterances]
    require_listed(ids, source.places, "utterance", data.path / "utt2spk", source.path)
    if unlisted := len(source.places) - len(ids):
        job.note(f"left out {counted(unlisted, 'array')} of {source.path} that {data.path / 'utt2spk'} does not list")
    return ids


def wrong_shape(source: ArraySource, name: str, array: np.ndarray, expected: str) -> UserError:
    """The error for the `array` of this `name` in a `source`, where something else is `expected`."""
    shape = " × ".join(map(str, array.shape)) or "1"
    return UserError(f"{source.path}: '{name}' has {shape} values, where {expected} is needed. Check the source.")
