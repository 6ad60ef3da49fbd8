import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.corpora import sre04, sre06, switchboard
from svkit.corpora.search import Tree
from svkit.errors import UserError
from svkit.lists.datadir import read_data_dir
from tests import miniatures
from tests.miniatures import words, write_lines
from tests.support import svk

SHORT = 0.2  # seconds; these tests read no samples
CHOICE = switchboard.Choice(hours=1, anchors={"m": 3, "f": 2}, anchor_sides=2, seed=0)


def edit(path, change):
    write_lines(path, filter(None, map(change, path.read_text().splitlines())))


def read_sre06(corpus, gender="m"):
    root, *keys = corpus.arguments.values()
    return sre06.protocol(Tree([root]), sre06.Keys(*keys), gender, lambda _: None)


def test_sre06_gives_the_male_trials_less_the_exclusions(tmp_path):
    corpus = miniatures.sre06(tmp_path / "my corpus", seconds=SHORT)
    roots = sorted((tmp_path / "my corpus").glob("LDC*"))
    keys = words({flag: path for flag, path in corpus.arguments.items() if flag != "--root"})
    said = svk("prepare", "sre06", tmp_path / "out", "--root", *roots, *keys, "--gender", "m").stderr
    assert set((tmp_path / "out/trials").read_text().splitlines()) == corpus.male_trials
    assert "1 trial that" in said
    assert "the paper has 22,131" in said

    enroll, test = read_data_dir(tmp_path / "out/enroll"), read_data_dir(tmp_path / "out/test")
    assert (len(enroll.models()), len(enroll.speakers())) == (6, 4)
    assert [(u.id, u.speaker, u.channel) for u in enroll.models()["T1005"]] == [("kaaf_b", "100001", 1)]
    assert [(u.id, u.speaker, u.channel) for u in test.utterances[:2]] == [
        ("oaaa_a", "100000", 0),
        ("oaaa_b", "100001", 1),
    ]


def test_sre06_without_answers_uses_speakers_and_unknown_ones_never_match(tmp_path):
    corpus = miniatures.sre06(tmp_path, seconds=SHORT)
    write_lines(corpus.arguments["--exclude-segments"], [f"pzz{end} m0000" for end in "abc"])
    wanted = read_sre06(corpus).trials["trials"]
    edit(corpus.arguments["--segment-key"], lambda line: " ".join(line.split()[:9]).replace("100000", "-"))
    edit(corpus.arguments["--model-key"], lambda line: line.replace("100000", "-"))
    assert read_sre06(corpus).trials["trials"] == [
        (m, t, same and m not in ("T1000", "T1004")) for m, t, same in wanted
    ]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda root: shutil.rmtree(root / "LDC2012S01"), r"3 of the 12 audio files .* oaab.sph"),
        (lambda root: shutil.rmtree(root / "LDC2011S10/trials"), "found no 1conv4w-1conv4w.ndx"),
        (lambda root: edit(root / "keys/model_key.txt", lambda line: line * ("t1002" not in line)), "lacks 1 model"),
        (
            lambda root: edit(root / "keys/test_seg_key.txt", lambda line: line * ("oaab" not in line)),
            "lacks .* oaab_a",
        ),
        (
            lambda root: edit(root / "keys/test_seg_key.txt", lambda line: line.replace("nont", "?")),
            r"key.txt:\d+: exp",
        ),
        (lambda root: write_lines(root / "SRE05/oaaa.sph", ["other"]), "different files are named oaaa.sph"),
    ],
)
def test_sre06_says_what_is_missing(tmp_path, harm, message):
    corpus = miniatures.sre06(tmp_path, seconds=SHORT)
    harm(tmp_path)
    with pytest.raises(UserError, match=message):
        read_sre06(corpus)


def test_sre04_has_true_speakers_and_holds_some_out(tmp_path):
    root, key, speakers = miniatures.sre04(tmp_path, seconds=SHORT).values()
    development = sre04.development_set(Tree([root]), key, speakers, pytest.fail)
    assert [u.id for u in development.speakers()["3001"]] == ["taab", "xaab", "xaan"]
    assert {u.channel for u in development.utterances} == {None}

    made = sre04.protocol(development, "m", 0.5, 0)
    enroll, test, others = (made.parts[f"held-out/{name}"] for name in ("enroll", "test", "background"))
    assert list(enroll.spk2gender.values()) == ["m"] * 3
    assert not set(others.speakers()) & {*enroll.speakers(), *test.speakers()}
    assert sorted(enroll.utterances + test.utterances + others.utterances) == made.parts["background"].utterances

    warnings = []
    assert len(sre04.development_set(Tree([root]), key, None, warnings.append).utterances) == 24
    assert "training sides are left out" in warnings[0]


def choose(root, choice=CHOICE):
    warnings = []
    return switchboard.protocol(Tree([root]), choice, warnings.append).parts, " ".join(warnings)


