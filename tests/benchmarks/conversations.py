"""Synthetic conversations from recordings of single speakers, with overlap, uneven levels and telephone lines."""

import csv
import io
from collections import defaultdict

import numpy as np
import soundfile
import soxr

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.frontend.sessions import Severity, in_random_session
from svkit.lists.datadir import Utterance
from svkit.lists.rttm import rttm_text

RATE = 16_000
LEVEL = 0.04  # root mean square of a voice at 0 dB
HANDSET = Severity((0.1, 0.3), (-20.0, -10.0), (-40.0, -20.0), 4.0, 1.0)
CODECS = ("ULAW", "GSM610", "G721_32")


def populations(data, held_out):
    """Groups of people who could meet: {group: {person: files}}. Settings were chosen on those not held out."""
    found = defaultdict(lambda: defaultdict(list))
    for path in sorted((data / "LibriSpeech" / ("dev-clean" if held_out else "dev-other")).glob("*/*/*.flac")):
        found["readers"][path.name.split("-")[0]].append(path)
    part = data / "speechocean762" / ("test" if held_out else "train")
    for person, age in map(str.split, (part / "spk2age").read_text().splitlines()):
        files = sorted((part.parent / "WAVE" / f"SPEAKER{person}").glob("*.WAV"))
        found["children" if int(age) < 14 else "learners"][person] = files
    for table in sorted((data / "commonvoice6").glob("*/validated.tsv"))[held_out::2]:
        people = defaultdict(list)
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            if (path := table.parent / "clips" / row["path"]).exists():
                people[row["client_id"][:12]].append(path)
        if len(people := {name: files for name, files in people.items() if len(files) >= 5}) >= 4:
            found[f"language-{table.parent.name}"] = people
    return found


def draw(groups, kind, count, rng):
    """The files of `count` people, by name, of one group whose name starts with `kind`."""
    group = groups[rng.choice([name for name, own in groups.items() if name.startswith(kind) and len(own) >= count])]
    return {str(name): group[name] for name in rng.choice(sorted(group), count, replace=False)}


def spoken(path):
    """A recording at the common level, without the silence at its ends."""
    options = AudioOptions(RATE, "mix", upsample=True)
    (signal,) = read_utterances([Utterance(str(path), "", str(path), str(path))], options)
    power = signal[: len(signal) // 160 * 160].reshape(-1, 160).var(axis=1)
    low, high = np.quantile(power, [0.1, 0.95])
    loud = np.flatnonzero(np.convolve(power > max(high / 300, min(8 * low, high / 10)), np.ones(9), "same") > 5)
    signal = signal[max(0, loud[0] - 4) * 160 : (loud[-1] + 5) * 160] if len(loud) else signal
    return signal * np.float32(LEVEL / signal.std())


def over_a_line(signal, rng):
    """Through a room, a handset and a real telephone codec, and back to 16 kHz."""
    file = io.BytesIO()
    narrow = soxr.resample(in_random_session(signal, RATE, rng, HANDSET), RATE, 8000)
    soundfile.write(file, narrow.clip(-1, 1), 8000, rng.choice(CODECS), format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], 8000, RATE)[: len(signal)]


def conversation(people, seconds, rng, telephone=False, overlap=0.2, spread_db=4.0, longest=8.0):
    """A track for each of the `people`, as samples × people, and the turns as (start, end, name).

    A share `overlap` of the turns starts before the last has ended. Each voice is up to `spread_db` off the level.
    """
    names, tracks = list(people), np.zeros((int((seconds + longest + 2) * RATE), len(people)), np.float32)
    files = {name: list(rng.permutation(np.array(own))) for name, own in people.items()}
    gains, turns, now, last = 10 ** (rng.uniform(-spread_db, spread_db, len(names)) / 20), [], 0.3, -1
    while now < seconds and (
        able := [k for k, name in enumerate(names) if files[name] and (k != last or len(names) == 1)]
    ):
        last = len(turns) if len(turns) < len(names) else rng.choice(able)
        turn = spoken(files[names[last]].pop())[: int(RATE * np.exp(rng.uniform(np.log(longest / 8), np.log(longest))))]
        tracks[int(now * RATE) :][: len(turn), last] += gains[last] * turn
        turns.append((now, end := now + len(turn) / RATE, names[last]))
        now = (
            end - rng.uniform(0, min(0.8, (end - now) / 2)) if rng.random() < overlap else end + rng.uniform(0.05, 0.7)
        )
    tracks = tracks[: int((max(end for _, end, _ in turns) + 0.3) * RATE)]
    if telephone:
        return np.stack([over_a_line(track, rng) for track in tracks.T], axis=1), turns
    return tracks + rng.normal(0, LEVEL / 300, tracks.shape).astype(np.float32), turns


def write_set(folder, groups, telephone, count, seed, seconds=60):
    """`count` mixed conversations of two to six people, or calls of two."""
    rng, made = np.random.default_rng(seed), {}
    for number in range(count):
        kind = ("readers", "language", "learners", "readers", "children")[number % 5]
        people = draw(groups, kind, 2 if telephone else 2 + number // 2 % (3 if kind == "language" else 5), rng)
        tracks, turns = conversation(people, seconds, rng, telephone)
        made[f"{kind}{number}"] = tracks.sum(axis=1), turns
    save(folder, made)


def save(folder, conversations):
    """A WAV file for each of the named (signal, turns), and all the turns in `reference.rttm`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (signal, _) in conversations.items():
        soundfile.write(folder / f"{name}.wav", signal.clip(-1, 1), RATE)
    (folder / "reference.rttm").write_text(rttm_text({name: turns for name, (_, turns) in conversations.items()}))
