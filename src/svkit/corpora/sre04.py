"""The 1side condition of NIST SRE 2004, as development data."""

from pathlib import Path

from svkit.corpora.protocol import Protocol, Warn, all_trials, data_dir, recording
from svkit.corpora.sampling import shuffled
from svkit.corpora.search import Tree
from svkit.corpora.tables import read_rows
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import HELD_OUT, DataDir

TRAINING_LIST = "1side.trn"
KeyLabels = dict[str, tuple[str, str]]  # the speaker and gender of each stem


def development_set(tree: Tree, key: Path, speakers: Path | None, warn: Warn) -> DataDir:
    """The sides in a `tree` that the test `key` names, and the training sides if a list of `speakers` names them.

    `warn` hears what is left out. The files have one channel, whatever side the key says that they came from.
    """
    rows = read_rows(key, "stem language call side type speaker M|F ...")
    labels = {row[1]: (row[6], row.gender(7)) for row in rows if row[5] == "1s"}
    if not labels:
        raise UserError(f"{key} has no line whose fifth column is '1s'. Give the test key, sre04_key-v2.txt.")
    if speakers:
        labels = _training_labels(tree, speakers, warn) | labels
    else:
        warn("the training sides are left out: the key does not name their speakers, and no speaker list was given")
    audio = tree.audio([f"{stem}.sph" for stem in labels], "the 1side condition")
    utterances = (recording(stem, speaker, audio[f"{stem}.sph"]) for stem, (speaker, _) in labels.items())
    return data_dir(utterances, dict(labels[stem] for stem in sorted(labels)))


def protocol(development: DataDir, gender: str, share: float, seed: int) -> Protocol:
    """The whole `development` set, and an experiment for setting a threshold.

    Its trials are of a `share` of the speakers of one `gender`, chosen by the `seed`. The others are trained on.
    """
    speakers = development.speakers()
    able = [name for name, own in speakers.items() if len(own) > 1 and gender in (development.spk2gender[name], "both")]
    held = shuffled(able, seed)[: max(2, round(share * len(able)))]
    if len(held) < 2 or len(speakers) - len(held) < 2:
        raise UserError(
            f"setting a threshold takes two speakers (gender: {gender}) with two sides each, and two other speakers. "
            f"There are {len(able)} of the first kind among {len(speakers)}. Give the whole key."
        )
    enrolled = [u for name in held for u in speakers[name][: len(speakers[name]) // 2]]
    enroll = data_dir(enrolled, development.spk2gender, {u.id: [u.id] for u in enrolled})
    test = development.subset([u for name in held for u in speakers[name] if u not in enrolled])
    others = development.subset([u for u in development.utterances if u.speaker not in held])
    parts = {f"{HELD_OUT}/background": others, f"{HELD_OUT}/enroll": enroll, f"{HELD_OUT}/test": test}
    trials = all_trials(enroll, test, same_gender=True)
    return Protocol({"background": development} | parts, {f"{HELD_OUT}/trials": trials})


def _training_labels(tree: Tree, speakers: Path, warn: Warn) -> KeyLabels:
    """A model's id is no speaker's: one person has several models."""
    lists = tree.require(TRAINING_LIST, package="SRE 2004 (LDC2006S44)")
    models = (row for path in lists for row in read_rows(path, "model stem.sph"))
    stems = {Path(name).stem for row in models for name in row[2].split(",")}
    rows = read_rows(speakers, "speaker m|f corpus stem A|B")
    labels = {row[4]: (row[1], row.gender(2)) for row in rows if row[3] == "sre2004" and row[4] in stems}
    if not labels:
        raise UserError(
            f"{speakers} has no 'sre2004' line for any file of {lists[0]}, such as {examples(sorted(stems), 1)}."
        )
    if missing := sorted(stems - set(labels)):
        warn(f"left out {counted(len(missing), 'training side')} with no speaker in {speakers}: {examples(missing)}")
    return labels
