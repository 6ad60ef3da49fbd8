"""Which column of a key or a score file is which: from its header, or else from what the columns hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from svkit.errors import UserError, suggestion
from svkit.lists.names import LABEL_DIGITS, LABEL_WORDS, is_number, roles_of
from svkit.lists.table import Table, Words

ROLES = ("model", "test", "side", "label", "score", "model-speaker", "test-speaker")
SIDE, GENDER, DECISION = "[ab]", "[mf]", "[tf]"
# bob's CSV: the names that each column has had, best first.
BOB_COLUMNS = {
    "model-speaker": ("bio_ref_subject_id",),
    "model": ("bio_ref_template_id", "bio_ref_reference_id", "bio_ref_subject_id"),
    "test-speaker": ("probe_subject_id",),
    "test": ("probe_template_id", "probe_key", "probe_reference_id", "probe_subject_id"),
    "score": ("score",),
}
NAME_THEM = (
    "Name its columns in a first line, such as 'model test label score', or with --columns model,test,label,score "
    "(- for a column to pass over)."
)
Places = dict[str, int]


@dataclass(frozen=True)
class Columns:
    """A row for each line of the file."""

    models: Words
    tests: Words
    is_target: np.ndarray | None
    scores: np.ndarray | None
    speakers: tuple[Words, Words] | None  # of the models and the tests, in bob's files


def read_columns(table: Table, scored: bool, named: str = "") -> Columns:
    """The trials of a table, line by line.

    Args:
        table: A key or a score file.
        scored: Whether the scores are needed.
        named: The role of each column, with commas, if the user gives them.
    """
    places = _named_by_user(table, named) if named else _named_by_header(table, scored)
    if places is None:
        places, columns = _guessed(table, scored)
    else:
        if not scored:
            places.pop("score", None)
        elif "score" not in places:
            _unclear(table, "no column is named as the score")
        columns = table.columns([place for role, place in places.items() if role != "score"], places.get("score"))
    return _assembled(table, {role: columns[place] for role, place in places.items()})


def has_scores(table: Table) -> bool:
    """Whether a `table` that is given as a key holds scores too."""
    if any(map(roles_of, table.form.header or ())):
        return table.column("score") is not None
    return _score_place(table, False) is not None


def _named_by_user(table: Table, named: str) -> Places:
    roles = named.lower().replace(",", " ").split()
    if unknown := [role for role in roles if role not in (*ROLES, "-")]:
        raise UserError(f"--columns: '{unknown[0]}' is no role of a column. {suggestion(unknown[0], ROLES)}")
    if len(roles) > table.form.width or any(roles.count(role) > 1 for role in ROLES):
        raise UserError(f"--columns must give each role once, to the {table.form.width} columns of {table.path}.")
    if not {"model", "test"} <= set(roles) or ("model-speaker" in roles) != ("test-speaker" in roles):
        raise UserError("--columns needs model and test; and either both model-speaker and test-speaker, or neither.")
    return {role: place for place, role in enumerate(roles) if role != "-"}


def _named_by_header(table: Table, scored: bool) -> Places | None:
    header = ["_".join(name.lower().split()) for name in table.form.header or ()]
    if "probe_subject_id" in header:
        if missing := [names[0] for names in BOB_COLUMNS.values() if not set(names) & set(header)]:
            raise UserError(f"{table.path} has no column '{missing[0]}', which bob's score files have.")
        return {role: header.index(next(n for n in names if n in header)) for role, names in BOB_COLUMNS.items()}
    if not any(map(roles_of, header)):
        return None
    places: Places = {}
    for role in ("label", "score", "side", "model", "test"):
        fitting = [
            place for place, name in enumerate(header) if role in roles_of(name) and place not in places.values()
        ]
        if role == "label":  # 'target' and 'key' are also names for ids
            fitting = [p for p in fitting if header[p] not in ("target", "key", "y") or _mostly(table, p, _is_label)]
        if role == "side":
            fitting = [place for place in fitting if _mostly(table, place, lambda cell: cell.lower() in ("a", "b"))]
        if role == "score":
            fitting = [place for place in fitting if header[place] == "score"] or fitting
        if len(fitting) > 1 and (scored or role != "score"):
            _unclear(table, f"both '{header[fitting[0]]}' and '{header[fitting[1]]}' could be the {role}")
        if fitting:
            places[role] = fitting[0]
    return _completed(table, places, [p for p, name in enumerate(header) if name and not name.startswith("unnamed")])


def _completed(table: Table, places: Places, named: list[int]) -> Places:
    """A column with an unknown name gets a role that is still free, if nothing else could have it."""
    tests: list[tuple[str, Callable[[str], bool]]] = [("score", _is_fraction), ("label", _is_label_word)]
    for role, holds in tests:
        fitting = [place for place in named if place not in places.values() and _mostly(table, place, holds)]
        if role not in places and len(fitting) == 1 and (role == "score" or _says_target(table, fitting[0])):
            places[role] = fitting[0]
    free, missing = [p for p in named if p not in places.values()], [r for r in ("model", "test") if r not in places]
    if len(missing) == 2 and not free and {"label", "score"} <= set(places):
        return places
    if missing and len(free) != len(missing):
        _unclear(table, f"no column is named as the {missing[0]}")
    return places | dict(zip(missing, free, strict=False))


def _guessed(table: Table, scored: bool) -> tuple[Places, dict[int, Words]]:
    score = _score_place(table, scored)
    rest = [place for place in _filled(table) if place != score]
    is_submission = len(rest) > 5 and _mostly(table, rest[-1], lambda cell: cell.lower() in ("t", "f"))
    labelled = next((count for count in (3, 4) if rest[count:] and _mostly(table, rest[count - 1], _is_label_word)), 0)
    rest = rest[-5:] if is_submission and score is not None else rest[: labelled or None]
    if len(rest) > 5:
        _unclear(table, f"its {table.form.width} columns are in no known layout")
    columns = table.columns(rest, score)
    roles = _roles(table, [columns[place] for place in rest], rest, score is not None)
    if scored and "label" not in roles and np.isin(columns[score or 0], (0, 1)).all() and len(rest) == 2 and score == 0:
        raise UserError(f"{table.path} holds labels, where scores are needed. The key comes after the scores.")
    return dict(zip(roles, rest, strict=True)) | ({} if score is None else {"score": score}), columns


def _score_place(table: Table, scored: bool) -> int | None:
    filled = _filled(table)
    numbers = [place for place in filled if _mostly(table, place, is_number)]
    fractions = [place for place in numbers if _mostly(table, place, _is_fraction)]
    labels = [place for place in filled if _mostly(table, place, _is_label)]
    if len(filled) == 2 and len(labels) == 1 == len(fractions):  # no ids
        return fractions[0]
    if len(filled) <= 3:
        if scored and len(filled) == 3 and filled[2] in labels and filled[2] not in numbers:
            raise UserError(f"{table.path} holds labels, where scores are needed. The key comes after the scores.")
        if scored and len(filled) < 3:
            table.refuse([0], "'model test score'")
        return None if not scored else filled[0] if filled[0] in numbers and filled[2] not in numbers else filled[2]
    if filled[2] in numbers and filled[3] in labels and (filled[2] in fractions or filled[3] not in numbers):
        return filled[2]
    if not scored and _mostly(table, filled[2], _is_label_word) and len(fractions) != 1:
        return None
    if len(fractions) > 1 and (scored or not labels):
        _unclear(table, f"both column {fractions[0] + 1} and column {fractions[1] + 1} could be the score")
    if fractions or filled[-1] in numbers:
        return fractions[0] if fractions else filled[-1]
    if scored:
        _unclear(table, "no column holds scores")
    return None


def _roles(table: Table, words: list[Words], places: list[int], scored: bool) -> Sequence[str]:
    """Of the columns beside the score."""

    def is_label(column: int) -> bool:
        return _mostly(table, places[column], _is_label_word) or all(map(_is_label, map(str, words[column].values)))

    if len(words) == 1 and scored:
        return ["label"]
    if len(words) == 2 and words[1].all_match("(non)?target"):
        table.refuse([0], "'model test target|nontarget'", "One of the two ids is missing.")
    if len(words) == 2:
        return ["model", "test"]
    if len(words) >= 4 and words[-1].all_match(DECISION) and scored:  # a NIST submission, with or without a side
        ids = ["model", "test", "side"] if words[-2].all_match(SIDE) else ["model", "test"]
        return [*["-"] * (len(words) - len(ids) - 1), *ids, "-"]
    if len(words) == 3:
        return _three_roles(table, words, [is_label(0), is_label(2)], _mostly(table, places[2], _is_label), scored)
    if len(words) == 4 and words[2].all_match(SIDE) and is_label(3):
        return ["model", "test", "side", "label"]
    if len(words) == 4 and scored and _share_a_value(words[0], words[2]):
        return ["model-speaker", "model", "test-speaker", "test"]
    if len(words) == 4 and words[1].all_match(GENDER) and words[3].all_match(SIDE):  # NIST's index of 2006
        return ["model", "-", "test", "side"]
    if len(words) == 1:
        table.refuse([0], "'model test target|nontarget'")
    return _unclear(table, f"its {table.form.width} columns are in no known layout")


def _three_roles(table: Table, words: list[Words], labels: list[bool], ends_so: bool, scored: bool) -> Sequence[str]:
    first, last = labels
    is_spelt = last and not all(value in LABEL_DIGITS for value in map(str, words[2].values))
    if scored and not is_spelt and (same := _equal_rows(words[0], words[1])).any():
        # In bob's files, equal ids mark the targets. Labels of 0 and 1 would agree with that, and be of both kinds.
        said = _meanings(words[2 if last else 0])
        if not (first or last) or said.min() == said.max() or (not last and len(words[1].values) <= 2):
            return ["model-speaker", "test-speaker", "test"]
        if (said[same] != 1).any():
            _unclear(table, "it could be bob's 'speaker speaker test score', or hold labels of 0 and 1")
    if first and last and not is_spelt:
        _unclear(table, "the labels could be its first or its last field")
    if first and not is_spelt:
        return ["label", "model", "test"]
    if words[2].all_match(SIDE) and (scored or table.form.separator):
        return ["model", "test", "side"]
    if words[1].all_match(GENDER) and words[2].all_match(f".+:{SIDE}"):  # NIST's index of 2008 and 2010
        return ["model", "-", "test"]
    if ends_so or last:
        return ["model", "test", "label"]
    if scored and _share_a_value(words[0], words[1]):
        return ["model-speaker", "test-speaker", "test"]
    if scored:
        _unclear(table, "its 4 columns are in no known layout")
    return ["label", "model", "test"] if table.form.sample[0][0] in LABEL_DIGITS else ["model", "test", "label"]


def _assembled(table: Table, columns: dict) -> Columns:
    for role, words in columns.items():
        if role in ("model", "test", "model-speaker", "test-speaker") and words.values[0] == "":
            table.refuse(np.flatnonzero(words.index == 0), f"an id as the {role}")
    is_target = None
    if "label" in columns:
        meanings = _meanings(columns["label"])
        if meanings.min() < 0:
            expected = "a label (target or nontarget; 1 or 0), as in 'model test target' or '1 model test'"
            table.refuse(np.flatnonzero(meanings < 0), expected, NAME_THEM if meanings[0] < 0 else "")
        is_target = meanings == 1
    if "model-speaker" in columns:
        return _by_speakers(columns, is_target)
    if "model" not in columns:  # each line is a trial of its own
        rows = np.arange(len(columns["label"].index))
        lines = np.char.add("trial-", np.char.zfill((rows + 1).astype(str), len(str(len(rows)))))
        columns |= {"model": Words(np.array(["all"]), np.zeros_like(rows)), "test": Words(lines, rows)}
    models, tests = columns["model"], columns["test"]
    if marked := [name for name in models.values.tolist() if name[0] == "#" and name[1:] in models.values]:
        raise UserError(f"{table.path}: '{marked[0]}' could be an id or a comment. Start a comment with '# '.")
    if (side := columns.get("side")) and not (table.form.header and side.all_match("a")):
        tests = tests.joined(side, lambda name, letter: f"{_stem(name)}_{letter.lower()}")
    elif tests.all_match(rf".+\.sph:{SIDE}"):
        tests = tests.joined(tests, lambda name, _: f"{_stem(name[:-2])}_{name[-1].lower()}")
    return Columns(models, tests, is_target, columns.get("score"), None)


def _by_speakers(columns: dict, is_target: np.ndarray | None) -> Columns:
    """In bob's files every line is a trial, whatever the ids: they may repeat, or be the same for everyone."""
    claimed, true = columns["model-speaker"], columns["test-speaker"]
    models, tests = _of_one_speaker(columns.get("model", claimed), claimed), _of_one_speaker(columns["test"], true)
    pairs = models.index.astype(np.int64) << 32 | tests.index
    order = np.argsort(pairs, kind="stable")
    turns = np.empty(len(pairs), int)
    turns[order] = np.arange(len(pairs)) - np.searchsorted(pairs[order], pairs[order])
    if turns.any():
        tests = tests.joined(Words.of(turns + 1), lambda name, turn: f"{name}~{turn}")
    is_target = _equal_rows(claimed, true) if is_target is None else is_target
    return Columns(models, tests, is_target, columns.get("score"), (claimed, true))


