"""Check data directories and the headers of their audio files.

The sample rate, the default channel and the coding of headerless files are those of the config's extract-features
section. No shell command in wav.scp is run.

Example:
  svk validate-data data/enroll data/test --audio-root corpus
"""

from svkit.audio.utterances import check_audio
from svkit.engine.arguments import AUDIO_ROOT, ReadsData
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.lists.datadir import DataDir
from svkit.stages.data._preparation import CheckSettings, audio_options


@stage(CheckSettings, ReadsData("data", "data directories", many=True), AUDIO_ROOT)
def run(job: Job, settings: CheckSettings, data: list[DataDir], **_: object) -> None:
    options = audio_options(job, settings)
    for part in data:
        survey = check_audio(part, options, allow_pipes=True)
        facts = [part.describe(), f"{survey.seconds.sum() / 3600:.2f} hours"]
        if part.model2utt:
            facts.append(counted(len(part.model2utt), "model"))
        if resampled := int((survey.rates > options.sample_rate).sum()):
            facts.append(f"{resampled:,} to be resampled to {options.sample_rate} Hz")
        if commands := sum(utterance.is_pipe for utterance in part.utterances):
            facts.append(f"{commands:,} from shell commands, which were not checked")
        job.note(f"{part.path} is sound: {', '.join(facts)}")
