"""Enrolling speakers: checking their recordings, making their models in batches, and storing them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice

from svkit.audio.utterances import AudioOptions
from svkit.engine.job import Job
from svkit.errors import NoSpeech, UserError
from svkit.io.archive import Archive
from svkit.lists.datadir import Utterance
from svkit.speakers.bundles import Bundle
from svkit.speakers.decisions import ERROR, UNKNOWN
from svkit.speakers.enrolled import Enrolled
from svkit.speakers.listening import Heard, batches, described, hear, raise_errors
from svkit.speakers.one_voice import other_voices
from svkit.speakers.speaker_files import fits, read_heard
from svkit.speakers.store import SpeakerCache, another_bundles
from svkit.systems.describers import Arrays
from svkit.systems.matchers import picked

LEAST_SECONDS = 1.0  # of speech, in all of a speaker's recordings
BATCH_BYTES = 1 << 27
BATCH_SPEAKERS = 256


@dataclass(frozen=True)
class Enrolment:
    """What became of one speaker. It is true unless there is an `error`, after which nothing has changed."""

    speaker: str
    seconds: dict[str, float] = field(default_factory=dict)  # of speech in each new recording
    repeated: list[str] = field(default_factory=list)  # recordings that the speaker had already, and that count once
    earlier: int = 0  # how many recordings the speaker had
    cause: UserError | None = None  # of the error

    @property
    def error(self) -> str | None:
        return None if self.cause is None else str(self.cause)

    def __bool__(self) -> bool:
        return self.error is None


@dataclass(frozen=True)
class Candidate:
    """A speaker whose recordings have been heard."""

    name: str
    earlier: list[Heard]
    new: list[Heard]
    repeated: list[str]

    @property
    def heard(self) -> list[Heard]:
        """In an order that does not depend on how they were given."""
        return sorted([*self.earlier, *self.new], key=lambda own: (own.name, own.digest))


@dataclass(frozen=True)
class Enroller:
    job: Job
    bundle: Bundle
    cache: SpeakerCache
    options: AudioOptions
    add: bool  # to a speaker's earlier recordings
    replace: bool  # an enrolled speaker
    insist: bool  # even if the recordings seem to be of several people
    stored: list[Enrolled] = field(default_factory=list)

    def enroll(self, speakers: Mapping[str, Sequence[Utterance]]) -> list[Enrolment]:
        """Enrol each of the `speakers` from their recordings. One that is refused does not stop the rest."""
        if self.add and self.replace:
            raise UserError("--add keeps a speaker's recordings and --replace drops them. Give one of the two.")
        done: dict[str, Enrolment] = {}
        # Adding reads a speaker and writes it again, and no other enrolment may come between the two.
        with self.cache.folder.locked() if self.add else nullcontext():
            candidates = self._candidates(speakers, done)
            least = BATCH_BYTES // BATCH_SPEAKERS
            for batch in batches(candidates, lambda own: max(least, sum(h.size for h in own.heard)), BATCH_BYTES):
                done |= {own.speaker: own for own in self._enroll(batch)}
        self.cache.index(self.stored)
        return [done[name] for name in speakers]

    def _candidates(
        self, speakers: Mapping[str, Sequence[Utterance]], done: dict[str, Enrolment]
    ) -> Iterator[Candidate]:
        """Those whose recordings are usable. The others go into `done`."""
        done |= {
            name: Enrolment(name, cause=UserError(why))
            for name, own in speakers.items()
            if (why := self._objection(name, own))
        }
        wanted = {name: own for name, own in speakers.items() if name not in done}
        recordings = [recording for own in wanted.values() for recording in own]
        stream = hear(self.job, self.bundle.system, recordings, self.options, "listening")
        for name, own in wanted.items():
            heard = [recording.with_speech(self.bundle.least_seconds) for recording in islice(stream, len(own))]
            try:
                yield self._candidate(name, heard)
            except UserError as error:
                done[name] = Enrolment(name, cause=error)

    def _objection(self, name: str, recordings: Sequence[Utterance]) -> str | None:
        if name in (UNKNOWN, ERROR):
            return f"A speaker cannot be named '{name}', which `svk identify` prints in place of a name."
        if not recordings:
            return f"There is no recording to enrol '{name}' from."
        return self._taken(name)

    def _taken(self, name: str) -> str | None:
        if self.add or self.replace or not (path := self.cache.folder.file_of(name)).exists():
            return None
        return f"'{name}' is enrolled already, in {path}. Give --add to add recordings, or --replace to start anew."

    def _candidate(self, name: str, heard: list[Heard]) -> Candidate:
        raise_errors(heard)
        earlier = self._earlier(name)
        first = {own.digest: own for own in [*sorted(heard, key=lambda own: own.name, reverse=True), *earlier]}
        new = [own for own in heard if first[own.digest] is own]
        if (seconds := sum(own.seconds for own in first.values())) < LEAST_SECONDS:
            raise NoSpeech(
                f"Only {seconds:.2f} s of speech was found for '{name}', and enrolling needs {LEAST_SECONDS:g} s. "
                "Give more recordings, or longer ones."
            )
        return Candidate(name, earlier, new, [own.name for own in heard if own not in new])

    def _earlier(self, name: str) -> list[Heard]:
        if not self.add or not (path := self.cache.folder.file_of(name)).exists():
            return []
        archive = Archive.open(path, "speaker")
        if not fits(archive, self.bundle.system):
            raise another_bundles(archive)
        if (heard := read_heard(archive, self.bundle.system)) is None:
            raise UserError(
                f"'{name}' was enrolled by svkit {archive.svkit_version}, which kept nothing to add to. "
                "Enrol again from all the recordings, with --replace."
            )
        return heard

    def _enroll(self, batch: list[Candidate]) -> Iterator[Enrolment]:
        changed = {own.name: own for own in batch if own.new}
        checked = {} if self.insist else {name: (own.earlier, own.new) for name, own in changed.items()}
        errors = other_voices(self.job, self.bundle, checked)
        accepted = [own for name, own in changed.items() if name not in errors]
        models = self.bundle.system.enroll(self.job, [described(own.heard) for own in accepted]) if accepted else {}
        for row, own in enumerate(accepted):
            if error := self._store(picked(models, [row]), own):
                errors[own.name] = error
        for own in batch:
            seconds = {recording.name: recording.seconds for recording in own.new}
            yield Enrolment(
                own.name,
                seconds,
                own.repeated,
                len(own.earlier),
                UserError(errors[own.name]) if own.name in errors else None,
            )

    def _store(self, models: Arrays, candidate: Candidate) -> str | None:
        with nullcontext() if self.add else self.cache.folder.locked():
            if not (error := self._taken(candidate.name)):  # another enrolment may have been quicker
                self.stored.append(self.cache.store(candidate.name, models, candidate.heard))
        return error
