"""docs/score-space-study.md: the defaults, when spherical normalisation helps, and the argument's bias.

    python -m tests.benchmarks.score_space_findings EXP TRIALS [defaults|bias|sphere|durations ...]

EXP is a recipe's folder in which lr and lr-sph have run, and TRIALS is its trial list. Each client's Gram matrices are
made once, and every variant of the SVM is solved on them. About nine minutes on one core.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from svkit.backend.sequence_svm import Whitening, sphere
from svkit.backend.svm import Margin, solve
from svkit.gmm.clients import mean_log_likelihoods
from svkit.gmm.model import Gmm
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.passes.model_settings import ClientSettings
from svkit.passes.model_settings import SequenceSvmSettings as SvmSettings
from svkit.passes.sequence_archive import StoredSvms
from svkit.vectors.score_space import ScoreSpace
from tests.benchmarks.study import Key, features, joined, print_table, utterances, with_interval

CLIENTS, FLOOR = ClientSettings(), SvmSettings().whitening_floor
OVERSIZED = ClientSettings(gaussians=128, variance_floor=0.01)
USUAL = ("defaults", 1.0, Margin())  # a name, d and the margin
SHORTEST, LONGEST, EQUAL = 10, 300, 85  # frames; log-uniform lengths between the first two average about the third
CONDITIONED = 4  # clients whose Gram matrices' eigenvalues are computed


@dataclass(frozen=True)
class Products:
    """Of whitened vectors. Those of two parts of the vectors add up to those of the whole."""

    gram: np.ndarray  # training × training, positives first
    cross: np.ndarray  # tests × training
    squares: np.ndarray  # of the tests

    @classmethod
    def of(cls, training, tests, floor, space):
        means, variances = training.mean(axis=0), training.var(axis=0)
        whitening = Whitening.of(means, variances, floor**2 * space.block_means(variances))
        training, tests = whitening(training), whitening(tests)
        return cls(
            *(part.astype(float) for part in (training @ training.T, tests @ training.T, np.vecdot(tests, tests)))
        )

    def __add__(self, other):
        return Products(self.gram + other.gram, self.cross + other.cross, self.squares + other.squares)

    def kernels(self, d):
        (radii, extra), (test_radii, _) = sphere(np.diagonal(self.gram), d), sphere(self.squares, d)
        return (self.gram + extra**2) / np.outer(radii, radii), (self.cross + extra**2) / np.outer(test_radii, radii)


def svm_scores(kernels, positives, margin):
    gram, cross = kernels
    dual = solve(gram[:positives], gram[positives:, positives:], margin)
    return cross @ dual.coefficients + dual.bias


class Study:
    def __init__(self, exp, trials):
        self.exp, self.trials = exp, trials
        self.world = Archive.open(Path(exp, "models/ubm.h5")).get(Gmm, "ubm")
        self.background, self.tests = (utterances(features(exp, name)) for name in ("background", "test"))
        enroll = features(exp, "enroll")
        self.enrolments = [enroll.select(rows).utterances() for rows in enroll.models().rows]
        self.space = ScoreSpace(self.world, False, "first")

    def clients(self, key):
        """Each model's enrolment utterances, and the rows of its tests."""
        return [(self.enrolments[model], key.tests[key.models == model]) for model in np.unique(key.models)]

    def train(self, settings, own):
        return settings.trainer(self.world)(np.concatenate(own))

    def gradients(self, gmm, frames):
        return self.space.vectors(gmm, *joined(frames))

    def products(self, training, tests, floor=FLOOR):
        return Products.of(training, tests, floor, self.space)

    def ratios(self, client, frames):
        return np.subtract(*(mean_log_likelihoods(gmm, *joined(frames)) for gmm in (client, self.world)))


