"""Score archives: a score per trial, with the speaker, gender and group of each side."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import MODEL_HINT
from svkit.lists.labels import Labels
from svkit.lists.rows import read_categories

GROUP_SEED = 0
MAX_ALL_TRIALS = 200_000_000


@dataclass(frozen=True)
class Side:
    """The models or the test utterances of a score archive, sorted by id."""

    ids: np.ndarray
    speakers: np.ndarray
    genders: np.ndarray
    groups: np.ndarray
    seconds: np.ndarray | None = None  # of speech, where it is known


@dataclass(frozen=True)
class Scores:
    """Trials sorted by model and then by test. `Writer.put("", scores)` stores it, `Archive.get` reads it."""

    models: Side
    tests: Side
    model_index: np.ndarray
    test_index: np.ndarray
    scores: np.ndarray
    no_speech: np.ndarray  # one side had no speech, and the score is -inf

    def __len__(self) -> int:
        return len(self.scores)

    def with_scores(self, scores: np.ndarray, no_speech: np.ndarray | None = None) -> Self:
        """The same trials with other `scores`, and perhaps another mask of those with `no_speech`."""
        no_speech = self.no_speech if no_speech is None else no_speech
        return replace(self, scores=np.where(no_speech, -np.inf, scores), no_speech=no_speech)

    def summary(self) -> str:
        silent = int(self.no_speech.sum())
        return f"{counted(len(self), 'trial')} scored" + (f", {silent:,} of them without speech" if silent else "")


@dataclass(frozen=True)
class TrialPlan:
    """What a scorer has to do: each trial's row among its models and among its test utterances."""

    model_rows: np.ndarray
    test_rows: np.ndarray
    blank: Scores

    def scored(self, values: np.ndarray, silent_models: np.ndarray, silent_tests: np.ndarray) -> Scores:
        """The result, from the trials' `values`, and masks of the `silent_models` and the `silent_tests`."""
        return self.blank.with_scores(values, silent_models[self.model_rows] | silent_tests[self.test_rows])


def plan_trials(path: Path | None, models: Labels, tests: Labels, sources: tuple[Path, Path]) -> TrialPlan:
    """Find the model and the test of each trial.

    Args:
        path: the trial list. Without one, every model meets every test.
        models: the rows that the scorer has for its models.
        tests: those for its test utterances.
        sources: the archives of those two, for messages.
    """
    if path is None:
        if len(models) * len(tests) > MAX_ALL_TRIALS:
            raise UserError(
                f"'all' would be {len(models):,} × {len(tests):,} trials, and the limit is {MAX_ALL_TRIALS:,}. "
                "Use a smaller cohort, or a trial list."
            )
        model_rows, test_rows = np.arange(len(models)), np.arange(len(tests))
        model_index, test_index = np.repeat(model_rows, len(tests)), np.tile(test_rows, len(models))
    else:
        from svkit.lists.trials import read_trials

        trials = read_trials(path)
        try:
            model_rows = models.find(trials.model_ids, f"models in {path}", sources[0])
        except UserError as error:
            raise UserError(f"{error} {MODEL_HINT}") from None
        test_rows = tests.find(trials.test_ids, f"test utterances in {path}", sources[1])
        model_index, test_index = trials.model_index, trials.test_index
    blank = Scores(
        *grouped_sides(models[model_rows], tests[test_rows], path),
        model_index.astype(np.int32),
        test_index.astype(np.int32),
        scores=np.zeros(len(model_index)),
        no_speech=np.zeros(len(model_index), bool),
    )
    return TrialPlan(model_rows[model_index], test_rows[test_index], blank)


def grouped_sides(models: Labels, tests: Labels, trials: Path | None) -> tuple[Side, Side]:
    """The `models` and the `tests`, with a group for each speaker.

    The groups come from the `spk2group` beside the list of `trials`, or else from a seeded split in two.
    """
    listing = trials.with_name("spk2group") if trials else None
    groups = read_categories(listing, "speaker group") if listing and listing.is_file() else {}
    names = sorted(set(groups.values())) or ["dev", "eval"]
    if groups and (missing := sorted(set(models.speakers.tolist()) - set(groups))):
        raise UserError(f"{listing} lacks {counted(len(missing), 'enrolled speaker')}: {examples(missing)}.")
    sides = []
    for labels in (models, tests):  # clients first, so that they are split evenly
        speakers, first, index = np.unique(labels.speakers, return_index=True, return_inverse=True)
        shuffled = sorted(
            (gender, xxh3_64_intdigest(speaker.encode(), GROUP_SEED), speaker)
            for speaker, gender in zip(speakers.tolist(), labels.genders[first].tolist(), strict=True)
            if speaker not in groups
        )
        groups |= {speaker: names[rank % len(names)] for rank, (*_, speaker) in enumerate(shuffled)}
        group_of = np.array([groups[speaker] for speaker in speakers.tolist()])
        sides.append(Side(labels.ids, labels.speakers, labels.genders, group_of[index], labels.seconds))
    return sides[0], sides[1]
