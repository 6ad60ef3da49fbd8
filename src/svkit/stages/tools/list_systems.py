"""List the systems that a config defines.

Example:
  svk list-systems --config conf/default.yaml --systems anchor,gmm-lr
"""

from svkit.engine import catalogue
from svkit.engine.arguments import Argument, Switch
from svkit.engine.config import Config, read_config
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage


@stage(
    NoSettings,
    Argument("systems", "Families or systems, with commas; by default, all.", option=True),
    Switch("plan", "Print the table of settings that the recipe steps read.", option=True),
)
def run(job: Job, settings: NoSettings, systems: str | None, plan: bool) -> None:
    config = read_config(job.config)
    if plan:
        _print_plan(config, config.choose(systems))
        return
    for name in config.choose(systems) if systems else config.systems:
        system = config.values("system", name)
        print(f"{name:<24}{system['family']:<10}{system['scorer']}")


def _print_plan(config: Config, chosen: list[str]) -> None:
    """Rows of system, section, key and value: all settings under the system '-', then each system's differences."""
    base = {section: config.values(section) for section in ["system", "recipe", *catalogue.stage_names()]}
    base["recipe"]["systems"] = " ".join(chosen)
    for name, sections in {"-": base, **config.systems}.items():
        for section in sorted(sections):
            for key, value in sorted(sections[section].items()):
                if name == "-" or value != base[section][key]:
                    text = str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())
                    print(name, section, key, text, sep="\t")
