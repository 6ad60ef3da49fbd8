import os

from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in `svk`; the tests themselves run in parallel
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
