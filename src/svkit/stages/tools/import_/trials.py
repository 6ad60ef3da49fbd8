"""Turn another toolkit's key, or a table, into a trial list.

The result has lines of `model test target|nontarget`, or of `model test` for a source without labels.

Example:
  svk import trials key.h5 data/trials
"""

from pathlib import Path

from svkit.engine.arguments import ReadsFile, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.report.columns import COLUMNS


@stage(NoSettings, ReadsFile("source", "the key"), WritesFile("trials", "the list to write"), COLUMNS)
def run(job: Job, settings: NoSettings, source: Path, trials: Path, columns: str | None) -> str:
    from svkit.io.foreign.lists import read_any_trials
    from svkit.lists.scorelists import write_trials

    listed = read_any_trials(source, columns or "", job.warn)
    write_trials(trials, listed)
    targets = "no labels" if listed.is_target is None else counted(int(listed.is_target.sum()), "target")
    return f"wrote {trials}: {counted(len(listed), 'trial')}, {targets}"
