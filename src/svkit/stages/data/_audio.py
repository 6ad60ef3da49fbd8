"""The data stages read audio as extract-features will."""

from svkit.engine.job import Job
from svkit.io.audio import AudioOptions


def audio_options(job: Job) -> AudioOptions:
    from svkit.engine.config import read_config

    values = read_config(job.config).values("extract-features", job.system)
    return AudioOptions(values["sample-rate"], values["channel"], values["raw"], values["speed"])
