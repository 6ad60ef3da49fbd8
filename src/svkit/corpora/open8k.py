"""open-8k, the project's benchmark: LibriSpeech readers as anchors, and the adults of speechocean762 for the rest."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.corpora import librispeech
from svkit.corpora.protocol import Protocol, all_trials, alternating_groups, data_dir, recording
from svkit.corpora.search import Tree
from svkit.corpora.tables import read_rows
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir, Utterance
from svkit.lists.prepared import File

RATE = 8000
ADULT = 18
ENROLLED = 10
SIZES = {"anchors": 251, "background": 1280, "enroll": 640, "test": 640}  # utterances
ONE_SITTING = "Each client of open-8k seems to be recorded in one sitting, so the room helps every system."


def protocol(tree: Tree) -> Protocol:
    """The benchmark from the downloads in a `tree`. Its utterances point at them."""
    readers = librispeech.read_parts(tree, ["train-clean-100"])
    anchors = data_dir((chapters[0][0] for chapters in readers.values()), librispeech.read_genders(tree, readers))
    adults = _read_adults(tree)
    speakers, genders = adults.speakers(), adults.spk2gender
    ordered = sorted(speakers, key=lambda name: (genders[name], name))
    background, clients = ordered[::2], ordered[1::2]
    parts = {
        "anchors": anchors,
        "background": adults.subset([u for name in background for u in speakers[name]]),
        "enroll": adults.subset([u for name in clients for u in speakers[name][:ENROLLED]]),
        "test": adults.subset([u for name in clients for u in speakers[name][ENROLLED:]]),
    }
    trials = all_trials(parts["enroll"], parts["test"], same_gender=True)
    return Protocol(parts, {"trials": trials}, [alternating_groups(parts["enroll"])], cautions=[ONE_SITTING])


def resample(utterances: list[Utterance]) -> Iterator[File]:
    """The `utterances` as FLAC files at 8 kHz."""
    for utterance, samples in zip(utterances, read_utterances(utterances, AudioOptions(RATE)), strict=True):
        content = io.BytesIO()
        soundfile.write(content, np.clip(np.rint(samples), -32768, 32767).astype(np.int16), RATE, format="FLAC")
        yield _file_name(utterance), content.getvalue()


def resampled(data: DataDir, folder: Path) -> DataDir:
    """The same `data`, pointing at what `resample` has put in that `folder`."""
    return replace(data, utterances=[u._replace(source=str(folder / _file_name(u))) for u in data.utterances])


def _file_name(utterance: Utterance) -> str:
    return f"{utterance.speaker}/{utterance.id}.flac"


def _read_adults(tree: Tree) -> DataDir:
    """speechocean762's train/ and test/ are data directories, with a spk2age."""
    tables = tree.require("spk2age", package="speechocean762 (openslr.org/101)")
    ages: dict[str, int] = {}
    genders: dict[str, str] = {}
    speakers: dict[str, str] = {}
    for table in tables:
        for row in read_rows(table, "speaker age"):
            if not row[2].isdecimal():
                raise row.malformed()
            ages[f"so{row[1]}"] = int(row[2])
        genders |= {f"so{row[1]}": row.gender(2) for row in read_rows(table.with_name("spk2gender"), "speaker m|f")}
        speakers |= {row[1]: f"so{row[2]}" for row in read_rows(table.with_name("utt2spk"), "utterance speaker")}
    if missing := sorted({name[2:] for name in speakers.values() if name not in ages or name not in genders}):
        raise UserError(
            f"speechocean762 under {tree.where} lacks the age or gender of {counted(len(missing), 'speaker')}: "
            f"{examples(missing)}. Unpack it again."
        )
    adults = {stem: name for stem, name in speakers.items() if ages[name] >= ADULT}
    audio = tree.audio([f"{stem}.WAV" for stem in adults], "speechocean762")
    return data_dir((recording(f"{name}-{stem}", name, audio[f"{stem}.WAV"]) for stem, name in adults.items()), genders)
