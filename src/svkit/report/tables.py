"""What the tables of results hold: their columns, their notes and their cautions."""

from collections.abc import Sequence

from svkit.errors import UserError, examples, suggestion
from svkit.evaluation.bootstrap import LEVEL
from svkit.evaluation.costs import Costs
from svkit.evaluation.results import Row
from svkit.report.table_forms import Column, ReportTable

INTERVAL = f"{LEVEL:.0%} CI"
CAUTIONS = ("caution", "leak", "stale")


def _errors(metric: str, title: str = "miss/FA") -> Column:
    return Column(title, (f"{metric}_misses", f"{metric}_false_alarms"), "{}/{}")


NAMES = (Column("system", ("system",)), Column("condition", ("condition",)))
TRIALS = (Column("targets", ("targets",), "{:,}"), Column("non-targets", ("nontargets",), "{:,}"))
NO_SPEECH = Column("no speech", ("no_speech_targets", "no_speech_nontargets"), "{}/{}")
NO_SPEECH_NOTE = "no speech: target/non-target trials in which a side had none. They rank lowest."
SESSION_NOTE = "By session: the target trials are divided, and each part meets all the non-target trials."
GROUP_NOTE = "A group, such as dev or eval, has the trials whose two speakers are both in it."
STALE = Column("scores", ("stale",), "out of date")
EER = (
    Column("EER %", ("eer",), "{:.2f}"),
    Column(INTERVAL, ("eer_low", "eer_high"), "{:.2f}-{:.2f}"),
    Column("interpolated EER %", ("eer_interpolated",), "{:.2f}"),
    Column("Kaldi EER %", ("eer_kaldi",), "{:.2f}"),
    Column("equalised EER %", ("eer_equalised",), "{:.2f}"),
    _errors("eer"),
)
SESSIONS = (
    Column("other-session EER %", ("other_session_eer",), "{:.2f}"),
    Column("same-session EER %", ("same_session_eer",), "{:.2f}"),
)
MIN_DCF = Column("minDCF", ("min_dcf",), "{:.4f}")
OTHERS = (
    MIN_DCF,
    Column(INTERVAL, ("min_dcf_low", "min_dcf_high"), "{:.3f}-{:.3f}"),
    Column("raw", ("min_dcf_raw",), "{:#.4g}"),
    Column("min Cprimary", ("min_cprimary",), "{:.3f}"),
    Column("act Cprimary*", ("act_cprimary",), "{:.3f}"),
    Column("HTER %", ("hter",), "{:.2f}"),
    Column("minHTER %", ("min_hter",), "{:.2f}"),
    Column("threshold", ("threshold",), "{:.6g}"),
    Column("miss/FA % there", ("threshold_miss_rate", "threshold_false_accept_rate"), "{:.2f}/{:.3g}"),
    Column("minCllr", ("min_cllr",), "{:.3f}"),
    Column("actDCF*", ("act_dcf",), "{:.3f}"),
    Column("Cllr*", ("cllr",), "{:.3f}"),
)
ERROR_COUNTS = (
    *TRIALS,
    _errors("eer", "nearest the EER"),
    _errors("min_dcf", "at minDCF"),
    _errors("hter", "at HTER"),
    _errors("min_hter", "at minHTER"),
    _errors("act_dcf", "at actDCF*"),
)
# By the names that a user chooses them with: a key of results.tsv, or for an interval its figure's key and `_ci`.
COLUMNS = {
    column.keys[0].replace("_low", "_ci"): column
    for column in (*NAMES, *TRIALS, *EER, *SESSIONS, *OTHERS)
    if column.form != "{}/{}"
}
MAIN = ("eer", "eer_ci", "other_session_eer", "same_session_eer", "min_dcf", "min_cprimary", "hter")


def chosen(listing: str, rows: Sequence[Row]) -> list[Column]:
    """The columns of the `rows` that a `listing` with commas names, in its order. The system's is always there."""
    wanted = listing.replace(",", " ").split()
    known = {key: Column(key, (key,), "{:.4g}" if _is_fraction(key, rows) else "{}") for key in rows[0]} | COLUMNS
    if unknown := [name for name in wanted if name not in known]:
        raise UserError(f"latex-columns: results.tsv has no column '{unknown[0]}'. {suggestion(unknown[0], known)}")
    return [known[name] for name in ["system"] * ("system" not in wanted) + wanted]


def _is_fraction(key: str, rows: Sequence[Row]) -> bool:
    return any(isinstance(row[key], float) for row in rows)


def names(keys: Sequence[str]) -> list[Column]:
    """The columns that say what a row is, with one for each of the further `keys`."""
    return [*NAMES, *(Column(key, (key,)) for key in keys)]


