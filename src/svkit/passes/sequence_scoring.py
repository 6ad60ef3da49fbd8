"""Scoring trials with the sequence SVMs of several systems, which share each test's derivatives."""

from collections.abc import Sequence

import numpy as np

from svkit.gmm.clients import pick_utterances
from svkit.io.clients import Clients
from svkit.passes.frame_trials import TrialTask
from svkit.passes.sequence_archive import StoredSvms


def svm_scores(shared: tuple[Clients, Sequence[StoredSvms]], task: TrialTask) -> np.ndarray:
    """Trials × systems, for the clients and the systems' SVMs in `shared`."""
    clients, systems = shared
    spaces = [system.settings.score_space(clients.world) for system in systems]
    frames, offsets = task.speech.read(), task.speech.offsets
    world_terms, by_world = np.zeros(len(offsets) - 1), None
    if any(space.ratio for space in spaces):
        world_terms, by_world = spaces[0].world_part(frames, offsets)
    scores = []
    for row, client, tests in task.by_client(clients):
        values, by_client = spaces[0].client_part(client, *pick_utterances(frames, offsets, tests))
        own = np.arange(len(tests))
        for system, space in zip(systems, spaces, strict=True):
            argument = (values + space.ratio * world_terms[tests])[:, None].astype(np.float32)
            parts = space.arranged((argument, own), (by_client, own), (by_world, tests))
            scores.append(system.read(row).scores(parts, system.settings.sphere))
    return np.column_stack([np.concatenate(scores[place :: len(systems)]) for place in range(len(systems))])
