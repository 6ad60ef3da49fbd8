"""The public corpora as populations: people of one language, corpus or age, among whom impostors are drawn."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from svkit.lists.rows import read_categories

FIT, CHOOSE, REPORT = "fit", "choose", "report"  # settings are chosen on the second; the third is only ever measured
LANGUAGES = {
    CHOOSE: ["cnh", "cs", "cy", "eu", "id", "mt", "nl", "pt", "rm-sursilv", "tr", "vi", "zh-TW"],
    REPORT: ["ar", "ca", "fa", "ja", "kab", "mn", "ru", "rw", "sv-SE", "ta", "th", "zh-HK"],
}
MOST_CLIPS = 8  # of one speaker
COMMAND_SPEAKERS = 600
ADULT = 16  # years


@dataclass(frozen=True)
class Person:
    gender: str  # m, f, or nothing if the corpus does not say
    clips: list[tuple[Path, str]]  # each with its session, or with nothing if the corpus does not say


@dataclass(frozen=True)
class Population:
    name: str
    part: str
    people: list[Person]


def read_populations(data: Path) -> list[Population]:
    """All of them, from the folder that README.md describes."""
    found = []
    for folder in sorted((data / "commonvoice6").iterdir()):
        part = next((part for part, names in LANGUAGES.items() if folder.name in names), FIT)
        found.append(Population(f"commonvoice-{folder.name}", part, common_voice(folder)))
    found.append(Population("commonvoice13", CHOOSE, common_voice(data / "commonvoice13" / "dataset")))
    found.append(Population("emodb", REPORT, emodb(data / "emodb" / "wav")))
    # These have no second corpus of their kind, so their people are shared out.
    children, adults = speechocean(data / "speechocean762")
    shared = {"children": children, "learners": adults, "librispeech": librispeech(data / "LibriSpeech")}
    for name, people in (shared | {"commands": commands(data / "mini_speech_commands")}).items():
        parts = {FIT: people[0::3], CHOOSE: people[1::3], REPORT: people[2::3]}
        found += [Population(name, part, own) for part, own in parts.items()]
    return [population for population in found if len(population.people) >= 4]


def common_voice(folder: Path) -> list[Person]:
    clips, genders = defaultdict(list), {}
    with (folder / "validated.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            if (path := folder / "clips" / row["path"]).exists():
                clips[row["client_id"]].append((path, ""))
                genders[row["client_id"]] = {"male": "m", "female": "f"}.get(row["gender"], "")
    return [Person(genders[name], clips[name][:MOST_CLIPS]) for name in sorted(clips)]


def speechocean(folder: Path) -> tuple[list[Person], list[Person]]:
    """The children and the adults."""
    children, adults = [], []
    for part in ("train", "test"):
        ages, genders = (
            read_categories(folder / part / f"spk2{what}", f"speaker {what}") for what in ("age", "gender")
        )
        for name in sorted(ages):
            paths = sorted((folder / "WAVE" / f"SPEAKER{name}").glob("*.WAV"))[::5]
            (adults if int(ages[name]) >= ADULT else children).append(Person(genders[name], [(p, "") for p in paths]))
    return children, adults


def librispeech(folder: Path) -> list[Person]:
    """A reader's clips take turns among the chapters. Those with several chapters come first."""
    rows = [line.split("|") for line in (folder / "SPEAKERS.TXT").read_text().splitlines() if line[0] != ";"]
    genders, people = {row[0].strip(): row[1].strip().lower() for row in rows}, []
    for part in ("dev-clean", "dev-other", "train-clean-5"):
        for reader in sorted((folder / part).glob("[0-9]*")):
            chapters = [
                [(p, own.name) for p in sorted(own.glob("*.flac"))[1:]] for own in sorted(reader.glob("[0-9]*"))
            ]
            clips = [clip for clip in chain(*zip_longest(*chapters)) if clip]
            people.append(Person(genders[reader.name], clips[: MOST_CLIPS * 2 if len(chapters) > 1 else 4]))
    return sorted(people, key=lambda person: (len(person.clips) <= 4, person.gender))


def commands(folder: Path) -> list[Person]:
    """One clip of each word that a person said."""
    words = defaultdict(dict)
    for path in sorted(folder.glob("*/*.wav")):
        words[path.name.split("_")[0]][path.parent.name] = (path, "")
    return [Person("", [*own.values()][:4]) for _, own in sorted(words.items()) if len(own) > 1][:COMMAND_SPEAKERS]


def emodb(folder: Path) -> list[Person]:
    paths, men = sorted(folder.glob("*.wav")), ("03", "10", "11", "12", "15")
    actors = {name: [(p, "") for p in paths if p.name[:2] == name] for name in sorted({p.name[:2] for p in paths})}
    return [Person("m" if name in men else "f", own[::4][:MOST_CLIPS]) for name, own in actors.items()]
