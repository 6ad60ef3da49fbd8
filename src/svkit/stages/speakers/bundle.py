"""Pack the system behind some scores into one file.

The bundle holds the front end's settings, the models, the negatives, the cohort, and a calibration fitted on all the
trials. It holds no client: add speakers with `svk enroll`.

Example:
  svk bundle exp/scores/best.h5 best.h5
"""

import json
from dataclasses import asdict

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.stages.speakers._plan import ENROLL, TEST, Plan, calibrated_parts


@stage(
    NoSettings,
    ReadsArchive("scores", "a system's scores, with the archives that they came from still in place", "scores"),
    WritesArchive("bundle", "the system", "bundle"),
)
def run(job: Job, settings: NoSettings, scores: Archive, bundle: Writer) -> str:
    parts, calibration = calibrated_parts(scores)
    plan = Plan()
    bundle.put("outputs", np.array([plan.add(part, (ENROLL, TEST)) for part in parts]))
    bundle.put("systems", np.array([part.path.stem for part in parts]))
    bundle.put("steps", json.dumps({name: asdict(step) for name, step in plan.steps.items()}))
    bundle.put("calibration", calibration)
    for name, archive in plan.kept.items():
        bundle.pack(f"archives/{name}", archive)
    return f"{counted(len(parts), 'system')} in {counted(len(plan.steps), 'step')}"
