"""Where machine code is kept. numba would run a damaged file unchecked, so each function's files carry a checksum."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from svkit.cache import cache_folder
from svkit.errors import UserError

PACKAGE = Path(__file__).parent


@dataclass(frozen=True)
class CacheFolder:
    """numba's files for one function, and an empty file that is named after their checksum: the seal."""

    path: Path

    @classmethod
    def open(cls, function: Callable[..., Any]) -> Self:
        """The folder of a `function`. It is emptied if it has changed since it was sealed, or this package has."""
        source = xxh3_64_hexdigest(os.fsencode(function.__code__.co_filename))
        folder = cls(_root() / f"{function.__name__}-{source}")
        with suppress(FileNotFoundError):  # another process is emptying it too
            if folder._seal().exists():
                return folder
        for file in [*folder._files(), *folder.path.glob("*.seal")]:
            file.unlink(missing_ok=True)
        return folder

    def seal(self) -> None:
        """Declare the present files whole. A failure only costs the next process the time to compile."""
        with suppress(OSError):
            self._seal().touch()

    def _seal(self) -> Path:
        content = b"".join([_instructions(), *map(Path.read_bytes, self._files())])
        return self.path / f"{xxh3_64_hexdigest(content)}.seal"

    def _files(self) -> list[Path]:
        return sorted(self.path.glob("*/*.nb[ic]"))


@cache
def _instructions() -> bytes:
    """The source of this package, which is compiled into its callers."""
    return b"".join(map(Path.read_bytes, sorted(PACKAGE.glob("*.py"))))


@cache
def _root() -> Path:
    """The first place that can be written: the user's choice, the install, the home folder, or a temporary one."""
    for place in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), PACKAGE / "__pycache__", cache_folder()]):
        with suppress(OSError, RuntimeError):  # the second: there is no home folder
            (folder := Path(place, "loops").expanduser().absolute()).mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    folder = Path(tempfile.gettempdir(), f"svkit-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():  # the cache holds machine code
        raise UserError(f"{folder} belongs to another user. Set NUMBA_CACHE_DIR to a folder of your own.")
    return folder
