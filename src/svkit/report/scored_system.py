"""One system's scores with their key and speakers, and the ways to divide its trials."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.errors import UserError
from svkit.evaluation.metrics import eer
from svkit.evaluation.results import Row
from svkit.evaluation.trials import Scored
from svkit.io.scores import Side
from svkit.report.ordering import durations, natural_key

if TYPE_CHECKING:
    from svkit.lists.table import Words
    from svkit.lists.trials import Trials


MAX_CONDITIONS = 10_000
OWN_CONDITIONS = ("session", "group", "gender", "duration", "enrolment", "speaker")


@dataclass(frozen=True)
class ScoredSystem:
    """A score file's scores, in the order of the key."""

    name: str
    path: Path
    scored: Scored
    key: "Trials"
    sides: tuple[Side, Side] | None
    stated_cautions: Sequence[str] = ()  # those of its corpus

    @property
    def speakers(self) -> np.ndarray:
        """The name of each number in `scored.speakers`."""
        return np.union1d(*(side.speakers for side in self.require_speakers("This")))

    def conditions(self, by: str) -> Iterator[tuple[str, Scored]]:
        """The name and the trials of each condition. `by` is one of OWN_CONDITIONS, or the path of a file."""
        by = "enrolment" if by == "enrollment" else by
        if by == "session":
            yield from ((f"session={name}", part) for name, part in self._with_sessions().by_session().items())
            return
        if by == "group":
            yield from ((f"group={name}", self._within([name])) for name in self._groups())
            return
        words = self._conditions(by)
        if len(words.values) > MAX_CONDITIONS:
            raise UserError(f"{by} has {len(words.values):,} conditions, and the limit is {MAX_CONDITIONS:,}.")
        rows = np.split(np.argsort(words.index, kind="stable"), np.cumsum(np.bincount(words.index))[:-1])
        for value, own in sorted(zip(words.values.tolist(), rows, strict=True), key=lambda pair: natural_key(pair[0])):
            yield f"{Path(by).stem}={value or 'unknown'}", self.scored[own]

    def varies_by(self, by: str) -> bool:
        """Whether the scores know the condition `by`, one of OWN_CONDITIONS, and have more than one of it."""
        if by == "session":
            same = self.scored.same_session
            return same is not None and 0 < same.sum() < self.scored.is_target.sum()
        values = self._own_values(by) if self.sides else None
        return values is not None and len(set(values.tolist())) > 1

    def session_columns(self, trials: Scored) -> Row:
        """The EER of some of its `trials` across sessions and within one. Nothing unless it has both kinds."""
        if not self.varies_by("session"):
            return {}
        eers = {
            name: 100 * float(eer(part.curve)) for name, part in trials.by_session().items() if part.has_both_classes
        }
        return {f"{name}_session_eer": eers.get(name) for name in ("other", "same")}

    def dev_and_eval(self) -> tuple[Scored, Scored] | None:
        """The trials within the groups of these names. Failing that, dev is the first group and eval all the others."""
        if self.sides is None:
            return None
        groups = self._groups()
        dev, final = ([name for name in groups if name.lower() == role] for role in ("dev", "eval"))
        dev = dev or [name for name in groups if name not in final][:1]
        return self._within(dev), self._within(final or set(np.union1d(groups, self.sides[1].groups)) - set(dev))

    def require_speakers(self, purpose: str) -> tuple[Side, Side]:
        """The models and the tests, or an error which says that `purpose` needs them."""
        if self.sides is None:
            raise UserError(f"{purpose} needs the speakers behind {self.name}. Give --data a folder with utt2spk.")
        return self.sides

    def _with_sessions(self) -> Scored:
        if self.scored.same_session is None:
            raise UserError(
                f"--by session needs the session of every utterance behind {self.name}. List them in utt2session, as "
                "lines of 'utterance session': in enroll/ and test/ beside the key, or in the folders of --data."
            )
        return self.scored

    def _groups(self) -> list[str]:
        return sorted(set(self.require_speakers("--by group")[0].groups.tolist()), key=natural_key)

    def _within(self, groups: Collection[str]) -> Scored:
        """The trials whose two speakers are both in these groups, so that what is chosen on others has met neither."""
        models, tests = (np.isin(side.groups, list(groups)) for side in self.require_speakers("--by group"))
        return self.scored[models[self.key.model_index] & tests[self.key.test_index]]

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
