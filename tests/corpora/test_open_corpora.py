import shutil

import pytest
import soundfile

from svkit.audio.utterances import AudioOptions, check_audio
from svkit.corpora import librispeech, voxceleb
from svkit.corpora.search import Tree
from svkit.corpora.splits import Limits
from svkit.errors import UserError
from svkit.lists.datadir import read_data_dir
from tests import miniatures
from tests.support import SHARED, needs_shared, svk

LIMITS = Limits(anchors=2, per_speaker=3, background=9, seed=0)


def test_librispeech_tests_in_other_chapters_and_bounds_the_background(tmp_path):
    parts = {reader: "train" if reader < 8 else "test" for reader in range(13)}
    files = [
        (part, f"{r}-{r}{c}-000{n}") for r, part in parts.items() for c in range(1 if r == 12 else 3) for n in (0, 1)
    ]
    root = miniatures.librispeech(tmp_path, files, {str(r): "mf"[r % 2] for r in parts}, seconds=0.2)
    warnings = []
    made = librispeech.protocol(Tree([root]), ["train"], ["test"], LIMITS, warnings.append)
    chapters = {name: {u.id.split("-")[2] for u in part.utterances} for name, part in made.parts.items()}
    assert chapters["enroll"] == {"80", "90", "100", "110"}
    assert not chapters["enroll"] & chapters["test"]
    assert set(made.parts["test"].utt2session.values()) == chapters["test"]
    assert {name: len(part.utterances) for name, part in made.parts.items()} == {
        "anchors": 6,
        "background": 9,
        "enroll": 8,
        "test": 12,
    }
    assert len(made.trials["trials"]) == 2 * 2 * 6
    assert warnings == ["left out 1 reader with one chapter: ls12"]
    with pytest.raises(UserError, match=r"names mine, .* It has test\. .* download dev-clean, "):
        librispeech.protocol(Tree([root]), ["train"], ["test", "mine"], LIMITS, print)


def test_librispeech_runs_on_the_parts_that_are_there(tmp_path):
    def prepare(*parts):
        readers = {f"{100 + 10 * len(part) + r}{ord(part[-1])}": part for part in parts for r in range(4)}
        files = [(part, f"{reader}-{chapter}-0000") for reader, part in readers.items() for chapter in (1, 2)]
        root = miniatures.librispeech(tmp_path / "".join(parts), files, dict.fromkeys(readers, "f"), seconds=0.1)
        miniatures.write_audio(root / "intro.wav", [0.0] * 10)
        return librispeech.protocol(Tree([root]), [], [], LIMITS, warnings.append).notes

    warnings = []
    assert prepare("train-clean-5", "dev-clean", "dev-other") == [
        "training on train-clean-5; trials from dev-clean, dev-other"
    ]
    assert "left out 1 audio file not named like PART/" in warnings[0]
    assert prepare("train-clean-100", "train-clean-5", "dev-clean", "test-clean", "dev-other") == [
        "training on train-clean-100; trials from dev-clean, test-clean; not used: dev-other, train-clean-5"
    ]
    with pytest.raises(UserError, match=r"It has dev-clean\. Download train-clean-100 .* or the small train-clean-5"):
        prepare("dev-clean")


def test_short_enrolment_has_two_models_a_reader_and_cuts_long_utterances(tmp_path):
    sizes = {"1-10": 3, "1-11": 6, "2-20": 5, "2-21": 2, "3-30": 3, "4-40": 3, "5-50": 1, "6-60": 1}
    parts = dict(zip("123456", ["dev-clean"] * 3 + ["train-clean-5"] + ["train-clean-100"] * 2, strict=True))
    files = [(parts[name[0]], f"{name}-{number:04}") for name, size in sizes.items() for number in range(size)]
    root = miniatures.librispeech(tmp_path, files, dict.fromkeys(parts, "f"), seconds=0.1)
    soundfile.write(root / "dev-clean/1/10/1-10-0001.flac", [0.0] * 176_000, 16000)

    def listed():
        made = librispeech.protocol(Tree([root]), [], [], LIMITS, print, short=True)
        return made, {name: [u.id.split("-", 2)[2] for u in part.utterances] for name, part in made.parts.items()}

    made, ids = listed()
    assert ids["test"] == ["10-0001", "10-0002", "21-0001"]
    assert [u.end for u in made.parts["test"].utterances] == [10, None, None]
    assert made.parts["enroll"].model2utt["ls1-one"] == ["ls1-1-11-0001"]
    assert made.parts["enroll"].model2utt["ls1-three"] == [f"ls1-1-11-000{n}" for n in (2, 3, 4)]
    assert (ids["background"], ids["anchors"]) == (["30-0001", "30-0002", "40-0001", "40-0002"], ["50-0000", "60-0000"])
    assert len(made.trials["trials"]) == 4 * 3
    shutil.rmtree(root / "train-clean-100")
    assert listed()[1] == ids | {"anchors": ["30-0000", "40-0000"]}


