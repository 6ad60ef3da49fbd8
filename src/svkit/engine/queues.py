"""Jobs on a batch queue: their scripts, and what the queue says when it refuses or loses them."""

import asyncio
import math
import re
import shlex
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import distributed
from dask.utils import parse_bytes

from svkit.engine.console import Console
from svkit.errors import UserError, counted

WORKER_TLS = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 30.0  # seconds between two questions to the queue
LAST_LINES = 6


@dataclass(frozen=True)
class Queue:
    cluster: str  # dask-jobqueue's class
    status: str  # a command, before the job's id
    ended: str  # what its answer matches once the job is gone


QUEUES = {
    "slurm": Queue(
        "SLURMCluster",
        "squeue --noheader --states=all --format='%T %r' --jobs",
        r"\A\Z|Invalid job id|\b(FAILED|CANCELLED|COMPLETED|TIMEOUT|NODE_FAIL|BOOT_FAIL|OUT_OF_MEMORY|DEADLINE)\b",
    ),
    "pbs": Queue("PBSCluster", "qstat", r"Unknown Job|has finished|\s[CF]\s+\S+\Z"),
    "sge": Queue("SGECluster", "qstat -j", r"do not exist|error reason"),
    "lsf": Queue("LSFCluster", "bjobs -noheader -o 'stat exit_reason'", r"\b(EXIT|DONE)\b|is not found"),
}


def job_options(kind: str, options: dict[str, Any]) -> dict[str, Any]:
    """dask-jobqueue's `options` as they are written for Slurm, in the form that a queue of this `kind` takes."""
    options = dict(options)
    clock = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", str(options.get("walltime")))
    if clock and kind != "slurm":
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        hours, minutes = divmod((24 * days + hours) * 60 + minutes + (kind == "lsf" and seconds > 0), 60)
        options["walltime"] = f"{hours:02}:{minutes:02}" + ("" if kind == "lsf" else f":{seconds:02}")
    if kind in ("lsf", "sge") and "account" in options:
        options.setdefault("project", options.pop("account"))
    if kind == "sge":  # dask-jobqueue asks it for neither memory nor cores. It counts memory by the slot
        cores, directives = options["cores"], list(options.get("job_extra_directives", []))
        options.setdefault("resource_spec", f"mem_free={math.ceil(parse_bytes(options['memory']) / cores / 2**20)}M")
        wanted = {"-S": "/bin/bash"} | ({"-pe": f"smp {cores}"} if cores > 1 else {})
        given = " ".join(directives).split()
        options["job_extra_directives"] = directives + [f"{f} {value}" for f, value in wanted.items() if f not in given]
    return options


