"""Turn a data directory's audio into normalised speech frames.

It finds the speech, computes cepstra (with RASTA, if asked for) and their derivatives, and normalises them. Every
header is checked before the work starts. An utterance is kept with no frames, and named in a warning, if it has no
speech. A warning also names audio that was resampled up from a much lower rate.

Example:
  svk extract-features data/enroll exp/features/enroll.h5 --audio-root corpus --type plp
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svkit.audio.utterances import check_audio
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.engine.stage import Call, stage
from svkit.engine.together import in_groups
from svkit.errors import UserError, counted, examples
from svkit.extraction.frames import RECORDINGS, FrontEnds, extract_all, warn_left_out
from svkit.extraction.settings import FeatureSettings as Settings
from svkit.io.features import FeatureWriter

# Frames that differ only in these belong together.
NOT_FRONT_END = ("channel", "raw", "speed", "narrow-band", "wideband")


def run_together(runs: Sequence[Call]) -> list[str]:
    """Runs on the same audio decode it once."""
    return in_groups(lambda settings, data, **_: (data.path, settings.audio_options()), _extract)(runs)


@stage(
    Settings,
    RECORDINGS,
    WritesArchive("feats", "the speech frames of each utterance", kind="features"),
    ReadsArchive("vad_model", "The detector for --vad mlp, from train-vad.", option=True, kinds="vad"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
    together=run_together,
)
def run(job: Job, settings: Settings, **arguments: Any) -> str:
    return run_together([(job, settings, arguments)])[0]


def _extract(runs: Sequence[Call]) -> list[str]:
    from svkit.extraction.front_end import design_extractor

    job, settings, given = runs[0]
    data, options = given["data"], settings.audio_options()
    front_ends = FrontEnds([design_extractor(own, arguments["vad_model"]) for _, own, arguments in runs], options)
    warn_left_out(job, data)
    survey = check_audio(data, options, allow_pipes=given["allow_pipes"])
    writers, narrow = [FeatureWriter(arguments["feats"]) for _, _, arguments in runs], []
    for batches in extract_all(job, front_ends, data.utterances, survey, given["feats"].path.parent):
        narrow.append([batch.narrow for batch in batches])
        for writer, batch in zip(writers, batches, strict=True):
            writer.add(batch.frames, batch.counts)

    labels, summaries = data.labels(), []
    resampled = int((survey.rates > options.sample_rate).sum())
    for (job, settings, given), writer, dropped in zip(runs, writers, np.hstack(narrow), strict=True):
        front_end = {name: value for name, value in to_values(settings).items() if name not in NOT_FRONT_END}
        model = given["vad_model"]
        given["feats"].origin["front end"] = front_end | ({"vad-model": model.digest} if model else {})
        counts = writer.finish(labels, data.model_pairs())
        _report_unused(job, settings, labels.ids, counts, dropped)
        summary = f"{counted(len(labels), 'utterance')}, {counted(counts.sum(), 'frame')} of speech"
        summaries.append(summary + (f", {resampled:,} resampled to {options.sample_rate} Hz" if resampled else ""))
    return summaries


def _report_unused(job: Job, settings: Settings, ids: np.ndarray, counts: np.ndarray, narrow: np.ndarray) -> None:
    if narrow.any():
        problem = (
            f"{counted(narrow.sum(), 'utterance')} at {settings.sample_rate} Hz had been resampled up from a much "
            f"lower rate: {examples(ids[narrow], 10)}."
        )
        if narrow.mean() > 0.5:
            raise UserError(f"{problem} Lower the setting sample-rate.")
        outcome = "They get no frames" if settings.narrow_band == "drop" else "Expect more errors in their trials"
        job.warn(f"{problem} {outcome}, unless you lower the setting sample-rate.")
    job.warn_no_speech(ids[(counts == 0) & ~(narrow & (settings.narrow_band == "drop"))])
