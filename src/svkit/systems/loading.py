"""The fitted object that each stage stands for. This is the one place that says so.

A bundle may come from a stranger. It can only name entries of these tables, and give them arrays and settings.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svkit.backend.calibration import Calibration
from svkit.backend.cohort import Top
from svkit.backend.norm import LINKS
from svkit.backend.plda import PLDA
from svkit.backend.scorers import PldaScorer, SvmScorer, distance_scorer
from svkit.engine.arguments import ENROLL, SAME, TEST, ReadsData
from svkit.engine.catalogue import load_stage, shipped_stages
from svkit.engine.settings import from_stored
from svkit.engine.source import plugin_digests
from svkit.engine.stage import ADDED_STAGES
from svkit.errors import UserError
from svkit.extraction.vectors import load_extractor
from svkit.frontend.batch import Batch
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.writer import Provenance, archive_in_memory
from svkit.networks.front_ends import FRONT_ENDS
from svkit.registry import Registry
from svkit.systems.describers import Derived, Describer, FrameListener, NetworkListener, end_to_end
from svkit.systems.lineage import Kept, Lineage, NetworkFile, read_lineages
from svkit.systems.matchers import Matcher, VectorMatcher
from svkit.systems.rescored import Calibrated, by_scores, by_vectors
from svkit.systems.svm_matcher import SvmMatcher
from svkit.systems.system import FittedSystem
from svkit.systems.transforms import TRANSFORMS, Transforms
from svkit.training.inputs import load_norm

if TYPE_CHECKING:
    from svkit.systems.mixture_matchers import Mixtures

Loader = Callable[[Lineage], Any]

FITTED: Registry[Loader] = Registry("fitted object for the stage", __name__)  # those of plugins
# These stages change which speech there is, and describe it as this input does.
SELECTIONS = {"augment-features": "feats", "select-cohort": "background", "subset-archive": "whole"}


def system_behind(scores: list[Archive]) -> FittedSystem:
    """The system that made these archives of `scores`, whose experiment must still be in place."""
    return _system([traced(own, {ENROLL, TEST}) for own in scores], [own.path.stem for own in scores], scores[0].path)


def system_in(bundle: Archive) -> FittedSystem:
    """The system that a `bundle` holds."""
    try:
        return _system(read_lineages(bundle), bundle.read("systems").tolist(), bundle.path)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(
            f"{bundle.path} is damaged, or from a newer svkit ({error}). Bundle the system again."
        ) from None


def fitted(lineage: Lineage) -> Any:
    """The `Describer` or the `Matcher` that does to new speech what a `lineage` did."""
    if lineage.stage not in SHIPPED and lineage.stage not in FITTED:
        raise UserError(
            f"The plugin of `svk {lineage.stage}` does not say what that stage does to a new recording. "
            f"Add a function with @FITTED.add('{lineage.stage}') to it, as docs/extending.md shows."
        )
    return (SHIPPED.get(lineage.stage) or FITTED[lineage.stage])(lineage)


def settings_of(lineage: Lineage) -> Any:
    """A `lineage`'s settings as its stage takes them, with those that were added later."""
    return from_stored(load_stage(lineage.stage).settings, lineage.settings)


def traced(archive: Archive, sides: set[str]) -> Lineage:
    """The lineage of an `archive`, followed back to the audio on these `sides` of the trials."""
    if archive.stage in SELECTIONS:
        return traced(archive.parents(SELECTIONS[archive.stage])[0], sides)
    _require_known(archive.stage, archive.path)
    stage, reached = load_stage(archive.stage), set[str]()
    inputs: dict[str, list[Lineage | Kept]] = {}
    for argument in archive.inputs:
        whose = stage.speech.get(argument)
        own = sides if whose == SAME else sides & {whose}
        for parent in archive.parents(argument):
            inputs.setdefault(argument, []).append(traced(parent, own) if own else parent)
            reached |= own
    # Scores that no new recording reaches would be the same for everyone.
    if (missing := sorted(sides - reached)) and not any(isinstance(own, ReadsData) for own in stage.arguments):
        raise UserError(
            f"{archive.path} cannot be bundled: `svk {stage.name}` does not say whose speech its inputs carry. "
            f"Give its ReadsArchive arguments speech={' and speech='.join(map(str.upper, missing))}, or speech=SAME."
        )
    if archive.stage == "extract-embeddings":
        inputs["network"] = [NetworkFile.behind(archive)]
    if archive.stage == "calibrate":  # its trials name the clients, so only its fit is kept
        made, fit = Provenance("calibration", "calibrate", 1, {}, {}), archive.get(Calibration, "calibration")
        inputs["fit"] = [archive_in_memory(archive.path, made, {"calibration": fit})]
    lineage = Lineage(archive.stage, archive.settings, inputs)
    used = _plugins(lineage)
    for earlier in archive.history(lost=lambda *_: None) if used else ():
        _require_unedited(used, [own for name, own in (used | earlier.plugins).items() if name in used], earlier.path)
    return replace(lineage, plugins=tuple(sorted(used.values())))


