"""Names for the archives that only some systems use, and for the runs of a sweep. A name says what sets it apart."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from svkit.engine.settings import text_of
from svkit.io.digests import digest_of

LONGEST_LABEL = 48
LONGEST_VALUE = 24


class Mark(NamedTuple):
    """A setting in which a system differs from the config's own section."""

    section: str
    key: str
    value: Any


def label(marks: Iterable[Mark], stage: str = "", longest: int = LONGEST_LABEL) -> str:
    """Such as `.gaussians-64`, or `.ubm-gaussians-64` where the mark is another `stage`'s. Nothing without `marks`.

    A label that would be longer than `longest` keeps its first marks and ends in a digest of them all.
    """
    marks = list(marks)
    parts = list(dict.fromkeys(f".{_spelled(mark, stage)}" for mark in marks))
    if len("".join(parts)) <= longest:
        return "".join(parts)
    while len("".join(parts)) > longest:
        parts.pop()
    return f"{''.join(parts)}.{digest_of(marks)[:6]}"


def _spelled(mark: Mark, stage: str) -> str:
    subject = mark.section.partition("-")[2] or mark.section  # `ubm` for train-ubm
    if mark.key == "enabled":
        return subject if mark.value else f"no-{subject}"
    value = text_of(mark.value).replace(",", "+")
    if not re.fullmatch(rf"[\w.+-]{{1,{LONGEST_VALUE}}}", value):  # such as a path
        value = re.sub(r"\W+", "-", f"{value.rpartition('/')[2][:LONGEST_VALUE]}-{digest_of(value)[:6]}").lstrip("-")
    own = mark.section in (stage, "system") or (mark.key == "seed" and not mark.section.startswith("prepare"))
    return f"{mark.key}-{value}" if own else f"{subject}-{mark.key}-{value}"
