"""Which column of a key or a score file is which: from the user, from its header, or from a layout that has a name."""

from collections.abc import Callable
from typing import NoReturn

from svkit.errors import UserError, suggestion
from svkit.lists.names import LABEL_DIGITS, LABEL_WORDS, is_number, roles_of
from svkit.lists.table import Table

IDS = ("model", "test", "model-speaker", "test-speaker")
ROLES = (*IDS, "side", "label", "score", "scored")
# '-' is any one field, and '...' any number. A 'word' is a label that is spelt out, and a 'test:side' a test.
LAYOUTS = {
    "pairs": "model test",
    "kaldi-key": "model test label",
    "kaldi-sre08-key": "model test word - ...",
    "voxceleb": "label model test",
    "sre06-index": "model gender test side",
    "sre08-index": "model gender test:side",
    "sre12-index": "model test side",
    "sre10-key": "model test side word scored - - - - - - - - -",
    "sre08-key": "model test side label ...",
    "kaldi": "model test score",
    "score-first": "score model test",
    "compute-eer": "score label",
    "speechbrain": "model test label score",
    "wespeaker": "model test score label ...",
    "voxceleb-scores": "label model test score",
    "pasted": "model test word - - score",
    "bob": "model-speaker test-speaker test score",
    "bob-5": "model-speaker model test-speaker test score",
    "sre04-submission": "- - - gender model test decision score",
    "sre06-submission": "... model test side decision score",
    "sre12": "model test side score",
}
# These take nearly any line of their width, so they give way to the others.
LOOSE = ("score-first", "voxceleb-scores", "bob", "bob-5", "sre04-submission")
FIELDS: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys(IDS, lambda cell: cell.lower() not in ("target", "nontarget")),
    "test:side": lambda cell: cell[-2:].lower() in (":a", ":b"),
    "side": lambda cell: cell.lower() in ("a", "b"),
    "gender": lambda cell: cell.lower() in ("m", "f"),
    "decision": lambda cell: cell.lower() in ("t", "f"),
    "scored": lambda cell: cell.lower() in ("y", "n"),
    "word": lambda cell: cell.lower() in LABEL_WORDS,
    "label": lambda cell: cell in LABEL_DIGITS or cell.lower() in LABEL_WORDS,
    "score": is_number,
    "-": lambda cell: True,
}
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


def readings(table: Table, scored: bool, named: str = "") -> dict[str, Places]:
    """The place of each role, for each layout that the first lines of a table fit.

    Args:
        table: A key or a score file.
        scored: Whether the scores are needed.
        named: A layout's name, or the role of each column with commas, if the user gives them.
    """
    known = _named_by_user(table, named) if named else _named_by_header(table, scored)
    if named and scored and "score" not in known:
        unclear(table, "no column is named as the score")
    # A layout supplies what a header leaves open, where the two agree.
    layouts = {} if named else fitting_layouts(table)
    found = {name: own for name, own in layouts.items() if known.items() <= own.items()}
    found = {name: own for name, own in found.items() if ("score" in own if scored else _is_key(own))}
    if named or {"model", "test", *["score"] * scored} <= set(known):
        # Under an unknown name, 'true' may be a system's decision, and only 'target' is surely a label.
        found = {"": next((own for own in found.values() if _says_target(table, own)), known)}
    if "sre10-key" in found:  # it is SRE08's with one more column
        found.pop("sre08-key", None)
    found = found or {"": _usual(table, scored, known)}
    distinct: dict[str, Places] = {}
    for name, own in found.items():
        if (own := {role: place for role, place in own.items() if scored or role != "score"}) not in distinct.values():
            distinct[name] = own
    return distinct


def fitting_layouts(table: Table) -> dict[str, Places]:
    """Those whose fields hold what they should in the first lines of a `table`."""
    fitting = {}
    for name, layout in LAYOUTS.items():
        fields = _laid_out(table, layout)
        if fields and all(_mostly(table, place, FIELDS[field]) for field, place in fields):
            places = _places(fields)
            if "score" not in places or _is_score(table, places):
                fitting[name] = places
    return fitting


def has_scores(table: Table) -> bool:
    """Whether a `table` that is given as a key holds scores too."""
    if any(map(roles_of, table.form.header or ())):
        return table.column("score") is not None
    return any("score" in places and _is_key(places) for places in fitting_layouts(table).values())


def unclear(table: Table, why: str) -> NoReturn:
    """Stop at a `table` whose columns must be named, and say `why`."""
    example = " ".join(table.form.sample[0])[:200]
    raise UserError(f"{table.path}: {why}; a line of it is {example!r}. {NAME_THEM}")


def _is_key(places: Places) -> bool:
    """Whether a layout can be a list of trials. Scores can be one only with their labels."""
    return "score" not in places or "label" in places or "model-speaker" in places


