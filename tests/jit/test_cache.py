"""The cache of machine code: it is used, it mends itself, and it follows the source."""

import os
import subprocess
import sys

import pytest

LOOP = """
from svkit.jit import compiled

@compiled
def twice(x):
    return 2 * x

@compiled
def loop(x):
    return twice(x) + 1

print("result", loop(20))
"""


def run(folder):
    """Whether the machine code came from the cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    done = subprocess.run([sys.executable, folder / "loop.py"], env=environment, capture_output=True, text=True)
    assert "result 41" in done.stdout, done.stderr
    return "data loaded" in done.stdout


def zeroed(content):
    third = len(content) // 3
    return content[:third] + bytes(third) + content[2 * third :]


@pytest.mark.slow
def test_a_damaged_cache_mends_itself(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    assert [run(tmp_path), run(tmp_path)] == [False, True]
    for pattern, damage in [("*.nbi", lambda _: b""), ("*.nbc", zeroed)]:
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert [run(tmp_path), run(tmp_path)] == [False, True]
