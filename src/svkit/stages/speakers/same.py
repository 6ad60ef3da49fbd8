"""Say whether two recordings are of one person.

It needs no experiment: a pretrained network is downloaded once. It prints the log-likelihood ratio, and then `same`,
`unsure` or `different`. A given --threshold leaves only `same` and `different`. The exit status is 0 for `same`, 1 for
the other two, and 2 on an error. A recording with several voices of like strength is an error. A voice that is far
fainter than the main one is left out.

Example:
  svk same first.wav second.m4a
"""

from dataclasses import dataclass

from svkit.engine.arguments import Argument, ReadsArchive, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.extraction.embeddings import NetworkSettings
from svkit.io.archive import Archive
from svkit.networks.sources import DEFAULT
from svkit.speakers.commands import JSON, REJECTED, DecisionSettings, open_recognizer
from svkit.speakers.printing import print_json, print_row


@dataclass(frozen=True)
class Settings(DecisionSettings, NetworkSettings):
    pass


@stage(
    Settings,
    Argument("a", "a recording"),
    Argument("b", "another"),
    ReadsArchive("bundle", "Use this bundle in place of the network.", "bundle", option=True),
    Switch("insist", "Take each recording for one person's, even if it seems to have several voices.", option=True),
    JSON,
    threads=True,
)
def run(job: Job, settings: Settings, a: str, b: str, bundle: Archive | None, insist: bool, json: bool) -> str:
    from svkit.speakers.bundles import Bundle
    from svkit.systems.system import FittedSystem

    if bundle and settings.network != DEFAULT:
        raise UserError("A bundle brings its own system. Give --bundle or --network, not both.")
    system = bundle or Bundle.with_shipped_calibration(FittedSystem.of_network(settings.network, settings.front_end))
    verdict = open_recognizer(job, settings, system).same(a, b, insist=insist, **settings.asked)
    answer = "same" if verdict else "unsure" if verdict.unsure else "different"
    if json:
        figures = {"llr": verdict.llr, "scores": verdict.scores, "seconds": verdict.seconds}
        print_json([{"answer": answer, "accepted": bool(verdict), "unsure": verdict.unsure, **figures}])
    else:
        print_row(f"{verdict.llr:.3f}", answer)
    job.status = 0 if verdict else REJECTED
    advice = ". Longer or cleaner recordings give a firmer answer" * verdict.unsure
    return f"the shorter recording has {verdict.seconds:.1f} s of speech{advice}"