def _plugins(lineage: Lineage) -> dict[str, str]:
    """The present digest of each plugin that a run needs: its stage, a link, a transform, a network's input."""
    modules = []
    if lineage.stage not in shipped_stages():
        modules += [own.module_of(lineage.stage) for own in (ADDED_STAGES, FITTED) if lineage.stage in own]
    for kept in (own for listed in lineage.inputs.values() for own in listed):
        if isinstance(kept, NetworkFile):
            modules.append(FRONT_ENDS.module_of(kept.network.front_end))
        elif isinstance(kept, Archive) and kept.kind == "transform":
            modules.append(TRANSFORMS.module_of(kept.settings["name"]))
        elif isinstance(kept, Archive) and kept.kind in ("norm", "plda"):
            modules += [LINKS.module_of(link.name) for link in load_norm(kept).links]
    return plugin_digests(modules)


def _require_unedited(present: dict[str, str], recorded: Collection[str], source: Path) -> None:
    if edited := [name for name, digest in present.items() if digest not in recorded]:
        raise UserError(
            f"The plugin '{edited[0]}' has been edited since {source} was made, so it may not fit the models. "
            "Use the plugin as it was. Or run the recipe again, and bundle the new scores."
        )


def _system(outputs: list[Lineage], names: list[str], source: Path) -> FittedSystem:
    for own in (own for output in outputs for own in output.ancestry() if isinstance(own, Lineage)):
        _require_known(own.stage, source)
        if own.plugins:
            _require_unedited(_plugins(own), own.plugins, source)
    matchers = list(map(fitted, outputs))
    for output, matcher in zip(outputs, matchers, strict=True):
        if not isinstance(matcher, Matcher):
            raise UserError(f"{source} ends in `svk {output.stage}`, whose fitted object is no Matcher.")
    return FittedSystem(matchers, names)


def _require_known(stage: str, source: Path) -> None:
    if stage in SHIPPED or stage in TRAINERS or stage in ADDED_STAGES:
        return
    if stage in shipped_stages():
        raise UserError(
            f"{source} rests on `svk {stage}`, which cannot be repeated on a recording. "
            "Bundle a system that svkit ran from the audio on."
        )
    raise UserError(
        f"{source} needs the stage '{stage}', which this svkit does not have. "
        "Give the file that defines it, as in `svk --plugin FILE ...`, or install its package."
    )


def _features(made: Lineage) -> Describer:
    from svkit.extraction.front_end import design_extractor

    settings = settings_of(made)
    return FrameListener(made, settings, design_extractor(settings, made.one("vad_model")))


def _transformed(made: Lineage) -> Describer:
    transforms = Transforms.of(settings_of(made), made.one)

    def transform(frames: list[np.ndarray]) -> list[np.ndarray]:
        batch = transforms(Batch(np.concatenate(frames), np.array(list(map(len, frames)))))
        return np.split(batch.frames, batch.offsets[1:-1])

    return Derived(made, fitted(made.one("feats")), transform)


def _embeddings(made: Lineage) -> Describer:
    settings = settings_of(made)
    return NetworkListener(made, settings, settings.embedder(made.one("network").network))


