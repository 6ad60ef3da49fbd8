"""Print a config with every setting resolved, as YAML that you can edit and use.

With --system, the stage sections are shown as that system sees them.

Example:
  svk show-config --config conf/nist06.yaml > my.yaml
"""

from svkit.engine.config import read_config
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage


@stage(NoSettings)
def run(job: Job, settings: NoSettings) -> None:
    print(read_config(job.config).text(job.system), end="")
