"""Text in archives, which is UTF-8 of a fixed length."""

from typing import Any

import h5py
import numpy as np

ASCII = 128  # such text converts as whole arrays, which is far quicker


def decoded(values: Any) -> np.ndarray:
    """An array as it was read, with its UTF-8 as text."""
    values = np.asarray(values)
    if values.dtype.kind != "S":
        return values
    if (codes := np.ascontiguousarray(values).view(np.uint8)).max(initial=0) < ASCII:
        text = codes.astype(np.uint32).view(f"U{values.itemsize}").reshape(values.shape)
        return text.astype(f"U{np.strings.str_len(text).max(initial=1)}", copy=False)
    return np.array([item.decode() for item in values.ravel().tolist()], dtype=str).reshape(values.shape)


def encoded(array: np.ndarray) -> np.ndarray:
    """An array as it is stored, with its text as UTF-8 of a fixed length."""
    if array.dtype.kind != "U":
        return array
    if (codes := np.ascontiguousarray(array).view(np.uint32)).max(initial=0) < ASCII:
        text = codes.astype(np.uint8).view(f"S{array.itemsize // 4}")
        text = text.astype(f"S{np.strings.str_len(text).max(initial=1)}")
    else:
        text = np.array([item.encode() for item in array.ravel().tolist()], dtype=bytes)
    return text.view(h5py.string_dtype("utf-8", text.itemsize)).reshape(array.shape)
