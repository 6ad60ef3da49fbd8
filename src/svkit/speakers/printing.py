"""Answers as the commands print them: rows with tabs between their fields, or JSON."""

import json
import math
from collections.abc import Iterable
from typing import Any

from svkit.lists.text import as_text_cell
from svkit.speakers.decisions import Verdict

ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160), 0x2028, 0x2029)}


def print_row(*fields: object) -> None:
    """One line, whatever the `fields` hold: a file's name may have tabs, line ends or bytes that are not UTF-8."""
    cells = (str(field).translate(ESCAPES).encode(errors="backslashreplace").decode() for field in fields)
    print(*map(as_text_cell, cells), sep="\t")


def print_json(entries: Iterable[dict[str, Any]]) -> None:
    """A list of the `entries`, in which an unknown number is null."""
    known = [{key: None if _is_nan(value) else value for key, value in entry.items()} for entry in entries]
    print(json.dumps(known, indent=2))


def decision(verdict: Verdict) -> list[str]:
    """The ratio of a `verdict`, and the word for it."""
    return [f"{verdict.llr:.3f}", "accept" if verdict.accepted else "reject"]


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