def _vectors(made: Lineage) -> Describer:
    settings = settings_of(made)
    extractor = load_extractor(made.one("model"), settings.top, settings.relevance)[0]

    def extract(frames: list[np.ndarray]) -> np.ndarray:
        parts = (frames[start : start + 32] for start in range(0, len(frames), 32))  # each has statistics to hold
        return np.concatenate([extractor(*end_to_end(part)) for part in parts], dtype=np.float32)

    return Derived(made, fitted(made.one("feats")), extract, pools=settings.per == "model")


def _score_space(made: Lineage) -> Describer:
    settings, clients = settings_of(made), Clients.open(made.one("clients"))
    (client,) = clients.models(np.flatnonzero(clients.labels.ids == settings.client))
    space = settings.score_space(clients.world)
    return Derived(made, fitted(made.one("feats")), lambda frames: space.vectors(client, *end_to_end(frames)))


def _normalised_vectors(made: Lineage) -> Describer:
    chain = load_norm(made.one("norm"))
    return Derived(made, fitted(made.one("vectors")), lambda rows: chain(np.concatenate(rows, dtype=np.float64)))


def _distance(made: Lineage) -> Matcher:
    settings = settings_of(made)
    scorer = distance_scorer(load_norm(made.one("norm")), settings.metric, settings.average)
    return VectorMatcher(made, fitted(made.one("enroll")), fitted(made.one("test")), scorer)


def _plda(made: Lineage) -> Matcher:
    scorer = PldaScorer(load_norm(made.one("plda")), plda=made.one("plda").get(PLDA, "plda"))
    return VectorMatcher(made, fitted(made.one("enroll")), fitted(made.one("test")), scorer)


def _svm(made: Lineage) -> Matcher:
    training = made.one("svms")
    sides, scorer = (
        (fitted(training.one("enroll")), fitted(made.one("test"))),
        SvmScorer(load_norm(training.one("norm"))),
    )
    return SvmMatcher(made, *sides, scorer, training, settings_of(training))


def _mixtures(training: Lineage) -> "Mixtures":
    from svkit.systems.mixture_matchers import Mixtures

    return Mixtures(training.one("ubm").get(GMM, "ubm"), settings_of(training))


def _gmm(made: Lineage) -> Matcher:
    from svkit.systems.mixture_matchers import GmmMatcher

    training, settings = made.one("clients"), settings_of(made)
    sides = fitted(training.one("feats")), fitted(made.one("feats"))
    return GmmMatcher(made, *sides, _mixtures(training), settings.top, settings.weights(made.one("weights")))


def _sequence_svm(made: Lineage) -> Matcher:
    from svkit.systems.mixture_matchers import SequenceMatcher

    training = made.one("svms")
    sides = fitted(training.one("enroll")), fitted(made.one("feats"))
    return SequenceMatcher(made, *sides, _mixtures(training.one("clients")), settings_of(training))


def _normalised_scores(made: Lineage) -> Matcher:
    raw, settings = fitted(made.one("scores")), settings_of(made)
    top = Top(settings.top, settings.top_share)
    if made.one("z_scores") or made.one("t_scores"):
        return by_scores(made, raw, top)
    return by_vectors(made, raw, top, settings.cohort_per)


def _calibrated(made: Lineage) -> Matcher:
    calibration = (made.one("fit") or made.one("calibration")).get(Calibration, "calibration")
    return Calibrated(made, calibration, *map(fitted, made.inputs["scores"]))  # type: ignore[arg-type]


SHIPPED: dict[str, Loader] = {
    "extract-features": _features,
    "transform-features": _transformed,
    "extract-embeddings": _embeddings,
    "extract-vectors": _vectors,
    "extract-score-space": _score_space,
    "apply-norm": _normalised_vectors,
    "score-distance": _distance,
    "score-plda": _plda,
    "score-svm": _svm,
    "score-gmm": _gmm,
    "score-sequence-svm": _sequence_svm,
    "normalize-scores": _normalised_scores,
    "calibrate": _calibrated,
    "apply-calibration": _calibrated,
}
TRAINERS = ("train-svm", "train-clients", "train-sequence-svm")  # their scorer's matcher does their work too
