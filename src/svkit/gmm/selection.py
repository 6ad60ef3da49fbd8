"""Cross-validation: a client's speech under models that were trained without it."""

from collections.abc import Callable, Iterator

import numpy as np

from svkit.gmm.checks import require_whole
from svkit.gmm.clients import pick_utterances
from svkit.gmm.model import GMM


def held_out(
    train: Callable[[np.ndarray], GMM], frames: np.ndarray, offsets: np.ndarray, folds: int, seed: int
) -> Iterator[tuple[GMM, np.ndarray, np.ndarray]]:
    """For each fold: the model of the other folds, and this one's frames and offsets.

    Whole utterances are dealt out at random. Where they are fewer than the folds, equal stretches take their place.

    Args:
        train: Makes a model from frames.
        frames: Frames × dimensions.
        offsets: Where each utterance starts among the frames, and where the last one ends.
        folds: Their number.
        seed: Decides which utterances go together.
    """
    require_whole(folds, "folds")
    offsets = np.unique(offsets)
    if len(offsets) <= folds:
        offsets = np.unique(np.linspace(0, len(frames), folds + 1).astype(int))
    fold_of = np.random.default_rng(seed).permutation(len(offsets) - 1) % folds
    for fold in np.unique(fold_of) if len(fold_of) > 1 else ():
        model = train(frames[np.repeat(fold_of != fold, np.diff(offsets))])
        yield model, *pick_utterances(frames, offsets, np.flatnonzero(fold_of == fold))
