"""Turn a data directory's audio into normalised speech frames.

Example:
  svk extract-features data/enroll exp/features/enroll.h5 --audio-root corpus
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting, to_values
from svkit.engine.stage import stage
from svkit.errors import counted, examples
from svkit.io.audio import AudioOptions, check_audio, read_utterances
from svkit.io.datadir import DataDir
from svkit.io.features import runs, write_features
from svkit.io.writer import Writer


@dataclass(frozen=True)
class Settings:
    type: str = setting("mfcc", "The kind of cepstra.", choices=("mfcc",))
    sample_rate: int = setting(8000, "Audio above this rate is resampled.", minimum=4000, maximum=96000)
    channel: str = setting(
        "none", "The channel where the lists name none.", choices=("none", "a", "b", "1", "2", "mix")
    )
    raw: str = setting("none", "The coding of files without a header.", choices=("none", "alaw", "ulaw"))
    speed: float = setting(1.0, "Play the audio this much faster.", minimum=0.5, maximum=2)
    frame_ms: float = setting(25.0, "The length of a frame.", minimum=5, maximum=100)
    shift_ms: float = setting(10.0, "The time between frames.", minimum=5, maximum=100)
    filters: int = setting(26, "Bands.", minimum=3, maximum=256)
    low_hz: float = setting(0.0, "The lower edge of the bands.", minimum=0)
    high_hz: float = setting(0.0, "Their upper edge; 0 is half the sample rate.", minimum=0)
    cepstra: int = setting(13, "Coefficients, with c0.", minimum=2, maximum=128)
    deltas: int = setting(2, "The highest derivative.", minimum=0, maximum=3)
    vad: str = setting("energy", "The speech detector.", choices=("energy", "none"))
    vad_threshold: float = setting(
        0.3, "Where speech starts, from the noise level (0) to the speech level (1).", minimum=0, maximum=1
    )
    vad_range: float = setting(40.0, "Frames more dB than this below the speech level are never speech.", above=0)
    normalize: str = setting("mean", "Per utterance.", choices=("none", "mean", "mean-variance"))


def extract(shared: Any, utterances: Any) -> tuple[np.ndarray, np.ndarray]:
    options, extractor = shared
    batch = extractor(list(read_utterances(utterances, options)))
    return batch.frames, batch.counts


@stage(
    Settings,
    ReadsData("data", "a data directory"),
    WritesArchive("feats", "the frames", kind="features"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
)
def run(job: Job, settings: Settings, data: DataDir, feats: Writer, audio_root: object, allow_pipes: bool) -> str:
    from svkit.frontend.extractor import Extractor
    from svkit.frontend.mfcc import mel_bands
    from svkit.frontend.spectrum import Framing

    s = settings
    options = AudioOptions(s.sample_rate, s.channel, s.raw, s.speed)
    survey = check_audio(data, options, allow_pipes=allow_pipes)
    length, shift = round(s.frame_ms * s.sample_rate / 1000), round(s.shift_ms * s.sample_rate / 1000)
    framing = Framing(s.sample_rate, length, shift, 1 << (length - 1).bit_length(), "hamming", 0.97)
    bands = mel_bands(framing, s.filters, s.low_hz, s.high_hz)
    extractor = Extractor(
        framing, bands, s.cepstra, 22, True, s.deltas, 2, s.vad, s.vad_threshold, s.vad_range, s.normalize
    )
    tasks = [data.utterances[a:b] for a, b in runs(np.where(survey.seconds, survey.seconds, 10), 120)]
    feats.origin["front end"] = {k: v for k, v in to_values(s).items() if k not in ("channel", "raw", "speed")}
    labels = data.labels()
    counts = write_features(feats, labels, data.model_pairs(), job.map(extract, (options, extractor), tasks, "audio"))
    if len(silent := labels.ids[counts == 0]):
        job.warn(f"no speech in {counted(len(silent), 'utterance')}: {examples(silent)}")
    return f"{counted(len(labels), 'utterance')}, {counted(counts.sum(), 'frame')} of speech"
