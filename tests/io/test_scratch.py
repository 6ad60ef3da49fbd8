import errno
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.io.scratch import ScratchMatrix, stacked_panels


@given(st.integers(1, 9), st.integers(2, 9), st.integers(1, 30), st.integers(1, 12))
def test_rows_go_in_and_columns_come_out(upper, lower, columns, width):
    values = np.random.default_rng(0).normal(5, 1, (upper + lower, columns)).astype(np.float32)
    top, bottom = ScratchMatrix(upper, columns, width), ScratchMatrix(lower, columns, width)
    for matrix, block in zip((top, bottom, bottom), np.split(values, [upper, upper + 1]), strict=True):
        matrix.append(block)
    np.testing.assert_array_equal(np.hstack([panel.copy() for panel in stacked_panels([top, bottom])]), values)
    exact = values.astype(float)
    np.testing.assert_allclose(top.sums + bottom.sums, [exact.sum(axis=0), (exact**2).sum(axis=0)], rtol=1e-12)


def test_a_full_disk_is_named_with_the_space_needed(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "pwrite", full)
    with pytest.raises(UserError, match=r"Cannot write 4 MB .*No space left.*TMPDIR"):
        ScratchMatrix(1000, 1000, 64).append(np.ones((1, 1000)))
