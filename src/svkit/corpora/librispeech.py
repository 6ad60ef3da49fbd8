"""LibriSpeech: PART/reader/chapter/reader-chapter-number.flac."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from svkit.corpora import short_enrolment
from svkit.corpora.protocol import Protocol, Warn, recording
from svkit.corpora.search import Tree
from svkit.corpora.splits import Limits, Speakers, by_session, split_protocol
from svkit.corpora.tables import read_rows
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import Utterance

LAYOUT = re.compile(r"([^/]+)/[^/]+/[^/]+/((\d+)-(\d+)-\d+)")
SHOWN_LAYOUT = "PART/READER/CHAPTER/READER-CHAPTER-NUMBER.flac"
PACKAGE = "each LibriSpeech download (openslr.org/12)"


@dataclass(frozen=True)
class Role:
    """What some of the parts are used for."""

    setting: str
    usual: tuple[str, ...]
    prefixes: tuple[str, ...]  # of the other parts that will do
    downloads: str


TRAINING = Role(
    "train-parts",
    ("train-clean-100",),
    ("train",),
    "train-clean-100 (openslr.org/12) or the small train-clean-5 (openslr.org/31)",
)
EVALUATION = Role(
    "test-parts",
    ("dev-clean", "test-clean"),
    ("dev", "test"),
    "dev-clean, dev-other, test-clean or test-other (openslr.org/12)",
)
SHORT_ROLES = (
    replace(TRAINING, usual=("train-clean-5", "train-clean-100")),
    replace(EVALUATION, usual=("dev-clean", "dev-other")),
)
Parts = dict[str, dict[str, tuple[Utterance, str]]]  # each part's utterances by name, with their chapters


def protocol(
    tree: Tree, training: list[str], evaluation: list[str], limits: Limits, warn: Warn, short: bool = False
) -> Protocol:
    """Readers enrol and are tested in different chapters.

    Args:
        tree: The downloads.
        training: The parts for the anchors and the background. Without any, they are chosen from what is there.
        evaluation: The parts for the trials, likewise.
        limits: The most that is taken.
        warn: Gets a message about whatever is left out.
        short: Whether to make the short-enrolment protocol.
    """
    parts = _find_parts(tree, warn)
    if shared := set(training) & set(evaluation):
        raise UserError(f"{min(shared)} is in both train-parts and test-parts. Keep it in one.")
    roles = SHORT_ROLES if short else (TRAINING, EVALUATION)
    training = _choose(roles[0], training, [part for part in parts if part not in evaluation], tree)
    evaluation = _choose(roles[1], evaluation, [part for part in parts if part not in training], tree)
    others, readers = _readers(parts, training), _readers(parts, evaluation)
    clients = {name: chapters for name, chapters in readers.items() if len(chapters) > 1}
    if len(clients) < 2:
        raise UserError(f"fewer than two readers of {', '.join(evaluation)} have two chapters. Give the whole parts.")
    single = {name: chapters for name, chapters in readers.items() if name not in clients}
    if short:
        smallest = min((_readers(parts, [part]) for part in training), key=len)
        anchors = {name: chapters for name, chapters in others.items() if name not in smallest}
        genders = read_genders(tree, [*others, *readers])
        made = short_enrolment.protocol(clients, smallest | single, anchors or smallest | single, limits, genders)
    else:
        if single:
            warn(f"left out {counted(len(single), 'reader')} with one chapter: {examples(sorted(single))}")
        made = split_protocol(clients, others, limits, read_genders(tree, [*others, *clients]))
    note = f"training on {', '.join(training)}; trials from {', '.join(evaluation)}"
    if unused := sorted(set(parts) - {*training, *evaluation}):
        note += f"; not used: {', '.join(unused)}"
    chapters = {utterance.id: chapter for part in evaluation for utterance, chapter in parts[part].values()}
    return replace(made.with_sessions(chapters), notes=[note])


def read_parts(tree: Tree, names: list[str]) -> Speakers:
    """Each reader's chapters, in the order of their ids as text, from the parts of a `tree` that `names` lists."""
    parts = _find_parts(tree, lambda _: None)  # the tree holds other corpora too
    if missing := [name for name in names if name not in parts]:
        raise UserError(f"found no {missing[0]}/READER/CHAPTER/*.flac under {tree.where}. It is at openslr.org/12.")
    return _readers(parts, names)


def _find_parts(tree: Tree, warn: Warn) -> Parts:
    """Where an utterance was also converted to another format, the original is taken."""
    parts: Parts = {}
    for path, match in tree.recordings(LAYOUT, SHOWN_LAYOUT, warn).items():
        part, name, reader, chapter = match.groups()
        if name not in parts.setdefault(part, {}) or path.suffix == ".flac":
            parts[part][name] = recording(f"ls{reader}-{name}", f"ls{reader}", path), chapter
    return parts


def _choose(role: Role, asked: list[str], free: list[str], tree: Tree) -> list[str]:
    there = f"It has {', '.join(sorted(free))}." if free else f"It has no other files like {SHOWN_LAYOUT}."
    if missing := [part for part in asked if part not in free]:
        raise UserError(
            f"{role.setting} names {missing[0]}, which is not at any depth under {tree.where}. {there} "
            f"Name a part that is there, or download {role.downloads}."
        )
    if asked or set(role.usual) <= set(free):
        return asked or list(role.usual)
    if fitting := sorted(part for part in free if part.lower().startswith(role.prefixes)):
        return fitting
    raise UserError(
        f"{tree.where} has no part whose name starts with {' or '.join(role.prefixes)}. {there} "
        f"Download {role.downloads}, or name a part that is there in the setting {role.setting}."
    )


def _readers(parts: Parts, names: list[str]) -> Speakers:
    """The small parts repeat utterances of the large ones."""
    return by_session({name: pair for part in names for name, pair in parts[part].items()}.values())


def read_genders(tree: Tree, readers: Collection[str]) -> dict[str, str]:
    """The genders in the SPEAKERS.TXT of a `tree`, which must have all these `readers`."""
    tables = tree.require("SPEAKERS.TXT", package=PACKAGE)
    rows = (row for path in tables for row in read_rows(path, "id | F|M | part | minutes | name", "|", ";"))
    genders = {f"ls{row[1]}": row.gender(2) for row in rows}
    if missing := sorted(reader.removeprefix("ls") for reader in readers if reader not in genders):
        raise UserError(f"{tables[0]} lacks {counted(len(missing), 'reader')}: {examples(missing)}. Unpack it again.")
    return genders
