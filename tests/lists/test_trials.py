from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.foreign.lists import read_any_scores, read_any_trials
from svkit.io.scores import Scores
from svkit.lists.scorelists import parse_scores, write_trials
from svkit.lists.table import Table
from svkit.lists.trials import parse_trials, read_trials, target_mask
from svkit.report.condition_files import read_conditions
from tests.scored import save_scores

pytestmark = pytest.mark.usefixtures("either_reader")

CLEAN = "zoé b-1 target\na b-1 nontarget\na a-1 target\n"
ROWS = [("a", "a-1", True), ("a", "b-1", False), ("zoé", "b-1", True)]


def table(text):
    return Table(Path("list"), text if isinstance(text, bytes) else text.encode())


def rows_of(trials, values=None):
    values = trials.is_target if values is None else values
    return list(zip(trials.model_ids[trials.model_index], trials.test_ids[trials.test_index], values, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\t", 1),
        CLEAN.replace(" ", " \t "),
        CLEAN.replace(" ", "\u00a0"),
        "\n" + CLEAN.replace("\n", " \n\n "),
        CLEAN.strip(),
        CLEAN.replace(" target", " TARGET").replace("nontarget", "imp"),
        "1 zoé b-1\n0 a b-1\n1 a a-1\n",
        "zoé b-1 1\na b-1 0\na a-1 1\n",
        "# made today\n#by a script\n" + CLEAN.replace("\n", "\n# and so on\n", 1),
        "Our trials,,\nexported,today,\n,,\nmodel,test,label\n" + CLEAN.replace(" ", ","),
        "enrol test label\n" + CLEAN,
        "model test target\n" + CLEAN,
        "# model test label\n" + CLEAN,
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ", "),
        CLEAN.replace(" ", ";").replace("\n", ";\n") + ";;;\n",
        'sep=;\n"Label";"Test file";"Enrolment file";Note\nTRUE;b-1;zoé;"a; b"\nFALSE;b-1;a;\nTRUE;a-1;a;c d\n',
        ",utt1,utt2,label\n0,zoé,b-1,1.0\n1,a,b-1,0.0\n2,a,a-1,1.0\n",
        "\tsource\ttarget\tsame\n0\tzoé\tb-1\t1\n1\ta\tb-1\t0\n2\ta\ta-1\t1\n",
        ",0,1,2\n0,1,zoé,b-1\n1,0,a,b-1\n2,1,a,a-1\n",
        "0,zoé,b-1,target\n1,a,b-1,nontarget\n2,a,a-1,target\n",
        '"V1" "V2" "V3"\n"1" "zoé" "b-1" "target"\n"2" "a" "b-1" "nontarget"\n"3" "a" "a-1" "target"\n',
        "model,test,label\nzoé,b-1,target\nmodel,test,label\na,b-1,nontarget\na,a-1,target\n",
        CLEAN.replace("\n", " N N N N N Y Y N\n"),
    ],
)
def test_every_spelling_gives_the_same_sorted_trials(text):
    assert rows_of(parse_trials(table(text))) == ROWS


def test_ids_stay_text():
    text = '1 007 target\n0 "x nontarget\n#a NaN target\n'
    assert rows_of(parse_trials(table(text))) == [("#a", "NaN", True), ("0", '"x', False), ("1", "007", True)]


@pytest.mark.parametrize(
    "first", ["utt1 utt2 target", "spkA uttB target", "spk1 test target", "enroll1 test1 1", "utt1 utt2", "ann test"]
)
def test_a_first_trial_is_not_taken_for_a_header(first):
    assert len(parse_trials(table(f"{first}\nx{first}\n"))) == 2


@pytest.mark.parametrize("mark", ",;")
@pytest.mark.parametrize("line", ["Lee,Ann Lee,Ann-1 {w}", "{d} Lee,Ann Lee,Ann-1", "Lee,Ann\tLee,Ann-1\t{d}"])
def test_an_id_may_hold_a_comma(line, mark):
    text = f"{line.format(w='target', d=1)}\n{line.format(w='nontarget', d=0).replace('-1', '-2')}\n"
    expected = [(f"Lee{mark}Ann", f"Lee{mark}Ann-{take}", take == 1) for take in (1, 2)]
    assert rows_of(parse_trials(table(text.replace(",", mark)))) == expected


def test_a_name_may_hold_a_space_between_commas_or_a_wide_space_between_spaces():
    for text in ("Ann Lee,x,target\nBo Li,x,nontarget\n", "Ann\u3000Lee x target\nBo\xa0Li x nontarget\n"):
        assert rows_of(parse_trials(table(text))) == [("Ann_Lee", "x", True), ("Bo_Li", "x", False)]


