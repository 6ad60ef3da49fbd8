"""One system's scores with their key and speakers, and the ways to divide its trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.errors import UserError
from svkit.evaluation.trials import Scored
from svkit.io.scores import Side
from svkit.report.ordering import durations, natural_key

if TYPE_CHECKING:
    from svkit.lists.table import Words
    from svkit.lists.trials import Trials


MAX_CONDITIONS = 10_000
OWN_CONDITIONS = ("group", "gender", "duration", "enrolment", "speaker")


@dataclass(frozen=True)
class ScoredSystem:
    """A score file's scores, in the order of the key."""

    name: str
    path: Path
    scored: Scored
    key: "Trials"
    sides: tuple[Side, Side] | None

    @property
    def speakers(self) -> np.ndarray:
        """The name of each number in `scored.speakers`."""
        return np.union1d(*(side.speakers for side in self.require_speakers("This")))

    def conditions(self, by: str) -> Iterator[tuple[str, Scored]]:
        """The name and the trials of each condition. `by` is one of OWN_CONDITIONS, or the path of a file."""
        by = "enrolment" if by == "enrollment" else by
        words = self._conditions(by)
        if len(words.values) > MAX_CONDITIONS:
            raise UserError(f"{by} has {len(words.values):,} conditions, and the limit is {MAX_CONDITIONS:,}.")
        rows = np.split(np.argsort(words.index, kind="stable"), np.cumsum(np.bincount(words.index))[:-1])
        for value, own in sorted(zip(words.values.tolist(), rows, strict=True), key=lambda pair: natural_key(pair[0])):
            yield f"{Path(by).stem}={value or 'unknown'}", self.scored[own]

    def varies_by(self, by: str) -> bool:
        """Whether the scores know the condition `by`, one of OWN_CONDITIONS, and have more than one of it."""
        values = self._own_values(by) if self.sides else None
        return values is not None and len(set(values.tolist())) > 1

    def dev_and_eval(self) -> tuple[Scored, Scored] | None:
        """The trials within the group `dev` (or else the first group), and those among all the other speakers."""
        if self.sides is None:
            return None
        groups = set(self.sides[0].groups.tolist())
        dev = next((name for name in groups if name.lower() == "dev"), min(groups, key=natural_key))
        models, tests = (side.groups == dev for side in self.sides)
        models, tests = models[self.key.model_index], tests[self.key.test_index]
        return self.scored[models & tests], self.scored[~(models | tests)]

    def require_speakers(self, purpose: str) -> tuple[Side, Side]:
        """The models and the tests, or an error which says that `purpose` needs them."""
        if self.sides is None:
            raise UserError(f"{purpose} needs the speakers behind {self.name}. Give --data a folder with utt2spk.")
        return self.sides

    def _conditions(self, by: str) -> "Words":
        from svkit.lists.table import Words
        from svkit.report.condition_files import read_conditions

        if by not in OWN_CONDITIONS:
            if not Path(by).is_file():
                raise UserError(f"--by takes {', '.join(OWN_CONDITIONS)} or a file, and there is no file '{by}'.")
            return read_conditions(Path(by), self.key, self.sides)
        values = self._own_values(by)
        if values is None:
            raise UserError(
                f"{self.name} does not record its seconds of speech: only scores that this version of svkit makes "
                "from audio do. Make them again, or give --by a file with lines of 'id condition'."
            )
        if by == "gender" and not any(values):
            raise UserError(f"{self.name}: no model has a gender. Give --data a folder with spk2gender.")
        return Words.of(values).rows(self.key.test_index if by == "duration" else self.key.model_index)

    def _own_values(self, by: str) -> np.ndarray | None:
        """For `duration` a value per test, and for the others a value per model."""
        models, tests = self.require_speakers(f"--by {by}")
        if by in ("duration", "enrolment"):
            seconds = (tests if by == "duration" else models).seconds
            return None if seconds is None else durations(seconds)
        return {"group": models.groups, "gender": models.genders, "speaker": models.speakers}[by]
