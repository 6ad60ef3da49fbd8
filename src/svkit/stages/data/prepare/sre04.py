"""NIST SRE 2004: the 1side condition, as development data.

Writes OUT/background. OUT/held-out is a second experiment, for setting a threshold: it has trials among some of the
speakers, and a background without them.

Example:
  svk prepare sre04 data --root LDC2006S44 --key sre04_key-v2.txt --speakers speaker_list
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.stages.data._preparation import OUT, ROOTS, save_protocol


@dataclass(frozen=True)
class Settings:
    gender: str = setting("both", "The gender of the held-out speakers.", choices=("m", "f", "both"))
    held_out: float = setting(0.33, "The share of that gender's speakers to hold out.", above=0, maximum=0.9)
    seed: int = setting(0, "Decides who is held out.", minimum=0)


@stage(
    Settings,
    OUT,
    ROOTS,
    ReadsFile("key", "The test key, from openslr.org/10.", option=True, required=True),
    ReadsFile("speakers", "The speakers of the training sides: speaker_list, from openslr.org/15.", option=True),
)
def run(job: Job, settings: Settings, out: Path, root: list[Path], key: Path, speakers: Path | None) -> str:
    from svkit.corpora import sre04
    from svkit.corpora.search import Tree

    development = sre04.development_set(Tree(root), key, speakers, job.warn)
    return save_protocol(job, out, sre04.protocol(development, settings.gender, settings.held_out, settings.seed))
