"""Kaldi data directories. `prepared.py` writes them."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svkit.errors import UserError, counted, examples
from svkit.lists.labels import Labels
from svkit.lists.rows import read_categories, read_map
from svkit.lists.text import other_spelling, read_lines, read_script, words

CHANNELS = {"a": 0, "b": 1, "1": 0, "2": 1}
GENDERS = {"m": "m", "f": "f", "male": "m", "female": "f"}
HELD_OUT = "held-out"  # the folder of a second protocol, which divides the background, and of what is made for it
CAUTIONS = "cautions.txt"  # beside the trials: a sentence on each line, which every table of results shows
MAX_ID = 255
MODEL_HINT = (
    "A model is a speaker of the enrolment directory, unless its model2utt lists the models. Where trials enrol single "
    "utterances, make each a model: awk '{print $1, $1}' utt2spk > model2utt"
)
SPH2PIPE = re.compile(r"(?:\S*/)?sph2pipe(?: +-f +(?:wav|rif)| +-p| +-c +([12]))+ +([^-\s][^\s|;&$`]*) *\|")


class Utterance(NamedTuple):
    id: str
    speaker: str
    recording: str
    source: str  # a path, or a shell command that ends in '|'
    channel: int | None = None  # counted from 0
    start: float = 0.0  # seconds
    end: float | None = None
    samples: Any = None  # audio in memory, as `Samples` or as a file's bytes; `source` then only names it

    @property
    def is_pipe(self) -> bool:
        return self.samples is None and self.source.endswith("|")


@dataclass(frozen=True)
class DataDir:
    utterances: list[Utterance]  # sorted by id
    spk2gender: dict[str, str] = field(default_factory=dict)
    model2utt: dict[str, list[str]] = field(default_factory=dict)  # empty means one model per speaker
    utt2channel: dict[str, str] = field(default_factory=dict)
    path: Path = Path()
    utt2session: dict[str, str] = field(default_factory=dict)  # a sitting, by a name that is its speaker's own
    left_out: tuple[Path, ...] = ()  # of a folder with no lists: its files that are no audio

    def labels(self) -> Labels:
        return Labels(
            ids=np.array([u.id for u in self.utterances]),
            speakers=np.array([u.speaker for u in self.utterances]),
            genders=np.array([self.spk2gender.get(u.speaker, "") for u in self.utterances]),
            channels=np.array([self.utt2channel.get(u.id, "") for u in self.utterances]),
        )

    def model_pairs(self) -> np.ndarray | None:
        """`model2utt` as archives hold it: sorted (model, utterance) rows."""
        pairs = sorted((model, id_) for model, ids in self.model2utt.items() for id_ in ids)
        return np.array(pairs) if pairs else None

    def speakers(self) -> dict[str, list[Utterance]]:
        grouped: dict[str, list[Utterance]] = {}
        for utterance in self.utterances:
            grouped.setdefault(utterance.speaker, []).append(utterance)
        return dict(sorted(grouped.items()))

    def models(self) -> dict[str, list[Utterance]]:
        if not self.model2utt:
            return self.speakers()
        by_id = {utterance.id: utterance for utterance in self.utterances}
        return {model: [by_id[id_] for id_ in ids] for model, ids in self.model2utt.items()}

    def subset(self, utterances: Collection[Utterance]) -> "DataDir":
        """Those utterances, with their labels. A model keeps what is left of its utterances."""
        ids, speakers = {u.id for u in utterances}, {u.speaker for u in utterances}
        models = {model: [id_ for id_ in members if id_ in ids] for model, members in self.model2utt.items()}
        return DataDir(
            sorted(utterances),
            {speaker: gender for speaker, gender in self.spk2gender.items() if speaker in speakers},
            {model: members for model, members in models.items() if members},
            {id_: channel for id_, channel in self.utt2channel.items() if id_ in ids},
            utt2session={id_: session for id_, session in self.utt2session.items() if id_ in ids},
        )

    def describe(self) -> str:
        return f"{counted(len(self.utterances), 'utterance')} of {counted(len(self.speakers()), 'speaker')}"


def file_and_offset(source: str) -> tuple[str, int | None]:
    """The file that a `source` names, and the place in it where Kaldi's form `wav.ark:17` gives one."""
    path, _, offset = source.rpartition(":")
    if path and offset.isdecimal() and len(offset) < 19 and not Path(source).exists():
        return path, int(offset)
    return source, None


