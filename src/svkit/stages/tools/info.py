"""Show what an archive holds and how it was made.

Example:
  svk info exp/scores/svm-dev-vz.h5 --history
"""

import os

import h5py

from svkit.engine.arguments import ReadsArchive, Switch
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.archive import Archive, datasets_in


@stage(
    NoSettings,
    ReadsArchive("file", "any svkit archive"),
    Switch("history", "Also list every archive that it was made from.", option=True),
)
def run(job: Job, settings: NoSettings, file: Archive, history: bool) -> None:
    print(f"kind: {file.kind}")
    print(f"made by: svk {file.stage} (svkit {file.svkit_version}), in {file.seconds:.1f} s")
    print(f"digest: {file.digest}")
    if file.kind == "bundle":
        from svkit.speakers.calibration_shipped import read_calibration

        print(f"systems: {', '.join(file.read('systems'))}", *read_calibration(file).describe(), sep="\n")
    _section("settings", file.settings)
    _section(
        "inputs",
        {name: ", ".join(e.get("path", e["digest"]) for e in entries) for name, entries in file.inputs.items()},
    )
    for part, description in file.origin.items():
        _section(part, description)
    with file.file() as opened:
        _section("datasets", {name: _described(dataset) for name, dataset in datasets_in(opened).items()})
    if history:
        _section("history", {os.path.relpath(step.path): f"svk {step.stage}" for step in file.history()})


def _described(dataset: h5py.Dataset) -> str:
    kind = "text" if dataset.dtype.kind == "S" else dataset.dtype
    return f"{' × '.join(f'{size:,}' for size in dataset.shape) or 'one'} {kind}"


def _section(title: str, values: dict[str, object] | dict[str, str]) -> None:
    if values:
        print(f"{title}:", *(f"  {name}: {value}" for name, value in values.items()), sep="\n")
