"""NIST SRE 2006: the core trials, less NIST's exclusions.

Writes OUT/enroll, OUT/test and OUT/trials. The roots are searched for 1conv4w.trn, 1conv4w-1conv4w.ndx and the audio.

Example:
  svk prepare sre06 data --root LDC2011S09 LDC2011S10 LDC2012S01 --gender m \\
    --model-key sre06_model_key_v9.txt --segment-key sre06_test_seg_key_v11.txt \\
    --exclude-models model-errors.txt --exclude-segments testseg-errors-v5.txt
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
    gender: str = setting("both", "Whose trials to keep.", choices=("m", "f", "both"))


@stage(
    Settings,
    OUT,
    ROOTS,
    ReadsFile("model_key", "NIST's key of the models' speakers.", option=True, required=True),
    ReadsFile("segment_key", "NIST's key of the test segments.", option=True, required=True),
    ReadsFile("exclude_models", "NIST's list of faulty models.", option=True),
    ReadsFile("exclude_segments", "NIST's list of faulty test segments.", option=True),
)
def run(
    job: Job,
    settings: Settings,
    out: Path,
    root: list[Path],
    model_key: Path,
    segment_key: Path,
    exclude_models: Path | None,
    exclude_segments: Path | None,
) -> str:
    from svkit.corpora import sre06
    from svkit.corpora.search import Tree

    keys = sre06.Keys(model_key, segment_key, exclude_models, exclude_segments)
    protocol = sre06.protocol(Tree(root), keys, settings.gender, job.warn)
    if not (exclude_models and exclude_segments):
        job.warn("without both of NIST's exclusion lists, trials whose test speech is from the training data stay in")
    if settings.gender == "m":
        total, count = sre06.PAPER_TARGETS + sre06.PAPER_NONTARGETS, len(protocol.trials["trials"])
        paper = (
            f"the paper has {total:,} trials ({sre06.PAPER_TARGETS:,} target, {sre06.PAPER_NONTARGETS:,} non-target)"
        )
        if count == total:
            job.note(f"{paper}; the split depends on the revision of the keys")
        else:
            job.warn(f"{paper}, and these lists give {count:,}")
    return save_protocol(job, out, protocol)