def defaults(study):
    """One setting at a time, on the trials within the dev group."""
    key, scores = Key.read(study.exp, study.trials, "dev"), defaultdict(lambda: defaultdict(list))
    cases = [(replace(CLIENTS, variance_floor=floor), FLOOR) for floor in (0.01, 0.1, 0.3, 0.6)]
    cases += [(replace(CLIENTS, gaussians=size), FLOOR) for size in (8, 16, 64)]
    cases += [(CLIENTS, floor) for floor in (0, 1)]
    negatives, tests = (study.gradients(study.world, frames) for frames in (study.background, study.tests))
    for own, rows in study.clients(key):
        training, tried = np.vstack([study.gradients(study.world, own), negatives]), [study.tests[i] for i in rows]
        world = {floor: study.products(training, tests[rows], floor) for floor in {floor for _, floor in cases}}
        for settings, floor in cases:
            client, found = study.train(settings, own), scores[settings.gaussians, settings.variance_floor, floor]
            fisher = study.products(*(study.gradients(client, f) for f in (own + study.background, tried)), floor)
            found["gmm-lr"].append(study.ratios(client, tried))
            for (name, products), (ending, d) in product(
                [("fisher", fisher), ("lr", fisher + world[floor])], [("", None), ("-sph", 1.0)]
            ):
                found[name + ending].append(svm_scores(products.kernels(d), len(own), Margin()))
    print(f"\n{len(key.models):,} trials, {key.is_target.sum()} of them targets")
    print_table(
        ["Gaussians", "Variance floor", "Whitening floor", *found],
        [[*map(str, case), *(key.eer(np.concatenate(s)) for s in found.values())] for case, found in scores.items()],
    )


