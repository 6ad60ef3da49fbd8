"""Group recordings by voice, or check the speakers that they are listed under.

It needs only a pretrained network, and takes each recording for one person's. Loose recordings get a row each, with
their group. A data directory, or a folder with a folder for each speaker, gets a row for each thing that disagrees:
`mislabelled` for a recording of someone else, `two-people` for a second voice under one id, and `two-ids` for one voice
under two. A recording that cannot be read gets its error, the rest go on, and the exit status is 2.

Example:
  svk group-speakers voicemail/*.wav
  svk group-speakers data/train
"""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.audio.utterances import AudioOptions, read_blocks
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import NoSpeech, UserError, counted, examples
from svkit.extraction.embeddings import NetworkSettings
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import Embedder
from svkit.networks.front_ends import RATE
from svkit.networks.network import Network
from svkit.speakers.commands import AUDIO, FAILED
from svkit.speakers.printing import print_row

if TYPE_CHECKING:
    from svkit.speakers.recordings import Finder

MOST_RECORDINGS = 20_000  # all pairs are compared, which then takes 3 GB


@stage(
    NetworkSettings,
    AUDIO,
    Switch("groups", "Print each recording's group, even if the recordings have speakers.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
    threads=True,
)
def run(
    job: Job, settings: NetworkSettings, audio: list[str], groups: bool, audio_root: Path | None, allow_pipes: bool
) -> str:
    from svkit.diarization.grouping import collection_likeness, findings, group
    from svkit.speakers.recordings import Finder

    recordings = _labelled(Finder(settings.raw, audio_root, allow_pipes, job.warn), audio)
    if len(recordings) > MOST_RECORDINGS:
        raise UserError(
            f"It takes up to {MOST_RECORDINGS:,} recordings, not {len(recordings):,}. Use `svk subset-data`."
        )
    recordings, vectors, seconds = _heard(job, settings, recordings)
    alike = collection_likeness(vectors, seconds)
    names, speakers = np.unique([own.speaker for own in recordings], return_inverse=True)
    if groups or "" in names or len(names) == len(recordings):
        labels = group(alike)
        print_row("recording", "group")
        for recording, label in zip(recordings, labels, strict=True):
            print_row(recording.id, f"voice-{label + 1}")
        return f"{counted(labels.max() + 1, 'voice')} in {counted(len(recordings), 'recording')}"
    found = sorted(findings(alike, speakers), key=lambda own: own.kind)
    print_row("finding", "speaker", "sounds like", "likeness", "recordings")
    for kind, speaker, other, rows, likeness in found:
        ids = (recordings[row].id for row in rows)
        print_row(kind, names[speaker], "-" if other is None else names[other], f"{likeness:.2f}", *ids)
    return f"{counted(len(found), 'finding')} among {counted(len(names), 'speaker')}"


def _labelled(finder: "Finder", audio: list[str]) -> list[Utterance]:
    """A folder that is given alone names the speakers, if most of its recordings are in folders within it."""
    recordings = list({own.id: own for own in finder.recordings(audio)}.values())
    if len(audio) > 1 or recordings[0].speaker:
        return recordings
    inner = [Path(own.source).relative_to(Path(audio[0]).absolute()).parts for own in recordings]
    if 2 * sum(len(parts) > 1 for parts in inner) <= len(inner):
        return recordings
    if loose := [own.id for own, parts in zip(recordings, inner, strict=True) if len(parts) == 1]:
        finder.warn(f"left out {counted(len(loose), 'recording')} in no speaker's folder: {examples(loose)}")
    return [own._replace(speaker=parts[0]) for own, parts in zip(recordings, inner, strict=True) if len(parts) > 1]


def _heard(
    job: Job, settings: NetworkSettings, recordings: list[Utterance]
) -> tuple[list[Utterance], np.ndarray, np.ndarray]:
    """Those that have speech, with their vectors and its seconds."""
    from svkit.speakers.recordings import by_source

    channel = "mix" if settings.channel == "none" else settings.channel
    embedder = Embedder(Network.load(settings.network, settings.front_end))
    shared = embedder, AudioOptions(RATE, channel, settings.raw, upsample=True, streamed=True)
    results = (own for part in job.map(_embed, shared, by_source(recordings), "listening", local=True) for own in part)
    heard, silent = [], []
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, UserError):
            job.note(f"error: {result}")
            job.status = FAILED
        elif result[1]:
            heard.append((recording, *result))
        else:
            silent.append(recording.id)
    if silent:
        job.warn(f"left out {counted(len(silent), 'recording')} without speech: {examples(silent)}")
    if not heard:
        raise NoSpeech("None of the recordings has any speech that could be read.")
    usable, vectors, seconds = zip(*heard, strict=True)
    return list(usable), np.array(vectors), np.array(seconds)


def _embed(shared: tuple[Embedder, AudioOptions], group: list[Utterance]) -> list[tuple[np.ndarray, float] | UserError]:
    from svkit.speakers.recordings import read_each

    embedder, options = shared
    return list(
        read_each(group, options, lambda own, _: embedder.of_blocks(chain.from_iterable(read_blocks([own], options))))
    )
