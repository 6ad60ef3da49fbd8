"""Who speaks in each of a user's files, and in which session: from the folders, a pattern on the path, or a table."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import GENDERS
from svkit.lists.rows import Rows
from svkit.lists.text import require_one_spelling

FIELDS = ("speaker", "session", "gender")
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Label(NamedTuple):
    speaker: str
    session: str = ""  # unknown
    gender: str = ""


def from_folders(names: Collection[Path]) -> dict[Path, Label]:
    """Of the files with these relative `names`: the first folder is the speaker, and any others the session."""
    return {name: Label(name.parts[0], "/".join(name.parts[1:-1])) for name in names if len(name.parts) > 1}


def from_pattern(names: Collection[Path], pattern: str) -> dict[Path, Label]:
    """Of those relative `names` that a `pattern` such as '{session}/{speaker}_*' matches, or a regular expression."""
    expression, labels = _compiled(unicodedata.normalize("NFC", pattern)), {}
    for name in names:
        forms = (unicodedata.normalize("NFC", form.as_posix()) for form in (name.with_suffix(""), name))
        if (match := next(filter(None, map(expression.search, forms)), None)) and match["speaker"]:
            labels[name] = _label({field: match.groupdict().get(field) or "" for field in FIELDS}, str(name))
    if names and not labels:
        raise UserError(f"The pattern '{pattern}' matches none of the recordings, such as {examples(names)}.")
    return labels


def from_table(names: Collection[Path], root: Path, table: Path) -> dict[Path, Label]:
    """Of the files that a `table` lists. Its paths are among the `names`, which start at `root`, or end as one does."""
    rows, labels, missing = Rows.read(table), dict[Path, Label](), []
    places, endings = _columns(rows), _by_ending(names)
    for number, cells in rows.lines():
        if len(cells) != rows.form.width or not (cells[places["path"]] and cells[places["speaker"]]):
            raise UserError(f"{table}:{number}: expected a path and a speaker, as in the other rows; found {cells}.")
        path = cells[places["path"]].replace("\\", "/")
        label = _label(
            {field: cells[places[field]] if field in places else "" for field in FIELDS}, f"{table}:{number}"
        )
        found = endings.get(_key(path)) or _at_other_root(path, root, table, endings)
        if len(found) > 1:
            raise UserError(f"{table}:{number}: '{path}' could be {examples(found)}. Give its path from {root}.")
        if not found:
            missing.append(f"{path} (line {number})")
        elif labels.setdefault(found[0], label) != label:
            raise UserError(f"{table}:{number}: an earlier row says something else of '{path}'. Make them agree.")
    if missing:
        raise UserError(
            f"{table} lists {counted(len(missing), 'file')} that {root} lacks as audio: {examples(missing)}."
        )
    require_one_spelling((label.speaker for label in labels.values()), table)
    require_one_spelling((label.session for label in labels.values()), table)
    return labels


def _compiled(pattern: str) -> re.Pattern[str]:
    """With a '/' it starts at the root, and may end in a folder; without one it is the file's name."""
    text = pattern
    if "(?P<" not in pattern:
        text, seen = "^" if "/" in pattern else "(?:^|/)", set[str]()
        for token in re.findall(r"\{\w+\}|\*\*/?|.", pattern.strip("/").removeprefix("./"), re.DOTALL):
            if token[0] != "{" or len(token) == 1:
                text += WILDCARDS.get(token, re.escape(token))
                continue
            field = token[1:-1].lower()
            if field not in FIELDS and (near := get_close_matches(field, FIELDS, 1, 0.7)):
                raise UserError(f"The pattern '{pattern}' has {token}. Did you mean {{{near[0]}}}?")
            text += f"(?P={field})" if field in seen else f"(?P<{field}>[^/]+?)"
            seen.add(field)
        text += "(?:/|$)" if "/" in pattern else "$"
    try:
        expression = re.compile(text)
    except re.error as error:
        raise UserError(f"The pattern '{pattern}' is faulty: {error.msg}.") from None
    if "speaker" not in expression.groupindex:
        raise UserError(f"The pattern '{pattern}' lacks {{speaker}}. An example: '{{speaker}}_{{session}}_*'.")
    return expression


def _label(fields: dict[str, str], where: str) -> Label:
    if (gender := fields["gender"].lower()) and gender not in GENDERS:
        raise UserError(f"{where}: a gender is m or f, unlike '{gender}'. It may also be left empty.")
    speaker, session = (unicodedata.normalize("NFC", fields[name]) for name in FIELDS[:2])
    return Label(speaker, session, GENDERS.get(gender, ""))


def _columns(rows: Rows) -> dict[str, int]:
    if not rows.form.header and 2 <= rows.form.width <= 4:
        return dict(zip(("path", *FIELDS), range(rows.form.width), strict=False))
    places = {role: place for role in ("utterance", "path", *FIELDS) if (place := rows.column(role)) is not None}
    places = {"path": places["utterance"]} | places if "utterance" in places else places
    if missing := [role for role in ("path", "speaker") if role not in places]:
        raise UserError(
            f"{rows.path} has no column '{missing[0]}'. Its first line names the columns: path, speaker, and perhaps "
            "session and gender."
        )
    return places


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).removeprefix("./")


def _by_ending(names: Collection[Path]) -> dict[str, list[Path]]:
    """Each name's last parts, with and without its suffix. A whole name means only its own file."""
    endings: dict[str, list[Path]] = {}
    for name in names:
        for parts in {name.parts, name.with_suffix("").parts}:
            for start in range(len(parts)):
                endings.setdefault(_key("/".join(parts[start:])), []).append(name)
    return endings | {_key(name.as_posix()): [name] for name in names}


def _at_other_root(path: str, root: Path, table: Path, endings: dict[str, list[Path]]) -> list[Path]:
    """A path may also be absolute, or start here or beside the table."""
    for start in (table.parent, Path()):
        folder = (start / path).parent
        for full in (folder.absolute(), folder.resolve()):
            if (
                full.is_relative_to(root)
                and (name := _key((full.relative_to(root) / Path(path).name).as_posix())) in endings
            ):
                return endings[name]
    return []
