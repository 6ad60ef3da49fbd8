import pytest

from tests.support import svk


@pytest.fixture(scope="package")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    svk("prepare", "demo", folder, "--anchors=5", "--background=5", "--clients=4")
    return folder
