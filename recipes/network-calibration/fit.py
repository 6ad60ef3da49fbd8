"""Fit the calibration that svkit ships for its default network. README.md names the data and gives the command."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve, lfilter
from threadpoolctl import threadpool_limits

from svkit.audio.utterances import AudioOptions
from svkit.engine.job import Job
from svkit.frontend.sessions import in_random_session
from svkit.io.writer import Provenance, create_archive
from svkit.lists.datadir import read_data_dir
from svkit.lists.rows import read_categories
from svkit.networks.sources import DEFAULT
from svkit.speakers.calibration_cuts import Cuts, Voice, cut_voice, with_telephone_copies
from svkit.speakers.calibration_shipped import SHIPPED
from svkit.speakers.calibration_trials import fit_cuts, voices_of
from svkit.speakers.listening import score_signals
from svkit.systems.system import FittedSystem

SOURCE = "of read English across sessions, as recorded and with simulated rooms and noise"
PRIOR = 0.01  # so that the fit is best at the high thresholds that guard a door or search many speakers
CLEAN_SHARE, HARSH_SHARE = 0.5, 0.25  # the rest get a mild change of session
DECAY_SECONDS, ECHO_DB, NOISE_DB = (0.2, 0.8), (-10, 3), (-20, -5)  # of the harsh ones


def degraded(signal, rate, rng):
    draw = rng.random()
    if draw < CLEAN_SHARE:
        return signal
    signal = in_random_session(signal, rate, rng)
    if draw < 1 - HARSH_SHARE:
        return signal
    if rng.random() < 0.5:
        envelope = np.geomspace(1, 1e-3, round(rate * rng.uniform(*DECAY_SECONDS)))
        added, level = fftconvolve(signal, envelope * rng.normal(size=len(envelope)))[: len(signal)], ECHO_DB
    else:
        added, level = lfilter([1], [1, -rng.uniform(0, 0.95)], rng.normal(size=len(signal))), NOISE_DB
    gain = 10 ** (rng.uniform(*level) / 20) * np.linalg.norm(signal) / np.linalg.norm(added)
    return (signal + gain * added).astype(np.float32)


def degraded_cuts(rate, task):
    """All of a speaker's enrolments are in one condition, as a user's would be. Each test is in one of its own."""
    seed, numbered = task
    cuts, rng = cut_voice(AudioOptions(rate), numbered), np.random.default_rng([seed, 1])
    enrolled = replace(cuts, tests=[]).changed(lambda signal: degraded(signal, rate, np.random.default_rng([seed, 0])))
    return replace(enrolled, tests=[degraded(signal, rate, rng) for signal in cuts.tests])


def read_voices(protocol, group, audio_root):
    """The group's clients, and then the training speakers, who serve only as impostors.

    Their own trials would be within one sitting, and too easy. As impostors, they widen the range of supported ratios.
    """
    enroll, test, *training = (
        read_data_dir(protocol / name, audio_root) for name in ("enroll", "test", "background", "anchors")
    )
    groups = read_categories(protocol / "spk2group", "speaker group")
    clients = voices_of(enroll, test, {name for name in groups if groups[name] == group})
    others = {name: Voice(data.spk2gender[name], [], own) for data in training for name, own in data.speakers().items()}
    return clients, [others[name] for name in sorted(others.keys() - groups.keys())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", type=Path, help="holds enroll/, test/, background/, anchors/ and spk2group")
    parser.add_argument("--group", default="dev", help="the clients to fit on (default: %(default)s)")
    parser.add_argument("--audio-root", type=Path, help="where relative paths in wav.scp start")
    parser.add_argument("--network", default=DEFAULT, help="a name or a file (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="default: the file that svkit ships")
    given = parser.parse_args()

    job, system = Job("fit"), FittedSystem.of_network(given.network)
    clients, impostors = read_voices(given.protocol, given.group, given.audio_root)
    # The clients also enrol from the other side: from its first few utterances, which are mostly of one session.
    swapped = [Voice(own.gender, own.tests[: len(own.enrolment)], own.enrolment) for own in clients]
    voices = clients + impostors
    tasks = list(enumerate([*enumerate(voices), *enumerate(swapped)]))
    cuts = sum(job.map(degraded_cuts, system.rate, tasks, "cutting"), Cuts())
    score = partial(score_signals, job, system)
    calibration = fit_cuts(with_telephone_copies(cuts, system.rate), voices, score, system.rate, SOURCE, prior=PRIOR)
    network = system.embedder.network
    with create_archive(given.out, Provenance("calibration", "network-calibration", 1, {}, {}), {}) as writer:
        calibration.write(writer)
        writer.put("fingerprint", np.array(network.fingerprint))
    print(*calibration.describe(), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
