"""Writing NIST SRE 2006 submissions. A test side is the id `stem_a` or `stem_b`, as `svk prepare sre06` names it."""

import re
from pathlib import Path

import numpy as np

from svkit.errors import UserError, examples
from svkit.io.scores import Scores
from svkit.lists.scorelists import write_columns
from svkit.lists.table import Words

SIDE = re.compile(r"(.+)[_:-]([abAB])")


def write_submission(path: Path, scores: Scores, threshold: float, conditions: str) -> None:
    """Write `scores` to `path`, accepted from the `threshold` up. Each line starts with the `conditions`."""
    matches = {name: SIDE.fullmatch(name) for name in scores.tests.ids.tolist()}
    if wrong := [name for name, match in matches.items() if not match]:
        raise UserError(f"A NIST submission needs test ids that end in _a or _b, unlike {examples(wrong)}.")
    if len(unknown := scores.models.ids[scores.models.genders == ""]):
        raise UserError(f"A NIST submission needs the gender of {examples(unknown)}. Add spk2gender to the enrolment.")
    sides = np.array([f"{match[1]} {match[2].lower()}" for match in matches.values() if match])
    columns = [
        Words(np.array([conditions]), np.zeros(len(scores), np.uint8)),
        Words(scores.models.genders, scores.model_index),
        Words(scores.models.ids, scores.model_index),
        Words(sides, scores.test_index),
        Words(np.array(["f", "t"]), (scores.scores >= threshold).view(np.uint8)),
    ]
    write_columns(path, [*columns, scores.scores])
