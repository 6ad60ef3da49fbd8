"""Learn how to weigh the client's and the world's log-likelihood.

One SVM serves all clients. A client's own speech scores far too high under its model, so the positives are
cross-validated: each enrolment utterance is scored by a model trained without it. The negatives are background
utterances under the clients' models.

Example:
  svk train-gmm-svm exp/clients.h5 exp/features/enroll.h5 exp/features/background.h5 exp/weights.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.backend.gmm_svm import fit_weights
from svkit.backend.svm import Margin
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import from_values, setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.features import Features, Slice
from svkit.io.writer import Writer
from svkit.training.clients import enrolment_rows, impostor_rows
from svkit.training.settings import ClientSettings
from svkit.training.svm import warn_unconverged

# Three numbers need no more than this.
MAX_CLIENTS = 100
MAX_EXAMPLES = 2000  # of each class
MAX_IMPOSTORS = 100  # for one client


@dataclass(frozen=True)
class Settings:
    folds: int = setting(5, "Folds of each client's enrolment speech.", minimum=2, maximum=100)
    c: float = setting(1.0, "Cost of a margin violation. The classes overlap, and weigh the same.", above=0)
    seed: int = setting(0, "Seed of the folds and of the sample of examples.", minimum=0)


@stage(
    Settings,
    ReadsArchive("clients", "from train-clients", "clients"),
    ReadsArchive("enroll", "the clients' features", "features"),
    ReadsArchive("background", "other speakers' features", "features"),
    WritesArchive("weights", "a, b and c, for score-gmm", "gmm-svm"),
    heavy=True,
)
def run(job: Job, settings: Settings, clients: Archive, enroll: Archive, background: Archive, weights: Writer) -> str:
    models, enrolled, others = Clients.open(clients), Features.open(enroll), Features.open(background)
    own_rows, other_rows = enrolment_rows(job, models, enrolled), impostor_rows(job, models, others)
    rng = np.random.default_rng(settings.seed)
    chosen = _sample(np.flatnonzero([enrolled.frame_counts[rows].sum() > 1 for rows in own_rows]), MAX_CLIENTS, rng)
    if not len(chosen):
        raise UserError(f"{enroll.path}: no model has enough speech to hold some out. Check the speech detector.")
    tasks = []
    for model in chosen:
        usable = other_rows[others.labels.speakers[other_rows] != models.labels.speakers[model]]
        rows = _sample(usable, min(MAX_IMPOSTORS, MAX_EXAMPLES // len(chosen)), rng)
        tasks.append((model, enrolled.select(own_rows[model]), others.select(rows)))
    results = job.map(_examples, (settings, models), tasks, "cross-validating")
    targets, impostors = (_sample(np.vstack(side), MAX_EXAMPLES, rng) for side in zip(*results, strict=True))

    (a, b, c), converged = fit_weights(targets, impostors, Margin(settings.c, balanced=True))
    warn_unconverged(job, np.array([weights.path]), np.array([converged]))
    if a <= 0:
        job.warn(f"a is {a:.3g}: held-out enrolment speech did not score above the impostors. Enrol more speech.")
    weights.put("weights", np.array([a, b, c]))
    return f"a = {a:.3f}, b = {b:.3f}, c = {c:.3f}, from {counted(len(targets) + len(impostors), 'example')}"


def _sample(items: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return items[rng.permutation(len(items)) < size]


def _examples(shared: tuple[Settings, Clients], task: tuple[int, Slice, Slice]) -> tuple[np.ndarray, np.ndarray]:
    """One client's positives and negatives."""
    from svkit.gmm.clients import mean_log_likelihoods
    from svkit.gmm.selection import held_out

    (settings, clients), (model, own, others) = shared, task

    def pairs(client: GMM, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return np.column_stack([mean_log_likelihoods(gmm, frames, offsets) for gmm in (client, clients.world)])

    train = from_values(ClientSettings, clients.archive.settings).trainer(clients.world)
    targets = [pairs(*fold) for fold in held_out(train, own.read(), own.offsets, settings.folds, settings.seed)]
    return np.vstack(targets), pairs(clients.models(np.array([model]))[0], others.read(), others.offsets)