def test_voxceleb_keeps_the_official_trials_and_trains_on_other_speakers(tmp_path):
    listing = miniatures.voxceleb(tmp_path, seconds=0.2)
    lines = listing.read_text().splitlines()
    miniatures.write_lines(listing, [*lines, lines[0]], "\r\n")
    warnings = []
    made = voxceleb.protocol(Tree([tmp_path]), listing, LIMITS, warnings.append)
    plain = [line.replace("/", "-").replace(".wav", "").split() for line in lines]
    assert sorted(made.trials["trials"]) == sorted((model, test, label == "1") for label, model, test in plain)
    assert made.parts["enroll"].model2utt == {model: [model] for _, model, _ in plain}
    assert max(*made.parts["background"].speakers(), *made.parts["anchors"].speakers()) < min(
        made.parts["test"].speakers()
    )
    assert "left out 1 line" in warnings[0]

    with pytest.raises(UserError, match="found 0 speakers outside the trials"):
        voxceleb.protocol(Tree([tmp_path / "test"]), listing, LIMITS, print)
    shutil.rmtree(tmp_path / "test/wav/id10008")
    with pytest.raises(UserError, match=r"4 of the 16 audio files .* id10008/"):
        voxceleb.protocol(Tree([tmp_path]), listing, LIMITS, print)


def test_voxceleb_2_is_taken_as_it_is_downloaded(tmp_path):
    listing, warnings = miniatures.voxceleb(tmp_path, seconds=0.2), []
    for path in sorted(tmp_path.glob("dev/wav/*/*/*.wav")):
        target = tmp_path / "vox2/dev/aac" / path.relative_to(tmp_path / "dev/wav").with_suffix(".m4a")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(miniatures.encode(soundfile.read(path, dtype="int16")[0], rate=16000))
    shutil.copy(target, target.with_name("00001 (copy).m4a"))
    made = voxceleb.protocol(Tree([tmp_path / "vox2", tmp_path / "test"]), listing, LIMITS, warnings.append)
    assert check_audio(made.parts["background"], AudioOptions(16000)).seconds.min() > 0.2
    assert {u.source[-4:] for u in made.parts["anchors"].utterances} == {".m4a"}
    assert "left out 1 audio file not named like" in warnings[0]


@needs_shared("corpora/open-8k")
@pytest.mark.slow
def test_open8k_rebuilds_the_benchmarks_lists(tmp_path):
    benchmark = SHARED / "corpora/open-8k"
    parts = {path.name: read_data_dir(path) for path in (benchmark / "protocol").iterdir() if path.is_dir()}
    anchors = parts.pop("anchors")
    files = [("train-clean-100", u.id.split("-", 1)[1]) for u in anchors.utterances]
    files += [("train-clean-100", name) for name in ("32-21625-0001", "32-4137-0000")] + [("dev-clean", "32-1-0000")]
    miniatures.librispeech(tmp_path, files, {name[2:]: g for name, g in anchors.spk2gender.items()}, seconds=0.1)
    speakers = {"0001": ("m", 17, ["000010011"])}
    for part in parts.values():
        for u in part.utterances:
            speakers.setdefault(u.speaker[2:], (part.spk2gender[u.speaker], 18, []))[2].insert(0, u.id.split("-")[1])
    miniatures.speechocean(tmp_path, speakers, seconds=0.05)

    out = tmp_path / "out"
    said = svk("prepare", "open8k", out, "--root", tmp_path / "LibriSpeech", tmp_path / "speechocean762").stderr
    assert "warning" not in said
    for path in (benchmark / "protocol").rglob("*"):
        assert path.is_dir() or (out / path.relative_to(benchmark)).read_bytes() == path.read_bytes()
    audio = [{path.relative_to(top) for path in top.glob("audio/*/*.flac")} for top in (out, benchmark)]
    assert audio[0] == audio[1]
    info = soundfile.info(out / min(audio[0]))
    assert (info.samplerate, info.subtype) == (8000, "PCM_16")
