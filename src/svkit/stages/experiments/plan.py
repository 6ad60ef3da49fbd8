"""Choose the data, the systems and the settings of an experiment.

It writes every setting to config.yaml in the experiment's folder, and prints the chosen systems. After it,
`svk run --exp DIR` runs the experiment, and `svk STAGE --exp DIR` makes the archives of one stage. Every recipe
starts with this command.

Example:
  svk plan data --exp exp/mine --systems gmm-ubm,lr-sph --set train-ubm.gaussians=64
"""

from pathlib import Path

from svkit.engine.arguments import AUDIO_ROOT, Argument, Location, ReadsLines, Switch
from svkit.engine.command import Line
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.experiment.arguments import DRY_RUN, EXP, FIRST, FORCE, LAST, SCORED, options
from svkit.experiment.plan import Plan


@stage(
    NoSettings,
    Location("data", "the folder that holds the data directories and `trials`, or will hold them"),
    EXP,
    Argument("systems", "Families or systems, with commas; by default, the config's recipe.systems.", option=True),
    Argument(
        "set", "SECTION.KEY=VALUE, which wins over the config and its systems; repeatable.", option=True, many=True
    ),
    Location("defaults", "A config that lies below --config, if the file exists.", option=True, many=True),
    Argument(
        "held_out",
        "Also run this system on DATA/held-out, which divides the background into `background`, `enroll` and `test`, "
        "and has its own `trials`. That gives scores to set a threshold on.",
        option=True,
    ),
    AUDIO_ROOT,
    Switch("strict", "Stop at a leak between training and evaluation, instead of reporting it.", option=True),
    Argument("note", "A sentence about the corpus, for the tables and the plots.", option=True),
    FIRST,
    LAST,
    FORCE,
    DRY_RUN,
    ReadsLines("lines", "With --dry-run: a file of a script's command lines, which come first.", option=True),
    SCORED,
    Switch(
        "for_script",
        "Print two more lines: the chosen systems that share the config's features and models, as "
        "SYSTEM:SCORER, and the optional stages that are switched on.",
        option=True,
    ),
)
def run(
    job: Job,
    settings: NoSettings,
    data: Path,
    exp: Path,
    systems: str | None,
    set: list[str],
    defaults: list[Path],
    held_out: str | None,
    audio_root: Path | None,
    strict: bool,
    note: str | None,
    stage: str | None,
    stop_stage: str | None,
    force: bool,
    dry_run: bool,
    lines: list[Line] | None,
    scored: str | None,
    for_script: bool,
) -> str | None:
    steps = options(job, stage, stop_stage, scored)
    plan = Plan.new(
        exp,
        data,
        job.config,
        systems,
        set,
        defaults,
        held_out=held_out or "",
        audio_root=audio_root,
        strict=strict,
        note=note or "",
    )
    if dry_run and not for_script:
        from svkit.experiment.run import rehearse

        return rehearse(plan, steps, force, lines=lines or ())
    if not dry_run:
        plan.save(force, prepare=steps.first == 0)
    print(*plan.systems)
    if for_script:
        print(*(f"{name}:{scorer}" for name, scorer in plan.plain_systems().items() if name in plan.systems))
        print(*plan.optional_stages())
    return None
