"""Whole recipes on all cores, against the same recipes of another checkout.

    python -m tests.benchmarks.recipes WORK... [--against CHECKOUT] [--corpus DIR] [--systems LIST] [--scale X]

WORK is `demo`, `custom` (which takes --corpus and --systems), `nist06` or `polyvar`. The last two run on synthetic
corpora of the papers' sizes, times --scale. At full size their audio takes 6 GB of disk under TMPDIR, and the archives
more. A speaker's long sides are spliced from one short recording, so those error rates mean nothing.

The compiled loops are cached in a folder of this run's own. Put `demo` first: its first row includes compiling them.
"""

import argparse
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

from tests import miniatures
from tests.benchmarks.harness import PYTHON, compare, measure, scratch
from tests.support import ROOT

SIDE_SECONDS = 166  # of which the speech detector keeps two minutes
COST = re.compile(r"^svk ([\w-]+): wrote .*\(([\d.,]+) s, [\d,]+ MB\)$", re.MULTILINE)


def nist06(folder, scaled):
    miniatures.switchboard(folder / "switchboard", 2 * scaled(160), scaled(600), SIDE_SECONDS)
    sre04 = miniatures.sre04(folder / "sre04", scaled(310), scaled(616), scaled(1174), SIDE_SECONDS)
    sre06 = miniatures.sre06(folder / "sre06", scaled(261), scaled(349), scaled(1602), scaled(22131), SIDE_SECONDS)
    return miniatures.nist06_arguments(folder / "switchboard", sre04, sre06.arguments)


def polyvar(folder, scaled):
    """The paper gives neither the length of an utterance nor the size of the world model's data."""
    sizes = {"males": scaled(24), "females": scaled(14), "impostors": scaled(56), "world": scaled(56)}
    return [miniatures.polyvar(folder, sessions=5, utterances=17, tests=53, seconds=2.5, **sizes)]


def arguments_of(work, folder, options):
    if work in ("nist06", "polyvar"):
        return {"nist06": nist06, "polyvar": polyvar}[work](folder, lambda size: max(4, round(size * options.scale)))
    return [options.corpus.resolve(), "--systems", options.systems] if work == "custom" else []


def run(checkout, work, arguments, folder, fresh=True):
    if fresh:
        shutil.rmtree(folder / work, ignore_errors=True)
    command = [checkout.resolve() / "recipes" / work / "run.sh", "--exp", folder / work, *arguments]
    return measure(f"NUMBA_CACHE_DIR={shlex.quote(str(folder / 'loops'))} {shlex.join(map(str, command))}", cores=None)


def slowest_stages(exp):
    """Stages run side by side, and those that share work each state the whole time, so these add up to more."""
    seconds = Counter()
    for log in exp.rglob("*.log"):
        for stage, own in COST.findall(log.read_text()):
            seconds[stage] += float(own.replace(",", ""))
    return ", ".join(f"{stage} {total:,.0f} s" for stage, total in seconds.most_common(8))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", nargs="+", choices=("demo", "custom", "nist06", "polyvar"))
    parser.add_argument("--against", type=Path, help="another checkout, with its own .venv")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--systems", default="anchor,kernel")
    parser.add_argument("--scale", type=float, default=1.0, help="of the speakers, sides and trials; not of the models")
    parser.add_argument("--keep", type=Path, help="work in this folder, and keep its compiled loops for the next call")
    options = parser.parse_args()
    with scratch() as temporary:
        top = (options.keep or temporary).resolve()
        for work in options.work:
            arguments = arguments_of(work, temporary / work, options)
            rows = {f"{work}, first run": True, work: True, f"{work}, nothing to do": False}
            for row, fresh in rows.items() if work == "demo" else [(work, True)]:
                ours = run(ROOT, work, arguments, top / "ours", fresh)
                stages = slowest_stages(top / "ours" / work)
                if work == "nist06" and not options.keep:  # the disk may not hold two sets of its features
                    shutil.rmtree(top / "ours" / work)
                if options.against:
                    compare(row, ours, "the other", run(options.against, work, arguments, top / "other", fresh))
                else:
                    print(f"| {row} | {ours.seconds:.2f} s, {ours.megabytes:,.0f} MB |", flush=True)
            print(stages, flush=True)
            if work == "demo":
                compare(row, ours, "imports", measure(f"{PYTHON} -c 'import numpy, h5py, yaml, click'", None, 5))


if __name__ == "__main__":
    main()
