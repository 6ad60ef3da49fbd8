"""Score files of any format, joined to their key and their speakers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import h5py
import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, counted
from svkit.evaluation.bootstrap import FEW_SPEAKERS, MIN_SPEAKERS, target_speakers
from svkit.evaluation.thresholds import held_out_decisions
from svkit.evaluation.trials import Scored
from svkit.io.archive import Archive
from svkit.io.scores import Scores, Side, grouped_sides
from svkit.lists.datadir import DataDir
from svkit.lists.speakers import trial_sides
from svkit.report.protocol import protocol_folders, sides_with_sessions, stated_cautions
from svkit.report.scored_system import ScoredSystem
from svkit.report.sessions import same_session

if TYPE_CHECKING:
    from svkit.lists.trials import Trials


def read_systems(
    job: Job,
    paths: Sequence[Path],
    key_path: Path | None,
    data: Sequence[DataDir] = (),
    partitions: Path | None = None,
    columns: str | None = None,
) -> Iterator[ScoredSystem]:
    """Score files, one at a time, so that memory does not grow with their number.

    Args:
        job: For warnings.
        paths: The score files. Each needs a score for every trial of the key.
        key_path: The key. Without one, it is the first file's trials, and a target has one speaker on both sides.
        data: Folders that name the speakers, in place of what the files say.
        partitions: A condition file, whose conditions weigh the same in NIST's primary cost.
        columns: The role of each column of the score files that are text, if it is unclear.
    """
    from svkit.io.foreign.lists import read_any_trials
    from svkit.report.condition_files import read_conditions

    source = key_path or paths[0]
    own = {source: read_scores(source, key_path, columns or "")} if source in paths else {}  # it may be a pipe
    key = own[source][0] if own else read_any_trials(source)
    if key_path is None:
        key = _labelled_by_speakers(key, data_sides(data, key, None) if data else own[source][2], source)
    elif own and key.is_target is None:
        raise UserError(f"{source} has no labels, so it needs its key: lines of 'model test target|nontarget'.")
    is_target = key.targets(source)
    if is_target.all() or not is_target.any():
        lacking = "non-target" if is_target.all() else "target"
        raise UserError(f"{source} has no {lacking} trials, and an error rate needs both kinds.")
    named = data_sides(data, key, key_path) if data else None
    protocols = protocol_folders(paths[0], key_path)
    cautions = stated_cautions(protocols)
    same = same_session(key, is_target, data if any(d.utt2session for d in data) else sides_with_sessions(protocols))
    numbers = None
    for path, name in zip(paths, system_names(paths), strict=True):
        trials, values, sides = own.pop(path) if path in own else read_scores(path, key_path, columns or "")
        values = values[trials.find(key, path, source)]
        if len(trials) > len(key):
            job.warn(f"left out {counted(len(trials) - len(key), 'score')} of {path} that {source} does not list")
        if sides:
            model_rows, test_rows = trials.id_rows(key)
            sides = _side_rows(sides[0], model_rows), _side_rows(sides[1], test_rows)
        if named and sides:
            sides = replace(named[0], seconds=sides[0].seconds), replace(named[1], seconds=sides[1].seconds)
        sides = sides or named
        if partitions and numbers is None:
            numbers = read_conditions(partitions, key, sides).index
        scored = Scored(values, is_target, partitions=numbers, same_session=same)
        yield ScoredSystem(name, path, _with_speakers(scored, key, sides) if sides else scored, key, sides, cautions)


def scores_and_key(job: Job, paths: Sequence[Path]) -> tuple[list[Path], Path | None]:
    """The score files and the key among the `paths` that a command was given. The key comes last.

    Files that have labels are their own key. Archives can do without one, which `job` then says.
    """
    from svkit.io.foreign.lists import is_archive, split_key

    if all(map(is_archive, paths)):
        job.note("no key is given, so the targets are the trials with one speaker on both sides")
        return list(paths), None
    found, key = split_key(paths)
    return found if all(map(_may_have_labels, paths[:-1])) else list(paths[:-1]), key


def read_scores(
    path: Path, key_path: Path | None, columns: str = ""
) -> tuple["Trials", np.ndarray, tuple[Side, Side] | None]:
    """The trials and scores at `path`, and their speakers if it names them.

    `key_path` leads to any spk2group, and `columns` gives the role of each column of a text file.
    """
    from svkit.io.foreign.lists import is_archive, read_any_scores
    from svkit.lists.trials import Trials

    if is_archive(path):
        scores = Archive.open(path, "scores").get(Scores)
        return Trials.of(scores), scores.scores, (scores.models, scores.tests)
    listed = read_any_scores(path, columns)
    return listed.trials, listed.scores, grouped_sides(*listed.sides, key_path) if listed.sides else None


def data_sides(data: Sequence[DataDir], trials: "Trials", key_path: Path | None) -> tuple[Side, Side]:
    """The models and tests of `trials`, as the folders in `data` name them. `key_path` leads to any spk2group."""
    return grouped_sides(*trial_sides(data, trials.model_ids, trials.test_ids), key_path)


def system_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name without its ending, or its path where that would not tell them apart."""
    stems = [
        path.stem if path.suffix[1:].lower() in ("h5", "hdf5", "txt", "csv", "tsv") else path.name for path in paths
    ]
    counts = Counter(stems)
    names = [stem if counts[stem] == 1 else str(path) for stem, path in zip(stems, paths, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{repeated[0]} is given twice.")
    return [name.encode(errors="replace").decode() for name in names]


def speaker_warning(trials: Scored) -> str:
    """What to say beside intervals that rest on few speakers."""
    count = target_speakers(trials)
    if count >= FEW_SPEAKERS:
        return ""
    outcome = "no intervals are given" if count < MIN_SPEAKERS else "the intervals are probably too narrow"
    return f"Target trials come from only {counted(count, 'speaker')}, so {outcome}."


def _labelled_by_speakers(trials: "Trials", sides: tuple[Side, Side] | None, path: Path) -> "Trials":
    from svkit.lists.trials import same_speaker

    if sides is None:
        raise UserError(
            f"{path} does not name its speakers, so it needs its key: a list of the target trials and others."
        )
    return replace(trials, is_target=same_speaker(trials, sides[0].speakers, sides[1].speakers))


def _may_have_labels(path: Path) -> bool:
    """A file that cannot have any needs the last file as its key, and only as that."""
    from svkit.lists.table import Table

    return path.is_file() and not h5py.is_hdf5(path) and Table.read(path).form.width > 3


def _side_rows(side: Side, rows: np.ndarray) -> Side:
    return Side(**{name: values[rows] for name, values in vars(side).items() if values is not None})


def _with_speakers(scored: Scored, key: "Trials", sides: tuple[Side, Side]) -> Scored:
    def numbered(of_models: np.ndarray, of_tests: np.ndarray) -> np.ndarray:
        numbers = np.unique(np.concatenate([of_models, of_tests]), return_inverse=True)[1].astype(np.int32)
        return np.stack([numbers[key.model_index], numbers[len(of_models) :][key.test_index]])

    models, tests = sides
    accepted = held_out_decisions(scored, *numbered(models.groups, tests.groups))
    return replace(scored, speakers=numbered(models.speakers, tests.speakers), accepted=accepted)
