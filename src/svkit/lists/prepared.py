"""Writing lists and audio into a folder that a user may keep other files in.

A hidden record holds the digest of each file that a command wrote. Only those files, unedited, are ever replaced or
removed, and a file that would not change is not touched.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from svkit.atomic import replacing
from svkit.errors import UserError
from svkit.lists.datadir import DataDir

File = tuple[str, bytes | None]  # a relative path and its content; None for a file that must not be there
KEYSTONES = ("utt2spk", "trials")  # without them, lists cannot be used


def write_files(folder: Path, owner: str, files: Iterable[File], key: str = "") -> bool:
    """Make `files` all that `owner` has in the `folder`. False if it was so already. `key` is for `holds`."""
    old_key, known = _read_record(folder, owner)
    digests: dict[str, str] = {}
    changed: list[str] = []
    with ExitStack() as keystones, ExitStack() as others:  # all is written before the first file is replaced
        for name, content in files:
            if content is None:
                _require_ours(folder / name, known.get(name, []))
                continue
            digests[name] = xxh3_64_hexdigest(content)
            if _digest(folder / name) != digests[name]:
                _require_ours(folder / name, known.get(name, []))
                changed.append(name)
                stack = keystones if Path(name).name in KEYSTONES else others
                stack.enter_context(replacing(folder / name)).write_bytes(content)
        stale = [name for name in known if name not in digests]
        for name in stale:
            _require_ours(folder / name, known[name])
        if changed or stale:
            # After a kill from here on, the record still owns both versions, and old and new lists cannot be mixed.
            both = {name: [*known.get(name, []), digests.get(name, "")] for name in known | digests}
            _write_record(folder, owner, "", both)
            for name in digests:
                if Path(name).name in KEYSTONES and name not in changed and (folder / name).exists():
                    (folder / name).rename(keystones.enter_context(replacing(folder / name)))
            for name in [*(name for name in changed if Path(name).name in KEYSTONES), *stale]:
                (folder / name).unlink(missing_ok=True)
    for parent in sorted({(folder / name).parent for name in stale} - {folder}, reverse=True):
        if parent.is_dir() and not any(parent.iterdir()):
            parent.rmdir()
    record = {name: [digest] for name, digest in digests.items()}
    if (key, record) != (old_key, known) or changed:
        _write_record(folder, owner, key, record)
    return bool(changed or stale)


def holds(folder: Path, owner: str, key: str) -> bool:
    """Whether all that `owner` wrote to the `folder` under this `key` is still there, and need not be made again."""
    old_key, known = _read_record(folder, owner)
    return old_key == key and all(_digest(folder / name) in digests for name, digests in known.items())


def has_written(folder: Path, owner: str) -> bool:
    """Whether `owner` has any file in the `folder`."""
    return bool(_read_record(folder, owner)[1])


def data_files(data: DataDir, folder: str = "") -> list[File]:
    """The lists of `data`, in Kaldi's order, with names that start at `folder`."""
    utterances = data.utterances
    if odd := [u.source for u in utterances if not u.source.isprintable() and _breaks_a_line(u.source)]:
        raise UserError(f"{odd[0]!a} cannot stand in a list: it has a line break or is not UTF-8. Rename the file.")
    whole = all(u.recording == u.id and not u.start and u.end is None and (u.channel or 0) < 2 for u in utterances)
    segments = [
        (u.id, u.recording, u.start, -1 if u.end is None else u.end, *([] if u.channel is None else [u.channel]))
        for u in ([] if whole else utterances)
    ]
    lists: dict[str, Sequence[Sequence[object]]] = {
        "wav.scp": sorted({u.recording: u.source for u in utterances}.items()),
        "segments": segments,
        "reco2channel": [(u.id, "AB"[u.channel]) for u in utterances if whole and u.channel is not None],
        "utt2spk": [(u.id, u.speaker) for u in utterances],
        "spk2utt": [(speaker, *(u.id for u in own)) for speaker, own in data.speakers().items()],
        "spk2gender": sorted(data.spk2gender.items()),
        "model2utt": [(model, id_) for model, ids in sorted(data.model2utt.items()) for id_ in ids],
        "utt2channel": sorted(data.utt2channel.items()),
        "utt2session": sorted(data.utt2session.items()),
    }
    return [list_file(str(Path(folder, name)), rows) for name, rows in lists.items()]


def list_file(name: str, rows: Iterable[Iterable[object]]) -> File:
    """A file with this `name` and a line for each of the `rows`; without rows, no file."""
    return name, "".join(" ".join(map(str, row)) + "\n" for row in rows).encode() or None


def _breaks_a_line(text: str) -> bool:
    return any(character in "\r\n" or "\ud800" <= character <= "\udfff" for character in text)


def _digest(path: Path) -> str | None:
    return xxh3_64_hexdigest(path.read_bytes()) if path.is_file() else None


def _require_ours(path: Path, digests: list[str]) -> None:
    if path.exists() and _digest(path) not in digests:
        raise UserError(
            f"{path} is in the way: this command did not write it, or it has been edited since. "
            "Move it, or choose another output."
        )


def _read_record(folder: Path, owner: str) -> tuple[str, dict[str, list[str]]]:
    """The key, and the digests that each file may have. A damaged record owns nothing."""
    try:
        record = json.loads((folder / f".{owner}.json").read_bytes())
        inside = [name for name in record["files"] if not Path(name).is_absolute() and ".." not in Path(name).parts]
        return record["key"], {name: list(record["files"][name]) for name in inside}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return "", {}


def _write_record(folder: Path, owner: str, key: str, files: dict[str, list[str]]) -> None:
    with replacing(folder / f".{owner}.json") as temporary:
        temporary.write_text(json.dumps({"key": key, "files": files}, indent=0))
