"""A bundle: a system's graph and its calibration, made from an experiment or from a network alone."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.engine.arguments import ENROLL, TEST
from svkit.engine.catalogue import load_stage
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.errors import UserError, counted, examples
from svkit.frontend.speech import LEAST_SECONDS
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.lists.datadir import Utterance
from svkit.speakers.calibration import BundleCalibration
from svkit.speakers.calibration_shipped import shipped_calibration
from svkit.speakers.graph import Graph
from svkit.speakers.held import network_archive
from svkit.speakers.listening import score_signals
from svkit.speakers.speaker_files import fits
from svkit.speakers.steps import EMBED, Plan, Step, read_steps, steps_as_text
from svkit.speakers.store import SpeakerFolder, default_folder

LEAST_SECONDS_UNCALIBRATED = 0.35


@dataclass(frozen=True)
class Bundle:
    graph: Graph
    calibration: BundleCalibration

    @classmethod
    def read(cls, archive: Archive) -> Self:
        """From an `archive` of the kind 'bundle'. The archives that it keeps stay on disk until they are needed."""
        return cls(read_graph(archive), BundleCalibration.read(archive))

    @classmethod
    def calibrated_for(cls, job: Job, graph: Graph, scores: Archive, speakers: int, allow_pipes: bool) -> Self:
        """The `graph` behind an experiment's `scores`, calibrated on the audio of its clients.

        The `job` uses at most so many `speakers`, and runs the commands in wav.scp if we `allow_pipes`.
        """
        from svkit.speakers.calibration_trials import calibrate_bundle

        score = partial(score_signals, job, graph)
        return cls(graph, calibrate_bundle(job, scores, score, graph.rate, speakers=speakers, allow_pipes=allow_pipes))

    @classmethod
    def calibrated_on(cls, job: Job, graph: Graph, voices: Mapping[str, Sequence[Utterance]], speakers: int) -> Self:
        """A network's `graph`, which the `job` calibrates on at most so many `speakers` among these `voices`."""
        from svkit.speakers.calibration_trials import calibrate_on

        # In a data directory, several models may share a speaker, and an utterance.
        spoken = {u.id: u._replace(speaker=u.speaker or name) for name, own in voices.items() for u in own}
        options, score = AudioOptions(graph.rate, "mix", upsample=True), partial(score_signals, job, graph)
        return cls(graph, calibrate_on(job, [spoken[id_] for id_ in sorted(spoken)], options, score, speakers=speakers))

    @classmethod
    def with_shipped_calibration(cls, graph: Graph) -> Self:
        """A `graph` from `network_graph`, whose network must be the default one."""
        (network,) = graph.networks.values()
        if (calibration := shipped_calibration(network)) is None:
            flags = shlex.join(["--network", network.name, "--front-end", network.front_end])
            raise UserError(
                f"svkit has no calibration for the network {network.name}: the one that it ships fits only the default "
                "network. Calibrate this one on your own recordings, with a folder for each speaker:\n"
                f"  svk bundle {flags} --calibrate-on FOLDER my.h5\n"
                "Then use my.h5 with `svk enroll`, or with `svk same --bundle my.h5`."
            )
        return cls(graph, calibration)

    @property
    def allows_for_length(self) -> bool:
        """Whether less speech gives a smaller ratio, which it does not in bundles of svkit 0.1.0."""
        return self.calibration.fits[0].amounts is not None

    @property
    def least_seconds(self) -> float:
        """Of speech in a recording."""
        return LEAST_SECONDS if self.allows_for_length else LEAST_SECONDS_UNCALIBRATED

    def write(self, writer: Writer) -> None:
        """Put all of it in the `writer`."""
        writer.put("outputs", np.array(self.graph.outputs))
        writer.put("systems", np.array(self.graph.systems))
        writer.put("steps", steps_as_text(self.graph.steps))
        self.calibration.write(writer)
        for name, archive in self.graph.kept.items():
            writer.pack(f"archives/{name}", archive)


def read_graph(archive: Archive) -> Graph:
    """The graph in an `archive` of the kind 'bundle'."""
    steps, outputs = read_steps(archive.get(str, "steps"), archive.path), archive.read("outputs").tolist()
    if not outputs or not set(outputs) <= set(steps):
        raise UserError(f"{archive.path} is damaged (its outputs are no steps). Bundle the system again.")
    inputs = {name for step in steps.values() for names in step.inputs.values() for name in names}
    kept = {name: archive.member(f"archives/{name}") for name in sorted(inputs - set(steps))}
    return Graph(Plan(steps, kept), outputs, archive.read("systems").tolist())


def experiment_graph(scores: Archive) -> Graph:
    """The systems behind these `scores`, up to their calibration or fusion."""
    from svkit.passes.fusion import leaves

    return Graph.of(leaves(scores))


def network_graph(source: str | Path, front_end: str = "auto") -> Graph:
    """The cosine between a test's vector and the mean of an enrolment's unit vectors.

    Args:
        source: The network's name, its place on the hub, or its file.
        front_end: Who made it, if its file does not say.
    """
    from svkit.networks.network import Network
    from svkit.networks.sources import known_front_end, read_network

    content, name = read_network(source), Path(source).name
    if front_end == "auto":
        front_end = known_front_end(source) or front_end
    network = Network.of(content, str(source), front_end)
    held = network_archive(content, network)

    def step(stage: str, inputs: dict[str, list[str]], sides: list[str], **chosen: str) -> Step:
        declared = load_stage(stage)
        return Step(stage, declared.version, to_values(declared.settings(**chosen)), inputs, sides)

    embedding = {"network": name, "front_end": network.front_end, "channel": "mix"}
    steps = {side: step(EMBED, {"network": [held.digest]}, [side], **embedding) for side in (ENROLL, TEST)}
    vectors = {"enroll": [ENROLL], "test": [TEST]}
    steps["cosine"] = step("score-distance", vectors, [ENROLL, TEST], metric="cosine", average="normalised")
    graph = Graph(Plan(steps, {held.digest: held}), ["cosine"], ["cosine"])
    graph.networks[held.digest] = network
    return graph


def note_folder(bundle: Path, folder: Path) -> None:
    """Record beside a `bundle` that it has speakers in another `folder` than its default, for `refuse_to_void`."""
    if folder.resolve() not in [known.resolve() for known in _folders(bundle)]:
        with suppress(OSError), _notes(bundle).open("a", encoding="utf-8", errors="surrogateescape") as file:
            file.write(f"{folder.resolve()}\n")


def refuse_to_void(bundle: Path, graph: Graph) -> None:
    """Stop if speakers fit the file `bundle`, and would not fit the `graph` that is about to replace it."""
    if not bundle.exists():
        return
    try:
        old = read_graph(Archive.open(bundle, "bundle"))
    except UserError:  # it may only lack its plugin, so take all its speakers to fit
        old = None
    for folder in _folders(bundle):
        archives = SpeakerFolder(folder).archives()
        if lost := [
            own.settings["speaker"] for own in archives if not fits(own, graph) and (not old or fits(own, old))
        ]:
            raise UserError(
                f"The new bundle has other models than {bundle}, so {counted(len(lost), 'speaker')} in {folder} would "
                f"no longer work: {examples(lost)}. Give it another name. Or give --force, and enrol them again."
            )


def _folders(bundle: Path) -> list[Path]:
    notes = _notes(bundle)
    noted = notes.read_text(encoding="utf-8", errors="surrogateescape").splitlines() if notes.is_file() else []
    return [default_folder(bundle), *map(Path, noted)]


def _notes(bundle: Path) -> Path:
    return bundle.with_name(f".{bundle.name}.folders")
