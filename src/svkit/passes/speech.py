"""What training stages do about utterances and speakers without speech."""

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, counted, examples


def warn_silent(job: Job, ids: np.ndarray, silent: np.ndarray, noun: str, source: object) -> None:
    """Name those that training leaves out; it is an error if that is all of them.

    Args:
        job: it shows the warning.
        ids: of the utterances or speakers.
        silent: which of them have no speech.
        noun: what they are, in the singular.
        source: the file that they come from.
    """
    if silent.all():
        raise UserError(f"{source}: no {noun} has any speech. Check the audio and the speech detector.")
    if silent.any():
        job.warn(f"{source}: {counted(int(silent.sum()), noun)} without speech: {examples(ids[silent])}")
