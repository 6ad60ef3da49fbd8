"""A digest of the source that a stage runs, so that an edit to the mathematics makes its old results stale."""

import re
import sys
from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from svkit import registry

PACKAGE = Path(registry.__file__).parent
PLUMBING = ("svkit.engine", "svkit.errors")  # they cannot change a result
IMPORT = re.compile(rb"^[ \t]*(?:from (svkit[\w.]*) import (\([^)]*\)|.*)|import (svkit[\w.]*))", re.MULTILINE)


def source_digest(module: str) -> str:
    """The digest of a `module`, of all in svkit that it imports at any depth, and of the plugins that add to those."""
    reached: set[str] = set()
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in reached and not name.startswith(PLUMBING):
            reached.add(name)
            waiting += _read(name)[1]
            if registry.__name__ in _read(name)[1]:
                registry.load_plugins()
                waiting += registry.added_by.get(name, ())
    return xxh3_64_hexdigest("".join(sorted(_read(name)[0] for name in reached)).encode())


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The digest of a module with the data files that it names, and the modules that it imports."""
    path = _file(module)
    if path is None:
        return "", []
    text, imported = path.read_bytes(), []
    for package, names, plain in IMPORT.findall(text):
        base = (package or plain).decode()
        imported += [base, *(f"{base}.{name.decode()}" for name in re.findall(rb"\w+", names))]
    data = [file.read_bytes() for file in _data_files(path.parent) if file.name.encode() in text]
    return xxh3_64_hexdigest(b"".join([text, *data])), [name for name in imported if name in _modules()]


def _file(module: str) -> Path | None:
    """None for code that was typed into a notebook."""
    path = _modules().get(module) or getattr(sys.modules.get(module), "__file__", None)
    return Path(path) if path and Path(path).is_file() else None


@cache
def _modules() -> dict[str, Path]:
    """The top package is left out: it only offers the others' names."""
    names = {path: ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in PACKAGE.rglob("*.py")}
    return {name.removesuffix(".__init__"): path for path, name in names.items() if name != "svkit.__init__"}


@cache
def _data_files(folder: Path) -> list[Path]:
    """Such as a shipped model's weights."""
    inside = folder.is_relative_to(PACKAGE)
    return sorted(path for path in folder.iterdir() if inside and path.suffix != ".py" and path.is_file())
