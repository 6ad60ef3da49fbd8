"""Synthetic corpora in the native layouts, at any size. All names, ids and voices are invented."""

import io
import string
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count

import numpy as np
import soundfile
import soxr

from svkit.corpora import voices

POOL_SECONDS = 20


def speech(speaker, gender, take, seconds):
    """A speaker's samples at 8 kHz. Long takes are spliced from the speaker's pool, which is much cheaper."""
    rng = np.random.default_rng(list(f"{speaker} {take}".encode()))
    if seconds <= POOL_SECONDS:
        return voices.speak(rng, _voice(speaker, gender), voices.Session.draw(rng), seconds)
    pieces = _pool(speaker, gender)
    return pieces[rng.integers(len(pieces), size=round(seconds * 2))].ravel()


@cache
def _voice(speaker, gender):
    return voices.SyntheticVoice.draw(np.random.default_rng(list(str(speaker).encode())), gender)


@lru_cache(maxsize=2000)
def _pool(speaker, gender):
    """Half seconds of one session."""
    return speech(speaker, gender, "pool", POOL_SECONDS)[: 39 * 4000].reshape(39, 4000)


@cache
def _codes(subtype):
    """The byte for each 16-bit sample, as libsndfile codes it."""
    content = io.BytesIO()
    soundfile.write(content, np.arange(65536, dtype=np.uint16).view(np.int16), 8000, subtype, format="RAW")
    return np.frombuffer(content.getvalue(), np.uint8)


def write_sphere(path, *channels, coding="ulaw"):
    fields = f"sample_rate -i 8000\nchannel_count -i {len(channels)}\nsample_count -i {len(channels[0])}\n"
    header = f"NIST_1A\n   1024\n{fields}sample_n_bytes -i 1\nsample_coding -s4 {coding}\nend_head\n"
    coded = np.column_stack([_codes(coding.upper()).take(channel.view(np.uint16)) for channel in channels])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.encode().ljust(1024) + coded.tobytes())