def test_ids_that_are_numbers_are_never_the_score_or_the_label():
    for text in ("0.53 1001 2002\n-2.5 1001 2003\n", "1001 2002 0.53\n1001 2003 -2.5\n"):
        listed = parse_scores(table(text))
        assert rows_of(listed.trials, listed.scores) == [("1001", "2002", 0.53), ("1001", "2003", -2.5)]
    key = parse_trials(table("".join(f"{m} {t} {int(m == t)}\n" for m in range(3) for t in range(250))))
    assert [row[:2] for row in rows_of(key) if row[2]] == [("0", "0"), ("1", "1"), ("2", "2")]


def test_a_layout_can_be_named():
    assert rows_of(parse_trials(table("1 5 0\n0 6 1\n"), "voxceleb")) == [("5", "0", True), ("6", "1", False)]
    with pytest.raises(UserError, match="Did you mean 'wespeaker'"):
        parse_scores(table("a x 1 0\n"), "wespeker")


@pytest.mark.parametrize("header", ["", "model,segment,side,type,is_scored" + ",c" * 9])
def test_trials_that_nist_does_not_score_do_not_count(header):
    lines = ["1,x,A,target,Y", "1,y,B,nontarget,N", "2,x,A,nontarget,Y", "2,z,A,?,N"]
    said, text = [], "\n".join([header, *(line + ",N" * 9 for line in lines)])
    assert rows_of(parse_trials(table(text), warn=said.append)) == [("1", "x_a", True), ("2", "x_a", False)]
    assert said == ["left out 2 trials that list marks as not scored"]
    assert len(parse_trials(table("\n".join(line + ",N" * 7 for line in lines[:3])))) == 3  # SRE08's conditions


def test_the_conditions_of_nists_key_are_its_partitions(tmp_path):
    lines = ["modelid segmentid side targettype num_enroll_segs phone_num_match gender source_type data_source"]
    lines += ["m x a target 1 N male pstn u", "m y a nontarget 1 N male pstn v", "n x a nontarget 3 N male pstn u"]
    (key := tmp_path / "key.tsv").write_text("\n".join(lines).replace(" ", "\t"))
    assert read_conditions(key, read_trials(key), None).index.tolist() == [0, 0, 1]
    key.write_text("\n".join("\t".join(line.split()[:4]) for line in lines))
    with pytest.raises(UserError, match="none of the columns that make NIST's partitions"):
        read_conditions(key, read_trials(key), None)


def test_a_list_without_labels_is_no_key():
    with pytest.raises(UserError, match="does not say which trials are targets"):
        parse_trials(table("a x\n")).targets(Path("list"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "is empty"),
        ("x target\ny nontarget\n", "list:1: expected 'model test target"),
        ("a\nb\n", "list:1: expected 'model test"),
        ("Our list\na x target\nb x target\n", "list:1: expected 3 fields .* must start with '# '"),
        ("a x target\n#a y target\n", "could be an id or a comment"),
        ("a x target\n\na y\n", "list:3: expected 3 fields"),
        ("a x target\na y target extra\n", "list:2: expected 3 fields"),
        ("a\tx\ttarget\na\ty z\ttarget\n", "list:2: expected 3 fields"),
        ("a x target\n\nb x maybe\n", r"list:3: .* 1 line: 'b x maybe' \(line 3\)"),
        ("one two three\na x target\n", "list:1: .* --columns"),
        ("model,test,label\n", "only a header"),
        ("model,test,label\na,,target\n", "list:2: expected an id as the test"),
        ("a x target\na x target\n", "say the same each time"),
        ("a x target\nb x target\na x nontarget\na x target\n", "1 trial more than once: 'a x'. Give different"),
        ("1 5 0\n0 6 1\n", "--columns kaldi-key.* or .*--columns voxceleb"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("latin-1"), "not UTF-8"),
        (f"a {'x' * 300} target\n", "longer than 255"),
        pytest.param("a" * 2_000_000, "line is longer", id="long line"),
    ],
)
def test_faults_in_trials_are_named(text, message):
    with pytest.raises(UserError, match=message):
        parse_trials(table(text))


@pytest.mark.parametrize("word", ["nan", "NaN", "inf", "1,5", "n/a", "1e999"])
def test_bad_scores_give_a_count_and_examples(word):
    lines = ["a x 0.5", *(f"b{number} x {word}" for number in range(5))]
    with pytest.raises(UserError, match=f"list:2: expected a score .* 5 lines such as 'b0 x {word}'"):
        parse_scores(table("\n".join(lines)))


def test_a_huge_file_that_is_no_text_is_not_read_whole(tmp_path):
    with (tmp_path / "video").open("wb") as file:
        file.truncate(1 << 40)  # a hole, which takes no space
    with pytest.raises(UserError, match="not UTF-8"):
        read_trials(tmp_path / "video")


