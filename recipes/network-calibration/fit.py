"""Fit the back end that svkit ships for its default network, and print its figures. README.md names the data."""

import argparse
from pathlib import Path

import numpy as np
from figures import print_figures
from fitting import fit
from groups import load_group, plan
from populations import CHOOSE, FIT, REPORT, read_populations
from rich.progress import track
from threadpoolctl import threadpool_limits
from trials import with_genders

from svkit.io.archive import Archive
from svkit.io.writer import Provenance, create_archive
from svkit.networks.embedder import Embedder
from svkit.networks.network import Network
from svkit.networks.sources import DEFAULT
from svkit.speakers.calibration_shipped import SHIPPED, ShippedCalibration

LEAST_CLIPS = 6  # with speech, in a group


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("cache", type=Path, help="a folder for the vectors, which a second run takes from there")
    parser.add_argument("--network", default=DEFAULT, help="a name or a file (default: %(default)s)")
    parser.add_argument("--front-end", default="auto", help="who made the network, if its file does not say")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="default: the file that svkit ships")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--choose", action="store_true", help="measure on the part for choices, and write nothing")
    modes.add_argument("--figures", action="store_true", help="only measure the file OUT")
    given = parser.parse_args()

    fitted, measured = ([FIT], CHOOSE) if given.choose else ([FIT, CHOOSE], REPORT)
    embedder = Embedder(Network.load(given.network, given.front_end))
    given.cache.mkdir(parents=True, exist_ok=True)
    wanted = [
        (population, name, *rest)
        for population, name, *rest in plan(read_populations(given.data))
        if population.part == measured or (population.part in fitted and (name == "clean" or not given.figures))
    ]
    groups = [load_group(embedder, given.cache, *own) for own in track(wanted, "listening")]
    groups = with_genders([group for group in groups if len(group) >= LEAST_CLIPS])

    if given.figures:
        back_end = ShippedCalibration.read(Archive.open(given.out, "calibration")).back_end
    else:
        known = [group for group in groups if group.part in fitted]
        back_end = fit(known)
        if not given.choose:
            write(given.out, back_end, embedder.network, known)
    print_figures(back_end, [group for group in groups if group.part == measured])


def write(path, back_end, network, groups):
    people, populations = {own for g in groups for own in g.people}, {group.population for group in groups}
    with create_archive(path, Provenance("calibration", "network-calibration", 1, {}, {}), {}) as writer:
        ShippedCalibration(back_end, np.array(network.fingerprint), len(people), len(populations)).write(writer)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
