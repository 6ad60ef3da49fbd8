"""Which utterances are the same sound, whatever their ids and however their paths are spelt."""

import hashlib
import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from svkit.audio.utterances import AudioOptions, probe
from svkit.lists.datadir import CHANNELS, DataDir, Utterance, file_and_offset

TOUCHING = 1e-6  # seconds; segments that only meet do not overlap
MIXED = -1  # in place of a channel's number
GLANCE = 4096  # bytes


@dataclass(frozen=True)
class Overlap:
    options: AudioOptions  # they choose the channel where a list does not
    originals: Mapping[str, str] = field(default_factory=dict)  # copies that count as the file they repeat

    def pairs(self, first: Iterable[Utterance], second: Iterable[Utterance]) -> Iterator[tuple[Utterance, Utterance]]:
        """The pairs that share time in one channel of one file."""
        identity = cache(_identity)
        files: dict[Hashable, tuple[list[Utterance], list[Utterance]]] = {}
        for side, utterances in enumerate((first, second)):
            for u in utterances:
                files.setdefault(identity(self.originals.get(u.source, u.source)), ([], []))[side].append(u)
        for ours, theirs in files.values():
            if ours and theirs:
                channels = self._channels(ours + theirs)
                others = channels[len(ours) :]
                starts, ends = np.array([(u.start, u.end or math.inf) for u in theirs]).T
                for u, channel in zip(ours, channels, strict=False):
                    shared = np.minimum(ends, u.end or math.inf) - np.maximum(starts, u.start) > TOUCHING
                    heard = (others == channel) | (others == MIXED) | (channel == MIXED)
                    yield from ((u, theirs[index]) for index in np.flatnonzero(shared & heard))

    def trials(self, enroll: DataDir, test: DataDir) -> list[tuple[str, str]]:
        """Each (model, test id) whose test utterance overlaps one of the model's."""
        models: dict[str, list[str]] = {}
        for model, utterances in enroll.models().items():
            for utterance in utterances:
                models.setdefault(utterance.id, []).append(model)
        pairs = self.pairs(enroll.utterances, test.utterances)
        return sorted({(model, tested.id) for enrolled, tested in pairs for model in models.get(enrolled.id, [])})

    def _channels(self, utterances: list[Utterance]) -> np.ndarray:
        """The channel of each utterance of one file. Sides A and B of a mono file are the same sound."""
        default = CHANNELS.get(self.options.channel, MIXED)
        channels = np.array([default if u.channel is None else u.channel for u in utterances])
        first = utterances[0]
        if np.ptp(channels) and not first.is_pipe and probe(first.source, self.options.raw).channels == 1:
            channels[:] = 0
        return channels


def find_copies(sources: Iterable[str]) -> dict[str, str]:
    """For each of the `sources` that has the same bytes as an earlier one, that one. Few have to be read whole."""
    groups = [[source for source in dict.fromkeys(sources) if _is_file(source)]]
    for fingerprint in (os.path.getsize, _middle, _content):
        alike: dict[Hashable, list[str]] = {}
        for number, group in enumerate(groups):
            for source in group:
                alike.setdefault((number, fingerprint(source)), []).append(source)
        groups = [group for group in alike.values() if len(group) > 1]
    return {copy: original for original, *copies in groups for copy in copies}


def _is_file(source: str) -> bool:
    return not source.endswith("|") and file_and_offset(source)[1] is None


def _identity(source: str) -> Hashable:
    """A file is its inode. A command is its words, with the inode in place of each that names a file."""
    if source.endswith("|"):
        return tuple(_identity(word.strip("'\"|")) for word in source.rstrip("|").split())
    path, offset = file_and_offset(source)
    try:
        status = os.stat(path)  # noqa: PTH116 (building a Path costs more than the call)
    except OSError:
        return source
    return status.st_dev, status.st_ino, offset


def _middle(source: str) -> int:
    with Path(source).open("rb") as file:
        file.seek(file.seek(0, os.SEEK_END) // 2)
        return hash(file.read(GLANCE))


def _content(source: str) -> bytes:
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
