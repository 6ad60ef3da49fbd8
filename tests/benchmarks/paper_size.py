"""The nist06 and polyvar recipes, with their default systems, on synthetic corpora of the papers' sizes.

    python -m tests.benchmarks.paper_size [--scale X] [--recipe nist06|polyvar] [--keep DIR]

At full size the audio takes 6 GB of disk, and the archives more; TMPDIR or --keep says where. A speaker's long sides
are spliced from one short recording, so the error rates mean nothing.
"""

import argparse
import re
import shlex
import time
from contextlib import nullcontext
from pathlib import Path

from tests import miniatures
from tests.benchmarks.harness import measure, scratch
from tests.support import ROOT

SIDE_SECONDS = 166  # of which the speech detector keeps two minutes
COST = re.compile(r"^svk ([\w-]+): wrote .*\(([\d.,]+) s, ([\d,]+) MB\)$", re.MULTILINE)


def nist06(folder, scaled):
    miniatures.switchboard(folder / "switchboard", 2 * scaled(160), scaled(600), SIDE_SECONDS)
    sre04 = miniatures.sre04(folder / "sre04", scaled(310), scaled(616), scaled(1174), SIDE_SECONDS)
    sre06 = miniatures.sre06(folder / "sre06", scaled(261), scaled(349), scaled(1602), scaled(22131), SIDE_SECONDS)
    return miniatures.nist06_arguments(folder / "switchboard", sre04, sre06.arguments)


def polyvar(folder, scaled):
    """The paper gives neither the length of an utterance nor the size of the world model's data."""
    sizes = {"males": scaled(24), "females": scaled(14), "impostors": scaled(56), "world": scaled(56)}
    return [miniatures.polyvar(folder, sessions=5, utterances=17, tests=53, seconds=2.5, **sizes)]


def report(recipe, exp, cost):
    stages = {}
    for log in sorted(exp.rglob("*.log"), key=lambda path: path.stat().st_mtime):
        for stage, *figures in COST.findall(log.read_text()):
            stages.setdefault(stage, []).append([float(figure.replace(",", "")) for figure in figures])
    print(f"\n| {recipe} | Runs | Seconds | Peak MB |\n|---|---|---|---|")
    for stage, runs in stages.items():
        print(f"| {stage} | {len(runs)} | {sum(s for s, _ in runs):,.1f} | {max(mb for _, mb in runs):,.0f} |")
    rest = cost.seconds - sum(seconds for runs in stages.values() for seconds, _ in runs)
    print(f"| starting, preparing, checking and reporting | | {rest:,.1f} | |")
    print(f"| all ({cost.cpu_seconds:,.0f} s of processor time) | | {cost.seconds:,.1f} | {cost.megabytes:,.0f} |")


def main():
    generators = {"nist06": nist06, "polyvar": polyvar}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0, help="of the speakers, sides and trials; not of the models")
    parser.add_argument("--recipe", choices=generators, help="by default, both")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    options = parser.parse_args()
    for recipe in [options.recipe] if options.recipe else generators:
        with nullcontext(options.keep) if options.keep else scratch() as top:
            started, exp = time.perf_counter(), top / recipe / "exp"
            arguments = generators[recipe](top / recipe / "corpus", lambda size: max(4, round(size * options.scale)))
            print(f"\nGenerated the {recipe} corpus in {time.perf_counter() - started:.0f} s.", flush=True)
            command = [ROOT / "recipes" / recipe / "run.sh", "--exp", exp, *arguments]
            report(recipe, exp, measure(shlex.join(map(str, command)), cores=None))


if __name__ == "__main__":
    main()
