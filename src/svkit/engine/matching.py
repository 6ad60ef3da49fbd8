"""Whether an archive is up to date, and whether archives belong together."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance

CHANGED = "{name} changed from {old} to {new}"


def changes(archive: Archive, wanted: Provenance) -> list[str]:
    """Why the archive is not what this run would write; nothing if it is."""
    if archive.stage != wanted.stage:
        return [f"it was made by {archive.stage}"]
    found = differences(archive.settings, wanted.settings, CHANGED)
    old, new = input_digests(archive), input_digests(wanted)
    found += [f"{name.upper()} changed" for name in old | new if old.get(name) != new.get(name)]
    return found + (["the algorithm changed"] if archive.stage_version != wanted.stage_version else [])


def refuse_stale(path: Path, stage: str, settings: dict[str, Any]) -> None:
    """For a stage that is skipped. Its audio and archives may be gone, and an import may stand in for its output."""
    if not path.exists() or (archive := Archive.open(path)).stage != stage:
        return
    found = differences(archive.settings, settings, CHANGED)
    for name, entries in archive.inputs.items():
        parents = {archive.locate(entry): entry["digest"] for entry in entries if "path" in entry}
        if any(parent.exists() and Archive.open(parent).digest != digest for parent, digest in parents.items()):
            found.append(f"{name.upper()} changed")
    if found:
        raise UserError(f"{path} is out of date: {'; '.join(found)}. Do not skip its stage, or undo the change.")


def input_digests(made: Archive | Provenance) -> dict[str, list[str]]:
    return {name: [entry["digest"] for entry in entries] for name, entries in made.inputs.items()}


def differences(old: dict[str, Any], new: dict[str, Any], wording: str) -> list[str]:
    return [
        wording.format(name=name, old=_shown(old, name), new=_shown(new, name))
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def find_match(folder: Path, wanted: Provenance) -> Archive | None:
    """An archive of another experiment that is what this run would write."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder. --reuse takes another experiment's folder.")
    for path in sorted(folder.rglob("*.h5")):
        try:
            archive = Archive.open(path, wanted.kind)
        except UserError:
            continue
        if not changes(archive, wanted):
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
