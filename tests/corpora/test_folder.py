import shutil

import numpy as np
import pytest
import soundfile

from svkit.corpora import folder
from svkit.corpora.protocol import unique_ids
from svkit.corpora.splits import Limits
from svkit.errors import UserError
from svkit.stages.data._preparation import is_wide_band
from tests.miniatures import encode, speech, write_audio, write_lines
from tests.support import svk


def record(root, speakers, names, seconds=0.5):
    for speaker in range(speakers):
        for name in names:
            path = root / (name.format(speaker) if "{" in name else f"speaker {speaker}/{name}")
            write_audio(path, speech(speaker, "f", name, seconds))


def split(root, per_speaker=20, other_sessions=False, **labels):
    warnings = []
    recordings = folder.read_recordings(root, root / "exp", warnings.append, **labels)
    limits = Limits(300, per_speaker, 4000, 0)
    made = folder.protocol(recordings, 0.4, limits, warnings.append, other_sessions=other_sessions)
    return made, " ".join(warnings)


def days(made):
    sides = (made.parts[name].utterances for name in ("enroll", "test"))
    return [{day for u in side for day in ("mon", "tue") if day in u.id} for side in sides]


def test_speakers_and_sessions_stay_on_one_side(tmp_path):
    record(tmp_path, 10, [f"{day}/{take}.wav" for day in ("mon", "tue") for take in range(3)])
    made, warnings = split(tmp_path)
    speakers = {name: set(part.speakers()) for name, part in made.parts.items()}
    assert speakers["enroll"] == speakers["test"]
    assert [len(speakers[name]) for name in ("anchors", "background", "test")] == [3, 3, 4]
    assert len(set().union(*speakers.values())) == 10
    assert (days(made), warnings) == ([{"mon"}, {"tue"}], "")
    assert made.notes[0].startswith("found 10 speakers: speaker_0 (6 recordings in 2 sessions), speaker_1 (")


def test_sessions_are_listed_and_other_ones_can_be_demanded(tmp_path):
    def clients_by_shared_sessions(**options):
        parts = split(tmp_path, **options)[0].parts
        sides = [{(u.speaker, parts[n].utt2session[u.id]) for u in parts[n].utterances} for n in ("enroll", "test")]
        return len(parts["enroll"].speakers()), len(sides[0] & sides[1])

    record(tmp_path, 8, ["once {}/a.wav", "once {}/b.wav"], 0.3)
    with pytest.raises(UserError, match="0 of them with two sessions"):
        split(tmp_path, other_sessions=True)
    record(tmp_path, 2, ["twice {}/day 1/a.wav", "twice {}/day 2/a.wav"], 0.3)
    assert clients_by_shared_sessions() == (4, 2)
    assert clients_by_shared_sessions(other_sessions=True) == (2, 0)


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    root = tmp_path_factory.mktemp("flat")
    record(root, 6, [f"all of it/{take}_Zoé {{}}_{day}.wav" for day in ("mon", "tue") for take in range(2)])
    return root


@pytest.mark.parametrize(
    "pattern",
    [
        "*_{speaker}_{session}",
        "{take}_{speaker}_{session}.wav",
        "**/?_{speaker}_{session}",
        "*/*_{speaker}_{session}",
        r"_(?P<speaker>.+)_(?P<session>\w+)",
    ],
)
def test_a_pattern_finds_speakers_and_sessions(flat, pattern):
    made = split(flat, pattern=pattern)[0]
    assert "found 6 speakers: Zoé_0 (4 recordings in 2 sessions)" in made.notes[0]
    assert days(made) == [{"mon"}, {"tue"}]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("*_{name}", "lacks {speaker}"), ("{speaker}_{sesion}", "mean {session}"), ("{speaker}-*", "matches none")],
)
def test_a_faulty_pattern_is_explained(flat, pattern, cause):
    with pytest.raises(UserError, match=cause):
        split(flat, pattern=pattern)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("path,speaker,session", "all of it/{name}.wav,{who},{day}"),
        ("Sex;Session ID;Note;File name;Speaker", 'female;{day};"a; b";{name};{who}'),
        ("# no header", "{root}/all of it/{name}.wav,{who},{day}"),
        (",wav,spk_id,session", "7,all of it\\{name}.wav,{who},{day}"),
    ],
)
def test_a_table_names_speakers_and_sessions(flat, tmp_path, header, row):
    names = sorted(path.stem for path in flat.glob("*/*.wav"))
    rows = [row.format(name=name, who=name[2:7], day=name[-3:], root=flat) for name in names]
    made, warnings = split(flat, table=write_lines(tmp_path / "who.csv", [header, *rows[:-1]]))
    assert "found 6 speakers: Zoé_0 (4 recordings in 2 sessions)" in made.notes[0]
    assert days(made) == [{"mon"}, {"tue"}]
    assert bool(made.parts["test"].spk2gender) == ("Sex" in header)
    assert "left out 1 recording that" in warnings
    with pytest.raises(UserError, match=r"lists 1 file that .* lacks as audio: .*\(line 2\)"):
        split(flat, table=write_lines(tmp_path / "who.csv", [header, rows[0].replace("0_", "9_"), *rows]))


