"""VoxCeleb, with an official trial list.

Each trial's first utterance is a model. The anchors and the background are drawn from the speakers who are in no trial.

Example:
  svk prepare voxceleb data --root vox1_dev_wav vox1_test_wav --trials veri_test2.txt
"""

from pathlib import Path

from svkit.engine.arguments import ReadsFile
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.stages.data._preparation import OUT, ROOTS, SplitSettings, save_protocol


@stage(SplitSettings, OUT, ROOTS, ReadsFile("trials", "Lines of '1|0 file file'.", option=True, required=True))
def run(job: Job, settings: SplitSettings, out: Path, root: list[Path], trials: Path) -> str:
    from svkit.corpora import voxceleb
    from svkit.corpora.search import Tree

    return save_protocol(job, out, voxceleb.protocol(Tree(root), trials, settings.limits, job.warn))
