"""Who speaks in other systems' scores and vectors: the lists of a data directory, without its audio."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from svkit.errors import UserError
from svkit.lists.datadir import DataDir, Utterance, read_utt2spk, require_listed, with_labels
from svkit.lists.labels import Labels, group_rows
from svkit.lists.text import as_listed


def read_speakers(path: Path) -> DataDir:
    """The lists of the directory at `path` that say who speaks. The utterances have no source."""
    if not (path / "utt2spk").is_file():
        raise UserError(f"{path} has no utt2spk. Give a folder whose utt2spk has lines of 'utterance speaker'.")
    utt2spk = read_utt2spk(path)
    utterances = [Utterance(name, speaker, name, "") for name, speaker in sorted(utt2spk.items())]
    return with_labels(utterances, path, utt2spk)


def speakers_of(ids: Collection[str], utt2spk: dict[str, str] | None, source: Path, listing: object) -> dict[str, str]:
    """The speaker of each of the `ids` of a `source`: from the `utt2spk` at `listing`, or else up to a / or -."""
    if utt2spk is None:
        return {name: name.partition("/")[0].partition("-")[0] or name for name in ids}
    listed = as_listed(np.array(list(ids)), np.array(list(utt2spk))).tolist()
    require_listed(listed, utt2spk, "utterance", source, str(listing))
    return {name: utt2spk[twin] for name, twin in zip(ids, listed, strict=True)}


def trial_sides(folders: Sequence[DataDir], model_ids: np.ndarray, test_ids: np.ndarray) -> tuple[Labels, Labels]:
    """The labels of these `model_ids` and `test_ids` in the `folders`. A model may be a speaker or an utterance too."""
    utterances = [folder.labels() for folder in folders]
    speakers = [group_rows(labels).labels for labels in utterances]
    models = [
        group_rows(labels, folder.model_pairs()).labels
        for folder, labels in zip(folders, utterances, strict=True)
        if folder.model2utt
    ]
    where = " or ".join(str(folder.path) for folder in folders)
    known_models, known_tests = _merged([*models, *speakers, *utterances]), _merged(utterances)
    return (
        known_models[known_models.find(as_listed(model_ids, known_models.ids), "scored models", where)],
        known_tests[known_tests.find(as_listed(test_ids, known_tests.ids), "scored test utterances", where)],
    )


def _merged(parts: Sequence[Labels]) -> Labels:
    """The first row of each id."""
    known = [name for name, values in vars(parts[0]).items() if values is not None]
    joined = Labels(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in known})
    return joined[np.unique(joined.ids, return_index=True)[1]]
