"""The rules that keep the tree readable and the command quick."""

import ast
import graphlib
import re
import subprocess
import sys

import pytest

from svkit.engine import catalogue
from tests.support import ROOT

MATHEMATICS = {"frontend", "vectors", "backend", "evaluation"}
FILES = {"audio", "lists", "io"}
LIBRARY = {"engine", "corpora", "networks", "diarization", "gmm", *FILES, *MATHEMATICS}
OVER_ARCHIVES = {"extraction", "training", "scoring"}
BELOW = {
    "gmm": set(),
    **{package: {"gmm"} for package in sorted(MATHEMATICS)},
    "backend": {"gmm", "evaluation"},
    "lists": set(),
    "audio": {"lists"},
    "io": {"lists", "gmm"},
    "corpora": FILES,
    "engine": FILES,
    "networks": {"frontend"},
    "diarization": {"frontend", "backend", "gmm"},
    "extraction": LIBRARY,
    "training": {"extraction", *LIBRARY},
    "scoring": {"extraction", "training", *LIBRARY},
    "systems": {*OVER_ARCHIVES, *LIBRARY},
    "report": {*OVER_ARCHIVES, *LIBRARY},
    "experiment": {"engine", "report", "frontend", *FILES},
    "speakers": {"systems", *OVER_ARCHIVES, *LIBRARY},
    "stages": {"speakers", "systems", "experiment", "report", *OVER_ARCHIVES, *LIBRARY},
    "notebook": {"speakers", "systems", "experiment", "report", *OVER_ARCHIVES, *LIBRARY},
    "cli": {"experiment", "engine"},
}
EVERYWHERE = {"atomic", "blas", "estimator", "cache", "errors", "registry", "jit", "shipped", "threads", "__version__"}


def imports(package):
    for path in (ROOT / "src/svkit" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, f"{prefix}{alias.name}".split(".")) for alias in node.names)


@pytest.mark.parametrize("package", BELOW)
def test_imports_point_one_way(package):
    allowed = BELOW[package] | EVERYWHERE | {package}
    wrong = {(file, name[1]) for file, name in imports(package) if name[0] == "svkit" and name[1] not in allowed}
    assert wrong <= {("catalogue.py", "stages")}  # it needs their folder, to find them


@pytest.mark.parametrize("package", ["gmm", "diarization", *sorted(MATHEMATICS)])
def test_the_mathematics_knows_nothing_of_click_or_hdf5(package):
    assert not {name[0] for _, name in imports(package)} & {"click", "h5py", "yaml"}


def test_the_name_of_a_class_means_one_thing():
    """No other class or alias has it. Each stage's own `Settings` are the exception."""
    source = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    classes, aliases = (re.findall(pattern, source, re.M) for pattern in (r"^class (\w+)", r"^(\w+) = "))
    assert {name for name in classes if (classes + aliases).count(name) > 1} == {"Settings"}


def test_no_stage_imports_another():
    """What the stages of one folder share is in a file there whose name starts with '_'."""
    inner = [(file, name) for file, name in imports("stages") if name[:2] == ["svkit", "stages"]]
    assert not [(file, name) for file, name in inner if not name[-2].startswith("_")]


@pytest.mark.parametrize("package", ["systems", "speakers", *sorted(OVER_ARCHIVES)])
def test_nothing_below_the_stages_runs_one(package):
    for path in (ROOT / "src/svkit" / package).rglob("*.py"):
        assert not re.search(r"\.(execute|make|run)\(", path.read_text(encoding="utf-8")), path


def test_there_is_no_cycle_of_imports():
    modules = {
        ".".join(path.with_suffix("").parts[-len(path.relative_to(ROOT).parts) + 1 :]): path
        for path in (ROOT / "src").rglob("*.py")
    }
    graph = {}
    for module, path in modules.items():
        nodes = [
            node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.ImportFrom)
        ]
        graph[module] = {
            name for node in nodes for alias in node.names for name in (node.module, f"{node.module}.{alias.name}")
        } & modules.keys()
    graph["svkit.gmm.model"] = set()  # the mixture's methods call the functions that take a mixture
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_loading_every_stage_imports_nothing_heavy():
    code = "import sys, svkit.engine.catalogue as c; [*map(c.load_stage, c.stage_names())]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(loaded) & {
        "numba",
        "scipy",
        "sklearn",
        "polars",
        "matplotlib",
        "soundfile",
        "rich",
        "dask",
        "jinja2",
    }


def test_the_command_limits_blas_before_it_loads_numpy():
    code = "import sys, svkit.cli.main; print(*sys.modules)"
    assert "numpy" not in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()


def test_bin_has_a_link_for_each_command():
    commands = {name for topic in catalogue.topics() for name in catalogue.commands(topic)}
    assert {path.name.removeprefix("svk-") for path in (ROOT / "bin").glob("svk-*")} == commands
