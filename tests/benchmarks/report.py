"""A report and an error analysis of three systems, on synthetic trials in the shape of VoxCeleb1-E and on a tenth."""

import numpy as np

from svkit.io.scores import Scores, grouped_sides
from svkit.io.writer import Provenance, create_archive
from svkit.lists.labels import Labels
from svkit.lists.scorelists import write_columns
from svkit.lists.table import Words
from tests.benchmarks.harness import SVK, measure, scratch

TRIALS_PER_UTTERANCE, UTTERANCES_PER_SPEAKER = 4, 116


def write_systems(folder, utterances):
    """Half of the trials are targets. Returns how many there are."""
    rng, rows = np.random.default_rng(0), np.arange(utterances)
    speakers = rows // UTTERANCES_PER_SPEAKER
    names = np.array([f"id{speaker:05}" for speaker in speakers])
    ids = np.array([f"{name}/{row:011}/00001.wav" for row, name in enumerate(names)])
    labels = Labels(
        ids, names, np.array(["m", "f"])[speakers % 2], np.full(utterances, ""), rng.gamma(3, 3, utterances)
    )
    models = np.repeat(rows, TRIALS_PER_UTTERANCE)
    own = speakers[models] * UTTERANCES_PER_SPEAKER + rng.integers(UTTERANCES_PER_SPEAKER, size=len(models))
    tests = np.where(np.arange(len(models)) % 2, rng.integers(utterances, size=len(models)), own)
    models, tests = np.divmod(np.unique(models * utterances + tests), utterances)
    is_target = speakers[models] == speakers[tests]
    tested, test_index = np.unique(tests, return_inverse=True)
    trials = (*grouped_sides(labels, labels[tested], None), models.astype(np.int32), test_index.astype(np.int32))
    for system in range(3):
        values = rng.normal(size=len(models)) + is_target * (3.5 + 0.3 * system)
        with create_archive(folder / f"s{system}.h5", Provenance("scores", "score-svm", 1, {}, {}), {}) as writer:
            writer.put("", Scores(*trials, values, np.isneginf(values)))
    key = [Words(ids, models), Words(ids, tests), Words(np.array(["nontarget", "target"]), is_target.view("u1"))]
    write_columns(folder / "trials", key)
    return len(models)


if __name__ == "__main__":
    for speakers in (125, 1251):
        with scratch() as folder:
            count = write_systems(folder, speakers * UTTERANCES_PER_SPEAKER)
            for command in ("report s?.h5 out --trials trials", "analyze-errors s?.h5 trials"):
                cost = measure(f"cd {folder}; {SVK} {command}", None)
                figures = f"{cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of processor time), {cost.megabytes:,.0f} MB"
                print(f"| `svk {command.split()[0]}`, {count:,} trials | {figures} |", flush=True)
