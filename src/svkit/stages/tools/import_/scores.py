"""Import another system's scores, to normalise, calibrate or fuse.

SOURCE holds lines of `model test score`, or is a table or another toolkit's score file. bob's files name the
speakers; for the others, --data does. `svk evaluate` reads all of them without this step.

Example:
  svk import scores plda_scores.txt plda.h5 --data data/enroll --data data/test --trials data/trials
"""

from pathlib import Path

import numpy as np

from svkit.engine.arguments import ReadsFile, ReadsTrials, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.io.scores import Scores, grouped_sides
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.report.columns import COLUMNS
from svkit.report.result_options import DATA
from svkit.report.score_files import data_sides


@stage(
    NoSettings,
    ReadsFile("source", "the score file"),
    WritesArchive("scores", "the archive to write", kind="scores"),
    DATA,
    ReadsTrials("trials", "A list whose trials must all have a score; its spk2group gives the groups.", option=True),
    COLUMNS,
)
def run(
    job: Job,
    settings: NoSettings,
    source: Path,
    scores: Writer,
    data: list[DataDir],
    trials: Path | None,
    columns: str | None,
) -> str:
    from svkit.io.foreign.lists import read_any_scores, read_any_trials

    read = read_any_scores(source, columns or "")
    listed, values, sides = read.trials, read.scores, grouped_sides(*read.sides, trials) if read.sides else None
    if trials:
        listed.find(read_any_trials(trials), source, trials)
    if data:
        sides = data_sides(data, listed, trials)
    if sides is None:
        raise UserError(f"{source} does not name its speakers. Give --data the folders whose utt2spk does.")
    imported = Scores(*sides, listed.model_index, listed.test_index, values, np.isneginf(values))
    scores.put("", imported)
    return imported.summary()
