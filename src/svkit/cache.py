"""Notes that save time at the next start. They are kept in the user's cache folder, which is safe to delete."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from svkit.atomic import replacing


def cache_folder(topic: str = "") -> Path:
    """For a user without a home folder, a place that cannot be written."""
    home = os.path.expanduser("~")  # noqa: PTH111 (Path's would raise)
    return Path(os.environ.get("XDG_CACHE_HOME") or (os.devnull if home == "~" else f"{home}/.cache"), "svkit", topic)


def recall(topic: str, file: Path, version: str) -> Any:
    """What was noted on a `topic` about this `version` of a `file`, or None."""
    with suppress(OSError, ValueError, TypeError):  # there is no note, or a damaged one
        noted_version, fact = json.loads(_note(topic, file).read_bytes())
        return fact if noted_version == version else None
    return None


def note(topic: str, file: Path, version: str, fact: Any) -> None:
    """Keep a `fact` on a `topic` about this `version` of a `file`, in place of the last one."""
    with suppress(OSError), replacing(_note(topic, file)) as temporary:
        temporary.write_text(json.dumps([version, fact]))


def _note(topic: str, file: Path) -> Path:
    name = xxh3_128_hexdigest(os.fsencode(file.absolute()))
    return cache_folder(topic) / name[:2] / name