def cut(frames, lengths):
    """The middle of each utterance."""
    return [x[max(0, len(x) - length) // 2 :][:length] for x, length in zip(frames, lengths, strict=True)]


def spread(frames, rng):
    return cut(frames, np.exp(rng.uniform(np.log(SHORTEST), np.log(LONGEST), len(frames))).astype(int))


def solver_cases():
    yield USUAL
    for c in (10, 1, 0.1):
        yield f"relative C = {c}", 1.0, Margin(c)
    for c in (100, 1, 1e-4):
        yield f"absolute C = {c}", 1.0, Margin(c, relative=False)
    for tolerance in (0.01, 0.3, 1):
        yield f"tolerance {tolerance}", 1.0, Margin(tolerance=tolerance)
    for d in (30, 100, 1000):
        yield f"d = {d}", d, Margin()


def compared(key, plain, sph):
    change = with_interval(key.eer(sph) - key.eer(plain), key.resampled(sph) - key.resampled(plain))
    return key.eer(plain), key.eer(sph), change


def spherical(study):
    """Each condition with and without the sphere, in both spaces, on all the trials."""
    key, scores, conditions = Key.read(study.exp, study.trials), defaultdict(list), defaultdict(list)
    rng, norms = np.random.default_rng(0), defaultdict(list)
    background, tests = (
        {"whole": frames, "equal": cut(frames, [EQUAL] * len(frames)), "spread": spread(frames, rng)}
        for frames in (study.background, study.tests)
    )
    for name, frames in tests.items():
        lengths = [len(x) for x in frames]
        print(f"{name} tests: {np.mean(lengths):.0f} ± {np.std(lengths):.0f} frames, {min(lengths)} to {max(lengths)}")
    world_background, world_tests = (
        {name: study.gradients(study.world, frames) for name, frames in side.items()} for side in (background, tests)
    )

    def both_spaces(client, own, rows, lengths, test_lengths, floor, world=None):
        tried = [tests[name][i] for name in test_lengths for i in rows]
        fisher = study.products(*(study.gradients(client, f) for f in (own + background[lengths], tried)), floor)
        training = np.vstack([study.gradients(study.world, own), world_background[lengths]])
        world = world or study.products(training, np.vstack([world_tests[name][rows] for name in test_lengths]), floor)
        return {"Fisher": fisher, "LR": fisher + world}, world

    def record(names, spaces, own, cases=(USUAL,)):
        for space, products in spaces.items():
            for name, part in zip(names or [USUAL[0]], np.split(products.squares, len(names) or 1), strict=True):
                norms[name, space].append(np.sqrt([np.median(part), np.max(part) / np.median(part)]))
            kernels = {d: products.kernels(d) for d in {None, *(d for _, d, _ in cases)}}
            for (label, d, margin), on in product(cases, (False, True)):
                values = svm_scores(kernels[d if on else None], len(own), margin)
                for name, part in zip(names or [label], np.split(values, len(names) or 1), strict=True):
                    scores[name, space, on].append(part)

    for number, (own, rows) in enumerate(study.clients(key)):
        client, oversized = study.train(CLIENTS, own), study.train(OVERSIZED, own)
        spaces, world = both_spaces(client, own, rows, "whole", ["whole"], FLOOR)
        record([], spaces, own, list(solver_cases()))
        for (space, products), d in product(spaces.items(), (None, 1.0)) if number < CONDITIONED else ():
            values = np.linalg.eigvalsh(products.kernels(d)[0])  # centring leaves the first at about zero
            conditions[space, d].append(values[-1] / values[1])
        record(["oversized clients"], both_spaces(oversized, own, rows, "whole", ["whole"], FLOOR, world)[0], own)
        spaces, world = both_spaces(client, own, rows, "whole", ["whole"], 0)
        record(["no whitening floor"], spaces, own)
        record(["oversized, no floor"], both_spaces(oversized, own, rows, "whole", ["whole"], 0, world)[0], own)
        for lengths in ("equal", "spread"):
            names = [f"{lengths} negatives, {name} tests" for name in ("equal", "spread")]
            record(names, both_spaces(client, own, rows, lengths, ["equal", "spread"], FLOOR)[0], own)

    def cells(name, space):
        return compared(key, *(np.concatenate(scores[name, space, on]) for on in (False, True)))

    names = dict.fromkeys(name for name, *_ in scores)
    header = ["Condition", "fisher", "fisher-sph", "Change", "lr", "lr-sph", "Change"]
    print_table(header, [[name, *cells(name, "Fisher"), *cells(name, "LR")] for name in names])
    print_table(["Space", "d", "Condition number"], [[*case, float(np.median(c))] for case, c in conditions.items()])
    print_table(
        ["Condition", "Space", "Median length of a test vector", "Longest over median"],
        [[*case, *np.median(values, axis=0)] for case, values in norms.items()],
    )
    largest = {name: np.abs(np.concatenate(scores[name, "Fisher", False])).max() for name in names}
    print_table(["Condition", "Largest Fisher score"], [item for item in largest.items() if "oversized" in item[0]])


def durations(study):
    """The recipe's own lr and lr-sph, on tests that are cut shorter and so more alike in length."""
    key, space, table = Key.read(study.exp, study.trials), ScoreSpace(study.world, True, "first"), []
    archives = [Archive.open(Path(study.exp, "models", name, "enroll-svms.h5")) for name in ("lr", "lr-sph")]
    models, systems = np.unique(key.models), [StoredSvms.open(archive) for archive in archives]
    clients = Clients.open(archives[0]).models(models)
    for most in (30, 60, EQUAL, 150, 250, max(map(len, study.tests))):
        tests, scores = cut(study.tests, [most] * len(study.tests)), []
        world = space.world_part(*joined(tests))[1]
        for model, client in zip(models, clients, strict=True):
            rows = key.tests[key.models == model]
            own = space.client_part(client, *joined([tests[i] for i in rows]))[1]
            parts = [(own, np.arange(len(rows))), (world, rows)]
            scores.append([svms.read(model).scores(parts, d) for svms, d in zip(systems, (None, 1.0), strict=True)])
        lengths = [len(x) for x in tests]
        table.append([f"{np.mean(lengths):.0f} ± {np.std(lengths):.0f}", *compared(key, *np.hstack(scores))])
    print_table(["Frames", "lr", "lr-sph", "Change"], table)


def bias(study):
    """The log-likelihood ratio, which the -arg systems append, on each kind of utterance."""
    key, ratios = Key.read(study.exp, study.trials), defaultdict(list)
    for model, (own, rows) in zip(np.unique(key.models), study.clients(key), strict=True):
        client, is_target = study.train(CLIENTS, own), key.is_target[key.models == model]
        values = study.ratios(client, [study.tests[i] for i in rows])
        ratios["enrolment"].append(study.ratios(client, own))
        ratios["target tests"].append(values[is_target])
        ratios["impostor tests"].append(values[~is_target])
    rows = [[name, *np.percentile(np.concatenate(parts), [5, 50, 95])] for name, parts in ratios.items()]
    print_table(["Utterances", "5%", "Median", "95%"], rows)


def main(exp, trials, *chosen):
    study = Study(exp, trials)
    tables = {"defaults": defaults, "bias": bias, "sphere": spherical, "durations": durations}
    for name in chosen or tables:
        tables[name](study)


if __name__ == "__main__":
    main(*sys.argv[1:])
