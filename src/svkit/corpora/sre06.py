"""The core condition of NIST SRE 2006: one conversation side enrols a model, and one is tested."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from svkit.corpora.protocol import Protocol, Warn, data_dir, recording
from svkit.corpora.search import Tree
from svkit.corpora.tables import TableRow, read_rows
from svkit.errors import UserError, counted, examples

TRAINING_LIST, TRIAL_LIST = "1conv4w.trn", "1conv4w-1conv4w.ndx"
EVERY_MODEL = "m0000"
UNKNOWN = "-"
PAPER_TARGETS, PAPER_NONTARGETS = 1570, 20561  # male trials; the split depends on the revision of the keys


class FileSide(NamedTuple):
    stem: str
    channel: str  # a or b

    def __str__(self) -> str:
        return f"{self.stem}_{self.channel}"


Pair = tuple[str, FileSide]  # a model and a test side


@dataclass(frozen=True)
class Keys:
    models: Path
    segments: Path
    excluded_models: Path | None
    excluded_segments: Path | None


def protocol(tree: Tree, keys: Keys, gender: str, warn: Warn) -> Protocol:
    """The core test of one `gender` or both, from the packages in a `tree` and NIST's `keys`. `warn` hears of gaps."""
    listed = _read_trial_lists(tree)
    pairs = _without_exclusions([pair for pair in listed if gender in (listed[pair], "both")], keys)
    training, model_speakers = _read_training_lists(tree), _read_model_key(keys.models)
    models = {model for model, _ in pairs}
    _require(models, training, "model", f"{TRAINING_LIST} under {tree.where}")
    _require(models, model_speakers, "model", keys.models)
    test_speakers, answers = _read_segment_key(keys.segments, pairs, model_speakers)
    _require({f"{model} {side}" for model, side in pairs}, {f"{m} {s}" for m, s in answers}, "trial", keys.segments)
    if bad := sorted(f"{model} {side}" for model, side in pairs if answers[model, side] == "bad"):
        warn(f"left out {counted(len(bad), 'trial')} that {keys.segments} marks as bad: {examples(bad)}")
    pairs = [pair for pair in pairs if answers[pair] != "bad"]
    if not pairs:
        raise UserError(f"no trial of {TRIAL_LIST} is left. Check --gender and the exclusion lists.")

    sides = {
        "enroll": {
            side: (model_speakers[model], listed[model, test]) for model, test in pairs for side in training[model]
        },
        "test": {side: (test_speakers[side], listed[model, side]) for model, side in pairs},
    }
    audio = tree.audio({f"{side.stem}.sph" for part in sides.values() for side in part}, "the core trials")
    model2utt = {model.upper(): sorted(map(str, training[model])) for model, _ in pairs}
    parts = {
        name: data_dir(
            (recording(str(s), who, audio[f"{s.stem}.sph"], "ab".index(s.channel)) for s, (who, _) in part.items()),
            dict(part.values()),
            model2utt if name == "enroll" else None,
        )
        for name, part in sides.items()
    }
    return Protocol(parts, {"trials": [(m.upper(), str(side), answers[m, side] == "target") for m, side in pairs]})


def _read_trial_lists(tree: Tree) -> dict[Pair, str]:
    """The gender of each trial, in sorted order. Each disc may carry its own copy of the list."""
    lists = tree.require(TRIAL_LIST, package="the SRE 2006 test data (LDC2011S10, LDC2012S01)")
    rows = (row for path in lists for row in read_rows(path, "model m|f stem A|B"))
    return dict(sorted(((row[1], _side(row, row[3], row[4])), row.gender(2)) for row in rows))


def _read_training_lists(tree: Tree) -> dict[str, list[FileSide]]:
    training: dict[str, list[FileSide]] = {}
    for path in tree.require(TRAINING_LIST, package="the SRE 2006 training data (LDC2011S09)"):
        for row in read_rows(path, "model stem.sph:A|B"):
            sides = [_side(row, *entry.partition(":")[::2]) for entry in row[2].split(",")]
            if training.setdefault(row[1], sides) != sides:
                raise row.error(f"the model {row[1]} is also listed with other audio. Give SRE 2006's folders alone.")
    return training


def _read_model_key(path: Path) -> dict[str, str]:
    """Each model's speaker. One who is unknown is nobody else."""
    speakers: dict[str, str] = {}
    for row in read_rows(path, "model condition speaker m|f language sides ..."):
        if row[2] == "1conv4w":
            row.gender(4)  # a key with other columns must not pass
            speaker = f"unknown-{row[1]}" if row[3] == UNKNOWN else row[3]
            if speakers.setdefault(row[1], speaker) != speaker:
                raise row.error(f"the model {row[1]} is listed with two speakers. Give one revision of the key.")
    return speakers


def _read_segment_key(
    path: Path, pairs: list[Pair], model_speakers: dict[str, str]
) -> tuple[dict[FileSide, str], dict[Pair, str]]:
    """Each test side's speaker, and each trial's answer. A key without answers gives them through its speakers."""
    stems = {side.stem for _, side in pairs}
    speakers: dict[FileSide, str] = {}
    answers: dict[Pair, str] = {}
    layout = "stem condition call file speaker gender a|b language corpus model, 5 more, target|nontarget|bad"
    for row in read_rows(path, layout):
        if row[1] in stems:
            side = _side(row, row[1], row[7])
            speakers[side] = f"unknown-{side}" if row[5] == UNKNOWN else row[5]
            if answers or len(row.fields) >= 16:
                if row[16] not in ("target", "nontarget", "bad"):
                    raise row.malformed()
                if answers.setdefault((row[10], side), row[16]) != row[16]:
                    raise row.error(f"the trial {row[10]} {side} has two answers. Give one revision of the key.")
    same = {(model, side): model_speakers[model] == speakers[side] for model, side in pairs if side in speakers}
    return speakers, answers or {pair: "target" if target else "nontarget" for pair, target in same.items()}


def _without_exclusions(pairs: list[Pair], keys: Keys) -> list[Pair]:
    """A segment's line names no channel, so both of its sides go."""
    models = {row[1] for row in read_rows(keys.excluded_models, "model")} if keys.excluded_models else set()
    barred: set[tuple[str, str]] = set()
    for row in read_rows(keys.excluded_segments, "stem, then models or x") if keys.excluded_segments else ():
        barred |= {(model, row[1].removesuffix(".sph")) for model in [row[2], *row.fields[2:]]}
    return [(m, s) for m, s in pairs if m not in models and not barred & {(m, s.stem), (EVERY_MODEL, s.stem)}]


def _side(row: TableRow, name: str, channel: str) -> FileSide:
    if channel not in ("a", "b"):
        raise row.malformed()
    return FileSide(Path(name).stem, channel)


def _require(wanted: set[str], known: Iterable[str], noun: str, where: object) -> None:
    if missing := sorted(wanted.difference(known)):
        raise UserError(
            f"{where} lacks {counted(len(missing), noun)} of {TRIAL_LIST}: {examples(missing)}. "
            "Check that it is whole and from SRE 2006, or name them in an exclusion list."
        )
