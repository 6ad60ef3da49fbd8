"""Finding a corpus's files by name, since their folders differ from one copy to the next."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from svkit.audio.folders import AUDIO_NAME, walk
from svkit.corpora.overlap import find_copies
from svkit.errors import UserError, counted, examples


class Tree:
    """The files under some folders, at any depth, through links. Names are compared without case."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.where = " or ".join(map(str, roots))
        visited: set[tuple[int, int]] = set()
        for root in roots:
            if not root.is_dir():
                raise UserError(f"{root}: no such folder. Give the folder that holds the corpus.")
        self.files = [path for root in roots for path in walk(root.resolve(), visited)]
        self._by_name: dict[str, list[Path]] = {}
        for path in self.files:
            self._by_name.setdefault(path.name.lower(), []).append(path)

    def named(self, *names: str) -> list[Path]:
        return [path for name in names for path in self._by_name.get(name.lower(), [])]

    def recordings(self, layout: re.Pattern[str], shown: str, warn: Callable[[str], None]) -> dict[Path, re.Match[str]]:
        """The audio files of a large corpus, which are known by their names. No other audio is left out in silence.

        Args:
            layout: It must match the end of a path without its suffix, from a folder or file name on.
            shown: The layout as a message shows it.
            warn: Gets that message.
        """
        audio = [path for path in self.files if AUDIO_NAME.fullmatch(path.name)]
        ending = re.compile(f".*/(?:{layout.pattern})")
        found = {path: match for path in audio if (match := ending.fullmatch(str(path).rpartition(".")[0]))}
        if strays := [path for path in audio if path not in found]:
            warn(f"left out {counted(len(strays), 'audio file')} not named like {shown}: {examples(strays)}")
        return found

    def require(self, *names: str, package: str) -> list[Path]:
        if not (found := self.named(*names)):
            raise UserError(f"found no {' or '.join(names)} at any depth under {self.where}. It comes with {package}.")
        if empty := [path for path in found if not path.stat().st_size]:
            raise UserError(f"{empty[0]} is empty. Copy it again from {package}.")
        return found

    def audio(self, names: Collection[str], listed_in: object) -> dict[str, Path]:
        """The one file of each name. Copies of it do no harm."""
        if missing := sorted(name for name in names if not self.named(name)):
            raise UserError(
                f"{len(missing):,} of the {counted(len(names), 'audio file')} of {listed_in} were not found at any "
                f"depth under {self.where}: {examples(missing)}. Give the folders of all the corpus's packages."
            )
        for name in names:
            paths = [str(path) for path in self.named(name)]
            if len(paths) > 1 and len(find_copies(paths)) < len(paths) - 1:
                raise UserError(
                    f"different files are named {name}: {examples(paths)}. Give this corpus's folders alone."
                )
        return {name: self.named(name)[0] for name in names}
