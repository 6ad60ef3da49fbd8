import os

from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in `svk`; the tests themselves run in parallel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
