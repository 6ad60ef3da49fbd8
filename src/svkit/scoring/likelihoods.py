"""The two log-likelihoods of a trial: under the client's model and under the world model."""

from collections.abc import Callable

import numpy as np

from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.clients import mean_log_likelihoods, pick_utterances
from svkit.io.clients import Clients
from svkit.scoring.frame_trials import TrialTask

BANK_VALUES = 1 << 24  # adapted means held at a time


def weighed(weights: np.ndarray, own: np.ndarray, is_ratio: bool, world: Callable[[], np.ndarray]) -> np.ndarray:
    """Equation 3, a log p(X | M) − b log p(X | Ω) + c.

    Args:
        weights: a, b and c.
        own: The log-likelihoods under the clients' models.
        is_ratio: Whether the world's is already subtracted from those once, as a bank does it.
        world: Gives the log-likelihoods under the world model, if they are needed.
    """
    a, b, c = weights
    b = b - a * is_ratio
    return np.asarray(a * own + c - b * world() if np.any(b) else a * own + c)


def weighted_scores(shared: tuple[Clients, int, np.ndarray], task: TrialTask) -> np.ndarray:
    """Trials × systems.

    `shared` has the clients, how many Gaussians score a frame for MAP clients, and each system's row (a, b, c).
    """
    (clients, top, weights), frames = shared, task.speech.read()
    own = _adapted_ratios(clients, top, frames, task) if clients.adapted else _own_likelihoods(clients, frames, task)

    def world() -> np.ndarray:
        return mean_log_likelihoods(clients.world, frames, task.speech.offsets)[task.tests, None]

    return weighed(weights.T, own[:, None], clients.adapted, world)


def _adapted_ratios(clients: Clients, top: int, frames: np.ndarray, task: TrialTask) -> np.ndarray:
    ratios = np.empty(len(task.models))
    for trials, _, places, bank in task.blocks(clients, max(1, BANK_VALUES // clients.world.means.size), _bank):
        needed, tests = np.unique(task.tests[trials], return_inverse=True)
        speech = pick_utterances(frames, task.speech.offsets, needed)
        ratios[trials] = mean_log_ratios(bank, *speech, top)[tests, places]
    return ratios


def _bank(clients: Clients, rows: np.ndarray) -> Bank:
    return Bank.of(clients.world, clients.adapted_means(rows))


def _own_likelihoods(clients: Clients, frames: np.ndarray, task: TrialTask) -> np.ndarray:
    offsets = task.speech.offsets
    pairs = task.by_client(clients)
    return np.concatenate([mean_log_likelihoods(gmm, *pick_utterances(frames, offsets, own)) for _, gmm, own in pairs])