def read_data_dir(path: Path, audio_root: Path | None = None) -> DataDir:
    """Read the lists at `path` and check that they agree. Relative audio paths start at `audio_root`, else here."""
    for name in ("wav.scp", "utt2spk"):
        if not (path / name).is_file():
            raise UserError(f"{path} is not a data directory: it has no {name}.")
    sources = _read_sources(path, (audio_root or Path()).resolve())
    utt2spk = read_utt2spk(path)
    listing = "segments" if (path / "segments").exists() else "wav.scp"
    if listing == "segments":
        spans = _read_segments(path / "segments", sources)
    else:
        spans = {name: (name, channel, 0.0, None) for name, (_, channel) in sources.items()}
    require_listed(utt2spk, spans, "utterance", path / "utt2spk", path / listing)
    require_listed(spans, utt2spk, "utterance", path / listing, path / "utt2spk")

    utterances = [
        Utterance(name, utt2spk[name], recording, sources[recording][0], channel, start, end)
        for name, (recording, channel, start, end) in sorted(spans.items())
    ]
    return with_labels(utterances, path, utt2spk)


def with_labels(utterances: list[Utterance], path: Path, utt2spk: dict[str, str]) -> DataDir:
    """The `utterances` of the directory at `path`, with its optional lists, which must agree with its `utt2spk`."""
    channels = _per_utterance(path, "channel", utt2spk, read_categories)
    sessions = _per_utterance(path, "session", utt2spk, read_map)  # two speakers may spell one name differently
    return DataDir(utterances, read_genders(path, utt2spk), read_models(path, utt2spk), channels, path, sessions)


def read_utt2spk(path: Path) -> dict[str, str]:
    """Each utterance's speaker in the directory at `path`."""
    utt2spk = read_map(path / "utt2spk", "utterance speaker")
    if not utt2spk:
        raise UserError(f"{path / 'utt2spk'} lists no utterances.")
    if long := [name for pair in utt2spk.items() for name in pair if len(name) > MAX_ID]:
        raise UserError(f"{path / 'utt2spk'}: the id '{long[0][:40]}...' is longer than {MAX_ID} characters.")
    return utt2spk


def _read_sources(path: Path, root: Path) -> dict[str, tuple[str, int | None]]:
    """Each recording's file or command, and its channel."""
    sides = _optional_map(path / "reco2channel", "recording A|B")
    if wrong := [f"{name} {side}" for name, side in sides.items() if side.lower() not in CHANNELS]:
        raise UserError(f"{path / 'reco2channel'}: a channel is A, B, 1 or 2, unlike in: {examples(wrong)}.")
    sources = {}
    for name, source in read_script(path / "wav.scp", "recording path").items():
        side = sides.get(name, "")
        if command := SPH2PIPE.fullmatch(source):  # read directly, so that nothing needs to run
            side, source = command[1] or side, command[2]
        if not source.endswith("|"):
            source = source[1:-1] if source[0] == source[-1] == '"' else source
            source = source if source.startswith("/") else f"{root}/{source}"
        sources[name] = source, CHANNELS.get(side.lower())
    require_listed(sides, sources, "recording", path / "reco2channel", path / "wav.scp")
    return sources


def _read_segments(
    path: Path, sources: dict[str, tuple[str, int | None]]
) -> dict[str, tuple[str, int | None, float, float | None]]:
    spans: dict[str, tuple[str, int | None, float, float | None]] = {}
    for number, line in read_lines(path):
        try:
            name, recording, first, last, *side = words(line)
            start, end = float(first), None if float(last) == -1 else float(last)
            (channel,) = map(int, side) if side else (None,)
            if not 0 <= start < (math.inf if end is None else end) or end == math.inf or (channel or 0) < 0:
                raise ValueError
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected 'utterance recording start end', in seconds with a decimal "
                f"point and the start before the end; found '{line[:200]}'."
            ) from None
        if name in spans:
            raise UserError(f"{path}:{number}: '{name}' is listed twice. Give each segment an id of its own.")
        if recording not in sources:
            raise UserError(f"{path}:{number}: the recording '{recording}' is not in wav.scp. Add it there.")
        spans[name] = recording, sources[recording][1] if channel is None else channel, start, end
    return spans