@pytest.mark.parametrize("parts", [[part] for part in miniatures.SWITCHBOARD_PARTS] + [miniatures.SWITCHBOARD_PARTS])
def test_any_switchboard_part_gives_its_speakers(tmp_path, parts):
    truth = miniatures.switchboard(tmp_path, seconds=SHORT, parts=parts)
    made, warnings = choose(tmp_path)
    wanted = {side: (f"sw{pin}{'mf'[pin % 2]}", pin % 2) for side, pin in truth.items()}
    assert {u.id: (u.speaker, u.channel) for u in made["ubm"].utterances} == wanted
    assert sorted(made["anchors"].spk2gender.values()) == list("ffmmm")
    assert len(made["anchors"].utterances) == 10
    assert "hours are wanted" in warnings
    cellular = [side for side, line in made["ubm"].utt2channel.items() if line == "cellular"]
    assert cellular == (["sw_50005_a", "sw_50005_b", "sw_50010_a", "sw_50010_b"] if len(parts) > 1 else [])


def test_switchboard_tables_may_lie_anywhere(tmp_path):
    chosen, choice = [], switchboard.Choice(5.5 * 0.192 / 3600, {"m": 9, "f": 2}, 1, 0)
    for number, docs in enumerate(["doc", "docs", "DISC1/doc"]):
        miniatures.switchboard(tmp_path / str(number), seconds=0.208, docs=docs)
        made, warnings = choose(tmp_path / str(number), choice)
        chosen.append({name: [u.id for u in part.utterances] for name, part in made.items()})
    assert chosen[0] == chosen[1] == chosen[2]
    assert sorted(made["ubm"].spk2gender.values()) == list("fffmmm")
    assert "only 5 such speakers" in warnings


def test_a_switchboard_table_that_a_spreadsheet_changed_is_refused(tmp_path):
    miniatures.switchboard(tmp_path, seconds=SHORT)
    edit(next(tmp_path.rglob("conv_tab.csv")), lambda line: line.replace(",", ";"))
    with pytest.raises(UserError, match=r"conv_tab\.csv:1: expected 'call, x, speaker A"):
        choose(tmp_path)


def test_switchboard_says_what_is_missing(tmp_path):
    miniatures.switchboard(tmp_path, seconds=SHORT, parts=["phase2"], docs="")
    (tmp_path / "LDC99S79/data/sw_20001.sph").unlink()
    assert "left out 1 call with no audio: sw_20001" in choose(tmp_path)[1]
    edit(tmp_path / "LDC99S79/callinfo.tbl", lambda line: line * (line != "sw_20003,B,x"))
    with pytest.raises(UserError, match="19 lines, not a pair for each of the 10 calls"):
        choose(tmp_path)
    (tmp_path / "LDC99S79/callstat.tbl").write_bytes(b"")
    with pytest.raises(UserError, match=r"callstat\.tbl is empty"):
        choose(tmp_path)
    (tmp_path / "LDC99S79/callstat.tbl").unlink()
    assert (
        "found no callstat.tbl or swb_callstats.tbl"
        in svk("prepare", "switchboard", tmp_path / "out", "--root", tmp_path, status=2).stderr
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("pin", ["7000.0", "7.000e+03"])
def test_an_id_that_was_saved_as_a_number_is_no_new_speaker(tmp_path, pin):
    miniatures.switchboard(tmp_path, seconds=SHORT, parts=["cellular"])
    edit(tmp_path / "LDC2004S07/swb_callstats.tbl", lambda line: line.replace("50001,7000", f"50001,{pin}"))
    with pytest.raises(UserError, match=r"swb_callstats\.tbl:1: '7.*' is an id that was saved as a number"):
        choose(tmp_path)


def test_a_side_without_a_pin_is_no_new_speaker(tmp_path):
    miniatures.switchboard(tmp_path, seconds=SHORT, parts=["cellular"])
    edit(tmp_path / "LDC2004S07/swb_callstats.tbl", lambda line: line.replace("50001,7000", "50001,n/a"))
    assert "left out 1 side with no gender or PIN: sw_50001_a" in choose(tmp_path)[1]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    root = tmp_path_factory.mktemp("nist")
    miniatures.switchboard(root / "swb", seconds=SHORT)
    return root, miniatures.sre04(root / "04", seconds=SHORT), miniatures.sre06(root / "06", seconds=SHORT)


@given(st.data())
def test_a_damaged_table_is_read_or_refused(corpora, data):
    root, arguments, corpus = corpora
    table = data.draw(st.sampled_from(sorted(p for p in root.rglob("*") if p.is_file() and p.suffix.lower() != ".sph")))
    clean = table.read_bytes()
    start = data.draw(st.integers(0, len(clean)))
    junk = data.draw(st.sampled_from([b"", b",", b"\n", b" - ", b":", "²".encode(), b"\xff"]))
    table.write_bytes(clean[:start] + junk + clean[start + data.draw(st.integers(0, 30)) :])
    try:
        with suppress(UserError):
            assert read_sre06(corpus).trials["trials"]
            assert choose(root / "swb")[0]["ubm"].utterances
            assert sre04.development_set(
                Tree([root / "04"]), arguments["--key"], arguments["--speakers"], print
            ).utterances
    finally:
        table.write_bytes(clean)