def write_audio(path, samples, rate=8000, **options):
    """Any format by its ending; 8 kHz samples are stretched to the rate."""
    if rate != 8000:
        times = np.arange(len(samples) * rate // 8000) * 8000 / rate
        samples = samples[times.astype(int)]
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_wideband(path, samples):
    """8 kHz samples at 16 kHz, with a hiss that follows them in the upper band, so that they fill it as speech does."""
    raised = soxr.resample(samples.astype(np.float32), 8000, 16000)
    hiss = np.diff(np.random.default_rng(len(samples)).standard_normal(len(raised) + 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, (raised + hiss * (0.1 * np.abs(raised) + 10)).clip(-32768, 32767).astype(np.int16), 16000)


def encode(samples, container="ipod", codec="aac", rate=8000, video=False, **options):
    """The bytes of one channel of 16-bit samples in one of FFmpeg's formats, perhaps beside a blank picture."""
    import av

    content = io.BytesIO()
    with av.open(content, "w", container, options=options) as file:
        sound = file.add_stream(codec, rate, layout="mono", bit_rate=32000)
        if codec in ("wavpack", "tta"):  # they would take 8 bits
            sound.format = "s16p" if codec == "wavpack" else "s16"
        if video:
            picture = file.add_stream("mpeg4", 1, width=16, height=16)
            for _ in range(len(samples) // 8000 + 2):
                file.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")))
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "s16", "mono")
        frame.rate, frame.pts = 8000, 0
        file.mux([*sound.encode(frame), *sound.encode()])
    return content.getvalue()


def write_lines(path, lines, ending="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(line + ending for line in lines).encode())
    return path


def stems(first):
    """kaaa, kaab and so on."""
    return (first + "".join(string.ascii_lowercase[n // 26**place % 26] for place in (2, 1, 0)) for n in count())


def gender_of(number):
    return "mf"[number % 2]


SWITCHBOARD_PARTS = {  # each part's folder, the folder of its tables, and its first call
    "swb1": ("LDC97S62", "doc", 2001),
    "phase1": ("LDC98S75", "docs", 10001),
    "phase2": ("LDC99S79", "DISC1/doc", 20001),
    "phase3": ("LDC2002S06", "DISC1/docs", 30001),
    "cellular": ("LDC2004S07", "", 50001),
}


def switchboard(root, speakers=10, calls=10, seconds=2.0, parts=tuple(SWITCHBOARD_PARTS), docs=None):
    """Calls between a man (side A) and a woman, shared out among the parts. Returns each side's PIN."""
    truth = {}
    for offset, part in enumerate(parts):
        package, folder, first = SWITCHBOARD_PARTS[part]
        tables = {}
        for call in range(offset, calls, len(parts)):
            number, a, b = first + call, 7000 + 2 * call % speakers, 7001 + 2 * call % speakers
            stem = f"sw{number:05}" if part == "swb1" else f"sw_{number}"
            name = f"{stem}.sph".upper() if part == "phase3" else f"{stem}.sph"
            write_sphere(root / package / "data" / name, speech(a, "m", stem, seconds), speech(b, "f", stem, seconds))
            truth |= {f"{stem}_a": a, f"{stem}_b": b}
            for table, lines in {
                "swb1": {
                    "conv_tab.csv": [f'{number}, "Y", {a}, {b}, 303'],
                    "caller_tab.csv": [f'{a}, 1, "N", "MALE", 1950', f'{b}, 2, "N", "FEMALE", 1960'],
                },
                "phase1": {"callstat.tbl": [f"{stem}.sph,x,{a},{b},x,M,F,x"]},
                "phase2": {"callstat.tbl": [f"x,x,{a},{b},M,F,x"], "callinfo.tbl": [f"{stem},A,x", f"{stem},B,x"]},
                "phase3": {"CALLSTAT.TBL": [f"{number},x,x,{a},{b},M,F,x"]},
                "cellular": {"swb_callstats.tbl": [f"{number},{a},{b},M,F,x"]},
            }[part].items():
                tables.setdefault(table, []).extend(lines)
        for table, lines in tables.items():
            write_lines(
                root / package / (folder if docs is None else docs) / table, lines, "\r\n" if offset % 2 else "\n"
            )
    return truth


def sre04(root, speakers=12, training=12, tests=24, seconds=2.0):
    """Mono files, some of which the key calls side B. Returns the arguments of `svk prepare sre04`."""
    key, labels, lists = ["xzzz E 1 A 30 3000 M 30 dial=E handset cellphone"], ["3000 m sre2006 kzzz A"], {}
    for number, stem in zip(range(training), stems("t"), strict=False):
        who, gender = 3000 + number % speakers, gender_of(number % speakers)
        write_sphere(root / f"r93_1_1/sp04-01/train/data/{stem}.sph", speech(who, gender, stem, seconds))
        labels.append(f"{who} {gender} sre2004 {stem} A")
        lists.setdefault({"m": "male", "f": "female"}[gender], []).append(f"{5000 + number} {stem}.sph")
    for number, stem in zip(range(tests), stems("x"), strict=False):
        who, gender = 3000 + number % speakers, gender_of(number % speakers)
        write_sphere(root / f"r93_5_1/sp04-05/test/data/{stem}.sph", speech(who, gender, stem, seconds))
        key.append(
            f"{stem} E {90000 + number} {'AB'[number % 2]} 1s {who} {gender.upper()} 320 dial=E handset cellphone"
        )
    for folder, lines in lists.items():
        write_lines(root / f"r93_6_1/sp04-06/train/{folder}/1side.trn", lines)
    return {
        "--root": root,
        "--key": write_lines(root / "keys/sre04_key-v2.txt", key),
        "--speakers": write_lines(root / "keys/speaker_list", labels),
    }


@dataclass(frozen=True)
class Sre06:
    arguments: dict  # of `svk prepare sre06`
    male_trials: set  # the lines that must come out


def sre06(root, speakers=4, models=6, tests=12, trials=60, seconds=2.0):
    """That many male models, test sides and trials, and beside them one of each kind that must be left out."""
    silence = np.zeros(len(speech(100000, "m", "length", seconds)), np.int16)
    enrolled = {
        f"T{1000 + n}": (100000 + n % speakers, stem, "AB"[n % 2])
        for n, stem in zip(range(models), stems("k"), strict=False)
    }
    for who, stem, channel in enrolled.values():
        pair = [speech(who, "m", stem, seconds), silence]
        write_sphere(root / f"LDC2011S09/data/train/data/{stem}.sph", *(pair if channel == "A" else pair[::-1]))
    sides = []  # files are tested on both channels
    for n, stem in zip(range(0, tests, 2), stems("o"), strict=False):
        people = [100000 + (n + channel) % speakers for channel in (0, 1)]
        package = ("LDC2011S10", "LDC2012S01")[n // 2 % 2]
        write_sphere(root / package / f"test/data/{stem}.sph", *(speech(who, "m", stem, seconds) for who in people))
        sides += [(who, stem, channel) for who, channel in zip(people, "AB", strict=True)]

    names = list(enrolled)
    pairs = [(names[(n + turn) % models], side) for turn in range(models) for n, side in enumerate(sides[:tests])]
    pairs.sort(key=lambda pair: enrolled[pair[0]][0] != pair[1][0])  # the targets are kept
    rows = [(m, "m", *side, "target" if enrolled[m][0] == side[0] else "nontarget") for m, side in pairs[:trials]]
    wanted = {f"{model} {stem}_{channel.lower()} {answer}" for model, _, _, stem, channel, answer in rows}
    rows += [
        ("T9001", "m", *sides[0], "nontarget"),  # an excluded model
        ("T9002", "f", 200000, "pzzf", "A", "target"),
        ("T1000", "m", 100000, "pzza", "A", "target"),  # excluded for every model
        ("T1000", "m", 100000, "pzzb", "A", "target"),  # excluded for this model, on both channels
        ("T1000", "m", 100001, "pzzb", "B", "nontarget"),
        ("T1001", "m", 100001, "pzzc", "B", "bad"),
    ]
    enrolled |= {"T9001": ("-", "kzza", "A"), "T9002": (200000, "kzzb", "B")}
    for folder in ("male", "female"):
        own = [
            f"{m} {stem}.sph:{side}"
            for m, (_, stem, side) in enrolled.items()
            if (m == "T9002") == (folder == "female")
        ]
        write_lines(root / f"LDC2011S09/data/train/{folder}/1conv4w.trn", own, "\r\n")
    write_lines(root / "LDC2011S10/trials/1conv4w-1conv4w.ndx", [f"{r[0]} {r[1]} {r[3]} {r[4]}" for r in rows], "\r\n")
    model_key = [
        f"{m} 1conv4w  {who} {'f' if m == 'T9002' else 'm'} eng {stem}.sph:{side} use land hand 12".lower()
        for m, (who, stem, side) in enrolled.items()
    ]
    segment_key = [
        f"{stem} 1conv4w 99001 mmsr_99001.sph {who} {gender} {side} eng mixer3 {m} xx land hand 12 - {answer}".lower()
        for m, gender, who, stem, side, answer in rows
    ]
    exclusions = ["# test speech from the training data", "pzza" + " m0000" * 5, "pzzb x t1000 x x x"]
    arguments = {
        "--root": root,
        "--model-key": write_lines(
            root / "keys/model_key.txt", [*model_key, "t8001 3conv2w - m eng kzzas.sph - - - 0"]
        ),
        "--segment-key": write_lines(root / "keys/test_seg_key.txt", segment_key),
        "--exclude-models": write_lines(root / "keys/model-errors.txt", ["# no speech", "t9001 # wrong side"], "\r\n"),
        "--exclude-segments": write_lines(root / "keys/testseg-errors.txt", exclusions),
    }
    return Sre06(arguments, wanted)


def nist06_arguments(switchboard_root, sre04_arguments, sre06_arguments):
    """What recipes/nist06/run.sh takes."""
    sre04_names = {"--root": "--sre04", "--key": "--sre04-key", "--speakers": "--sre04-speakers"}
    return [
        *("--switchboard", switchboard_root),
        *words({sre04_names[flag]: path for flag, path in sre04_arguments.items()}),
        *words({flag.replace("root", "sre06"): path for flag, path in sre06_arguments.items()}),
    ]


def words(arguments):
    return [word for pair in arguments.items() for word in pair]


def polyvar(root, males=2, females=2, sessions=2, utterances=2, impostors=4, world=2, tests=4, seconds=1.5):
    """A-law SPHERE files and their table. The clients are in two groups, and are each other's unseen impostors."""
    clients = [(f"c{n:02}", "m" if n < males else "f", f"g{n % 2 + 1}") for n in range(males + females)]
    takes = [(*client, f"s{s}", "enroll", utterances) for client in clients for s in range(sessions)]
    takes += [(*client, f"s{sessions}", "test", tests) for client in clients]
    takes += [(f"i{n:02}", gender_of(n), "", "s0", "impostor", utterances) for n in range(impostors)]
    takes += [(f"w{n:02}", gender_of(n), "", "s0", "world", utterances) for n in range(world)]
    rows = ["path,speaker,gender,session,role,group"]
    for speaker, gender, group, session, role, number in takes:
        for word in range(number):
            name = f"{speaker}/{session}/word {word:02}.alw"
            write_sphere(root / name, speech(speaker, gender, name, seconds), coding="alaw")
            rows.append(f"{name},{speaker},{gender.upper()},{session},{role},{group}")
    return write_lines(root / "table.csv", rows, "\r\n")


def librispeech(root, files, genders, seconds=1.5):
    """`files` are (part, 'reader-chapter-number') pairs."""
    for part, name in files:
        reader, chapter, _ = name.split("-")
        samples = speech(reader, genders[reader], name, seconds)
        write_wideband(root / "LibriSpeech" / part / reader / chapter / f"{name}.flac", samples)
    rows = [f"{reader:<5}| {gender.upper()} | some-part | 25.19 | |A|Reader #1" for reader, gender in genders.items()]
    write_lines(root / "LibriSpeech/SPEAKERS.TXT", ["; Some readers", ";ID  |SEX| SUBSET |MINUTES| NAME", *rows])
    return root / "LibriSpeech"


def speechocean(root, speakers, seconds=1.5):
    """`speakers` maps an id to its gender, age and utterance ids."""
    lists = {}
    for number, (speaker, (gender, age, ids)) in enumerate(speakers.items()):
        folder = root / "speechocean762" / ("test" if number % 3 else "train")
        lists.setdefault(folder / "spk2age", []).append(f"{speaker}\t{age}")
        lists.setdefault(folder / "spk2gender", []).append(f"{speaker}\t{gender}")
        take = speech(speaker, gender, 0, seconds * len(ids))
        for id_, samples in zip(ids, np.array_split(take, len(ids)), strict=True):
            write_audio(folder.parent / f"WAVE/SPEAKER{speaker}/{id_}.WAV", samples, 16000)
            lists.setdefault(folder / "utt2spk", []).append(f"{id_} {speaker}")
    for path, lines in lists.items():
        write_lines(path, lines)
    return root / "speechocean762"


def voxceleb(root, training=6, clients=4, seconds=1.5):
    """Two videos of two utterances for each speaker. Returns the trial list."""
    tested = []
    for number in range(training + clients):
        for video in ("-Ab_cd0", "xY-z_01"):
            for take in (1, 2):
                name = f"id{10001 + number}/{video}{number:04}/{take:05}.wav"
                samples = speech(number, gender_of(number), name, seconds)
                write_wideband(root / ("dev" if number < training else "test") / "wav" / name, samples)
                tested += [name] * (number >= training)
    lines = [f"{int(a[:7] == b[:7])} {a} {b}" for a in tested[::2] for b in tested if a != b]
    return write_lines(root / "veri_test2.txt", lines)
