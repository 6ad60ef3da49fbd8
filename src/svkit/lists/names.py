"""The words that tables use: for their columns in a header, and for the labels of trials."""

import re

TARGET = ("target", "tgt", "known_target", "genuine", "same", "true", "yes")
NONTARGET = ("nontarget", "non-target", "non_target", "imp", "impostor", "imposter", "different", "false", "no")
LABEL_WORDS = dict.fromkeys(TARGET, True) | dict.fromkeys((*NONTARGET, "known_nontarget", "unknown_nontarget"), False)
LABEL_DIGITS = {"1": True, "1.0": True, "+1": True, "0": False, "0.0": False, "-1": False}

_THING = "(id|file(name)?|path|wav|audio|utt(erance)?|seg(ment)?|name|key)"
# Names are compared in lower case, with only their letters and digits. One name may have several roles.
COLUMNS = {
    "model": f"(model|enroll?(ment|ed)?|ref(erence)?|claimed){_THING}{{0,2}}|({_THING}|spk|speaker|sample)[1a]"
    f"|{_THING}enroll?(ment)?",
    "test": f"(test|probe|seg(ment)?|verif(y|ication)|query){_THING}{{0,2}}|({_THING}|spk|speaker|sample)[2b]"
    f"|{_THING}test",
    "side": "side|channel",
    "score": "scores?|llrs?|sim(ilarity)?|cos(ine)?(sim(ilarity)?|score)?|y(score|pred)",
    "label": "labels?|(is)?(target|tgt|genuine)|(target|trial)type|(is)?same(speaker)?|(ground)?truth|y(true)?|key",
    "scored": "(is|trial|tobe)?scored",
    "utterance": "id|(utt(erance)?|rec(ording)?|seg(ment)?)(id|name)?",
    "path": "(file|audio|wav|rel(ative)?)?path|(audio|wav)?file(name)?|wav|audio|recording",
    "speaker": "(spk|speaker|client|subject|person)(id|name)?",
    "session": "(session|sitting|visit|call|video|chapter)(id|name)?",
    "gender": "gender|sex",
    "category": "group|condition|handset",
}
# The columns of a NIST key, from SRE18 on, whose values together make a partition.
PARTITIONS = ("gender", "num_enroll_segs", "phone_num_match", "source_type", "source_type_match", "language_match")


def roles_of(name: str) -> set[str]:
    """What a column with this `name` may hold."""
    plain = re.sub(r"[\W_]", "", name.lower())
    if plain.startswith(("bioref", "probesubject", "probetemplate")):  # bob's, which are read by their exact names
        return {plain}
    return {role for role, pattern in COLUMNS.items() if re.fullmatch(pattern, plain)}


def is_number(text: str) -> bool:
    """Whether `text` is a number, perhaps with a spreadsheet's decimal comma or minus sign."""
    try:
        float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return False
    return "_" not in text


def is_header(row: list[str], following: list[str]) -> bool:
    """Whether the first `row` of a table names its columns. `following` is the row below it, or empty."""
    names = [name for name in row if name]
    if names == [str(number) for number in range(len(names))]:  # pandas, for columns without names
        return len(names) > 2 and not all(cell.isdecimal() for cell in following)
    if names == [f"V{number + 1}" for number in range(len(names))]:  # R, likewise
        return len(names) > 2
    if any(map(is_number, names)):
        return False
    if any(name.lower() in LABEL_WORDS for name in names):  # 'target' is both a label and a name for the labels
        below = [cell for name, cell in zip(row, following, strict=False) if roles_of(name) & {"label", "score"}]
        sides = [name for name in names if _sure_roles(name) & {"model", "test"}]
        return len(sides) > 1 or any(is_number(cell) or cell.lower() in ("true", "false") for cell in below)
    known = [roles for name in names if (roles := _sure_roles(name))]  # one is not enough: an id may be 'test'
    return len(known) > 1 or (len(names) > 2 and any(roles <= {"score", "label"} for roles in known))


def _sure_roles(name: str) -> set[str]:
    """Names such as utt1 and spk_b are also common as ids."""
    return set() if name[-1].lower() in "12ab" else roles_of(name)