def test_the_sample_is_spread_over_a_speakers_files(tmp_path):
    record(tmp_path, 6, [f"{take:02}.wav" for take in range(24)], 0.3)
    parts = split(tmp_path, per_speaker=4)[0].parts
    takes = {name: [int(u.id[-2:]) for u in part.utterances] for name, part in parts.items()}
    assert 6 < max(takes["enroll"]) < 12 <= min(takes["test"])
    assert min(max(takes["test"]), max(takes["anchors"])) > 17


def test_copies_of_a_take_are_found_by_their_sound(tmp_path):
    record(tmp_path, 6, [f"wav/take{take}.wav" for take in range(4)], 1.5)
    for path in sorted(tmp_path.glob("*/wav/*.wav")):
        samples, other = soundfile.read(path, dtype="int16")[0], path.parents[1] / "other"
        write_audio(other / f"{path.stem}.mp3", samples // 3, 16000)
        (other / f"memo {7 - int(path.stem[-1])}.m4a").write_bytes(encode(samples[2000:], rate=44100))
    made, warnings = split(tmp_path)
    assert "left out 48 files with the same sound as another" in warnings
    assert {u.source[-4:] for part in made.parts.values() for u in part.utterances} == {".wav"}
    assert len(made.parts["enroll"].utterances) == len(made.parts["test"].utterances) == 4


def test_strays_and_copies_are_named_and_left_out(tmp_path):
    record(tmp_path, 6, ["a.wav", "a.flac"])
    record(tmp_path / "exp", 1, ["a.wav"])
    for name in ("speaker 0/b.wav", "intro.wav"):
        shutil.copy(tmp_path / "speaker 0/a.wav", tmp_path / name)
    for name in ("speaker 0/notes.txt", "speaker 0/._a.wav", "README"):
        (tmp_path / name).write_text("no audio")
    (tmp_path / "speaker 1/loop").symlink_to(tmp_path)
    made, warnings = split(tmp_path)
    assert len({u.id for part in made.parts.values() for u in part.utterances}) == 12
    assert "left out 2 files without audio: README, speaker 0/notes.txt" in warnings
    assert "left out 1 recording in no speaker's folder: intro.wav" in warnings
    assert "left out 1 file with the same bytes" in warnings

    (tmp_path / "speaker 0/memo").write_bytes(b"\0\0\0 ftypM4A ")
    with pytest.raises(UserError, match=r"memo: .*cut short"):
        split(tmp_path)


def test_only_audio_that_is_wideband_stays_at_16_khz(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    soundfile.write(wide := tmp_path / "wide.wav", noise, 16000)
    raised = write_audio(tmp_path / "raised.wav", speech(0, "f", 0, 1), 16000)
    assert is_wide_band({wide: 16000})
    assert not is_wide_band({wide: 16000, raised: 16000})
    takes = {tmp_path / f"{number}.wav": raised if number % 10 == 7 else wide for number in range(400)}
    for link, target in takes.items():
        link.symlink_to(target)
    assert not is_wide_band(dict.fromkeys(takes, 16000))  # the same take of each speaker
    assert not is_wide_band({wide: 16000, tmp_path / "call.wav": 8000})


@pytest.mark.parametrize(("speakers", "names"), [(0, []), (5, ["a.wav", "b.wav"]), (8, ["a.wav"])])
def test_too_little_data_is_explained(tmp_path, speakers, names):
    record(tmp_path, speakers, names)
    said = svk("prepare", "folder", tmp_path / "out", "--root", tmp_path, status=2).stderr
    assert f"found {speakers} speakers" in said
    assert "at least 6 speakers, 4 of them with two recordings" in said


def test_ids_are_single_distinct_words():
    assert list(unique_ids(dict(enumerate(["Zoe\u0301 B", "Zoé_B", "a/b\tc"]))).values()) == [
        "Zoé_B",
        "Zoé_B~2",
        "a-b_c",
    ]
