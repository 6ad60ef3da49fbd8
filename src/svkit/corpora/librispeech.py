"""LibriSpeech: PART/reader/chapter/reader-chapter-number.flac."""

import re
from collections.abc import Collection

from svkit.corpora.protocol import Protocol, Warn, recording
from svkit.corpora.rows import read_rows
from svkit.corpora.search import Tree
from svkit.corpora.splits import Limits, Speakers, by_session, split_protocol
from svkit.errors import UserError, counted, examples

FILE_NAME = re.compile(r"(\d+)-(\d+)-\d+\.(?:flac|wav)", re.IGNORECASE)
PACKAGE = "each LibriSpeech download (openslr.org/12)"


def protocol(tree: Tree, training: list[str], evaluation: list[str], limits: Limits, warn: Warn) -> Protocol:
    others, readers = read_parts(tree, training), read_parts(tree, evaluation)
    clients = {name: chapters for name, chapters in readers.items() if len(chapters) > 1}
    if len(clients) < 2:
        raise UserError(f"fewer than two readers of {', '.join(evaluation)} have two chapters. Give the whole parts.")
    if single := sorted(set(readers) - set(clients)):
        warn(f"left out {counted(len(single), 'reader')} with one chapter: {examples(single)}")
    return split_protocol(clients, others, limits, read_genders(tree, [*others, *clients]))


def read_parts(tree: Tree, parts: list[str]) -> Speakers:
    """Each reader's chapters, in the order of their ids as text."""
    found, utterances = set(), {}
    for path in tree.files:
        if (name := FILE_NAME.fullmatch(path.name)) and (part := path.parent.parent.parent.name) in parts:
            found.add(part)
            utterances[path.stem] = recording(f"ls{name[1]}-{path.stem}", f"ls{name[1]}", path), name[2]
    if missing := [part for part in parts if part not in found]:
        raise UserError(
            f"found no {missing[0]}/READER/CHAPTER/*.flac at any depth under {tree.where}. "
            f"Download {', '.join(missing)} from openslr.org/12."
        )
    return by_session(utterances.values())


def read_genders(tree: Tree, readers: Collection[str]) -> dict[str, str]:
    tables = tree.require("SPEAKERS.TXT", package=PACKAGE)
    rows = (row for path in tables for row in read_rows(path, "id | F|M | part | minutes | name", "|", ";"))
    genders = {f"ls{row[1]}": row.gender(2) for row in rows}
    if missing := sorted(reader.removeprefix("ls") for reader in readers if reader not in genders):
        raise UserError(f"{tables[0]} lacks {counted(len(missing), 'reader')}: {examples(missing)}. Unpack it again.")
    return genders
