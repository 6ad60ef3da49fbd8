"""Every decision first tells the voices of a recording apart. Each voice is then heard as a recording of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.diarization.cells import MIXED, Cells
from svkit.diarization.labelling import label_twice, sample_of
from svkit.diarization.voices import LEAST_SECONDS, Voice, voices_of
from svkit.engine.job import Job
from svkit.frontend.speech import FRAMES_A_SECOND, samples_of
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import MARGIN
from svkit.speakers.bundles import Bundle
from svkit.speakers.cepstral_evidence import cepstral_evidence
from svkit.speakers.channels import Channels
from svkit.speakers.decisions import SURE
from svkit.speakers.listening import Heard, Read, Reader, describe, hear
from svkit.speakers.network_evidence import Scan
from svkit.systems.describers import NetworkListener, Signals

MOST_SETTLING = 5  # recordings that settle the doubts about others
DECIDING_RUNS = 40  # two minutes of a voice are heard again alone, and not all of a long recording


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
        lasting = [own for own in usable if own.seconds >= LEAST_SECONDS]
        yield next(filter(foreground, (lasting, usable)), [own for own in checked if own.error][:1])


def foreground(voices: Sequence[Heard]) -> list[Heard]:
    """Those of a recording's `voices` that may decide."""
    return [own for own in voices if not (own.voice and own.voice.faint)]


def settled(voices: Sequence[Heard], tried: Callable[[Sequence[Heard]], tuple[np.ndarray, ...]]) -> list[Heard]:
    """The `voices`, where one that was in doubt gives way to its parts if a speaker is in one and not in another.

    `tried` is `Bundle.ratios`, with all its arguments but the tests.
    """
    found: list[Heard] = []
    for own in voices:
        best = max(tried(own.parts)[0], key=np.max) if own.parts else np.zeros(1)
        found += own.parts if best.max() >= SURE and best.min() < 0 else [own]
    return sorted(found, key=lambda own: own.voice.turns[0].start if own.voice else 0)


def settled_together(job: Job, bundle: Bundle, recordings: Sequence[Sequence[Heard]]) -> list[list[Heard]]:
    """The voices of each of some `recordings` that should share a speaker, `settled` by those of the others."""
    chosen = sorted(range(len(recordings)), key=lambda row: recordings[row][0].digest)[:MOST_SETTLING]

    def by_others(row: int) -> list[Heard]:
        others = [own for other in chosen if other != row for own in foreground(recordings[other])]
        groups = [[part] for own in others for part in own.parts or [own]]
        return settled(recordings[row], partial(bundle.compare, job, groups)) if groups else list(recordings[row])

    return list(map(by_others, range(len(recordings))))


@dataclass(frozen=True)
class _Separator:
    bundle: Bundle
    speakers: int | None

    def __call__(self, reader: Reader, heard: Heard, sound: Channels) -> list[Read]:
        listeners = self.bundle.system.listeners
        network = next((own for own in listeners if isinstance(own, NetworkListener)), None)
        if network is None:
            scan, evidence = None, cepstral_evidence(sound, partial(self._ratios, reader, heard, sound))
        else:
            signals = Signals(list(sound.signals.values()), [sound.rate] * len(sound.signals)).at(network.options)
            streams = ((channel, [signal]) for channel, signal in zip(sound.signals, signals, strict=True))
            scan = Scan.of(network.embedder, streams, sound.powers)
            evidence = scan.evidence()
        cells, length = evidence.cells, len(next(iter(sound.signals.values()))) / sound.rate
        has_vectors = network and len(listeners) == 1 and network.embedder.vad == "speech"

        def read(voice: Voice) -> Read:
            is_all = MIXED in sound.signals and len(voice.cells) == len(cells)  # so it is scored untouched
            if scan and has_vectors:
                vector = scan.vector if is_all else scan.embed(sample_of(voice.cells, DECIDING_RUNS))
                described = self.bundle.system.described(vector, voice.seconds)
                return replace(heard, seconds=voice.seconds, described=described, voice=voice), np.zeros(0), 0
            samples = sound.whole if is_all else _samples(sound, cells, voice.cells)
            return reader.ready(replace(heard, voice=voice), samples, sound.rate)

        def with_parts(voice: Voice) -> Read:
            own, samples, rate = read(voice)
            parts = [] if voice.faint else voices_of(cells[voice.cells], finer[voice.cells], length)
            parts = [part for part in parts if not part.faint and part.seconds >= evidence.least_seconds / 2]
            if len(parts) > 1:
                found = describe(_one_thread(), reader, [read(replace(p, cells=voice.cells[p.cells])) for p in parts])
                own = replace(own, parts=[part for part in found if part.seconds >= self.bundle.least_seconds])
            return own, samples, rate

        labels, finer = label_twice(evidence, self.speakers)
        return list(map(with_parts, voices_of(cells, labels, length))) or [reader.ready(heard, sound.whole, sound.rate)]

    def _ratios(
        self, reader: Reader, heard: Heard, sound: Channels, cells: Cells, groups: list[np.ndarray]
    ) -> np.ndarray:
        """Each group is enrolled, and tried against the others. One that the system cannot hear is no other voice."""
        parts = [reader.ready(heard, _samples(sound, cells, rows), sound.rate) for rows in groups]
        found = describe(_one_thread(), reader, parts)
        rows, ratios = np.flatnonzero([own.seconds for own in found]), np.full((len(groups),) * 2, SURE)
        if len(usable := [found[row] for row in rows]) > 1:
            ratios[np.ix_(rows, rows)] = self.bundle.compare(_one_thread(), [[own] for own in usable], usable)[0]
        return ratios


def _one_thread() -> Job:
    """For the work within one task of the caller's job."""
    return Job("voices", 1, quiet=True)


def _samples(sound: Channels, cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Those of some `rows` of the `cells`, with the pauses beside them."""
    chosen, parts = cells.widened(MARGIN)[rows], []
    for channel, signal in sound.signals.items():
        kept = np.zeros(len(signal) * FRAMES_A_SECOND // sound.rate, bool)
        np.put(kept, chosen[chosen.channels == channel].frames(), True, mode="clip")
        parts.append(samples_of(signal, sound.rate, kept))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
