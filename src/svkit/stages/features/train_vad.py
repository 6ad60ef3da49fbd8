"""Train the MLP speech detector for `extract-features --vad mlp`.

It learns from the spans in --speech, or else from the frames of which the energy detector is sure. It also hears
each utterance with synthetic noise added, which is what lets it do better than its teacher.

Example:
  svk train-vad data/ubm exp/models/vad.h5 --audio-root corpus
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svkit.audio.utterances import AudioOptions, check_audio, read_utterances
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsData, ReadsFile, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.extraction.settings import MAX_SEED, AudioSettings
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir, Utterance, require_listed
from svkit.lists.text import read_lines

MAX_UTTERANCES = 400
MAX_SAMPLES = 60_000_000  # shared among them: two hours
MAX_EXAMPLES = 200_000

Spans = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Settings(AudioSettings):
    hidden: int = setting(32, "Units in the hidden layer.", minimum=1, maximum=1024)
    passes: int = setting(8, "Passes over the examples.", minimum=1, maximum=1000)
    noisy_copies: int = setting(3, "Copies of each utterance with noise added.", minimum=0, maximum=20)
    seed: int = setting(0, "For the sample, the noise and the first weights.", minimum=0, maximum=MAX_SEED)


@stage(
    Settings,
    ReadsData("data", "data directories", many=True),
    WritesArchive("vad", "the detector", kind="vad"),
    ReadsFile("speech", "Lines of 'utterance start end', in seconds; only these utterances are used.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
    version=2,
)
def run(
    job: Job,
    settings: Settings,
    data: list[DataDir],
    vad: Writer,
    speech: Path | None,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    from svkit.frontend.vad_training import train_detector

    options = AudioOptions(channel=settings.channel, raw=settings.raw)
    pool = sorted((u for directory in data for u in directory.utterances), key=lambda u: (u.id, u.source))
    spans = read_spans(speech, {u.id for u in pool}) if speech else {}
    pool = [u for u in pool if not speech or u.id in spans]
    chosen = [pool[row] for row in np.random.default_rng(settings.seed).permutation(len(pool))[:MAX_UTTERANCES]]
    for directory in data:
        own = list(set(directory.utterances).intersection(chosen))
        check_audio(replace(directory, utterances=sorted(own)), options, allow_pipes=allow_pipes)

    tasks = [(number, utterance, spans.get(utterance.id)) for number, utterance in enumerate(chosen)]
    parts = job.map(make_examples, (settings, options, len(chosen)), tasks, "listening")
    inputs, labels = map(np.concatenate, zip(*parts, strict=True))
    if not 0 < labels.sum() < len(labels):
        raise UserError(
            f"{speech or data[0].path} gives {labels.sum():,} frames of speech and {(1 - labels).sum():,} without. "
            "The detector needs both: give it recordings with pauses."
        )
    detector = train_detector(inputs, labels, settings.hidden, settings.passes, settings.seed)
    vad.put("", detector)
    accuracy = np.mean((detector.log_odds(inputs) > 0) == labels)
    return f"{accuracy:.1%} right on its {len(labels):,} examples from {counted(len(chosen), 'utterance')}"


def make_examples(
    shared: tuple[Settings, AudioOptions, int], task: tuple[int, Utterance, list[tuple[float, float]] | None]
) -> tuple[np.ndarray, np.ndarray]:
    from svkit.frontend import vad_training

    (settings, options, utterances), (number, utterance, spans) = shared, task
    (signal,) = read_utterances([utterance], options)
    return vad_training.examples(
        signal[: MAX_SAMPLES // max(utterances, 10)],
        None if spans is None else np.array(spans),
        settings.noisy_copies,
        MAX_EXAMPLES // utterances,
        np.random.default_rng([settings.seed, number]),
    )


def read_spans(path: Path, known: set[str]) -> Spans:
    spans: Spans = {}
    for number, line in read_lines(path):
        try:
            name, start, end = line.split()
            if not 0 <= float(start) < float(end) < math.inf:
                raise ValueError
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected 'utterance start end', in seconds from the utterance's start and with "
                f"a decimal point; found '{line[:200]}'."
            ) from None
        spans.setdefault(name, []).append((float(start), float(end)))
    require_listed(spans, known, "utterance", path, "DATA")
    if not spans:
        raise UserError(f"{path} lists no speech. Give lines of 'utterance start end'.")
    return spans
