"""Enrolling speakers: checking their recordings, making their models in batches, and storing them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice

from svkit.audio.utterances import AudioOptions
from svkit.diarization.voices import Turn, times_of
from svkit.engine.job import Job
from svkit.engine.parallel import batches
from svkit.errors import NoSpeech, UserError
from svkit.io.archive import Archive
from svkit.lists.datadir import Utterance
from svkit.speakers.bundles import Bundle
from svkit.speakers.decisions import ERROR, UNKNOWN
from svkit.speakers.enrolled import Enrolled
from svkit.speakers.listening import Heard, described, raise_errors
from svkit.speakers.separating import foreground, hear_voices, settled_together
from svkit.speakers.shared_voice import shared_voice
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
    silent: list[str] = field(default_factory=list)  # recordings that were left out, having no speech or too little
    turns: dict[str, list[Turn]] = field(default_factory=dict)  # what was taken of those with other voices too
    doubt: str = ""  # a warning, if the only recording may be of several people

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
    outcome: Enrolment  # once it is stored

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
    known: set[str] = field(default_factory=set)  # those who were enrolled when we began

    def enroll(self, speakers: Mapping[str, Sequence[Utterance]]) -> list[Enrolment]:
        """Enrol each of the `speakers` from their recordings. One that is refused does not stop the rest."""
        if self.add and self.replace:
            raise UserError("--add keeps a speaker's recordings and --replace drops them. Give one of the two.")
        done: dict[str, Enrolment] = {}
        self.known.update(name for name in speakers if self.cache.folder.file_of(name).exists())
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
        stream = hear_voices(self.job, self.bundle, recordings, self.options, one_person=self.insist, label="listening")
        for name, own in wanted.items():
            heard = list(islice(stream, len(own)))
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
        if not (path := self.cache.folder.file_of(name)).exists():  # a removal must not be undone by work under way
            return f"'{name}' was removed during this enrolment, and stays removed." if name in self.known else None
        if self.add or self.replace:
            return None
        return f"'{name}' is enrolled already, in {path}. Give --add to add recordings, or --replace to start anew."

    def _candidate(self, name: str, heard: list[list[Heard]]) -> Candidate:
        """From the voices of each recording."""
        spoken = [voices for voices in heard if not isinstance(voices[0].error, NoSpeech)]
        raise_errors(voices[0] for voices in spoken or heard)
        earlier = self._earlier(name)
        by_name = sorted((voices[0] for voices in spoken), key=lambda own: own.name, reverse=True)
        first = {own.digest: own for own in [*by_name, *earlier]}
        fresh = [voices for voices in spoken if first[voices[0].digest] is voices[0]]
        new, repeated = [voices[0] for voices in fresh], [voices[0].name for voices in spoken if voices not in fresh]
        if fresh and not self.insist:
            fresh = settled_together(self.job, self.bundle, [*fresh, *([own] for own in earlier)])[: len(fresh)]
            new = shared_voice(self.job, self.bundle, name, list(map(foreground, fresh)), earlier)
        if (seconds := sum(own.seconds for own in [*earlier, *new])) < LEAST_SECONDS:
            raise NoSpeech(
                f"Only {seconds:.2f} s of speech was found for '{name}', and enrolling needs {LEAST_SECONDS:g} s. "
                "Give more recordings, or longer ones."
            )
        outcome = Enrolment(
            name,
            {own.name: own.seconds for own in new},
            repeated,
            len(earlier),
            silent=[voices[0].name for voices in heard if voices[0].error],
            turns={
                own.name: own.voice.turns for own, voices in zip(new, fresh, strict=True) if own.voice and voices[1:]
            },
            doubt=_doubt(new[0]) if len(new) == 1 and not earlier else "",
        )
        return Candidate(name, earlier, new, outcome)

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
        changed = [own for own in batch if own.new]
        models = self.bundle.system.enroll(self.job, [described(own.heard) for own in changed]) if changed else {}
        errors = {own.name: self._store(picked(models, [row]), own) for row, own in enumerate(changed)}
        for own in batch:
            yield replace(own.outcome, cause=UserError(error)) if (error := errors.get(own.name)) else own.outcome

    def _store(self, models: Arrays, candidate: Candidate) -> str | None:
        with nullcontext() if self.add else self.cache.folder.locked():
            if not (error := self._taken(candidate.name)):  # another enrolment may have been quicker
                self.stored.append(self.cache.store(candidate.name, models, candidate.heard))
        return error


def _doubt(only: Heard) -> str:
    """No other recording can settle whether the parts of the `only` one are several people."""
    if not only.parts[1:]:
        return ""
    times = times_of([own.voice for own in only.parts])
    return f"{only.name} may have {times}. If so, enrol again from this speaker alone, with --replace."
