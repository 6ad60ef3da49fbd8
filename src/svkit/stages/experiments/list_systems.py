"""List the systems that a config defines.

Example:
  svk list-systems --config conf/default.yaml --systems anchor,gmm-lr
"""

from svkit.engine.arguments import Argument
from svkit.engine.config import read_config
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage


@stage(NoSettings, Argument("systems", "Families or systems, with commas; by default, all.", option=True))
def run(job: Job, settings: NoSettings, systems: str | None) -> None:
    config = read_config(job.config)
    for name in config.choose(systems) if systems else config.systems:
        system = config.values("system", name)
        print(f"{name:<23} {system['family']:<9} {system['scorer']}")
