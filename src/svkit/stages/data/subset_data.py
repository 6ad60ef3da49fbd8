"""Keep some speakers or utterances of a data directory.

The lists and the gender are applied first, then the counts. The paths in OUT are absolute.

Example:
  svk subset-data data/train data/train-small --gender f --max-speakers 50 --per-speaker 10
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from svkit.corpora.sampling import shuffled
from svkit.engine.arguments import AUDIO_ROOT, ReadsData, ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.lists.datadir import DataDir, require_listed
from svkit.lists.text import read_lines
from svkit.stages.data._preparation import OUT, save_data


@dataclass(frozen=True)
class Settings:
    gender: str = setting("both", "Keep the speakers of this gender.", choices=("m", "f", "both"))
    max_speakers: int = setting(0, "Keep this many speakers, chosen by the seed; 0 keeps all.", minimum=0)
    per_speaker: int = setting(0, "Keep this many utterances of each speaker; 0 keeps all.", minimum=0)
    seed: int = setting(0, "Decides which are kept.", minimum=0)


@stage(
    Settings,
    ReadsData("data", "a data directory"),
    OUT,
    ReadsFile("speakers", "Keep the speakers in this list's first column.", option=True),
    ReadsFile("utterances", "Keep the utterances in this list's first column.", option=True),
    AUDIO_ROOT,
)
def run(
    job: Job, settings: Settings, data: DataDir, out: Path, speakers: Path | None, utterances: Path | None, **_: object
) -> str:
    if settings.gender != "both" and not data.spk2gender:
        raise UserError(f"{data.path} has no spk2gender, which --gender needs.")
    names = _listed(speakers, data.speakers(), "speaker", data)
    ids = _listed(utterances, {u.id for u in data.utterances}, "utterance", data)
    if settings.gender != "both":
        names = {name for name in names if data.spk2gender[name] == settings.gender}
    left = data.subset([u for u in data.utterances if u.speaker in names and u.id in ids]).speakers()
    kept = [
        utterance
        for name in shuffled(left, settings.seed)[: settings.max_speakers or None]
        for utterance in shuffled(left[name], settings.seed)[: settings.per_speaker or None]
    ]
    subset = data.subset(kept)
    if not kept or (data.model2utt and not subset.model2utt):
        raise UserError(f"no {'model' if kept else 'utterance'} of {data.path} meets all the conditions. Loosen one.")
    return save_data(job, out, subset, [data])


def _listed(path: Path | None, known: Collection[str], noun: str, data: DataDir) -> Collection[str]:
    if path is None:
        return known
    listed = {line.split()[0] for _, line in read_lines(path)}
    require_listed(listed, known, noun, path, data.path / "utt2spk")
    return listed
