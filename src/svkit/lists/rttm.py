"""RTTM, the usual text for who spoke when: `SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>`."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from svkit.errors import UserError
from svkit.lists.datadir import Utterance
from svkit.lists.text import read_lines

Turns = list[tuple[float, float, str]]  # start, end and speaker
OTHER_LINES = re.compile(
    r"SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P|;.*"
)


def is_rttm(path: Path) -> bool:
    """By the name at `path`, since a guess without any turn is an empty file."""
    return path.suffix.lower() == ".rttm"


def read_rttm(path: Path) -> dict[str, Turns]:
    """The turns of each recording in the file at `path`. Comments and the format's other kinds of line are skipped."""
    recordings: dict[str, Turns] = {}
    for number, line in read_lines(path):
        kind, *fields = unicodedata.normalize("NFC", line).split()
        if OTHER_LINES.fullmatch(kind):
            continue
        try:
            name, _, start, seconds, _, _, speaker, *rest = fields
            if kind != "SPEAKER" or len(rest) > 2 or not (0 <= float(start) < math.inf > float(seconds) >= 0):
                raise ValueError
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected 'SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>', in "
                f"seconds with a decimal point and with no space in a name; found '{line[:200]}'."
            ) from None
        recordings.setdefault(name, []).append((float(start), float(start) + float(seconds), speaker))
    return recordings


def rttm_text(recordings: Mapping[str, Turns]) -> str:
    """The lines for the turns of these `recordings`, each in the order of time."""
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {one_word(speaker)} <NA> <NA>\n"
        for name, turns in recordings.items()
        for start, end, speaker in sorted(turns)
    )


def rttm_names(recordings: Sequence[Utterance]) -> list[str]:
    """A file's stem, or an id of a data directory. Files with the same stem get the folders that tell them apart."""
    parts = [_name_parts(recording) for recording in recordings]
    depths = [1] * len(parts)
    while True:
        names = [one_word("-".join(own[-depth:])) for own, depth in zip(parts, depths, strict=True)]
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(names):
            rows.setdefault(name, []).append(row)
        if not (shared := [row for own in rows.values() if len(own) > 1 for row in own]):
            return names
        for row in shared:
            depths[row] += 1
            if all(depths[other] > len(parts[other]) for other in rows[names[row]]):
                both = " and ".join(recordings[other].id for other in rows[names[row]][:2])
                raise UserError(f"{both} would have one name in the RTTM. Rename one, or give them one at a time.")


def one_word(name: str) -> str:
    """A `name` with `_` for each character that would split a line or a field."""
    return "".join(letter if letter.isprintable() and not letter.isspace() else "_" for letter in name)


def _name_parts(recording: Utterance) -> Sequence[str]:
    path = Path(recording.source)
    return [recording.id] if recording.speaker else [*path.parts[1:-1], path.stem]
