"""Print a config with every setting resolved, as YAML that you can edit and use.

With --system, the stage sections are shown as that system sees them.

Example:
  svk show-config --config conf/nist06.yaml > my.yaml
"""

from typing import Any

import yaml

from svkit.engine import catalogue
from svkit.engine.config import read_config
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage


@stage(NoSettings)
def run(job: Job, settings: NoSettings) -> None:
    config = read_config(job.config)
    resolved: dict[str, Any] = {"extends": []}
    for section in ["recipe", *catalogue.stage_names()]:
        if values := config.values(section, job.system):
            resolved[section] = values
    resolved["systems"] = {
        name: sections["system"] | {key: values for key, values in sections.items() if key != "system"}
        for name, sections in config.systems.items()
        if job.system in (None, name)
    }
    print(yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True), end="")
