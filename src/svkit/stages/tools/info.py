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
from svkit.io.archive import Archive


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
    _section("datasets", _datasets(file))
    if history:
        _section("history", {os.path.relpath(step.path): f"svk {step.stage}" for step in file.history()})


def _datasets(archive: Archive) -> dict[str, str]:
    found = {}

    def describe(name: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset):
            kind = "text" if node.dtype.kind == "S" else node.dtype
            found[name] = f"{' × '.join(f'{size:,}' for size in node.shape) or 'one'} {kind}"

    with archive.file() as file:
        file.visititems(describe)
    return found


def _section(title: str, values: dict[str, object] | dict[str, str]) -> None:
    if values:
        print(f"{title}:", *(f"  {name}: {value}" for name, value in values.items()), sep="\n")
