"""A digest of the source that a stage runs, so that an edit to its mathematics makes its old results stale."""

import sysconfig
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from svkit import registry
from svkit.engine.definitions import ALWAYS, Definition, definitions_in, source_file

# These parts of svkit run stages, read and write. What they hand over has digests of its own.
PLUMBING = {
    "engine",
    "experiment",
    "lists",
    "io",
    "errors",
    "atomic",
    "blas",
    "estimator",
    "cache",
    "threads",
    "registry",
}
READERS, IN_READERS = "svkit.audio.", "svkit.audio.mixing"  # of that package, only this module counts

Name = tuple[str, str]  # a module, and one of its definitions


def source_digest(module: str) -> str:
    """The digest of a `module`, of the mathematics that it uses at any depth, and of the plugins that add to that."""
    return _joined([*(_digest(name) for name in _mathematics(module)), *plugins_of(module).values()])


def plugins_of(module: str) -> dict[str, str]:
    """The digest of each plugin that a `module` is, or that adds to a registry in its mathematics."""
    return plugin_digests([module, *_adders(module)])


def plugin_digests(modules: Iterable[str]) -> dict[str, str]:
    """For each plugin among the `modules`, the digest of it and of the user's files that it imports."""
    plugins = sorted({module for module in modules if not _is_ours(module)})
    return {plugin: _joined(_definition(name).digest for name in _plugin_code(plugin)) for plugin in plugins}


def _mathematics(module: str) -> set[Name]:
    return {name for start in {module, *_adders(module)} for name in _used_by(start)}


def _adders(module: str) -> set[str]:
    homes = {name[0] for name in _used_by(module) if f"{name[0]}.Registry" in _definition(name).uses}
    if homes:
        registry.load_plugins()
    return {adder for home in homes for adder in registry.added_by.get(home, ())}


@cache
def _used_by(module: str) -> set[Name]:
    """svkit's own definitions that a `module` rests on."""

    def named(full: str) -> Iterator[Name]:
        owner, _, name = full.rpartition(".")
        if _is_ours(full) and full.split(".")[1] not in PLUMBING:
            yield from _whole(full)
            if _is_ours(owner) and not source_file(full):
                yield from ((owner, own) for own in (name, ALWAYS) if own in definitions_in(owner))

    reached = _closure(_whole(module) if _is_ours(module) else _plugin_code(module), named)
    return {(own, name) for own, name in reached if _is_ours(own) and (own == IN_READERS or READERS not in own)}


@cache
def _plugin_code(plugin: str) -> set[Name]:
    """Whole files. An installed plugin lies among the libraries, so there only its own package counts."""

    def named(full: str) -> Iterator[Name]:
        words = full.split(".")
        for module in (".".join(words[:count]) for count in range(1, len(words) + 1) if words[0] != "svkit"):
            path = source_file(module)
            if path and (words[0] == plugin.partition(".")[0] or not _is_library(path)):
                yield from _whole(module)

    return _closure(_whole(plugin), named)


def _is_library(path: Path) -> bool:
    """Libraries may also be the user's own or the system's, or come by a cluster's PYTHONPATH."""
    return path.is_relative_to(sysconfig.get_path("stdlib")) or bool({"site-packages", "dist-packages"} & {*path.parts})


def _closure(start: Iterable[Name], named: Callable[[str], Iterable[Name]]) -> set[Name]:
    reached, waiting = set[Name](), list(start)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += [other for full in _definition(name).uses for other in named(full)]
    return reached


def _whole(module: str) -> list[Name]:
    return [(module, name) for name in definitions_in(module)]


def _definition(name: Name) -> Definition:
    return definitions_in(name[0])[name[1]]


@cache
def _digest(name: Name) -> str:
    """With the data files beside it that the definition names, such as a model's weights."""
    (digest, _, files), source = _definition(name), source_file(name[0])
    beside = [source.with_name(source.stem * file.startswith(".") + file) for file in files if source]
    return digest + "".join(xxh3_64_hexdigest(path.read_bytes()) for path in beside if path.is_file())


def _is_ours(module: str) -> bool:
    """The top package is left out: it only offers the others' names."""
    return module.startswith("svkit.")


def _joined(digests: Iterable[str]) -> str:
    return xxh3_64_hexdigest("".join(sorted(digests)).encode())