def read_genders(path: Path, utt2spk: dict[str, str]) -> dict[str, str]:
    """The gender of each speaker of `utt2spk` in the directory at `path`, or nothing."""
    genders = _optional_map(path / "spk2gender", "speaker m|f")
    if wrong := [f"{name} {gender}" for name, gender in genders.items() if gender.lower() not in GENDERS]:
        raise UserError(f"{path / 'spk2gender'}: a gender is m or f, unlike in: {examples(wrong)}.")
    if not genders:
        return {}
    speakers = sorted(set(utt2spk.values()))
    require_listed(speakers, genders, "speaker", path / "utt2spk", path / "spk2gender")
    return {speaker: GENDERS[genders[speaker].lower()] for speaker in speakers}


def read_models(path: Path, utt2spk: dict[str, str]) -> dict[str, list[str]]:
    """The models of the directory at `path`, checked against its `utt2spk`. A model may have several lines."""
    listing = path / "model2utt"
    models: dict[str, set[str]] = {}
    for number, line in read_lines(listing) if listing.exists() else ():
        model, *ids = words(line)
        if not ids or len(model) > MAX_ID:
            raise UserError(f"{listing}:{number}: expected 'model utterance...', found '{line[:200]}'.")
        models.setdefault(model, set()).update(ids)
    require_listed(set().union(*models.values()), utt2spk, "utterance", listing, path / "utt2spk")
    for model, members in models.items():
        if len(speakers := sorted({utt2spk[id_] for id_ in members})) > 1:
            raise UserError(f"{listing}: the model '{model}' mixes speakers: {examples(speakers)}.")
    return {model: sorted(members) for model, members in sorted(models.items())}


def _per_utterance(
    path: Path, label: str, utt2spk: dict[str, str], read: Callable[[Path, str], dict[str, str]]
) -> dict[str, str]:
    """A list such as utt2channel: for every utterance, or for none."""
    listing = path / f"utt2{label}"
    if not (labels := read(listing, f"utterance {label}") if listing.exists() else {}):
        return {}
    require_listed(utt2spk, labels, "utterance", path / "utt2spk", listing)
    return {id_: labels[id_] for id_ in utt2spk}


def _optional_map(path: Path, layout: str) -> dict[str, str]:
    return read_map(path, layout) if path.exists() else {}


def require_models(ids: Collection[str], enroll: DataDir, trials: Path) -> None:
    """The model `ids` of the list at `trials` must be those of the `enroll` directory."""
    models = enroll.model2utt or enroll.speakers()
    if missing := sorted(set(ids) - set(models)):
        cause = (
            f"Add them to {enroll.path / 'model2utt'}." if enroll.model2utt else f"It has no model2utt. {MODEL_HINT}"
        )
        raise UserError(
            f"{len(missing):,} of the {len(ids):,} models of {trials} are not in {enroll.path}: {examples(missing)}. "
            f"Its ids look like {min(models)}. {other_spelling(missing, models) or cause}".strip()
        )


def require_listed(ids: Collection[str], listed: Collection[str], noun: str, here: Path, there: Path | str) -> None:
    """The `ids`, which are each a `noun` of the file `here`, must be among those `listed` in the file `there`."""
    if missing := sorted(id_ for id_ in ids if id_ not in listed):
        own = f"Its own look like {examples(sorted(listed), 1)}. " if listed else "It is empty. "
        raise UserError(
            f"{there} lacks {counted(len(missing), noun)} of {here}: {examples(missing)}. "
            f"{other_spelling(missing, listed) or own}Make the two lists agree."
        )
