"""Whether an archive is up to date, and whether archives belong together."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from svkit.engine.arguments import DIGESTS, LINKS
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance

CHANGED = "{name} changed from {old} to {new}"


def changes(made: Archive | Provenance, wanted: Provenance) -> list[str]:
    """Why what was `made` is not what this run would write; nothing if it is. This is the one up-to-date check."""
    if made.stage != wanted.stage:
        return [f"it was made by {made.stage}"]
    found = differences(made.settings, wanted.settings, CHANGED)
    for name in made.inputs | wanted.inputs:
        old, new = made.inputs.get(name, []), wanted.inputs.get(name, [])
        if len(old) != len(new) or not all(map(_same_input, old, new)):
            found.append(f"{name.upper()} changed")
    same_code = (made.stage_version, made.code) == (wanted.stage_version, wanted.code)
    return found + ([] if same_code else ["the stage's code changed"])


def _same_input(old: dict[str, str], new: dict[str, str]) -> bool:
    """By what is known of both. An input may move."""
    return all(old[key] == new[key] for key in DIGESTS if key in old and key in new)


def inputs_moved(made: Archive, wanted: Provenance) -> bool:
    """Whether the same inputs are now in other places."""
    pairs = (pair for name, entries in made.inputs.items() for pair in zip(entries, wanted.inputs[name], strict=True))
    return any(old.get(key) != new.get(key) for old, new in pairs for key in LINKS)


def stale_reasons(archive: Archive) -> list[str]:
    """Which archives in the history of this one have been made anew since. One that is merely gone is no reason."""
    changed: list[Path] = []
    archive.history(lost=lambda _, path: changed.append(path))
    return [f"{os.path.relpath(path)} has changed since" for path in dict.fromkeys(changed) if path.exists()]


def input_digests(made: Archive | Provenance) -> dict[str, list[str]]:
    return {name: [entry["digest"] for entry in entries] for name, entries in made.inputs.items()}


def differences(old: dict[str, Any], new: dict[str, Any], wording: str) -> list[str]:
    return [
        wording.format(name=name, old=_shown(old, name), new=_shown(new, name))
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def find_match(place: Path, wanted: Provenance) -> Archive | None:
    """An archive that is what this run would write, in a `place` that is another experiment or one archive."""
    if not place.exists():
        raise UserError(f"{place}: no such folder. --reuse takes another experiment's folder.")
    for path in sorted(place.rglob("*.h5")) if place.is_dir() else [place]:
        try:
            archive = Archive.open(path, wanted.kind)
        except UserError:
            continue
        if not (archive.edited or changes(archive, wanted)):
            return archive
    return None


def shared_origin(archives: Iterable[Archive]) -> dict[str, dict[str, Any]]:
    """The front end, model and normalisation behind the archives, which must agree where two have one."""
    first: dict[str, Archive] = {}
    for archive in archives:
        for part, description in archive.origin.items():
            other = first.setdefault(part, archive)
            if differing := differences(other.origin[part], description, "{name}: {old} against {new}"):
                raise UserError(
                    f"{other.path} and {archive.path} do not belong together: their {part} differs "
                    f"({'; '.join(differing)}). Make both with the same {part}."
                )
    return {part: archive.origin[part] for part, archive in first.items()}


def _shown(values: dict[str, Any], name: str) -> str:
    return "none" if values.get(name) in (None, "") else str(values[name])
