"""PolyVar. Its layout is not public, so the user describes the recordings in a table."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from svkit.corpora.protocol import Protocol, Trial, data_dir, recording, session_words, unique_ids
from svkit.errors import UserError, counted, examples, suggestion
from svkit.lists.datadir import GENDERS
from svkit.lists.prepared import list_file
from svkit.lists.rows import Rows

REQUIRED = ("path", "speaker", "gender", "role")
OPTIONAL = ("session", "group", "claims")
ROLES = {"enroll": "enroll", "enrol": "enroll", "test": "test", "impostor": "background", "world": "ubm"}


@dataclass(frozen=True)
class ListedFile:
    line: str  # as in table.csv:12
    path: Path
    speaker: str
    gender: str
    part: str
    session: str
    group: str
    claims: tuple[str, ...]


def read_table(table: Path, audio_root: Path) -> list[ListedFile]:
    """The rows of the user's `table`, whose relative paths start at `audio_root`."""
    entries = []
    for line, row in _rows(table):
        row |= {name: unicodedata.normalize("NFC", row[name]) for name in ("speaker", "claims", "group")}
        if empty := [name for name in REQUIRED if not row[name]]:
            raise UserError(f"{line}: the {empty[0]} is empty. Fill it in.")
        for name, known in (("gender", GENDERS), ("role", ROLES)):
            if row[name].lower() not in known:
                raise UserError(f"{line}: '{row[name]}' is no {name}. {suggestion(row[name].lower(), known)}")
        if spaced := [name for name in ("speaker", "group") if len(row[name].split()) > 1]:
            raise UserError(f"{line}: the {spaced[0]} '{row[spaced[0]]}' has a space. Write it as one word.")
        gender, part, claims = GENDERS[row["gender"].lower()], ROLES[row["role"].lower()], row["claims"].split()
        path = audio_root.resolve() / row["path"]
        entries.append(
            ListedFile(line, path, row["speaker"], gender, part, row["session"], row["group"], tuple(claims))
        )
    for role in ("enroll", "test", "impostor"):
        if not any(entry.part == ROLES[role] for entry in entries):
            raise UserError(f"{table} has no row whose role is '{role}'. See recipes/polyvar/run.sh --template.")
    if missing := [f"{entry.path} ({entry.line})" for entry in entries if not entry.path.is_file()]:
        raise UserError(
            f"{len(missing):,} of the {counted(len(entries), 'audio file')} do not exist: {examples(missing)}. "
            "Relative paths start at --audio-root, or else at the table's folder."
        )
    return entries


def protocol(entries: list[ListedFile]) -> Protocol:
    """The experiment that the table's `entries` describe."""
    genders, groups = _by_speaker(entries, "gender"), _by_speaker(entries, "group")
    files = sorted({(entry.speaker, entry.path, entry.session) for entry in entries})
    ids = unique_ids({(who, path): "-".join(filter(None, (who, session, path.stem))) for who, path, session in files})
    parts = {
        part: data_dir(
            (recording(ids[e.speaker, e.path], e.speaker, e.path) for e in entries if e.part == part), genders
        )
        for part in sorted({entry.part for entry in entries})
    }
    clients = parts["enroll"].speakers()
    if groups and (ungrouped := [name for name in clients if name not in groups]):
        raise UserError(f"the client {ungrouped[0]} has no group in the table. Give one to every client, or to none.")
    trials: set[Trial] = set()
    for entry in (entry for entry in entries if entry.part == "test"):
        if unknown := [name for name in entry.claims if name not in clients]:
            raise UserError(f"{entry.line}: '{unknown[0]}' is claimed and has no 'enroll' row. Check the spelling.")
        group = groups.get(entry.speaker)
        claims = entry.claims or [name for name in clients if group is None or groups.get(name) == group]
        if not claims:
            raise UserError(f"{entry.line}: no client is in the group '{group}'. Check the spelling.")
        trials |= {(name, ids[entry.speaker, entry.path], name == entry.speaker) for name in claims}
    made = Protocol(parts, {"trials": sorted(trials)}, [list_file("spk2group", sorted(groups.items()))])
    if not all(e.session for e in entries if e.part in ("enroll", "test") and e.speaker in clients):
        return made
    return made.with_sessions(session_words({ids[e.speaker, e.path]: e.session for e in entries}))


def differences_from_paper(entries: list[ListedFile], made: Protocol) -> list[str]:
    """Each count in which the protocol that was `made` from the `entries` is not the paper's."""
    enroll, background = made.parts["enroll"], made.parts["background"]
    genders, clients = Counter(enroll.spk2gender.values()), enroll.speakers()
    sessions = Counter(
        speaker for speaker, _ in {(e.speaker, e.session) for e in entries if e.part == "enroll" and e.session}
    )
    facts = [
        ("male clients", {genders["m"]}, 24),
        ("female clients", {genders["f"]}, 14),
        ("enrolment utterances per client", {len(own) for own in clients.values()}, 85),
        ("enrolment sessions per client", set(sessions.values()), 5),
        ("impostor speakers", {len(background.speakers())}, 56),
        ("impostor utterances", {len(background.utterances)}, 952),
    ]
    found = [
        f"{name}: {' to '.join(map(str, sorted({min(counts), max(counts)})))}, not {paper}"
        for name, counts, paper in facts
        if counts - {paper}
    ]
    tests = len(made.trials["trials"]) / len(clients)
    return found if 750 <= tests <= 1250 else [*found, f"tests per client: {tests:,.0f}, not about 1,000"]


def _rows(table: Path) -> Iterator[tuple[str, dict[str, str]]]:
    rows = Rows.read(table)
    header = [] if rows.is_empty else [name.lower() for name in rows.form.header or ()]
    if not set(REQUIRED) <= set(header):
        raise UserError(
            f"{table} has no header line with {', '.join(REQUIRED)}, and rows below it. "
            "See recipes/polyvar/run.sh --template."
        )
    if unknown := [name for name in header if name not in REQUIRED + OPTIONAL and _is_misspelt(name)]:
        raise UserError(f"{table}: '{unknown[0]}' is no column. {suggestion(unknown[0], REQUIRED + OPTIONAL)}")
    for number, cells in rows.lines():
        if len(cells) > len(header):
            raise UserError(f"{table}:{number}: more cells than the header has. Quote a path that holds the separator.")
        if not cells[0].startswith("#"):
            yield f"{table}:{number}", dict.fromkeys(REQUIRED + OPTIONAL, "") | dict(zip(header, cells, strict=False))


def _is_misspelt(name: str) -> bool:
    """Any other unknown column is the user's own."""
    return bool(get_close_matches(name, REQUIRED + OPTIONAL, 1))


def _by_speaker(entries: list[ListedFile], column: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for entry in entries:
        value = getattr(entry, column)
        if value and values.setdefault(entry.speaker, value) != value:
            raise UserError(
                f"{entry.line}: {entry.speaker} has the {column} '{values[entry.speaker]}' on an earlier row."
            )
    return values
