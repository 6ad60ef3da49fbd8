"""Say who spoke when.

It needs only a pretrained network, which is downloaded once. It prints RTTM, with each file's stem as the recording's
name. The speakers of a recording are NAME-1, NAME-2 and so on, in the order in which they first speak. A recording
without speech gets a warning. One that cannot be read gets its error, the rest go on, and the exit status is 2.

Example:
  svk diarize meeting.wav > meeting.rttm
  svk diarize calls --num-speakers 2 --data-dir data/calls --timeline calls.png
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, Location, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.extraction.embeddings import NetworkSettings
from svkit.lists.datadir import DataDir, Utterance
from svkit.lists.prepared import data_files, write_files
from svkit.lists.rttm import Turns, rttm_names, rttm_text
from svkit.networks.embedder import Embedder
from svkit.networks.network import Network
from svkit.report.result_options import image_format, save
from svkit.speakers.commands import AUDIO, FAILED

if TYPE_CHECKING:
    from svkit.diarization.voices import Voice


@dataclass(frozen=True)
class Settings(NetworkSettings):
    num_speakers: int = setting(0, "The number of speakers in each recording; 0 finds it.", minimum=0, maximum=100)


@stage(
    Settings,
    AUDIO,
    Location("data_dir", "Also write a data directory, with a segment for each turn.", option=True),
    WritesFile("timeline", "Also draw the turns, in a .png, .pdf or .svg file.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
    threads=True,
)
def run(
    job: Job,
    settings: Settings,
    audio: list[str],
    data_dir: Path | None,
    timeline: Path | None,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    from svkit.speakers.recordings import Finder

    format_ = timeline and image_format(timeline)
    if data_dir and (data_dir / "wav.scp").exists() and data_dir.resolve() in [Path(own).resolve() for own in audio]:
        raise UserError(f"{data_dir} is both an input and the output. Choose another output.")
    recordings = Finder(settings.raw, audio_root, allow_pipes, job.warn).recordings(audio)
    names, embedder = rttm_names(recordings), Embedder(Network.load(settings.network, settings.front_end))
    results = job.map(_voices, (embedder, settings), recordings, local=True)
    turns: dict[str, Turns] = {}
    segments: list[Utterance] = []
    for name, recording, voices in zip(names, recordings, results, strict=True):
        if isinstance(voices, UserError):
            job.note(f"error: {voices}")
            job.status = FAILED
            continue
        if not voices:
            job.warn(f"no speech was found in {recording.id}, so it has no turns")
        elif len(voices) < settings.num_speakers:
            job.warn(f"{recording.id} has too little speech for more than {counted(len(voices), 'speaker')}")
        named = {f"{name}-{number}": voice for number, voice in enumerate(voices, 1)}
        turns[name] = [(turn.start, turn.end, speaker) for speaker, voice in named.items() for turn in voice.turns]
        segments += _segments(name, recording, named, settings.channel) if data_dir else []
        print(rttm_text({name: turns[name]}), end="", flush=True)
    if data_dir:
        write_files(data_dir, job.stage, data_files(DataDir(sorted(segments))))
    if timeline and format_ and turns:
        save(timeline, _drawn(job, turns, format_))
    speakers = sum(len({speaker for *_, speaker in own}) for own in turns.values())
    return f"{counted(speakers, 'speaker')} in {counted(len(turns), 'recording')}"


def _voices(shared: tuple[Embedder, Settings], recording: Utterance) -> "list[Voice] | UserError":
    from svkit.speakers.diarizing import voices_in

    embedder, settings = shared
    try:
        return voices_in(embedder, recording, settings.num_speakers or None, settings.channel, settings.raw)
    except UserError as error:
        return error


def _segments(name: str, recording: Utterance, voices: "dict[str, Voice]", side: str) -> list[Utterance]:
    """An utterance for each turn. Its id starts with its speaker's, as Kaldi asks."""
    chosen = {"a": 0, "b": 1}.get(side) if recording.channel is None else recording.channel
    return [
        Utterance(
            f"{speaker}-{round(100 * start):08d}" + ("" if channel is None else f"-{channel}"),
            speaker,
            recording.recording if recording.speaker else name,
            recording.source,
            chosen if channel is None else channel,
            round(recording.start + start, 3),
            round(recording.start + end, 3),
        )
        for speaker, voice in voices.items()
        for start, end, channel in voice.turns
    ]


def _drawn(job: Job, turns: dict[str, Turns], format_: str) -> bytes:
    from svkit.report.plots.style import render
    from svkit.report.plots.timeline import MOST_RECORDINGS, timeline_figure

    if len(turns) > MOST_RECORDINGS:
        job.warn(f"the time line shows the first {MOST_RECORDINGS} of the {len(turns):,} recordings")
    return render(timeline_figure(dict(list(turns.items())[:MOST_RECORDINGS])), format_)
