"""Condition files, which sort trials into named sets."""

from pathlib import Path

import numpy as np

from svkit.errors import UserError, examples
from svkit.io.scores import Side
from svkit.io.table import Table, Words
from svkit.io.text import other_spelling, read_categories, require_one_spelling
from svkit.io.trials import Trials, sorted_trials

LAYOUT = "model test condition"


def read_conditions(path: Path, trials: Trials, sides: tuple[Side, Side] | None) -> Words:
    """Each trial's condition, from lines of `model test condition` or of `id condition`.

    The ids are those of the tests, else of the models, else of the models' speakers: the first that are all there.
    """
    table = Table.read(path)
    if len(table.first) == 3:
        models, tests, conditions = table.columns(LAYOUT)
        require_one_spelling(conditions.values.tolist(), path)
        listed, order = sorted_trials(models, tests, path)
        return conditions.rows(order).rows(listed.find(trials, path, "the key"))
    listing = read_categories(path, f"id condition' or '{LAYOUT}")
    choices = {"tests": (trials.test_ids, trials.test_index), "models": (trials.model_ids, trials.model_index)}
    if sides:
        choices["speakers"] = sides[0].speakers, trials.model_index
    missing = {}
    for what, (ids, index) in choices.items():
        missing[what] = sorted(set(ids.tolist()) - set(listing))
        if not missing[what]:
            return Words.of(np.array([listing[id_] for id_ in ids.tolist()])).rows(index)
    lacks = "; ".join(f"{what}: {examples(ids)}" for what, ids in missing.items())
    hint = other_spelling([id_ for ids in missing.values() for id_ in ids], listing)
    raise UserError(f"{path} lacks {lacks}. {hint}Give a condition to every test, model or enrolled speaker.")
