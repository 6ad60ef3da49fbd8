"""The verdict on each claim of a paper whose two systems have run: the rows of claims.tsv."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean

import numpy as np

from svkit.evaluation.bootstrap import interval
from svkit.evaluation.results import Row
from svkit.report import sweeps, tables
from svkit.report.finding import Finding
from svkit.report.papers import Claim, Paper
from svkit.report.table_forms import Column, ReportTable
from svkit.report.tables import INTERVAL

HOLDS, REVERSED, UNCLEAR = "holds", "reversed", "too close to tell"
IN_WORDS = {"lower": "below 0", "equal": "about 0", "not-higher": "0 or below"}  # where a paper prints no error rate
SIGNED = "{:+z.2f}"


def verdict(finds: str, low: float, high: float, margin: float) -> str:
    """On a claim that `finds` a difference lower, equal or not-higher, if its interval is from `low` to `high`.

    Differences within the `margin` count as equal. A claim is reversed only by an interval that excludes zero.
    """
    holds = {"lower": high < 0, "equal": -margin <= low and high <= margin, "not-higher": high <= margin}[finds]
    contradicted = low > 0 or (finds == "equal" and high < 0)
    return HOLDS if holds else REVERSED if contradicted else UNCLEAR


def claim_rows(papers: Sequence[Paper], findings: Sequence[Finding]) -> list[Row]:
    """A row for each claim of the `papers` that the `findings` can judge; in a sweep, for each choice of settings."""
    labels = ["experiment"] * any(finding.experiment for finding in findings)
    labels += dict.fromkeys(key for finding in findings for key in finding.swept)
    rows = [
        _row(paper, claim, first, second, labels)
        for paper in papers
        for claim in paper.claims
        for first, second in _pairs(claim, findings)
    ]
    return tables.with_cautions(rows, optional=labels)


def claims_table(paper: Paper, rows: Sequence[Row], warnings: Sequence[str]) -> ReportTable:
    """Those of the `rows` that are about a `paper`, with the `warnings` below."""
    own = [row | {"shown": _shown(row["paper_difference"])} for row in rows if row["paper"] == paper.name]
    keys = list(rows[0]) if rows else []
    labels = keys[keys.index("second") + 1 : keys.index("paper_finds")] if keys else []
    columns = [
        *(Column(key, (key,)) for key in ("claim", "section", "first", "second", *labels)),
        Column("paper's Δ", ("shown",)),
        Column("our Δ", ("difference",), SIGNED),
        Column(INTERVAL, ("low", "high"), f"{SIGNED} to {SIGNED}"),
        Column("verdict", ("verdict",)),
    ]
    notes = [
        f"Δ: the first system's EER less the second's, in points. The paper's is on {paper.corpus}. Ours is on these "
        "trials with this experiment's settings, and both systems share the resamples of the speakers.",
        "A claim holds if the whole interval agrees with it, and is reversed if the interval excludes 0 against it. "
        f"Where the paper finds no difference, up to {paper.margin:g} points count as none.",
    ]
    return tables.filled(columns, own, notes, warnings)


def tally(paper: Paper, rows: Sequence[Row]) -> str:
    """A sentence on the verdicts among the `rows` that are about a `paper`; nothing if there are none."""
    counts = Counter(row["verdict"] for row in rows if row["paper"] == paper.name)
    parts = ", ".join(f"{name}: {counts[name]}" for name in (HOLDS, REVERSED, UNCLEAR))
    return f"The claims of {paper.title} (claims.tsv). {parts.capitalize()}." if counts else ""


def _pairs(claim: Claim, findings: Sequence[Finding]) -> Iterator[tuple[list[Finding], list[Finding]]]:
    """The runs of the two systems that share their trials and each key that both sweep. Seeds stay together."""
    for first, second in product(_over_seeds(claim.first, findings), _over_seeds(claim.second, findings)):
        ours, theirs = _conditions(first[0]), _conditions(second[0])
        if all(theirs.get(key, value) == value for key, value in ours.items()):
            yield first, second


def _over_seeds(system: str, findings: Sequence[Finding]) -> list[list[Finding]]:
    groups: dict[tuple, list[Finding]] = {}
    for finding in findings:
        if finding.is_run_of(system):
            groups.setdefault(tuple(_conditions(finding).items()), []).append(finding)
    return list(groups.values())


def _conditions(finding: Finding) -> Row:
    settings = {key: value for key, value in finding.swept.items() if not sweeps.is_seed(key)}
    return {"experiment": finding.experiment, "trials": finding.trials, **settings}


def _row(paper: Paper, claim: Claim, first: list[Finding], second: list[Finding], labels: Sequence[str]) -> Row:
    runs = [*first, *second]
    published = [paper.published[name]["eer"] for name in (claim.first, claim.second) if name in paper.published]
    eers = [fmean(finding.result.eer or 0 for finding in side) for side in (first, second)]
    ends = None
    if all(finding.resampled for finding in runs):
        draws = [np.mean([f.resampled.eer for f in side if f.resampled], axis=0) for side in (first, second)]
        ends = interval((100 * (draws[0] - draws[1])).round(12))
    values = {key: {({"experiment": f.experiment} | f.swept).get(key) for f in runs} - {None} for key in labels}
    return {
        "paper": paper.name,
        "section": claim.section,
        "claim": claim.says,
        "first": claim.first,
        "second": claim.second,
        **{key: own.pop() if len(own) == 1 else None for key, own in values.items()},
        "paper_finds": claim.finds,
        "paper_difference": round(published[0] - published[1], 6) if len(published) == 2 else IN_WORDS[claim.finds],
        "first_eer": eers[0],
        "second_eer": eers[1],
        "difference": eers[0] - eers[1],
        "low": ends[0] if ends else None,
        "high": ends[1] if ends else None,
        "verdict": verdict(claim.finds, *ends, paper.margin) if ends else UNCLEAR,
        **tables.first_cautions([finding.cautions for finding in runs]),
    }


def _shown(difference: object) -> str:
    return difference if isinstance(difference, str) else SIGNED.format(difference)
