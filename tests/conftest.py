import os

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in `svk`; the tests themselves run in parallel
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=[0, 1 << 30], ids=["as large", "as small"], scope="module")
def either_reader(request):
    """Small tables are read line by line, and large ones by polars where it can."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("svkit.lists.table.SMALL_BYTES", request.param)
        patch.setattr("svkit.lists.table.BLOCK_ROWS", 2)
        yield
