"""`svkit.load`: any archive as an object."""

from os import PathLike
from pathlib import Path
from typing import Any

from svkit.backend.norm import NormChain
from svkit.backend.plda import PLDA
from svkit.estimator import Estimator
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.notebook.contents import Contents, LoadedClients, LoadedFeatures, LoadedVectors

MAPPINGS = {"vectors": LoadedVectors, "features": LoadedFeatures, "clients": LoadedClients}
MODELS: dict[str, type[Estimator]] = {"ubm": GMM, "norm": NormChain, "plda": PLDA}


def load(path: str | PathLike[str]) -> Any:
    """What the file or folder at `path` holds.

    | Kind | Object |
    |---|---|
    | vectors, features, clients | a mapping by id, with the arrays `ids`, `speakers`, `genders` and `seconds` |
    | scores | the trials, with `to_frame()` and `evaluate()` |
    | ubm, norm, plda, svms | a fitted `GMM`, `NormChain`, `PLDA` or `SVM` |
    | calibration | a `Calibration`, which is called on scores |
    | bundle | a `Recognizer` |
    | any other archive | a mapping from the names of its datasets to their arrays |
    | an experiment's folder, or its results.tsv | a polars table of the results |
    """
    path = Path(path).expanduser().absolute()  # a notebook may change its folder later
    if path.is_dir() or path.suffix == ".tsv":
        from svkit.notebook.experiments import results_frame

        return results_frame(path / "results.tsv" if path.is_dir() else path)
    archive = Archive.open(path)
    if archive.kind in MODELS:
        model = archive.get(MODELS[archive.kind], archive.kind).with_settings(archive.settings)
        if isinstance(model, PLDA):
            model.norm = archive.get(NormChain, "norm")
        return model
    if archive.kind == "svms":
        from svkit.notebook.svm import SVM

        return SVM.stored(archive)
    if archive.kind == "scores":
        from svkit.notebook.scores import LoadedScores

        return LoadedScores(archive)
    if archive.kind == "calibration":
        from svkit.backend.calibration import Calibration

        return archive.get(Calibration, "calibration")
    if archive.kind == "bundle":
        from svkit.speakers.recognizer import Recognizer

        return Recognizer(path)
    return MAPPINGS.get(archive.kind, Contents)(archive)
