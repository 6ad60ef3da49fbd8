"""A bundle and its speakers, loaded once, for any number of decisions."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.blas import one_blas_thread
from svkit.diarization.voices import times_of
from svkit.engine.job import Job
from svkit.engine.parallel import batches, usable_cores
from svkit.engine.settings import definitions
from svkit.errors import SeveralVoices, UserError, examples
from svkit.extraction.settings import AudioSettings
from svkit.io.archive import Archive
from svkit.lists.datadir import Utterance
from svkit.networks.sources import DEFAULT
from svkit.speakers.bundles import Bundle, note_folder
from svkit.speakers.decisions import Answer, Threshold, Verdict
from svkit.speakers.enrolled import Enrolled
from svkit.speakers.enrolment import Enroller, Enrolment
from svkit.speakers.folder import SpeakerFolder, default_folder, speaker_name, speaker_names
from svkit.speakers.listening import BATCH_RECORDINGS, Heard, raise_errors
from svkit.speakers.recordings import Audio, File, Finder
from svkit.speakers.separating import foreground, hear_voices, settled, settled_together
from svkit.speakers.speaker_files import Speaker
from svkit.speakers.store import SpeakerCache
from svkit.systems.system import FittedSystem

BATCH_BYTES = 1 << 26
BATCH_TRIALS = 1 << 20

Several = Audio | Iterable[Audio]  # a path among them may also be a folder or a data directory
Rate = float | str | None  # a share, as 0.001 or '0.1%'


class Recognizer:
    """Enrols speakers and decides on recordings. Threads may share it. A mistake in the input raises `UserError`.

    A recording is a path, the bytes of a file, an open file, a pair (array, rate), or an array with the call's `rate`.
    Floats have a full scale of 1.

    Args:
        bundle: The file from `svk bundle`. It is read whole, and may then change or go.
        speakers: The folder of enrolled speakers; by default, BUNDLE.speakers. What other programs enrol or remove
            there counts from the next call on.
        channel: Of stereo audio: 'a', 'b' or 'mix'. By default, it is the side that the bundle's experiment chose, if
            any. Else channels with voices of their own are heard apart, and others are mixed.
        raw: 'alaw' or 'ulaw' reads files without a header as 8 kHz G.711.
        threads: For the work of one call; by default, all usable cores.
    """

    def __init__(
        self,
        bundle: File | Archive | Bundle,
        speakers: File | None = None,
        *,
        channel: str | None = None,
        raw: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._file: Path | None = None
        if isinstance(bundle, Bundle):
            self.bundle = bundle
        else:  # an archive that is already open comes from a command, which reads only the parts that it needs
            archive = bundle if isinstance(bundle, Archive) else Archive.open(Path(bundle), "bundle").loaded()
            self.bundle, self._file = Bundle.read(archive), archive.path.absolute()
        folder = Path(speakers).absolute() if speakers else self._file and default_folder(self._file)
        self._cache = folder and SpeakerCache(SpeakerFolder(folder), self.bundle.system)
        self._options = _audio_options(self.bundle.system.listeners[0].settings, channel=channel, raw=raw)
        self.finder = Finder(self._options.raw)
        self.job = Job("recognizer", threads or usable_cores(), quiet=True)

    @classmethod
    def from_network(
        cls, network: File = DEFAULT, speakers: File | None = None, *, front_end: str = "auto", **options: str | int
    ) -> Self:
        """With no bundle: the default pretrained network and its shipped calibration.

        Args:
            network: Its name, or its file if you have downloaded it yourself.
            speakers: A folder for enrolled speakers. Only `same` works without one.
            front_end: Who made the network, if its file does not say.
            options: `channel`, `raw` and `threads`, as for a bundle.
        """
        source = network if isinstance(network, str) else Path(network)
        bundle = Bundle.with_shipped_calibration(FittedSystem.of_network(source, front_end))
        return cls(bundle, speakers, **options)  # type: ignore[arg-type]

    def same(
        self,
        first: Audio,
        second: Audio,
        *,
        rate: int | None = None,
        threshold: float | None = None,
        false_accepts: Rate = None,
        insist: bool = False,
    ) -> Verdict:
        """Whether the `first` and the `second` recording are of one person. Their order does not matter.

        The verdict names the first as its speaker, and has the lesser seconds of speech. A recording with several
        voices of like strength raises `SeveralVoices`, unless you `insist` that it is of one person. `rate`,
        `threshold` and `false_accepts` are as in `decide`.
        """
        asked = Threshold.of(threshold, false_accepts)
        recordings = [self.finder.recording(audio, rate) for audio in (first, second)]
        with one_blas_thread():
            raise_errors(pair := [_only_voice(voices) for voices in self._hear(recordings, insist)])
            raise_errors(map(_only_voice, settled_together(self.job, self.bundle, [[own] for own in pair])))
            ratios, scores = self.bundle.compare(self.job, [[own] for own in pair], pair)
        llr, both_ways = float(ratios[0, 1] + ratios[1, 0]) / 2, (scores[0, 1] + scores[1, 0]) / 2
        accepted, seconds = llr >= asked.against(np.array([llr])), min(own.seconds for own in pair)
        unsure = not accepted and asked.doubts(llr)
        return Verdict(pair[0].name, llr, accepted, self._named(both_ways), seconds, unsure=unsure)

    def enroll(
        self,
        speaker: str,
        audio: Several,
        *,
        rate: int | None = None,
        add: bool = False,
        replace: bool = False,
        insist: bool = False,
    ) -> Enrolment:
        """Enrol one speaker.

        Args:
            speaker: A name.
            audio: One recording or several.
            rate: That of arrays which come without one.
            add: Add the recordings to a speaker who is enrolled.
            replace: Start anew if the speaker is enrolled.
            insist: Take all the speech for one person's, even if it seems to be of several.
        """
        speaker = speaker_name(speaker)
        if add:
            self._speakers.folder.require(speaker)
        (done,) = self.enroll_all({speaker: audio}, rate=rate, add=add, replace=replace, insist=insist)
        if done.cause:
            raise done.cause
        return done

    def enroll_all(
        self,
        speakers: Mapping[str, Several] | File,
        *,
        rate: int | None = None,
        add: bool = False,
        replace: bool = False,
        insist: bool = False,
    ) -> list[Enrolment]:
        """Enrol many speakers, which is much quicker than one by one. One who is refused does not stop the rest.

        `speakers` gives the recordings by name, or is a folder with a folder for each, or a data directory. The other
        arguments are those of `enroll`, and `add` also enrols those who are new.
        """
        if isinstance(speakers, Mapping):
            found = {name: self.finder.recordings(audio, rate) for name, audio in speakers.items()}
        else:
            found = self.finder.speakers(Path(speakers))
        names, cache = speaker_names(found), self._speakers
        enroller = Enroller(self.job, self.bundle, cache, self._options, add, replace, insist)
        with one_blas_thread():
            made = iter(enroller.enroll({name: found[text] for text, name in names.items() if isinstance(name, str)}))
        done = [next(made) if isinstance(name, str) else Enrolment(text, cause=name) for text, name in names.items()]
        for own in done:
            if own.silent:
                self.finder.warn(f"'{own.speaker}': left out for having too little speech: {examples(own.silent)}")
            if own.doubt:
                self.finder.warn(f"'{own.speaker}': {own.doubt}")
        if self._file and any(done):
            note_folder(self._file, cache.folder.path)
        return done

    def speakers(self) -> list[Speaker]:
        """The enrolled speakers, sorted by name."""
        return self._speakers.folder.speakers(self.finder.warn)

    def remove(self, *speakers: str) -> None:
        """Delete all that is stored about the `speakers` with these names."""
        self._speakers.folder.remove(speakers)

    def verify(
        self,
        audio: Audio,
        speaker: str,
        *,
        rate: int | None = None,
        threshold: float | None = None,
        false_accepts: Rate = None,
    ) -> Verdict:
        """Whether one recording, `audio`, is of this enrolled `speaker`. The rest is as in `decide`."""
        return self._one(audio, rate, speaker_name(speaker), Threshold.of(threshold, false_accepts), None).verdicts[0]

    def rank(
        self, audio: Audio, *, rate: int | None = None, threshold: float | None = None, false_accepts: Rate = None
    ) -> list[Verdict]:
        """A verdict on `audio` for every speaker, the likeliest first. The rest is as in `decide`."""
        return self._one(audio, rate, None, Threshold.of(threshold, false_accepts), None).verdicts

    def identify(
        self, audio: Audio, *, rate: int | None = None, threshold: float | None = None, false_accepts: Rate = None
    ) -> Answer:
        """Who speaks in `audio`; the answer's `speaker` is None for a stranger. The rest is as in `decide`."""
        return self._one(audio, rate, None, Threshold.of(threshold, false_accepts), 1)

    def decide(
        self,
        audio: Several,
        speaker: str | None = None,
        *,
        rate: int | None = None,
        threshold: float | None = None,
        false_accepts: Rate = None,
        top: int | None = 1,
    ) -> Iterator[Answer]:
        """An answer for each of many recordings, in order. One that cannot be used gets an answer with an `error`.

        Args:
            audio: Recordings, folders and data directories.
            speaker: The one speaker to try; by default, all.
            rate: That of arrays which come without one.
            threshold: Accept from this ratio on. By default it is 1.8 for one speaker, and grows with their number.
            false_accepts: In its place, the share of strangers that may be accepted, as 0.001 or '0.1%'.
            top: How many of the likeliest speakers get a verdict; None for all.
        """
        if top is not None and top < 1:
            raise UserError(f"top is {top}. Give a number from 1, or None for all the speakers.")
        name = None if speaker is None else speaker_name(speaker)
        return self._answers(self.finder.recordings(audio, rate), name, Threshold.of(threshold, false_accepts), top)

    def _one(self, audio: Audio, rate: int | None, name: str | None, threshold: Threshold, top: int | None) -> Answer:
        recording = self.finder.recording(audio, rate)
        with one_blas_thread():
            enrolled = self._enrolled(name)
            (voices,) = self._hear([recording])
            raise_errors(voices)
            return self._scored(enrolled, [voices], threshold, top)[0]

    def _enrolled(self, name: str | None) -> Enrolled:
        return self._speakers.all(self.finder.warn) if name is None else self._speakers.one(name)

    def _answers(
        self, recordings: Sequence[Utterance], name: str | None, threshold: Threshold, top: int | None
    ) -> Iterator[Answer]:
        enrolled = self._enrolled(name)
        smallest = BATCH_BYTES // max(1, min(BATCH_RECORDINGS, BATCH_TRIALS // len(enrolled.names)))
        stream = batches(
            self._hear(recordings), lambda voices: sum(max(smallest, own.size) for own in voices), BATCH_BYTES
        )
        while True:
            with one_blas_thread():  # not while the caller has its turn
                if not (batch := next(stream, None)):
                    return
                answers = iter(self._scored(enrolled, [own for own in batch if not own[0].error], threshold, top))
            for own, *_ in batch:
                yield Answer(own.name, [], np.nan, str(own.error)) if own.error else next(answers)

    def _scored(
        self, enrolled: Enrolled, recordings: list[list[Heard]], threshold: Threshold, top: int | None
    ) -> list[Answer]:
        others = self._speakers.company() if self.bundle.learns else None
        tried = partial(self.bundle.ratios, self.job, enrolled.models, enrolled.speech, others=others)
        recordings = [settled(voices, tried) for voices in recordings]
        if not (tests := [own for voices in recordings for own in voices]):
            return []
        ratios, scores = tried(tests)

        def answer(columns: np.ndarray) -> Answer:
            """Each speaker meets the likeliest of these voices. Each is one more chance for an impostor."""
            best = columns[ratios[:, columns].argmax(axis=1)]
            llrs = ratios[np.arange(len(ratios)), best] - math.log(len(columns))
            least = threshold.against(llrs)
            faint, verdicts = not foreground([tests[columns[0]]]), []
            for row in _likeliest(llrs, top):
                own, llr, named = tests[best[row]], float(llrs[row]), self._named(scores[row, best[row]])
                turns, accepted = own.voice.turns if own.voice else [], llr >= least and not faint
                name, unsure = enrolled.names[row], not accepted and threshold.doubts(llr)
                verdicts.append(Verdict(name, llr, accepted, named, own.seconds, turns, len(columns), unsure))
            return Answer(tests[columns[0]].name, verdicts, least, faint=faint)

        answers = []
        for columns in np.split(np.arange(len(tests)), np.cumsum(list(map(len, recordings[:-1])), dtype=int)):
            voices = list(map(answer, columns[:, None]))
            whole = answer(columns[[not own.faint for own in voices]]) if voices[1:] else voices[0]
            answers.append(replace(whole, voices=voices))
        return answers

    def _hear(self, recordings: Sequence[Utterance], one_person: bool = False) -> Iterator[list[Heard]]:
        return hear_voices(self.job, self.bundle, recordings, self._options, one_person=one_person)

    def _named(self, scores: np.ndarray) -> dict[str, float]:
        return dict(zip(self.bundle.system.names, scores.tolist(), strict=True))

    @property
    def _speakers(self) -> SpeakerCache:
        if not self._cache:
            raise UserError("This recognizer has no folder of speakers. Give it one, as speakers='my.speakers'.")
        return self._cache


def _only_voice(voices: list[Heard]) -> Heard:
    own, *others = foreground(voices)
    if not others:
        return own
    problem = (
        f"{own.name} has {times_of([one.voice for one in (own, *others)])}. Cut out one of them, or choose a side "
        "with --channel. Or enrol a speaker and use `svk verify`, which tries every voice. If it is one person, "
        "give --insist."
    )
    return Heard(own.name, error=SeveralVoices(problem))


def _likeliest(ratios: np.ndarray, top: int | None) -> list[int]:
    rows: list[int] = [int(ratios.argmax())] if top == 1 else np.argsort(-ratios, kind="stable")[:top].tolist()
    return rows


def _audio_options(front_end: AudioSettings, **given: str | None) -> AudioOptions:
    chosen = {}
    for key, value in given.items():
        try:
            chosen[key] = definitions(AudioSettings)[key].parse(value or "none")
        except ValueError as error:
            raise UserError(f"{key}: {error}") from None
    channel, raw = (
        str(getattr(front_end, key) if chosen[key] == "none" else chosen[key]) for key in ("channel", "raw")
    )
    return AudioOptions(channel=str(chosen["channel"]) if channel == "mix" else channel, raw=raw)  # only a user mixes
