"""A system's mistakes by name: the speakers, the trials and the audio files behind them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svkit.errors import UserError
from svkit.evaluation.mistakes import Mistakes, by_speaker, confused_pairs
from svkit.evaluation.results import Row
from svkit.lists.datadir import DataDir, Utterance, read_data_dir
from svkit.report.error_tables import Analysis
from svkit.report.protocol import made_from
from svkit.report.scored_system import ScoredSystem

Members = Mapping[str, Sequence[Utterance]]


def analyse(system: ScoredSystem, mistakes: Mistakes, top: int) -> Analysis:
    """The `top` rows of each table, for `mistakes` that were made on the trials of `system`."""
    scored, key = system.scored, system.key

    def worst(misses: bool) -> list[Row]:
        return [
            {
                "model": str(key.model_ids[key.model_index[mistakes.rows[i]]]),
                "test": str(key.test_ids[key.test_index[mistakes.rows[i]]]),
                "score": None if mistakes.scores is None or np.isinf(mistakes.scores[i]) else float(mistakes.scores[i]),
                "wrong_in": 100 * float(mistakes.weights[i]) if mistakes.scores is None else None,
                "severity": 100 * float(mistakes.severity[i]),
            }
            for i in mistakes.worst(scored.is_target, misses, top)
        ]

    speakers, pairs = (
        table(mistakes, scored, system.speakers, top) if system.sides else [] for table in (by_speaker, confused_pairs)
    )
    return Analysis(speakers, pairs, worst(misses=True), worst(misses=False))


def with_files(analysis: Analysis, scores: Path, folders: Sequence[Path], audio_root: Path | None) -> Analysis:
    """The same `analysis`, with the audio of each trial where that can be found.

    It is sought in the data directories that the archive `scores` was made from, and then in these `folders`, whose
    relative paths start at `audio_root`.
    """
    trials = [*analysis.misses, *analysis.false_alarms]
    places = list(dict.fromkeys([*made_from(scores), *((folder, audio_root) for folder in folders)]))
    enrolled = _members({str(row["model"]) for row in trials}, places, "enroll", lambda d: {**_own(d), **d.models()})
    tested = _members({str(row["test"]) for row in trials}, places, "test", _own)

    def completed(rows: list[Row]) -> list[Row]:
        return [
            row | {"test_file": _files(tested, str(row["test"])), "model_files": _files(enrolled, str(row["model"]))}
            for row in rows
        ]

    return replace(analysis, misses=completed(analysis.misses), false_alarms=completed(analysis.false_alarms))


def folders_near(trials: Path | None, data: Sequence[DataDir]) -> list[Path]:
    """Where the audio may be listed: in the user's `data`, or beside the key `trials`, as recipes have it."""
    return [*(folder.path for folder in data), *(trials.with_name(name) for name in ("enroll", "test") if trials)]


def _members(
    ids: set[str], places: list[tuple[Path, Path | None]], usual: str, members: Callable[[DataDir], Members]
) -> dict[str, list[str]]:
    """From the first folder that has all the ids. One with the `usual` name is tried first."""
    for folder, root in sorted(places, key=lambda place: place[0].name != usual):
        try:
            found = members(read_data_dir(folder, root))
        except UserError:  # it has gone, or has no audio
            continue
        if ids <= found.keys():
            unknown = "" if root else f"{Path.cwd()}/"  # without a root, a path is shown as wav.scp has it
            return {id_: [_described(u).removeprefix(unknown) for u in found[id_]] for id_ in ids}
    return {}


def _own(data: DataDir) -> Members:
    return {utterance.id: [utterance] for utterance in data.utterances}


def _described(utterance: Utterance) -> str:
    parts = [] if utterance.channel is None else [f"channel {utterance.channel + 1}"]
    if utterance.start or utterance.end:
        parts.append(f"from {utterance.start:g} s" + (f" to {utterance.end:g} s" if utterance.end else ""))
    return utterance.source + (f" ({', '.join(parts)})" if parts else "")


def _files(members: dict[str, list[str]], id_: str) -> str | None:
    return "\n".join(members.get(id_, ())) or None
