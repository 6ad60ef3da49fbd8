"""Everything that a report measures of each system."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from svkit.engine.job import Job
from svkit.evaluation.bayes import bayes_errors
from svkit.evaluation.bootstrap import Resampled, resample
from svkit.evaluation.costs import Costs
from svkit.evaluation.histogram import histogram
from svkit.evaluation.maps import map_points
from svkit.evaluation.mistakes import Mistakes
from svkit.evaluation.results import Row, brief, measure, primary_columns
from svkit.evaluation.trials import Scored
from svkit.io.digests import digest_of
from svkit.lists.datadir import DataDir
from svkit.report.cautions import cautions_of
from svkit.report.culprits import analyse, folders_near, with_files
from svkit.report.finding import Finding, VectorMap
from svkit.report.history import History, StageRun
from svkit.report.protocol import open_if_archive
from svkit.report.reported import Experiment
from svkit.report.result_options import Resampling
from svkit.report.score_files import read_systems, speaker_warning
from svkit.report.scored_system import ScoredSystem
from svkit.report.sweeps import SPLIT_COLUMNS
from svkit.report.vector_map import sampled_vectors, scored_vectors

UNASKED = (
    "session",
    "group",
    "gender",
    "duration",
    "enrolment",
)  # conditions that a report gives wherever there are several
TOP = 10  # rows in each table of the error analysis
MAPPED_SPEAKERS = 6


@dataclass(frozen=True)
class Measurer:
    """How a report measures."""

    costs: Costs
    resampling: Resampling
    data: Sequence[DataDir]
    by: Sequence[str]
    threads: int
    audio_root: Path | None
    folder: Path  # of the report; archives are named from there

    def findings(self, job: Job, experiment: Experiment) -> list[Finding]:
        """A finding for each score file of the `experiment`, in its order. `job` takes the warnings."""
        found = {
            system.path: self._finding(experiment, system)
            for part in experiment.by_split()
            for system in read_systems(job, part.scores, part.trials, self.data, part.partitions, part.columns)
        }
        return [found[path] for path in experiment.scores]

    def with_files(self, finding: Finding, experiment: Experiment) -> Finding:
        """The `finding`, with the audio of its worst trials as its `experiment` lists it."""
        folders = folders_near(experiment.trials, self.data)
        return replace(finding, analysis=with_files(finding.analysis, finding.path, folders, self.audio_root))

    def _finding(self, experiment: Experiment, system: ScoredSystem) -> Finding:
        scored, name = system.scored, "/".join(filter(None, [experiment.name, system.name]))
        resampled = self._resample(scored)
        result = measure(name, scored, self.costs, resampled)
        arrays = [array for array in (*vars(system.key).values(), scored.speakers) if array is not None]
        kinds = dict.fromkeys([*filter(system.varies_by, UNASKED), *self.by])
        split = system.dev_and_eval() if experiment.runs else None
        return Finding(
            experiment=experiment.name,
            system=system.name,
            path=system.path,
            trials=digest_of([xxh3_128_hexdigest(np.ascontiguousarray(array).data) for array in arrays]),
            result=result,
            run=experiment.runs.get(system.name, {}),
            columns=system.session_columns(scored)
            | primary_columns(scored, self.costs)
            | (self._split_columns(split) if experiment.runs else {}),
            cautions=cautions_of(system, experiment.leaks),
            remark=_remark(system, split),
            needs_key=_needs_key(system),
            resampled=resampled,
            conditions={by: {n: brief(part, self.costs) for n, part in system.conditions(by)} for by in kinds},
            curve=scored.curve.thinned(),
            histogram=histogram(scored),
            bayes=bayes_errors(scored),
            analysis=analyse(system, Mistakes.of(scored), TOP),
            history=self._history(system.path),
        )

    def _resample(self, trials: Scored) -> Resampled | None:
        return resample(trials, self.costs, self.resampling.resamples, self.resampling.seed, self.threads)

    def _split_columns(self, parts: tuple[Scored, Scored] | None) -> Row:
        found: Row = {}
        if parts:
            resampled = self._resample(parts[1])
            found = {f"dev_{key}": value for key, value in brief(parts[0], self.costs).items()}
            found |= {f"eval_{key}": value for key, value in vars(measure("", parts[1], self.costs, resampled)).items()}
        return {key: found.get(key) for key in SPLIT_COLUMNS}

    def _history(self, path: Path) -> History:
        if not (scores := open_if_archive(path)):
            return History()
        lost: list[Path] = []
        archives, start = scores.history(lost=lambda _, file: lost.append(file)), self.folder.resolve()
        steps = [StageRun(os.path.relpath(a.path.resolve(), start), a.stage, a.settings, a.seconds) for a in archives]
        return History(steps, [os.path.relpath(file, start) for file in lost], scores.origin)


def vector_map(findings: Sequence[Finding]) -> VectorMap | None:
    """For the first of the `findings` that scores vectors: the test vectors of the speakers with the most errors."""
    for finding in findings:
        speakers = [str(row["speaker"]) for row in finding.analysis.speakers[:MAPPED_SPEAKERS]]
        if speakers and (found := scored_vectors(finding.path)):
            vectors, names = sampled_vectors([found[0]], found[1], speakers)
            if len(vectors) > 2:
                return VectorMap(finding.name, map_points(vectors, "pca"), names, [s for s in speakers if s in names])
    return None


def _remark(system: ScoredSystem, split: tuple[Scored, Scored] | None) -> str:
    if system.sides is None:
        return "Intervals need the speakers, which --data gives."
    if split and split[1].has_both_classes and (warning := speaker_warning(split[1])):
        return f"eval: {warning}"
    return speaker_warning(system.scored)


def _needs_key(system: ScoredSystem) -> bool:
    """Whether the key differs from the trials of the scores, labelled by their speakers."""
    archive, speakers = open_if_archive(system.path), system.scored.speakers
    if archive is None or speakers is None or archive.shape("scores") != (len(system.key),):
        return True
    return not np.array_equal(speakers[0] == speakers[1], system.scored.is_target)
