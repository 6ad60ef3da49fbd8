"""Scoring tests with the sequence SVMs of several systems, which share each test's derivatives."""

from collections.abc import Iterable, Sequence

import numpy as np

from svkit.backend.sequence_svm import SequenceSvm
from svkit.gmm.clients import pick_utterances
from svkit.gmm.model import Gmm
from svkit.passes.model_settings import SequenceSvmSettings


def svm_scores(
    systems: Sequence[SequenceSvmSettings],
    world: Gmm,
    frames: np.ndarray,
    offsets: np.ndarray,
    clients: Iterable[tuple[Gmm, Sequence[SequenceSvm], np.ndarray]],
) -> np.ndarray:
    """Trials × systems, client after client.

    Args:
        systems: Their settings, which agree in the order of the derivatives.
        world: The world model.
        frames: Those of the tests, end to end.
        offsets: Where each test starts among the frames, and where the last one ends.
        clients: Each one's mixture, its SVM in each system, and the numbers of its tests.
    """
    spaces = [system.score_space(world) for system in systems]
    world_terms, by_world = np.zeros(len(offsets) - 1), None
    if any(space.ratio for space in spaces):
        world_terms, by_world = spaces[0].world_part(frames, offsets)
    scores = []
    for client, svms, tests in clients:
        values, by_client = spaces[0].client_part(client, *pick_utterances(frames, offsets, tests))
        own = np.arange(len(tests))
        for system, space, svm in zip(systems, spaces, svms, strict=True):
            argument = (values + space.ratio * world_terms[tests])[:, None].astype(np.float32)
            parts = space.arranged((argument, own), (by_client, own), (by_world, tests))
            scores.append(svm.scores(parts, system.sphere))
    return np.column_stack([np.concatenate(scores[place :: len(systems)]) for place in range(len(systems))])
