"""The sweeps in conf/studies, as `svk init` lays them out."""

import pytest

from svkit import shipped
from svkit.experiment.plan import Plan
from tests.support import svk

STUDIES = sorted(path.name for path in (shipped.CONF / "studies").glob("*.yaml"))


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    svk("init", folder)
    for name in ("anchors", "background", "enroll", "test"):
        (folder / "data" / name).mkdir(parents=True)
    return folder


@pytest.mark.parametrize("study", STUDIES)
def test_each_point_of_a_study_is_a_run_of_its_own_on_the_users_configs(copy, study):
    plan = Plan.new(copy / "exp", copy / "data", copy / "conf/studies" / study)
    assert all(file.is_relative_to(copy) for file in plan.config.files)
    design = plan.design()
    assert len({node.path for node in design.scores}) == len(design.runs) > len(plan.systems)