@dataclass
class Jobs:
    """The jobs of one cluster. Each copies its output, and at its end its exit status, to the shared `folder`."""

    queue: Queue
    folder: Path
    file: Path  # the cluster file, for messages
    accepted: dict[str, Path] = field(default_factory=dict)  # each job's id and log
    refusals: list[str] = field(default_factory=list)
    ended: dict[str, str] = field(default_factory=dict)  # with what the queue said
    pause: float = FIRST_PAUSE
    next_question: float = 0.0

    def watched(self, job_class: Any) -> type:
        """dask-jobqueue's `job_class`, reporting here. By itself it only logs a refusal, and hides LSF's words."""
        jobs = self

        class WatchedJob(job_class):
            def __init__(self, *arguments: Any, security: distributed.Security, **options: Any) -> None:
                # It pastes the keys' paths into a shell script as they are.
                quoted = distributed.Security(**{name: shlex.quote(getattr(security, name)) for name in WORKER_TLS})
                super().__init__(*arguments, security=quoted, **options)

            def job_script(self) -> str:
                script = super().job_script()
                return _with_log(script, self.job_header, jobs.log_of(self.name)) if "bash" in self.shebang else script

            async def start(self) -> None:
                try:
                    self.job_id = await asyncio.to_thread(jobs.submit, self)
                except UserError as error:
                    jobs.refusals.append(str(error))
                await distributed.deploy.spec.ProcessInterface.start(self)

        return WatchedJob

    def log_of(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def submit(self, job: Any) -> str:
        """Hand a `job` of dask-jobqueue's to the queue, and return its id."""
        command = shlex.split(job.submit_command)
        with job.job_file() as script, Path(script).open("rb") as text:
            try:
                arguments = command if getattr(job, "use_stdin", False) else [*command, script]
                done = subprocess.run(arguments, stdin=text, capture_output=True, text=True, errors="replace")
            except OSError as error:
                raise UserError(f"{command[0]} cannot be run here: {error.strerror}") from None
        if done.returncode or not (match := re.search(job.job_id_regexp, done.stdout)):
            said = f"{done.stderr.strip()}\n{done.stdout.strip()}".strip() or "nothing"
            raise UserError(f"{command[0]} exited with status {done.returncode}, and said: {said[-2000:]}")
        self.accepted[match["job_id"]] = self.log_of(job.name)
        return match["job_id"]

    def wait_for_answers(self, count: int, seconds: float) -> None:
        """Until the queue has taken or refused all `count` jobs, or so many `seconds` have passed."""
        deadline = time.monotonic() + seconds
        while len(self.accepted) + len(self.refusals) < count and time.monotonic() < deadline:
            time.sleep(0.05)
        if self.refusals and not self.accepted:
            raise UserError(f"{self.file}: the queue took no job. {self.refusals[0]}")
        if self.refusals:
            _warn(f"the queue refused {len(self.refusals):,} of {counted(count, 'job')}. {self.refusals[0]}")

    def check(self, has_workers: bool) -> None:
        """Fail once every job has ended. The queue is asked only while the cluster `has_workers` none."""
        alive = [id_ for id_ in list(self.accepted) if id_ not in self.ended]
        marked = [id_ for id_ in alive if self.accepted[id_].with_suffix(".exit").exists()]
        if marked and has_workers and not self.ended:
            _warn(f"a job has ended, and the others go on. {self._last_words(marked[0])}")
        self.ended |= dict.fromkeys(marked, "")
        if not has_workers and time.monotonic() >= self.next_question:
            self.next_question, self.pause = time.monotonic() + self.pause, min(1.5 * self.pause, LONGEST_PAUSE)
            for id_ in (id_ for id_ in alive if id_ not in marked):
                if (said := self._ask(id_)) is None or not re.search(self.queue.ended, said):
                    break
                self.ended[id_] = said or "It is no longer in the queue."
        if self.accepted and len(self.ended) == len(self.accepted) and not has_workers:
            time.sleep(0.5)  # its last lines are still on their way
            raise UserError(
                f"{self.file}: every job has ended, so there is no worker. {self._last_words(min(self.ended))}\n"
                "The nodes need this folder and this Python, and must reach this machine; the jobs need enough time."
            )

    def _ask(self, id_: str) -> str | None:
        """None if the queue does not answer."""
        try:
            command = [*shlex.split(self.queue.status), id_]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20)
        except (OSError, subprocess.TimeoutExpired):
            return None
        return (done.stdout + done.stderr).strip() or (None if done.returncode else "")

    def _last_words(self, id_: str) -> str:
        log, ending = self.accepted[id_], self.accepted[id_].with_suffix(".exit")
        words = [f"Job {id_} exited with status {ending.read_text().strip()}." if ending.exists() else f"Job {id_}:"]
        if said := self.ended.get(id_) or self._ask(id_):
            reasons = [line for line in said.splitlines() if "error reason" in line]  # SGE's answer is long
            words.append(f"The queue says: {' '.join((reasons[0] if reasons else said).split())[-500:]}")
        if log.exists() and (lines := log.read_text(errors="replace").strip().splitlines()):
            words.append("Its last lines:\n  " + "\n  ".join(lines[-LAST_LINES:]))
        return " ".join(words)


def _with_log(script: str, header: str, log: Path) -> str:
    ending = shlex.quote(f"echo $? >{shlex.quote(str(log.with_suffix('.exit')))}")
    return script.replace(header, f"{header}\n\ntrap {ending} EXIT\nexec > >(tee {shlex.quote(str(log))}) 2>&1", 1)


def _warn(message: str) -> None:
    Console().note("cluster", f"warning: {message}")
