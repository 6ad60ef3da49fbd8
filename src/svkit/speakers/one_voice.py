"""Whether the recordings of an enrolment are of one person.

Each recording is first enrolled alone and tried against the others, which shows where the set would split in two. A
model of one recording is weak, so each part is then enrolled and tried against the other, and that decides.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from svkit.engine.job import Job
from svkit.errors import examples
from svkit.speakers.bundles import Bundle
from svkit.speakers.listening import Heard

MOST_COMPARED = 24  # recordings of a speaker in the first round; further ones are checked in further sets
DOUBT = -0.3  # the ratio between two parts below which the second round is run
LIMIT, LIMIT_FOR_ONE = -0.8, -2.6  # and below which they are then two people: for many odd recordings, and for one
SHOWN = 12

Trials = tuple[Sequence[Sequence[Heard]], Sequence[Heard]]  # enrolments, and the tests that all of them meet
Split = tuple[list[Heard], list[Heard]]  # the recordings that stand for the speaker, and those in doubt


def other_voices(job: Job, bundle: Bundle, speakers: Mapping[str, tuple[list[Heard], list[Heard]]]) -> dict[str, str]:
    """A message for each speaker whose recordings seem to be of several people.

    Args:
        job: Shares out the work.
        bundle: The system that judges.
        speakers: By name, the recordings that are enrolled already and the new ones.
    """
    sets = [(name, own) for name, (earlier, new) in speakers.items() if not earlier for own in _sets(new)]
    alone = _ratios(job, bundle, [([[one] for one in own], own) for _, own in sets])
    splits = [(name, split) for (name, own), ratios in zip(sets, alone, strict=True) if (split := _split(own, ratios))]
    added = [(name, (earlier, new)) for name, (earlier, new) in speakers.items() if earlier]

    trials: list[Trials] = [([main, rest], [*main, *rest]) for _, (main, rest) in splits]
    found = iter(_ratios(job, bundle, trials + [([earlier], new) for _, (earlier, new) in added]))
    messages = {}
    for (name, (main, rest)), ratios in zip(splits, found, strict=False):
        between = np.average(
            [ratios[0, len(main) :].mean(), ratios[1, : len(main)].mean()], weights=[len(main), len(rest)]
        )
        if between < _limit(bundle, len(main), len(rest)):
            messages[name] = _message(name, rest, _names(main), between)
    for (name, (earlier, new)), (ratios,) in zip(added, found, strict=True):
        if len(odd := np.flatnonzero(ratios < _limit(bundle, len(earlier), 1))):
            messages[name] = _message(name, [new[row] for row in odd], "those enrolled before", ratios[odd].mean())
    return messages


def two_groups(similarity: np.ndarray) -> np.ndarray:
    """Which rows of a symmetric matrix of `similarity` are in the larger of two clusters, by average linkage."""
    members = np.eye(len(similarity))
    while len(members) > 2:
        shares = members / members.sum(axis=1, keepdims=True)
        linkage = shares @ similarity @ shares.T
        linkage[np.tril_indices(len(members))] = -np.inf
        kept, joined = np.unravel_index(linkage.argmax(), linkage.shape)
        members[kept] += members[joined]
        members = np.delete(members, joined, axis=0)
    return np.asarray(members[members.sum(axis=1).argmax()] > 0)


def _sets(recordings: list[Heard]) -> list[list[Heard]]:
    """The cost grows with the square of a set's size. Each set is a fair sample, so it has the main voice."""
    ordered, count = sorted(recordings, key=lambda own: (own.name, own.digest)), -(-len(recordings) // MOST_COMPARED)
    return [ordered[start::count] for start in range(count)] if len(ordered) > 1 else []


def _split(recordings: list[Heard], ratios: np.ndarray) -> Split | None:
    """The likeliest two people, unless even models of one recording take them for one."""
    similarity = (ratios + ratios.T) / 2
    main = two_groups(similarity)
    if similarity[np.ix_(main, ~main)].mean() > DOUBT:
        return None
    return [recordings[row] for row in np.flatnonzero(main)], [recordings[row] for row in np.flatnonzero(~main)]


def _limit(bundle: Bundle, main: int, rest: int) -> float:
    """Several recordings that agree against the others are firmer evidence than one."""
    limit = LIMIT + (LIMIT_FOR_ONE - LIMIT) / rest
    # A calibration that ignores the amount of speech is too harsh on models of few recordings.
    return limit if bundle.allows_for_length else limit - 1 - 3 / main


def _ratios(job: Job, bundle: Bundle, trials: Sequence[Trials]) -> list[np.ndarray]:
    """Enrolments × tests for each of the `trials`."""
    return [bundle.compare(job, enrolments, tests)[0] for enrolments, tests in trials]


def _message(name: str, odd: Sequence[Heard], others: str, ratio: float) -> str:
    return (
        f"The recordings for '{name}' seem to be of more than one person: {_names(odd)} "
        f"{'does' if len(odd) == 1 else 'do'} not match {others} (a ratio of {ratio:.1f}). "
        "Take out those of someone else. If all are of one person, give --insist."
    )


def _names(recordings: Sequence[Heard]) -> str:
    return examples([own.name for own in recordings], SHOWN)
