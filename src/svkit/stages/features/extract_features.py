"""Turn a data directory's audio into normalised speech frames.

The order is: cepstra (with RASTA, if asked for), derivatives, speech selection, normalisation. Every header is
checked before the work starts. An utterance without speech is kept, with no frames, and named in a warning.

Example:
  svk extract-features data/enroll exp/features/enroll.h5 --audio-root corpus --type plp
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting, to_values
from svkit.engine.stage import stage
from svkit.errors import counted, examples
from svkit.io.archive import Archive
from svkit.io.audio import AudioOptions, check_audio
from svkit.io.datadir import DataDir
from svkit.io.features import write_features
from svkit.io.writer import Writer
from svkit.stages.features._extraction import extract_all
from svkit.stages.features._settings import AudioSettings, normalize_setting, window_setting

NOT_FRONT_END = ("channel", "raw", "speed")  # frames that differ only in these belong together


@dataclass(frozen=True)
class Settings(AudioSettings):
    speed: float = setting(1.0, "Play the audio this much faster, by resampling.", minimum=0.5, maximum=2)
    sample_rate: int = setting(8000, "Audio above this rate is resampled.", minimum=4000, maximum=96_000)
    type: str = setting(
        "mfcc", "Mel or linear cepstra, or perceptual linear prediction.", choices=("mfcc", "lfcc", "plp")
    )
    frame_ms: float = setting(25.0, "The length of a frame.", minimum=5, maximum=100)
    shift_ms: float = setting(10.0, "The time from one frame to the next.", minimum=5, maximum=100)
    window: str = setting("hamming", "The shape of a frame.", choices=("hamming", "hann", "rectangular"))
    preemphasis: float = setting(0.97, "Not for PLP, which has its equal-loudness curve.", minimum=0, maximum=1)
    fft_size: int = setting(0, "0 is the least power of two that holds a frame.", minimum=0, maximum=16_384)
    filters: int = setting(0, "0 is 26, or for PLP about one a Bark.", minimum=0, maximum=256)
    low_hz: float = setting(0.0, "The lower edge of the filters.", minimum=0)
    high_hz: float = setting(0.0, "Their upper edge; 0 is half the sample rate.", minimum=0)
    rasta: bool = setting(False, "Filter each band's log energy along time.")
    cepstra: int = setting(13, "Coefficients in a frame, counting c0.", minimum=2, maximum=128)
    lifter: int = setting(22, "The length of the sine lifter; 0 for none.", minimum=0)
    energy: bool = setting(True, "Replace c0 by the log of the frame's energy.")
    deltas: int = setting(2, "The highest derivative.", minimum=0, maximum=3)
    delta_width: int = setting(2, "Frames on each side that a derivative uses.", minimum=1, maximum=10)
    vad: str = setting("energy", "The speech detector.", choices=("energy", "mlp", "none"))
    vad_threshold: float = setting(
        0.3, "Where speech starts, from an utterance's noise level (0) to its speech level (1).", minimum=0, maximum=1
    )
    vad_range: float = setting(40.0, "No frame more dB than this below the speech level is speech.", above=0)
    normalize: str = normalize_setting("mean")
    normalize_window: int = window_setting()


@stage(
    Settings,
    ReadsData("data", "a data directory"),
    WritesArchive("feats", "the speech frames of each utterance", kind="features"),
    ReadsArchive("vad_model", "The detector for --vad mlp, from train-vad.", option=True, kinds="vad"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
)
def run(
    job: Job,
    settings: Settings,
    data: DataDir,
    feats: Writer,
    vad_model: Archive | None,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    from svkit.stages.features._design import design_extractor

    extractor = design_extractor(settings, vad_model)
    options = AudioOptions(settings.sample_rate, settings.channel, settings.raw, settings.speed)
    survey = check_audio(data, options, allow_pipes=allow_pipes)

    front_end = {name: value for name, value in to_values(settings).items() if name not in NOT_FRONT_END}
    feats.origin["front end"] = front_end | ({"vad-model": vad_model.digest} if vad_model else {})
    labels = data.labels()
    batches = extract_all(job, extractor, options, data.utterances, survey, feats.path.parent)
    counts = write_features(feats, labels, data.model_pairs(), batches)

    if len(silent := labels.ids[counts == 0]):
        job.warn(f"no speech in {counted(len(silent), 'utterance')}: {examples(silent, 10)}")
    summary = f"{counted(len(labels), 'utterance')}, {counted(counts.sum(), 'frame')} of speech"
    resampled = (survey.rates > settings.sample_rate).sum()
    return summary + (f", {resampled:,} resampled to {settings.sample_rate} Hz" if resampled else "")
