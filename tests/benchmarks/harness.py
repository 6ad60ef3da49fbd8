"""What the benchmarks share: timing whole processes, and printing rows for docs/performance.md.

Run one as `.venv/bin/python -m tests.benchmarks.NAME`. KALDI names the folder of Kaldi's programs.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SVK = shlex.join([sys.executable, "-m", "svkit"])
PYTHON = shlex.quote(sys.executable)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # steadier than the clock on a busy machine
    megabytes: float  # the peak of the largest process

    def scaled(self, factor):
        return Cost(self.seconds * factor, self.cpu_seconds * factor, self.megabytes)

    def __add__(self, other):
        megabytes = max(self.megabytes, other.megabytes)
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, megabytes)


def measure(command, cores=1, repeats=1):
    """The cost of a bash command on that many cores (None for all), at its best of several runs."""
    # Forcing an older BLAS kernel, or leaving Python without bytecode, would distort the comparison.
    unset = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    if "KALDI" in environment:
        environment["PATH"] += os.pathsep + environment["KALDI"]
    if cores:
        environment["OPENBLAS_NUM_THREADS"] = environment["OMP_NUM_THREADS"] = str(cores)
    pin = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))] if cores else []
    costs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as usage:
            timer = ["/usr/bin/time", "-o", usage.name, "-f", "%U %S %M"]
            started = time.perf_counter()
            done = subprocess.run(
                [*timer, *pin, "bash", "-eo", "pipefail", "-c", command], env=environment, capture_output=True
            )
            seconds = time.perf_counter() - started
            if done.returncode:
                sys.exit(f"{command}\n{done.stderr.decode()[-2000:]}")
            user, system, kilobytes = map(float, usage.read().split())
        costs.append(Cost(seconds, user + system, kilobytes / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def compare(work, ours, peer_name, peer):
    """A Markdown row: the work, our cost, the peer's, and the ratios by the clock and by processor time."""
    print(
        f"| {work} | {ours.seconds:.2f} s, {ours.megabytes:,.0f} MB | {peer_name}: {peer.seconds:.2f} s "
        f"| {peer.seconds / ours.seconds:.1f}x ({peer.cpu_seconds / ours.cpu_seconds:.1f}x in processor time) |",
        flush=True,
    )


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="svkit-benchmark-") as folder:
        yield Path(folder)


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
