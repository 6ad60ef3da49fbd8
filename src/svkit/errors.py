"""The errors that a user can mend, and the phrases that their messages share."""

from collections.abc import Collection, Iterable
from itertools import islice

MOST_LISTED = 10


class UserError(Exception):
    """A mistake in the input. The message names the file or id, the cause and the remedy."""


class UnreadableAudio(UserError):
    """A recording is missing, damaged, cut short, or no audio at all."""


class NoSpeech(UserError):
    """A recording has no speech, or too little for a decision."""


class SeveralVoices(UserError):
    """One person's speech was needed, and several people speak."""


class UnknownSpeaker(UserError):
    """Nobody is enrolled under a name. The message names no one else, so that a service can pass it on."""


def examples(items: Collection[object], limit: int = 3) -> str:
    """The first few items, as in `a, b, c and 7 more`."""
    shown = ", ".join(str(item) for item in islice(items, limit))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """`1 trial`, `20,800 trials`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The nearest known word as a question; where none is near, all of them or the nearest few."""
    from difflib import get_close_matches

    known = list(known)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    if len(known) <= MOST_LISTED:
        return f"Known: {', '.join(known) or 'none'}."
    return f"The nearest of {len(known):,} known names: {', '.join(get_close_matches(word, known, 4, cutoff=0))}."
