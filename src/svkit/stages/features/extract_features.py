"""Turn a data directory's audio into normalised speech frames.

The order is: cepstra (with RASTA, if asked for), derivatives, speech selection, normalisation. Every header is
checked before the work starts. An utterance without speech is kept, with no frames, and named in a warning.

Example:
  svk extract-features data/enroll exp/features/enroll.h5 --audio-root corpus --type plp
"""

from pathlib import Path

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.engine.stage import stage
from svkit.errors import counted, examples
from svkit.io.archive import Archive
from svkit.io.audio import AudioOptions, check_audio
from svkit.io.datadir import DataDir
from svkit.io.features import write_features
from svkit.io.writer import Writer
from svkit.passes.extraction import extract_all
from svkit.passes.feature_settings import FeatureSettings as Settings

NOT_FRONT_END = ("channel", "raw", "speed")  # frames that differ only in these belong together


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
    from svkit.passes.front_end import design_extractor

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
