"""Every decision first tells the voices of a recording apart. Each voice is then heard as a recording of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.diarization.cells import MIXED, Cells
from svkit.diarization.labelling import label_cells, sample_of
from svkit.diarization.voices import Voice, voices_of
from svkit.engine.job import Job
from svkit.frontend.speech import FRAMES_A_SECOND, samples_of
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import MARGIN
from svkit.speakers.bundles import Bundle
from svkit.speakers.cepstral_evidence import cepstral_evidence
from svkit.speakers.channels import Channels
from svkit.speakers.listening import Heard, Read, Reader, describe, hear
from svkit.speakers.network_evidence import Scan
from svkit.systems.describers import NetworkListener, Signals

TWO_PEOPLE = -2.3  # the ratio below which two parts of a recording, or of an enrolment, are not of one person


def hear_voices(
    job: Job,
    bundle: Bundle,
    recordings: Sequence[Utterance],
    options: AudioOptions,
    *,
    one_person: bool = False,
    label: str = "",
) -> Iterator[list[Heard]]:
    """The voices of each recording, in the order in which they first speak. An error stands alone.

    Args:
        job: Shares out the work.
        bundle: Its network or its scores tell the voices apart.
        recordings: What to read.
        options: The channel and the raw coding. With the channel 'none', channels may be heard apart.
        one_person: Take all the speech for one voice, but for what is far fainter than the rest.
        label: As for `hear`.
    """
    separate = _Separator(bundle, 1 if one_person else None)
    for voices in hear(job, bundle.system, recordings, options, label, separate):
        checked = [own.with_speech(bundle.least_seconds) for own in voices]
        usable = [own for own in checked if not own.error]
        yield usable if foreground(usable) else [next(own for own in checked if own.error)]


def foreground(voices: Sequence[Heard]) -> list[Heard]:
    """Those of a recording's `voices` that may decide."""
    return [own for own in voices if not (own.voice and own.voice.faint)]


@dataclass(frozen=True)
class _Separator:
    bundle: Bundle
    speakers: int | None

    def __call__(self, reader: Reader, heard: Heard, sound: Channels) -> list[Read]:
        listeners = self.bundle.system.listeners
        network = next((own for own in listeners if isinstance(own, NetworkListener)), None)
        if network is None:
            scan, evidence = None, cepstral_evidence(sound, partial(self._judge, reader, heard, sound))
        else:
            signals = Signals(list(sound.signals.values()), [sound.rate] * len(sound.signals)).at(network.options)
            streams = ((channel, [signal]) for channel, signal in zip(sound.signals, signals, strict=True))
            scan = Scan.of(network.embedder, streams, sound.powers)
            evidence = scan.evidence()
        length = len(next(iter(sound.signals.values()))) / sound.rate
        if not (voices := voices_of(evidence.cells, label_cells(evidence, self.speakers), length)):
            return [reader.ready(heard, sound.whole, sound.rate)]
        is_all = MIXED in sound.signals and len(voices[0].cells) == len(evidence.cells)  # so it is scored untouched
        if scan and network and len(listeners) == 1 and network.embedder.vad == "speech":
            return [self._embedded(heard, own, scan.vector if is_all else scan.embed(own.cells)) for own in voices]
        cut = [sound.whole if is_all else _samples(sound, evidence.cells, own.cells) for own in voices]
        return [
            reader.ready(replace(heard, voice=own), part, sound.rate) for own, part in zip(voices, cut, strict=True)
        ]

    def _embedded(self, heard: Heard, voice: Voice, vector: np.ndarray) -> Read:
        described = self.bundle.system.described(vector, voice.seconds)
        return replace(heard, seconds=voice.seconds, described=described, voice=voice), np.zeros(0), 0

    def _judge(
        self, reader: Reader, heard: Heard, sound: Channels, cells: Cells, groups: list[np.ndarray]
    ) -> np.ndarray:
        """Each group is enrolled, and tried against the others. One that the system cannot hear is no other voice."""
        job = Job("voices", 1, quiet=True)  # this is one task among those of the caller's job
        parts = [reader.ready(heard, _samples(sound, cells, sample_of(rows)), sound.rate) for rows in groups]
        found = describe(job, reader, parts)
        rows, ratios = np.flatnonzero([own.seconds for own in found]), np.zeros((len(groups), len(groups)))
        if len(usable := [found[row] for row in rows]) > 1:
            ratios[np.ix_(rows, rows)] = self.bundle.compare(job, [[own] for own in usable], usable)[0]
        return np.asarray(1 - (ratios + ratios.T) / 2 / TWO_PEOPLE)


def _samples(sound: Channels, cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Those of some `rows` of the `cells`, with the pauses beside them."""
    chosen, parts = cells.widened(MARGIN)[rows], []
    for channel, signal in sound.signals.items():
        kept = np.zeros(len(signal) * FRAMES_A_SECOND // sound.rate, bool)
        np.put(kept, chosen[chosen.channels == channel].frames(), True, mode="clip")
        parts.append(samples_of(signal, sound.rate, kept))
    return np.concatenate(parts)