def test_a_label_first_key_is_not_taken_for_scores():
    with pytest.raises(UserError, match="holds labels"):
        parse_scores(table("1 a x\n0 b x\n"))


@given(st.lists(st.floats(-1e100, 1e100) | st.just(-np.inf), min_size=3, max_size=3))
def test_written_scores_read_back_exactly(tmp_path_factory, scores):
    path = tmp_path_factory.getbasetemp() / "scores [1]*.txt"
    write_trials(path, parse_trials(table("a x\nb x\nb y\n")), np.array(scores))
    assert read_any_scores(path).scores.tolist() == scores


def test_target_mask_follows_the_archive_and_needs_all_its_trials(tmp_path):
    scores = Archive.open(save_scores(tmp_path / "s.h5", {("a", "b-1"): 0, ("a", "a-1"): 1})).get(Scores)
    (tmp_path / "key").write_text(CLEAN, encoding="utf-8")
    assert target_mask(scores, tmp_path / "key").tolist() == [True, False]
    (tmp_path / "key").write_text("a a-1 target\nA b-1 nontarget\n")
    with pytest.raises(UserError, match=r"lacks 1 of the 2 trials of the scores: 'a b-1'\. Its own look like 'A b-1'"):
        target_mask(scores, tmp_path / "key")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b-1 long\na-1 short\nunused x\n", ["short", "long", "long"]),
        ("Test,Condition,Model\na-1,x,a\nb-1,y,a\nb-1,z,zoe\u0301\n", ["x", "y", "z"]),
        ("condition,note,test\nvery short,,a-1\nlong,x,b-1\n", ["very_short", "long", "long"]),
        ("a old\nzoé new\n", ["old", "old", "new"]),
        ("zoé b-1 z\na a-1 x\nunused b-1 u\na b-1 y\n", ["x", "y", "z"]),
    ],
)
def test_conditions_of_tests_models_or_trials(tmp_path, text, expected):
    (tmp_path / "conditions").write_text(text, encoding="utf-8")
    words = read_conditions(tmp_path / "conditions", parse_trials(table(CLEAN)), None)
    assert words.values[words.index].tolist() == expected
    assert set(words.values) == set(expected)


def test_a_trial_without_a_condition_is_an_error(tmp_path):
    (tmp_path / "conditions").write_text("a-1 short\n")
    with pytest.raises(UserError, match="lacks tests: b-1; models: a, zoé"):
        read_conditions(tmp_path / "conditions", parse_trials(table(CLEAN)), None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a a-1 long\na b-1 Long\nzoé b-1 long\n", "has both 'Long' and 'long'"),
        ("a-1 x\nB-1 x\n", "spells 'b-1' as 'B-1'"),
    ],
)
def test_a_second_spelling_among_the_conditions_is_shown(tmp_path, text, message):
    (tmp_path / "conditions").write_text(text, encoding="utf-8")
    with pytest.raises(UserError) as error:
        read_conditions(tmp_path / "conditions", parse_trials(table(CLEAN)), None)
    assert message in str(error.value)


PIECES = [
    b"a",
    b"b",
    b"1",
    b"0",
    b"0.5",
    b"target",
    b"nan",
    b'"',
    b",",
    b"\xff",
    b"\0",
    b"\xef\xbb\xbf",
    b"\r",
    b"\x1c",
]
FIELD = st.lists(st.sampled_from(PIECES), max_size=2).map(b"".join) | st.sampled_from(PIECES[:6])
LINE = st.builds(bytes.join, st.sampled_from([b" ", b"\t", b","]), st.lists(FIELD, min_size=2, max_size=5))
HEADER = st.sampled_from([b"", b"a b target\n", b"a b 1.5\n", b"probe_subject_id,probe_key,bio_ref_subject_id,score\n"])


@pytest.mark.parametrize("text", ["model test label\n" * 2, ",\u00a0\n"])
def test_a_table_without_a_row_is_called_empty(text):
    with pytest.raises(UserError, match="is empty, or has only a header"):
        parse_trials(table(text))


@settings(max_examples=150)
@given(HEADER, st.lists(LINE, max_size=3))
def test_any_bytes_give_a_trial_per_line_or_a_message(tmp_path_factory, header, lines):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(header + b"\n".join(lines))
    for read in (read_trials, read_any_trials, lambda path: read_any_scores(path).trials):
        with suppress(UserError):
            trials = read(path)
            assert len(trials) == len(list(Table.read(path).lines()))
            assert all(len(name.split()) == 1 for name in [*trials.model_ids, *trials.test_ids])
