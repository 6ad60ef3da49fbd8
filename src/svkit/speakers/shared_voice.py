"""The one voice that the recordings of an enrolment share.

Each voice is enrolled alone and tried against the others, and those that agree form the speaker. A model of one
recording is weak, so the recordings that are left over are then tried against all of the speaker, and that decides.
"""

from collections.abc import Sequence

import numpy as np

from svkit.diarization.clustering import join
from svkit.diarization.voices import times_of
from svkit.engine.job import Job
from svkit.errors import SeveralVoices, examples
from svkit.speakers.bundles import Bundle
from svkit.speakers.decisions import SURE
from svkit.speakers.listening import Heard

TWO_PEOPLE = -3.2  # a ratio
MOST_COMPARED = 24  # recordings in the first round, whose cost grows with the square of their number
SHOWN = 12
INSIST = "If all is of one person, give --insist."


def shared_voice(
    job: Job, bundle: Bundle, name: str, recordings: Sequence[Sequence[Heard]], earlier: Sequence[Heard]
) -> list[Heard]:
    """The speaker's voice in each of the recordings, or else `SeveralVoices`.

    Args:
        job: Shares out the work.
        bundle: The system that judges.
        name: The speaker's, for messages.
        recordings: The voices of each, without the faint ones.
        earlier: What the speaker is enrolled from already.
    """
    found = {} if earlier else _agreeing(job, bundle, name, recordings)
    odd: dict[str, float] = {}
    while rest := [row for row in range(len(recordings)) if row not in found]:
        known, tests = [*earlier, *found.values()], [own for row in rest for own in recordings[row]]
        ratios = np.split(bundle.compare(job, [known], tests)[0][0], np.cumsum([len(recordings[row]) for row in rest]))
        best = {row: (recordings[row][int(own.argmax())], own.max()) for row, own in zip(rest, ratios, strict=False)}
        limits = {row: 0 if recordings[row][1:] else TWO_PEOPLE for row in rest}  # to choose a voice takes evidence
        odd = {own.name: ratio for row, (own, ratio) in best.items() if ratio < limits[row]}
        # Those that are likely the speaker's may show another sitting, and so clear the odd ones in the next round.
        if not (joining := {row: own for row, (own, ratio) in best.items() if ratio > 0 or not odd}):
            break
        found |= joining
    if odd:
        others = "those enrolled before" if earlier else examples([own.name for own in found.values()], SHOWN)
        raise SeveralVoices(
            f"The recordings for '{name}' seem to be of more than one person: {examples(odd, SHOWN)} "
            f"{'does' if len(odd) == 1 else 'do'} not match {others} (a ratio of {np.mean([*odd.values()]):.1f}). "
            f"Take out those of someone else. {INSIST}"
        )
    return [found[row] for row in range(len(recordings))]


def _agreeing(job: Job, bundle: Bundle, name: str, recordings: Sequence[Sequence[Heard]]) -> dict[int, Heard]:
    """The voice that most of the recordings have, by the row of each that has it."""
    order = sorted(range(len(recordings)), key=lambda row: (recordings[row][0].name, recordings[row][0].digest))
    alone = [row for row in order if len(recordings[row]) == 1]  # no other voice than theirs can be in them all
    sample = (alone or order)[:: -(-len(alone or order) // MOST_COMPARED)]
    rows = np.array([row for row in sample for _ in recordings[row]])
    voices = [own for row in sample for own in recordings[row]]
    if len(voices) == 1:
        return {sample[0]: voices[0]}
    ratios = bundle.compare(job, [[own] for own in voices], voices)[0]
    alike = np.where(rows[:, None] == rows, -np.inf, (ratios + ratios.T) / 2)
    labels = join(alike, np.ones(len(rows)), 0 if alone else SURE)
    sizes = np.bincount(labels)
    if not alone and (sizes == sizes.max()).sum() > 1:
        first = recordings[sample[0]]
        raise SeveralVoices(
            f"It is not clear which voice is '{name}'. {first[0].name} has {times_of([own.voice for own in first])}"
            f"{', and no one voice stands out as shared by the recordings' if len(sample) > 1 else ''}. Add a "
            f"recording of '{name}' alone or with other people, or choose a side with --channel. {INSIST}"
        )
    return {int(rows[index]): voices[index] for index in np.flatnonzero(labels == sizes.argmax())}
