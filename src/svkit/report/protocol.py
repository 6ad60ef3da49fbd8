"""What the corpus behind a score file says of its trials: its cautions, and its sessions."""

from collections.abc import Iterator
from pathlib import Path

from svkit.io.archive import Archive
from svkit.lists.datadir import CAUTIONS, DataDir
from svkit.lists.speakers import read_speakers
from svkit.lists.text import read_lines

SIDES = ("enroll", "test")


def open_if_archive(path: Path) -> Archive | None:
    """The archive at `path`, or None for scores in another format."""
    from svkit.io.foreign.lists import is_archive

    return Archive.open(path) if is_archive(path) else None


def made_from(scores: Path) -> Iterator[tuple[Path, Path]]:
    """Each data directory that the archive `scores` was made from, with the start of its relative paths."""
    archive = open_if_archive(scores)
    for step in archive.history(lost=lambda *_: None) if archive else ():
        for entry in (entry for entries in step.inputs.values() for entry in entries if "folder" in entry):
            yield step.locate({"path": entry["folder"]}), Path(entry["audio_root"])


def protocol_folders(scores: Path, key: Path | None) -> list[Path]:
    """Where the protocol of the `scores` may be: beside their `key`, or around the tests that they were made from."""
    around = [folder.parent for folder, _ in made_from(scores) if folder.name == "test"]
    return list(dict.fromkeys([*([key.parent.resolve()] if key else []), *around]))


def stated_cautions(folders: list[Path]) -> list[str]:
    """The sentences in the cautions.txt of these protocol `folders`."""
    files = [folder / CAUTIONS for folder in folders]
    return list(dict.fromkeys(line for file in files if file.is_file() for _, line in read_lines(file)))


def sides_with_sessions(folders: list[Path]) -> list[DataDir]:
    """The enrolment and the tests of the first of these protocol `folders` that lists the sessions of both."""
    for folder in folders:
        if all((folder / side / "utt2session").is_file() for side in SIDES):
            return [read_speakers(folder / side) for side in SIDES]
    return []


def protocol_files(key: Path) -> list[Path]:
    """The files beside a `key` that a report reads and that no archive depends on."""
    return [key.with_name(CAUTIONS), *(key.with_name(side) / "utt2session" for side in SIDES)]
