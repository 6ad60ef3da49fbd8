"""Switchboard 1, Switchboard 2 and Switchboard Cellular: speech for the UBM and for the anchors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from svkit.audio.utterances import probe
from svkit.corpora.protocol import Protocol, Warn, data_dir, recording
from svkit.corpora.sampling import in_turns, shuffled
from svkit.corpora.search import Tree
from svkit.corpora.tables import TableRow, read_rows
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import GENDERS, DataDir, Utterance

CELLULAR_TABLES = ("swb_callstats.tbl", "swb_callstat.tbl")
CALL_TABLES = ("conv.tab", "conv_tab.csv")
SIDE_TABLES = ("call_con_tab.csv", "call_con.tab")
CALLER_TABLES = ("caller_tab.csv", "caller.tab")
TABLES = ("callstat.tbl", *CELLULAR_TABLES, *CALL_TABLES, *SIDE_TABLES)
BAD_AUDIO = ("sw_40019", "sw_40022", "sw_45024")  # as Kaldi's recipes report


class CallSide(NamedTuple):
    stem: str
    channel: int
    pin: str
    gender: str  # '' where the table has none

    @property
    def is_labelled(self) -> bool:
        """A PIN such as 'n/a' would pass for a speaker."""
        return bool(self.gender) and self.pin.isascii() and self.pin.isdecimal()


@dataclass(frozen=True)
class Choice:
    hours: float
    anchors: dict[str, int]  # speakers of each gender
    anchor_sides: int
    seed: int


def protocol(tree: Tree, choice: Choice, warn: Warn) -> Protocol:
    """The training data in a `tree`, as much as the `choice` takes. `warn` hears what is left out."""
    sides = _usable_sides(tree, warn)
    audio = tree.audio({f"{side.stem}.sph" for side in sides}, "the call tables")
    speakers: dict[str, list[Utterance]] = {}
    for stem, channel, pin, gender in sides:
        speaker = f"sw{pin}{gender}"  # a PIN might be given out again in another part, or in an evaluation
        utterance = recording(f"{stem}_{'ab'[channel]}", speaker, audio[f"{stem}.sph"], channel)
        speakers.setdefault(speaker, []).append(utterance)
    genders = {speaker: speaker[-1] for speaker in speakers}
    speakers = {name: shuffled(speakers[name], choice.seed) for name in shuffled(speakers, choice.seed)}
    by_gender = {gender: [own for name, own in speakers.items() if genders[name] == gender] for gender in "mf"}

    anchors = []
    for gender, wanted in choice.anchors.items():
        fullest = sorted((own[: choice.anchor_sides] for own in by_gender[gender]), key=len, reverse=True)[:wanted]
        if len(fullest) < wanted:
            warn(f"{wanted} anchors of gender {gender} are wanted, and there are only {len(fullest)} such speakers")
        anchors += [utterance for own in fullest for utterance in own]

    ubm, hours = [], 0.0
    for utterance in in_turns(in_turns(group) for group in by_gender.values()):  # genders and speakers alike
        if hours < choice.hours:
            info = probe(utterance.source)
            hours += info.frames / info.rate / 3600
            ubm.append(utterance)
    if hours < choice.hours:
        warn(f"{choice.hours:g} hours are wanted for the UBM, and there are only {hours:.2f}")
    return Protocol({"anchors": data_dir(anchors, genders), "ubm": _with_lines(data_dir(ubm, genders), tree)})


def _with_lines(data: DataDir, tree: Tree) -> DataDir:
    """Where the calls come from both kinds of part, these are the channels that feature mapping learns."""
    cellular = {side.stem for side in _cellular(tree)}
    lines = {u.id: "cellular" if u.id[:-2] in cellular else "landline" for u in data.utterances}
    return replace(data, utt2channel=lines) if len(set(lines.values())) > 1 else data


def _usable_sides(tree: Tree, warn: Warn) -> list[CallSide]:
    """The sides that have both audio and a speaker. A user may hold only some parts, or some discs."""
    tree.require(*TABLES, package="each Switchboard part, or for Switchboard 1 with the LDC's online documentation")
    listed: dict[tuple[str, int], CallSide] = {}
    for side in (*_switchboard_1(tree), *_switchboard_2(tree), *_cellular(tree)):
        if listed.setdefault(side[:2], side) != side:
            raise UserError(f"the tables under {tree.where} disagree on who speaks in {side.stem}. Keep one version.")
    calls = {stem for stem, _ in listed}
    present = {path.stem.lower() for path in tree.files if path.suffix.lower() == ".sph"}
    sides = [side for side in sorted(listed.values()) if side.stem in present and side.stem not in BAD_AUDIO]
    if not any(side.is_labelled for side in sides):
        shown = examples([f"{stem}.sph" for stem in sorted(calls)]) or "they list none"
        raise UserError(f"found no audio under {tree.where} for the calls in its tables ({shown}). Add its folders.")
    for names, noun, lack in [
        (calls - present, "call", "no audio"),
        (present - calls, "audio file", f"no line in any {', '.join(TABLES)}"),
        (present & set(BAD_AUDIO), "call", "audio that is known to be bad"),
        ({f"{s.stem}_{'ab'[s.channel]}" for s in sides if not s.is_labelled}, "side", "no gender or PIN"),
    ]:
        if names:
            warn(f"left out {counted(len(names), noun)} with {lack}: {examples(sorted(names))}")
    return [side for side in sides if side.is_labelled]


def _switchboard_1(tree: Tree) -> Iterator[CallSide]:
    """Its tables were exported with and without a header, so a row counts if it starts with a number."""

    def rows(names: tuple[str, ...], layout: str) -> list[TableRow]:
        every = (row for path in tree.named(*names) for row in read_rows(path, layout, ","))
        found = [row for row in every if row.fields[0][:1].isdecimal()]
        if odd := next((row for row in found if not row.fields[0].isdecimal()), None):  # saved by a spreadsheet
            raise odd.malformed()
        return found

    sides = [(r[1], int(r[2] == "b"), r[3]) for r in rows(SIDE_TABLES, "call, A|B, speaker, ...")] or [
        (r[1], channel, r[3 + channel])
        for r in rows(CALL_TABLES, "call, x, speaker A, speaker B")
        for channel in (0, 1)
    ]
    if sides:
        tree.require(*CALLER_TABLES, package="the LDC's online documentation of Switchboard 1")
    genders = {row[1]: GENDERS.get(row[4], "") for row in rows(CALLER_TABLES, "speaker, x, x, MALE|FEMALE, ...")}
    for call, channel, pin in sides:
        yield CallSide(f"sw{int(call):05}", channel, pin, genders.get(pin, ""))


def _switchboard_2(tree: Tree) -> Iterator[CallSide]:
    """Each phase puts other columns under the same name."""
    for path in tree.named("callstat.tbl"):
        rows = list(read_rows(path, "a call, its two speakers and their genders, with commas", ","))
        if _has_genders(rows, 6):  # phase 1 names the file, and phase 3 gives its number
            yield from (side for row in rows for side in _call(row, row[1], 4 if row[1].isdecimal() else 3, 6))
        elif _has_genders(rows, 5):
            for row, name in zip(rows, _phase_2_names(tree, path, len(rows)), strict=True):
                yield from _call(row, name, 3, 5)
        else:
            raise UserError(f"{path} has genders neither in columns 5 and 6 nor in 6 and 7, as Switchboard 2's have.")


def _phase_2_names(tree: Tree, table: Path, calls: int) -> list[str]:
    """They stand in another table, with two lines for each call, in the same order."""
    path = next((path for path in tree.named("callinfo.tbl") if path.parent == table.parent), None)
    if path is None:
        raise UserError(f"{table} is from Switchboard 2 phase 2, and needs the callinfo.tbl beside it.")
    names = [row[1] for row in read_rows(path, "stem, ...", ",")]
    if len(names) != 2 * calls or names[::2] != names[1::2]:
        raise UserError(f"{path} has {len(names):,} lines, not a pair for each of the {calls:,} calls of {table}.")
    return names[::2]


def _cellular(tree: Tree) -> Iterator[CallSide]:
    for path in tree.named(*CELLULAR_TABLES):
        for row in read_rows(path, "call,speaker A,speaker B,gender A,gender B,...", ","):
            yield from _call(row, row[1], 2, 4)


def _has_genders(rows: list[TableRow], column: int) -> bool:
    """Whether most rows have a gender in this column and in the next."""
    found = [sum(field in GENDERS for field in row.fields[column - 1 : column + 1]) for row in rows]
    return 2 * found.count(2) > len(rows)


def _call(row: TableRow, name: str, speakers: int, genders: int) -> Iterator[CallSide]:
    """Side A's speaker and gender are in those columns, and side B's in the next."""
    if len(row.fields) <= genders:
        raise row.malformed()
    stem = f"sw_{name}" if name.isdecimal() else Path(name).stem
    for channel in (0, 1):
        yield CallSide(stem, channel, row[speakers + channel], GENDERS.get(row.fields[genders + channel - 1], ""))
