"""The figures of docs/calibration.md. One clip stands against one, and every population counts the same."""

from collections import defaultdict

import numpy as np
import trials

from svkit.evaluation.false_accepts import ratio_threshold
from svkit.evaluation.metrics import cllr, eer, min_cllr
from svkit.evaluation.roc import roc
from svkit.speakers.decisions import DIFFERENT, SURE

ENROLLED, DRAWS, BOLD = 15, 10, 4.0
LEAST_TRIALS = 20
WORST = 4  # the last figures also get that of the worst population


def measure(ratios, cosines, true, other):
    """The figures of one population, in percent but for Cllr."""
    targets, impostors = ratios[true], ratios[other]
    return {
        "EER": 100 * eer(roc(targets, impostors)),
        "cosine's EER": 100 * eer(roc(cosines[true], cosines[other])),
        "Cllr": cllr(targets, impostors),
        "above min": cllr(targets, impostors) - min_cllr(targets, impostors),
        "true: same": 100 * np.mean(targets >= SURE),
        "true: different": 100 * np.mean(targets <= DIFFERENT),
        "impostors: different": 100 * np.mean(impostors <= DIFFERENT),
        "impostors: same": 100 * np.mean(impostors >= SURE),
        "at 4": 100 * np.mean(impostors >= BOLD),
        "at 1%": 100 * np.mean(impostors >= ratio_threshold(0.01)),
        "at 0.1%": 100 * np.mean(impostors >= ratio_threshold(0.001)),
    }


def scored(back_end, models, tests, enrolled=None):
    """The ratios, the cosines and the two classes of the trials, each as one row."""
    sides = models.placed(back_end.anchors), tests.placed(back_end.anchors)
    company = None if enrolled is None else back_end.company(sides[0], enrolled.placed(back_end.anchors))
    found = back_end.ratios(*sides, company), models.vectors @ tests.vectors.T, *trials.classes(models, tests)
    return [own.ravel() for own in found]


def in_company(back_end, group, count, enrol):
    """As `scored`, pooled over many draws of `count` people. `enrol` says who is then in the folder."""
    rng, draws = np.random.default_rng(0), []
    for _ in range(DRAWS * ENROLLED // count):
        models = trials.one_clip_each(group, count, rng)
        draws.append(scored(back_end, models, group, enrol(models, rng)))
    return [np.concatenate(own) for own in zip(*draws, strict=True)]


def print_figures(back_end, groups):
    clean, rows = [group for group in groups if group.kind == "clean"], defaultdict(list)
    for group in groups:
        cases = {group.kind: scored(back_end, group, group)}
        if group.kind in ("clean", "telephone"):
            cases[f"{group.kind}, 15 enrolled"] = in_company(back_end, group, ENROLLED, lambda own, _: own)
        if group.kind == "clean":
            for name, enrol in {
                "3 people, alone": lambda *_: None,
                "3 people, 12 of other origins": lambda own, rng: trials.mixed(own, clean, 12, rng),
                "3 people, a name for each clip": lambda own, _, group=group: trials.under_many_names(own, group),
            }.items():
                cases[name] = in_company(back_end, group, 3, enrol)
            if group.population == "librispeech":
                cases["LibriSpeech"] = cases["clean"]
        for name, found in cases.items():
            if min(found[2].sum(), found[3].sum()) >= LEAST_TRIALS:
                rows[name].append(measure(*found))
    print("", "populations", *rows["clean"][0], sep="\t")
    for name, own in sorted(rows.items()):
        columns = np.array([list(row.values()) for row in own]).T
        means = [f"{column.mean():.3g}" for column in columns[:-WORST]]
        shares = [f"{column.mean():.2f} ({column.max():.1f})" for column in columns[-WORST:]]
        print(f"{name:30}", len(own), *means, *shares, sep="\t")
    print("In brackets: the worst population.")
