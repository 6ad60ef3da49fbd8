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
from svkit.experiment.names import text_of


@stage(
    NoSettings,
    Argument("systems", "Families or systems, with commas; by default, all.", option=True),
    Switch("plan", "For scripts: print every setting, and what each system changes, with tabs.", option=True),
)
def run(job: Job, settings: NoSettings, systems: str | None, plan: bool) -> None:
    config = read_config(job.config)
    if plan:
        _print_settings(config, config.choose(systems))
        return
    for name in config.choose(systems) if systems else config.systems:
        system = config.values("system", name)
        print(f"{name:<23} {system['family']:<9} {system['scorer']}")


def _print_settings(config: Config, chosen: list[str]) -> None:
    """Rows of system, section, key and value: all settings under the system '-', then each system's differences."""
    base = {section: config.values(section) for section in ["system", "recipe", *catalogue.stage_names()]}
    base["recipe"]["systems"] = " ".join(chosen)
    for name, sections in {"-": base, **{name: config.overrides(name) for name in config.systems}}.items():
        for section in sorted(sections):
            for key, value in sorted(sections[section].items()):
                if name == "-" or value != base[section][key]:
                    print(name, section, key, " ".join(text_of(value).split()), sep="\t")
