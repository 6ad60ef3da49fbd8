import errno
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.io.scratch import ScratchMatrix


@given(st.integers(2, 9), st.integers(1, 3000), st.sampled_from([0, 1 << 20]))
def test_the_rows_are_the_same_in_memory_and_in_a_file(rows, columns, room):
    values = np.random.default_rng(0).normal(5, 1, (rows, columns)).astype(np.float32)
    matrix = ScratchMatrix(rows, columns, room)
    for block in np.split(values, [1]):
        matrix.append(block)
    for _ in range(2):
        np.testing.assert_array_equal(matrix.values, values)
        matrix.release()


def test_a_full_disk_is_named_with_the_space_needed(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "pwrite", full)
    with pytest.raises(UserError, match=r"Cannot write 4 MB .*No space left.*TMPDIR"):
        ScratchMatrix(1000, 1000, 64).append(np.ones((1, 1000)))
