"""NIST SRE 2006 submissions. A test side is the id `stem_a` or `stem_b`, as `svk prepare sre06` names it."""

import re
from pathlib import Path

import numpy as np

from svkit.errors import UserError, examples
from svkit.io.scorelists import ScoreList, score_list, write_columns
from svkit.io.scores import Scores
from svkit.io.table import Table, Words

LAYOUT = "training adaptation test gender model stem a|b t|f score"
FIELDS = len(LAYOUT.split())
SIDE = re.compile(r"(.+)[_:-]([abAB])")


def parse_submission(table: Table) -> ScoreList:
    """The scores; the decisions are not used."""
    *_, models, stems, channels, _, scores = table.columns(LAYOUT, FIELDS - 1)
    if len(wrong := np.flatnonzero(~np.isin(channels.values, list("abAB"))[channels.index])):
        table.refuse(wrong, f"NIST's '{LAYOUT}'")
    sides = Words.of(np.array([f"{stem}_{channel.lower()}" for stem in stems.values for channel in channels.values]))
    tests = sides.rows(stems.index * len(channels.values) + channels.index)
    return score_list(table, models, tests, scores)


def write_submission(path: Path, scores: Scores, threshold: float, conditions: str) -> None:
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
