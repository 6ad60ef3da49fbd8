from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.lists.datadir import DataDir, Utterance, read_data_dir
from svkit.lists.prepared import data_files, write_files

LISTS = {
    "wav.scp": "r1 /my corpus/é.wav\nr2 sph2pipe -f wav -p -c 2 /b.sph |\n",
    "segments": "u1 r1 0 1.5\nu2 r1 1.5 -1\nu3 r2 0.25 2\n",
    "reco2channel": "r1 A\n",
    "utt2spk": "u1 ann\nu2 ann\nu3 bob\n",
    "spk2gender": "ann f\nbob m\n",
    "model2utt": "m1 u1 u2\nm2 u3\n",
    "utt2channel": "u1 land\nu2 land\nu3 cell\n",
    "utt2session": "u1 mon\nu2 tue\nu3 mon\n",
}


def read(folder, **changes):
    for name, text in (LISTS | changes).items():
        (folder / name).write_bytes(text.encode())
    return read_data_dir(folder)


def test_every_list_is_read(tmp_path):
    data = read(tmp_path)
    assert data.utterances == [
        Utterance("u1", "ann", "r1", "/my corpus/é.wav", 0, 0, 1.5),
        Utterance("u2", "ann", "r1", "/my corpus/é.wav", 0, 1.5, None),
        Utterance("u3", "bob", "r2", "/b.sph", 1, 0.25, 2),
    ]
    assert {model: len(own) for model, own in data.models().items()} == {"m1": 2, "m2": 1}
    assert data.subset(data.utterances[1:2]) == DataDir(
        data.utterances[1:2], {"ann": "f"}, {"m1": ["u2"]}, {"u2": "land"}, utt2session={"u2": "tue"}
    )


def test_lists_as_people_save_them_read_the_same(tmp_path):
    untidy = {name: "\ufeff" + " \r\n\r\n".join(text.splitlines()[::-1]) for name, text in LISTS.items()}
    untidy["utt2spk"] = untidy["utt2spk"].replace(" ", "\t")
    assert read(tmp_path, **untidy) == read(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("utt2spk", "u1 ann\nu2 ann\n", "lacks 1 utterance"),
        ("utt2spk", "u1 ann\nu1 bob\n", "utt2spk:2: 'u1' is listed twice"),
        ("segments", "u1 r1 0,5 1,5\n", "segments:1: .* decimal point"),
        ("segments", "u1 r9 0 1\n", "'r9' is not in wav.scp"),
        ("spk2gender", "ann f\nbob x\n", "a gender is m or f"),
        ("model2utt", "m1 u1 u3\n", "mixes speakers"),
        ("reco2channel", "r1 left\n", "a channel is A, B, 1 or 2"),
        ("utt2channel", "u1 land\nu2 Land\nu3 cell\n", "both 'Land' and 'land'"),
        ("utt2spk", "U1 ann\nu2 ann\nu3 bob\n", "spells 'U1' as 'u1'"),
        ("utt2session", "u1 mon\nu2 tue\n", "utt2session lacks 1 utterance"),
        ("segments", "", "It is empty"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, **{name: text})


def test_two_encodings_of_an_accent_are_told_apart(tmp_path):
    with pytest.raises(UserError, match=r"spells 'zo\\xe9' as 'zoe\\u0301'"):
        read(tmp_path, utt2spk="u1 zoé\nu2 zoé\nu3 bob\n", spk2gender="zoe\u0301 f\nbob m\n")


def test_a_line_holds_every_utterance_of_a_large_speaker(tmp_path):
    assert read(tmp_path, model2utt="m1" + " u1 u2" * 50_000).model2utt == {"m1": ["u1", "u2"]}
    with pytest.raises(UserError, match="model2utt:1: the line is longer"):
        read(tmp_path, model2utt="m1" + " u1 u2" * 200_000)


@pytest.mark.parametrize("whole", [False, True])
def test_what_is_written_reads_back(tmp_path, whole):
    data = read(tmp_path)
    if whole:
        data = replace(data, utterances=[u._replace(recording=u.id, start=0.0, end=None) for u in data.utterances])
    write_files(tmp_path / "out", "test", data_files(data))
    assert replace(read_data_dir(tmp_path / "out"), path=tmp_path) == data
    assert (tmp_path / "out/segments").exists() != whole


WORDS = st.sampled_from(
    ["u1", "u2", "u3", "r1", "r2", "ann", "m", "A", "-1", "0", "nan", "1e999", "|", '"', "\n", "\0"]
)


@given(st.sampled_from(sorted(LISTS)), st.lists(WORDS, max_size=12))
def test_any_list_is_read_or_refused(tmp_path_factory, name, words):
    with suppress(UserError):
        assert read(tmp_path_factory.mktemp("fuzz"), **{name: " ".join(words)}).utterances