def _is_score(table: Table, places: Places) -> bool:
    """A column of whole numbers is not the score beside an id such as 0.53, and 0 or 1 in front is a label."""
    if _mostly(table, places["score"], _is_fraction):
        return True
    if any(_mostly(table, places[role], _is_fraction) for role in IDS if role in places):
        return False
    return places["score"] > places.get("test", -1) or not _mostly(table, places["score"], FIELDS["label"])


def _laid_out(table: Table, layout: str) -> list[tuple[str, int]]:
    """Each field of a `layout` with its column; nothing if the `table` has another width."""
    columns = _filled(table)
    fields = layout.replace("...", "- " * (len(columns) - len(layout.split()) + 1)).split()
    return list(zip(fields, columns, strict=True)) if len(fields) == len(columns) else []


def _places(fields: list[tuple[str, int]]) -> Places:
    roles = ({"word": "label", "test:side": "test"}.get(field, field) for field, _ in fields)
    return {role: place for role, (_, place) in zip(roles, fields, strict=True) if role in ROLES}


def _usual(table: Table, scored: bool, known: Places) -> Places:
    """For a table that fits no layout: Kaldi's if it has that width, so that its faulty lines are named."""
    if known:
        missing = next(role for role in ("model", "test", "score") if role not in known)
        unclear(table, f"no column is named as the {missing}")
    if scored and any("label" in places for places in fitting_layouts(table).values()):
        raise UserError(f"{table.path} holds labels, where scores are needed. The key comes after the scores.")
    if not (fields := _laid_out(table, LAYOUTS["kaldi" if scored else "kaldi-key"])):
        usual = "'model test score'" if scored else "'model test target|nontarget'"
        table.refuse([0], f"{usual} or another known layout", NAME_THEM)
    return _places(fields)


def _named_by_user(table: Table, named: str) -> Places:
    if layout := LAYOUTS.get(named.lower()):
        if not (fields := _laid_out(table, layout)):
            table.refuse([0], f"'{layout}'")
        return _places(fields)
    roles = named.lower().replace(",", " ").split()
    if unknown := [role for role in roles if role not in (*ROLES, "-")]:
        known = ROLES if len(roles) > 1 else LAYOUTS
        raise UserError(f"--columns: '{unknown[0]}' is no role of a column or layout. {suggestion(unknown[0], known)}")
    if len(roles) > table.form.width or any(roles.count(role) > 1 for role in ROLES):
        raise UserError(f"--columns must give each role once, to the {table.form.width} columns of {table.path}.")
    if not {"model", "test"} <= set(roles) or ("model-speaker" in roles) != ("test-speaker" in roles):
        raise UserError("--columns needs model and test; and either both model-speaker and test-speaker, or neither.")
    return {role: place for place, role in enumerate(roles) if role != "-"}


def _named_by_header(table: Table, scored: bool) -> Places:
    header = ["_".join(name.lower().split()) for name in table.form.header or ()]
    if "probe_subject_id" in header:
        if missing := [names[0] for names in BOB_COLUMNS.values() if not set(names) & set(header)]:
            raise UserError(f"{table.path} has no column '{missing[0]}', which bob's score files have.")
        return {role: header.index(next(n for n in names if n in header)) for role, names in BOB_COLUMNS.items()}
    places: Places = {}
    for role in ("label", "score", "scored", "side", "model", "test"):
        fitting = [p for p, name in enumerate(header) if role in roles_of(name) and p not in places.values()]
        if role in ("label", "side"):  # 'target', 'key' and 'channel' are also names for other things
            is_sure = [header[place] not in ("target", "key", "y") and role == "label" for place in fitting]
            fitting = [p for p, sure in zip(fitting, is_sure, strict=True) if sure or _mostly(table, p, FIELDS[role])]
        if role == "score":
            fitting = [place for place in fitting if header[place] == "score"] or fitting
        if len(fitting) > 1 and (scored or role != "score"):
            unclear(table, f"both '{header[fitting[0]]}' and '{header[fitting[1]]}' could be the {role}")
        if fitting:
            places[role] = fitting[0]
    return places


def _filled(table: Table) -> list[int]:
    """The columns, without empty ones and without the row numbers that pandas and R put first."""
    form, filled = table.form, table.form.filled
    if form.header:
        return filled if form.header[0] else filled[1:]
    counts = [row[0] for row in form.sample] == [str(number) for number in range(len(form.sample))]
    return filled[1:] if counts and form.separator and len(form.sample) > 2 and form.width > 3 else filled


def _mostly(table: Table, place: int, holds: Callable[[str], bool]) -> bool:
    """A few faulty lines must not change the layout, or the good lines would get the blame."""
    return 2 * sum(holds(row[place]) for row in table.form.sample) >= len(table.form.sample)


def _says_target(table: Table, places: Places) -> bool:
    return "label" in places and _mostly(table, places["label"], lambda cell: "target" in cell.lower())


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.lstrip("+-").isdecimal() and cell not in LABEL_DIGITS
