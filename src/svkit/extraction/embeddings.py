"""From a data directory's audio to a pretrained network's vectors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from svkit.audio.utterances import AudioOptions, Survey, read_blocks
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.extraction.frames import plan_tasks
from svkit.extraction.settings import AudioSettings
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import VADS, Embedder
from svkit.networks.front_ends import FRONT_END_HELP, RATE
from svkit.networks.network import PRECISIONS, Network, network_digest
from svkit.networks.sources import DEFAULT, KNOWN

Embed = Callable[[Iterable[np.ndarray]], tuple[np.ndarray, float]]  # as `Embedder.of_blocks`


@dataclass(frozen=True)
class NetworkSettings(AudioSettings):
    network: str = setting(
        DEFAULT, f"An ONNX file, OWNER/REPOSITORY:FILE on the Hugging Face hub, or one of {', '.join(KNOWN)}."
    )
    front_end: str = setting("auto", FRONT_END_HELP)


@dataclass(frozen=True)
class EmbeddingSettings(NetworkSettings):
    precision: str = setting(
        "fast", "`exact` runs the file as it is; `fast` runs a quicker form of it.", choices=PRECISIONS
    )
    vad: str = setting(
        "speech", "`speech` gives the network only the speech, at one level; `none` gives it everything.", choices=VADS
    )

    def watched(self) -> dict[str, str]:
        """The network's file takes part in the up-to-date check."""
        return {"network": network_digest(self.network)}

    def embedder(self, network: Network | None = None) -> Embedder:
        """With the `network` that a bundle holds, or else the one that the settings name."""
        return Embedder(network or Network.load(self.network, self.front_end, self.precision), self.vad)

    def audio_options(self) -> AudioOptions:
        return AudioOptions(RATE, self.channel, self.raw, upsample=True, streamed=True)


def embed_all(
    job: Job, embed: Embed, options: AudioOptions, utterances: list[Utterance], survey: Survey
) -> tuple[np.ndarray, np.ndarray]:
    """The vector and the seconds of speech of each utterance, in their order.

    Args:
        job: shares out the work.
        embed: `Embedder.of_blocks`, or a wrapper round it that can be pickled.
        options: how to read the audio.
        utterances: what to read.
        survey: what `check_audio` found out about them.
    """
    order, bounds = plan_tasks(utterances, survey)
    tasks = [[utterances[row] for row in order[start:stop].tolist()] for start, stop in bounds]
    vectors, seconds = np.zeros((0, 0), np.float32), np.empty(len(utterances))
    for (start, stop), results in zip(bounds, job.map(_embed, (embed, options), tasks, "extracting"), strict=True):
        if start == 0:
            vectors = np.empty((len(utterances), len(results[0][0])), np.float32)
        vectors[order[start:stop]], seconds[order[start:stop]] = zip(*results, strict=True)
    return vectors, seconds


def _embed(shared: tuple[Embed, AudioOptions], utterances: list[Utterance]) -> list[tuple[np.ndarray, float]]:
    embed, options = shared
    return [embed(blocks) for blocks in read_blocks(utterances, options)]