def _of_one_speaker(ids: Words, speakers: Words) -> Words:
    both = speakers.joined(ids, lambda speaker, name: f"{speaker}/{name}")
    return ids if len(both.values) == len(ids.values) else both


def _stem(name: str) -> str:
    return re.sub(r"^.*/|\.(sph|flac|wav)$", "", name, flags=re.IGNORECASE)


def _meanings(labels: Words) -> np.ndarray:
    known = LABEL_WORDS | LABEL_DIGITS
    return np.array([known.get(word.lower(), -1) for word in labels.values.tolist()], np.int8).take(labels.index)


def _equal_rows(first: Words, second: Words) -> np.ndarray:
    numbers = Words.of(np.concatenate([first.values, second.values])).index
    return np.asarray(numbers[first.index] == numbers[len(first.values) :][second.index])


def _share_a_value(first: Words, second: Words) -> bool:
    return bool(len(np.intersect1d(first.values, second.values, assume_unique=True)))


def _filled(table: Table) -> list[int]:
    """The columns, without empty ones and without the row numbers that pandas and R put first."""
    form = table.form
    filled = [place for place, cells in enumerate(zip(*form.sample, strict=True)) if any(cells)]
    if form.header:
        return filled if form.header[0] else filled[1:]
    counts = [row[0] for row in form.sample] == [str(number) for number in range(len(form.sample))]
    return filled[1:] if counts and form.separator and len(form.sample) > 2 and form.width > 3 else filled


def _mostly(table: Table, place: int, holds: Callable[[str], bool]) -> bool:
    """A few faulty lines must not change the layout, or the good lines would get the blame."""
    return 2 * sum(holds(row[place]) for row in table.form.sample) >= len(table.form.sample)


def _says_target(table: Table, place: int) -> bool:
    """A column of true and false may be a system's decisions."""
    return any("target" in row[place].lower() for row in table.form.sample)


def _is_label_word(cell: str) -> bool:
    return cell.lower() in LABEL_WORDS


def _is_label(cell: str) -> bool:
    return cell in LABEL_DIGITS or _is_label_word(cell)


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.lstrip("+-").isdecimal() and cell not in LABEL_DIGITS


def _unclear(table: Table, why: str) -> NoReturn:
    example = " ".join(table.form.sample[0])[:200]
    raise UserError(f"{table.path}: {why}; a line of it is {example!r}. {NAME_THEM}")
