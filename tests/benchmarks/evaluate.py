"""Five million synthetic trials from text files, against Kaldi's `paste | awk | compute-eer`, on all cores."""

import numpy as np

from svkit.lists.scorelists import write_columns
from svkit.lists.table import Words
from svkit.lists.text import write_rows
from tests.benchmarks.harness import SVK, compare, measure, scratch

SPEAKERS, UTTERANCES = 1000, 5


def write_lists(folder):
    """Every speaker against every utterance: in order, and with each file shuffled on its own."""
    rng = np.random.default_rng(0)
    speakers = np.array([f"spk{number:05}" for number in range(SPEAKERS)])
    utterances = np.array([f"{speaker}-utt{number:03}" for speaker in speakers for number in range(UTTERANCES)])
    models, tests = np.indices((len(speakers), len(utterances))).reshape(2, -1)
    is_target = models == tests // UTTERANCES
    scores = (rng.normal(size=len(models)) + 4 * is_target).round(6)
    write_rows(folder / "utt2spk", zip(utterances, np.repeat(speakers, UTTERANCES), strict=True))
    for name in ("trials", "scores", "shuffled-trials", "shuffled-scores"):
        rows = rng.permutation(len(models)) if "shuffled" in name else slice(None)
        labels = Words(np.array(["nontarget", "target"]), is_target[rows].view("u1"))
        ids = Words(speakers, models[rows]), Words(utterances, tests[rows])
        write_columns(folder / name, [*ids, labels if "trials" in name else scores[rows]])


if __name__ == "__main__":
    with scratch() as folder:
        write_lists(folder)
        kaldi = measure(f"cd {folder}; paste trials scores | awk '{{print $6, $3}}' | compute-eer -", None, 3)
        for work, arguments in {
            "Evaluate 5 million trials": "scores trials",
            "The same, each file shuffled (Kaldi's stay in order)": "shuffled-scores shuffled-trials",
            "The same in order, with the held-out HTER and intervals": "scores trials --data . --intervals",
        }.items():
            compare(work, measure(f"cd {folder}; {SVK} evaluate {arguments}", None, 3), "Kaldi", kaldi)
