"""pyproject.toml names what the code imports, and nothing else. `.ci/wheel lowest` tries the bounds themselves."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NEEDED = list(map(Requirement, PROJECT["dependencies"]))
CLUSTER, TEST, DEV = (
    list(map(Requirement, PROJECT["optional-dependencies"][key])) for key in ("cluster", "test", "dev")
)
LOADED_BY_OTHERS = {"desphere-native", "cryptography"}
_providers = cache(packages_distributions)


def names(requirements):
    return {canonicalize_name(requirement.name) for requirement in requirements}


def imported(paths):
    """The distributions that these files import, apart from the standard library and their own neighbours."""
    modules, providers = set(), _providers()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                tops = {name.partition(".")[0] for name in found}
                modules |= {
                    top for top in tops if path.is_relative_to(ROOT / "src") or not path.with_stem(top).exists()
                }
    modules -= {*sys.stdlib_module_names, "svkit", "tests"}
    return {canonicalize_name(providers.get(module, [module])[0]) for module in modules}


def test_the_source_imports_exactly_what_is_declared():
    assert imported((ROOT / "src").rglob("*.py")) == names(NEEDED + CLUSTER) - LOADED_BY_OTHERS


def test_only_the_engine_needs_the_clusters_extra():
    others = [path for path in (ROOT / "src").rglob("*.py") if path.parent.name != "engine"]
    assert imported([*others, *(ROOT / "recipes").rglob("*.py")]) <= names(NEEDED)


def test_each_dependency_has_a_lower_bound_and_no_upper_one():
    assert [str(own) for own in NEEDED + CLUSTER if [bound.operator for bound in own.specifier] != [">="]] == []
