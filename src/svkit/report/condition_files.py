"""Condition files, which sort trials into named sets."""

from operator import itemgetter
from pathlib import Path

import numpy as np

from svkit.errors import UserError, examples
from svkit.io.scores import Side
from svkit.lists.columns import read_partitions
from svkit.lists.rows import read_categories
from svkit.lists.table import Table, Words
from svkit.lists.text import other_spelling, require_one_spelling
from svkit.lists.trials import Trials, sorted_trials

LAYOUT = "model test condition"


def read_conditions(path: Path, trials: Trials, sides: tuple[Side, Side] | None) -> Words:
    """The condition of each of the `trials`, from lines of `model test condition` or `id condition` at `path`.

    The ids are those of the tests, else of the models, else of the models' speakers in `sides`: the first that are
    all there. The conditions of one of NIST's keys are its partitions.
    """
    table = Table.read(path)
    is_key = table.form.width > 3 and table.column("label") is not None and table.column("category") is None
    if is_key or (table.form.width >= 3 and _trial_columns(table)):
        places = _trial_columns(table)
        models, tests, conditions = read_partitions(table) if is_key else itemgetter(*places)(table.columns(places))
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


def _trial_columns(table: Table) -> list[int]:
    """Those of the model, the test and the condition; none for a list of ids."""
    filled = table.form.named
    named = [place for role in ("model", "test") if (place := table.column(role)) is not None]
    if len(named) == 1 and table.column("category") is not None:
        return []
    if len(named) == 2:
        others = [place for place in filled if place not in named]
        filled = named + ([place for place in others if place == table.column("category")] or others)
    return filled if len(filled) == 3 else []
