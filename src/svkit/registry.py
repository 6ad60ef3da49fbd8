"""Open lists of named things, and the plugins that add to them.

A plugin is a Python file that the user names, or a module that is installed under the entry point `svkit.plugins`.
Nothing else is ever imported: a config or a bundle only uses names.
"""

import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import util
from pathlib import Path
from threading import RLock
from typing import TypeVar

from svkit.errors import UserError, suggestion

T = TypeVar("T")

ENTRY_POINTS = "svkit.plugins"
FILES_VARIABLE = "SVK_PLUGINS"  # the files of --plugin, which the commands of a recipe and a cluster's workers inherit
PLUGIN_HINT = "If a plugin defines it, name that file with --plugin."

_loaded: set[str] = set()
_texts: dict[Path, bytes] = {}  # of the named files, as they were run
_loading = RLock()
added_by: dict[str, set[str]] = {}  # for each module that has a registry, the modules that have added to it


class Registry(Mapping[str, T]):
    """Things by name. `what` words the errors, and `home` is the name of the module that uses them."""

    def __init__(self, what: str, home: str) -> None:
        self.what, self._home = what, home
        self._entries: dict[str, T] = {}
        self._modules: dict[str, str] = {}

    def add(self, name: str) -> Callable[[T], T]:
        """A decorator that enters a function or a class under `name`."""

        def enter(entry: T) -> T:
            module = _being_imported() or entry.__module__
            if self._modules.setdefault(name, module) != module:
                raise UserError(f"There is a {self.what} '{name}' already. Give yours another name.")
            self._entries[name] = entry
            added_by.setdefault(self._home, set()).add(module)
            return entry

        return enter

    def module_of(self, name: str) -> str:
        """The module that added `name`. The entry may come from another, as one that a factory makes does."""
        self[name]  # the error for an unknown name
        return self._modules[name]

    def __contains__(self, name: object) -> bool:
        if name not in self._entries:
            load_plugins()
        return name in self._entries

    def __getitem__(self, name: str) -> T:
        if name not in self:
            raise UserError(f"There is no {self.what} '{name}'. {suggestion(name, self)} {PLUGIN_HINT}")
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        load_plugins()
        return iter(list(self._entries))

    def __len__(self) -> int:
        load_plugins()
        return len(self._entries)


def _being_imported() -> str | None:
    """The innermost module whose statements are running, unless that is the user's program."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    name = frame.f_globals.get("__name__") if frame and "__file__" in frame.f_globals else None
    return None if name == "__main__" else name


def plugin_files() -> list[str]:
    """The files that the user has named."""
    return [file for file in os.environ.get(FILES_VARIABLE, "").split(os.pathsep) if file]


def use_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python `file` of the user's, here and in the processes that this one starts."""
    if (path := Path(file).resolve()) in _texts and path.read_bytes() != _texts[path]:
        raise UserError(f"{path} has been edited since this program ran it. Restart Python to use the new code.")
    os.environ[FILES_VARIABLE] = os.pathsep.join(dict.fromkeys([*plugin_files(), str(path)]))
    load_plugins()


def load_plugins() -> None:
    """Import the installed plugins and the named files, each once."""
    with _loading:
        if ENTRY_POINTS not in _loaded:
            from importlib.metadata import entry_points

            _loaded.add(ENTRY_POINTS)
            for entry in entry_points(group=ENTRY_POINTS):
                entry.load()
        for file in plugin_files():
            if file not in _loaded:
                _loaded.add(file)
                _import_file(Path(file))


def _import_file(path: Path) -> None:
    spec = util.spec_from_file_location(path.stem, path)
    if not (path.is_file() and spec and spec.loader):
        raise UserError(f"{path} is no Python file. --plugin takes a file whose name ends in .py.")
    if path.stem in sys.modules:
        if getattr(sys.modules[path.stem], "__file__", None) == str(path):
            return
        raise UserError(f"{path} has the name of another Python module. Rename it.")
    if str(path.parent) not in sys.path:  # last, so that a file beside it cannot stand in for a library
        sys.path.append(str(path.parent))
    sys.modules[path.stem] = module = util.module_from_spec(spec)
    # Cached bytecode would miss an edit that keeps a file's size within one second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(_texts.setdefault(path, path.read_bytes()), path, "exec"), vars(module))
    finally:
        sys.dont_write_bytecode = usual
