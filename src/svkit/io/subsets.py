"""Copying some utterances of an archive of features or of vectors."""

import numpy as np

from svkit.io.archive import Archive
from svkit.io.features import Features, write_features
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.lists.labels import Labels


def copy_rows(source: Archive, rows: np.ndarray, labels: Labels, model2utt: np.ndarray | None, out: Writer) -> None:
    """Write some rows as an archive of the same kind.

    Args:
        source: Features or vectors.
        rows: Those to copy, in rising order.
        labels: What they get as their labels.
        model2utt: Pairs of a model and an utterance; None makes each speaker a model.
        out: The new archive.
    """
    if source.kind == "vectors":
        Vectors.open(source).copy(rows, labels, model2utt, out)
    else:
        slices = Features.open(source).slices(rows, whole=True)
        write_features(out, labels, model2utt, ((part.read(), np.diff(part.offsets)) for part in slices))
