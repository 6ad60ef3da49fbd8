"""Switchboard 1, 2 and Cellular: speech for the UBM and the anchors.

Writes OUT/ubm and OUT/anchors, from whichever parts are under the roots.

Example:
  svk prepare switchboard data --root LDC97S62 LDC2002S06 LDC2004S07
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.stages.data._preparation import OUT, ROOTS, save_protocol


@dataclass(frozen=True)
class Settings:
    hours: float = setting(40.0, "Hours of conversation sides for the UBM, pauses included.", above=0)
    male_anchors: int = setting(160, "Male anchor speakers.", minimum=1)
    female_anchors: int = setting(140, "Female anchor speakers.", minimum=1)
    anchor_sides: int = setting(3, "Conversation sides for each anchor.", minimum=1)
    seed: int = setting(0, "Decides which speakers and sides are taken.", minimum=0)


@stage(Settings, OUT, ROOTS)
def run(job: Job, settings: Settings, out: Path, root: list[Path]) -> str:
    from svkit.corpora import switchboard
    from svkit.corpora.search import Tree

    anchors = {"m": settings.male_anchors, "f": settings.female_anchors}
    choice = switchboard.Choice(settings.hours, anchors, settings.anchor_sides, settings.seed)
    return save_protocol(job, out, switchboard.protocol(Tree(root), choice, job.warn))
