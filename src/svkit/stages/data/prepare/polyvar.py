"""PolyVar, from a table of its recordings.

`recipes/polyvar/run.sh --template` prints a table to start from. Counts that differ from the paper's are reported.

Example:
  svk prepare polyvar data --table polyvar.csv --audio-root /corpora/polyvar
"""

from pathlib import Path

from svkit.engine.arguments import Location, ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.stages.data._preparation import OUT, save_protocol


@stage(
    NoSettings,
    OUT,
    ReadsFile("table", "Columns: path, speaker, gender, role; and session, group, claims.", option=True, required=True),
    Location("audio_root", "Where the table's relative paths start; by default, its folder.", option=True),
)
def run(job: Job, settings: NoSettings, out: Path, table: Path, audio_root: Path | None) -> str:
    from svkit.corpora import polyvar

    entries = polyvar.read_table(table, audio_root or table.parent)
    protocol = polyvar.protocol(entries)
    if differences := polyvar.differences_from_paper(entries, protocol):
        protocol.cautions.append(f"This is not the paper's protocol: {'; '.join(differences)}.")
    return save_protocol(job, out, protocol)