def filled(
    columns: Sequence[Column], rows: Sequence[Row], notes: Sequence[str] = (), warnings: Sequence[str] = ()
) -> ReportTable:
    """A table of those `columns` that some of the `rows` have. Scores that are out of date are marked."""
    used = [column for column in (*columns, STALE) if any(row.get(column.keys[0]) is not None for row in rows)]
    return ReportTable(used, rows, notes, warnings)


def cautions(rows: Sequence[Row]) -> list[str]:
    """What to say beside a table, from the CAUTIONS among the columns of its `rows`."""
    texts = [f"Caution: {row['caution']}" for row in rows if row.get("caution")]
    texts += [f"Warning: a leak makes these results look too good: {row['leak']}." for row in rows if row.get("leak")]
    if stale := {row.get("run") or row["system"]: row["stale"] for row in rows if row.get("stale")}:
        texts.append(
            f"Warning: the scores of {examples(stale)} are out of date: {next(iter(stale.values()))}. "
            "Run their systems again before you compare them."
        )
    return list(dict.fromkeys(texts))


def first_cautions(rows: Sequence[Row]) -> Row:
    """The CAUTIONS of a row that stands for all these `rows`."""
    return {key: next((row[key] for row in rows if row[key]), None) for key in CAUTIONS if key in rows[0]}


def with_cautions(rows: Sequence[Row], optional: Sequence[str] = ()) -> list[Row]:
    """The `rows`, without those CAUTIONS and other `optional` columns in which no row has anything."""
    empty = [key for key in (*CAUTIONS, *optional) if not any(row.get(key) for row in rows)]
    return [{key: value for key, value in row.items() if key not in empty} for row in rows]


def results_table(
    rows: Sequence[Row], costs: Costs, remarks: Sequence[str] = (), keys: Sequence[str] = ()
) -> ReportTable:
    """The full table. Trial counts get columns where they differ between rows, and else a note.

    Args:
        rows: As in results.tsv.
        costs: Those that the rows were measured with.
        remarks: Lines to show first below the table.
        keys: Further columns that name a row, such as a sweep's keys.
    """
    priors = " and ".join(f"{at.p_target:g}" for at in costs.at_each_prior())
    weights = "each partition weighs the same" if "eer_equalised" in rows[0] else "the trials are one partition"
    counts = {tuple(column.cell(row) for column in TRIALS) for row in rows}
    silent = any(row[key] for row in rows for key in NO_SPEECH.keys)
    notes = {
        **{remark: bool(remark) for remark in remarks},
        "{} target and {} non-target trials.".format(*min(counts)): len(counts) == 1,
        "EER: on the ROC convex hull. miss/FA: the errors at the threshold where the two rates are nearest.": True,
        SESSION_NOTE: "same_session_eer" in rows[0],
        GROUP_NOTE: any(str(row.get("condition")).startswith("group=") for row in rows),
        NO_SPEECH_NOTE: silent,
        f"DCF: normalised unless raw; {costs}.": True,
        f"Cprimary: the mean DCF at P_target {priors}; {weights}.": "min_cprimary" in rows[0],
        f"{INTERVAL}: from resampling speakers.": any(row["eer_low"] is not None for row in rows),
        "HTER: at a threshold from the other client group.": any(row["hter"] is not None for row in rows),
        "minDCF, minHTER and minCllr: at the best threshold or calibration for these very trials.": True,
        "* Reads scores as log-likelihood ratios, and means little unless they are calibrated.": True,
    }
    columns = [
        *names(keys),
        *(TRIALS if len(counts) > 1 else ()),
        *EER,
        *SESSIONS,
        *([NO_SPEECH] if silent else ()),
        *OTHERS,
    ]
    return filled(columns, rows, [text for text, applies in notes.items() if applies], cautions(rows))


def differences_table(rows: Sequence[Row], costs: Costs, warnings: Sequence[str] = ()) -> ReportTable:
    """The `rows` of a paired test at these `costs`, with any `warnings` below."""
    columns = [
        Column("metric", ("metric",)),
        Column(str(rows[0]["first"]), ("first_value",), "{:.4g}"),
        Column(str(rows[0]["second"]), ("second_value",), "{:.4g}"),
        Column("difference", ("difference",), "{:+.3g}"),
        Column(INTERVAL, ("low", "high"), "{:+.3g} to {:+.3g}"),
        Column("p", ("p",), "{:.3f}"),
        Column("better", ("better",)),
    ]
    notes = [
        f"eer: percent, on the ROC convex hull. min_dcf: normalised; {costs}.",
        f"p: two-sided, from the same resamples of the speakers. A system is called better below {1 - LEVEL:.2f}.",
    ]
    return ReportTable(columns, rows, notes, warnings)
