"""A network's vectors of degraded copies of utterances."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from svkit.audio.utterances import AudioOptions, check_audio
from svkit.engine.job import Job
from svkit.extraction.embeddings import embed_all
from svkit.frontend.sessions import HARSH, in_random_session
from svkit.frontend.speech import speech_samples
from svkit.lists.datadir import DataDir
from svkit.lists.labels import Labels
from svkit.networks.embedder import Embedder
from svkit.networks.front_ends import RATE

PIECE_SECONDS = (2.0, 6.0)
SEARCHED_SECONDS = 60  # the piece is cut from the speech in so much of an utterance's start
MOST_COPIES = 3  # of one utterance


@dataclass(frozen=True)
class Degrading:
    """An `embedder` that hears a random piece of the speech, in a random session. The `seed` is a list of numbers."""

    embedder: Embedder
    seed: tuple[int, ...]

    def __call__(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, float]:
        start = np.zeros(0, np.float32)
        for block in blocks:  # all are read, since the next utterance may follow in the same file
            if len(start) < SEARCHED_SECONDS * RATE:
                start = np.concatenate([start, block])[: SEARCHED_SECONDS * RATE]
        # The samples seed their own session, so that it does not depend on how the work is shared out.
        rng = np.random.default_rng([*self.seed, zlib.crc32(start.tobytes())])
        speech = start if self.embedder.vad == "none" else speech_samples(start, RATE)
        length = round(RATE * rng.uniform(*PIECE_SECONDS))
        piece = speech[rng.integers(max(0, len(speech) - length) + 1) :][:length]
        return self.embedder(in_random_session(piece, RATE, rng, HARSH))


def rows_to_copy(speech: np.ndarray, copies: int, seed: int) -> list[np.ndarray]:
    """For each round of copying, rows that the mask `speech` marks: `copies` in all, if there are enough.

    No row is taken again before all have been taken. `seed` decides the order.
    """
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(speech))
    rounds = (shuffled[: max(0, copies - number * len(shuffled))] for number in range(MOST_COPIES))
    return [np.sort(rows) for rows in rounds if len(rows)]


def degraded_copies(
    job: Job,
    embedder: Embedder,
    options: AudioOptions,
    data: DataDir,
    rounds: list[np.ndarray],
    seed: int,
    allow_pipes: bool,
) -> Iterator[tuple[np.ndarray, Labels]]:
    """The vectors and labels of each round's copies. A copy in which no speech is found is left out.

    Args:
        job: shares out the work.
        embedder: the network, with its speech detector.
        options: how to read the audio.
        data: the utterances.
        rounds: the rows of `data` that each round copies.
        seed: of the pieces and the sessions.
        allow_pipes: whether the commands in wav.scp may run.
    """
    for number, rows in enumerate(rounds):
        copied = data.subset([data.utterances[row] for row in rows])
        survey = check_audio(copied, options, allow_pipes=allow_pipes)
        vectors, seconds = embed_all(job, Degrading(embedder, (seed, number)), options, copied.utterances, survey)
        yield vectors[seconds > 0], replace(copied.labels(), seconds=seconds)[seconds > 0]
