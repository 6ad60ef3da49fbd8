"""The two log-likelihoods of a trial: under the client's model and under the world model."""

import numpy as np

from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.clients import mean_log_likelihoods, pick_utterances
from svkit.io.clients import Clients
from svkit.passes.frame_trials import TrialTask

BANK_VALUES = 1 << 24  # adapted means held at a time


def weighted_scores(shared: tuple[Clients, int, np.ndarray], task: TrialTask) -> np.ndarray:
    """Equation 3, a log p(X | M) − b log p(X | Ω) + c, as trials × systems.

    `shared` has the clients, how many Gaussians score a frame for MAP clients, and each system's row (a, b, c).
    """
    clients, top, weights = shared
    (a, b, c), frames, offsets = weights.T, task.speech.read(), task.speech.offsets
    if clients.adapted:  # a bank gives the ratio, in which the world is already subtracted once
        scores, b = a * _adapted_ratios(clients, top, frames, task)[:, None] + c, b - a
    else:
        scores = a * _own_likelihoods(clients, frames, task)[:, None] + c
    return scores - b * mean_log_likelihoods(clients.world, frames, offsets)[task.tests, None] if b.any() else scores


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
