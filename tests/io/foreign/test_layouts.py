"""Each toolkit's lines, with invented ids, must give the trials, labels and scores of the plain files."""

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.io.foreign.lists import read_any_scores, read_any_trials, split_key
from svkit.lists.rows import read_map

pytestmark = pytest.mark.usefixtures("either_reader")

rng = np.random.default_rng(0)
ROWS = [
    {"m": 10017 + m, "t": f"fzzs{'xyz'[t % 3]}{t // 2}", "s": "ab"[t % 2], "d": int(t == m), "x": round(x, 4)}
    for (m, t), x in np.ndenumerate(rng.normal(size=(5, 6)))
]
for row in ROWS:
    row |= {"S": row["s"].upper(), "w": ["nontarget", "target"][row["d"]], "comma": str(row["x"]).replace(".", ",")}
    row |= {"id": "{t}_{S}".format(**row), "b": bool(row["d"]), "n": ROWS.index(row)}

KEYS = {
    "kaldi sre08": "{m} {id} {w} N N N N N Y Y N",
    "voxceleb": "{d} {m}.wav {id}.wav",
    "sre08": "model_id,segment_id,channel,trial_type,c1,c2|{m},{t},{s},{w},N,Y",
    "sre10": "{m},{t},{s},{w},Y,N,N,N,N,Y,N,N,N,N",
    "sre12": "model,segment,side,trialtype,scored|{m},data/tel/{t}.sph,{S},known_{w},Y",
    "sre16": "modelid\tsegment\tside\ttargettype|{m}\t{id}\ta\t{w}",
    "sre18": "modelid\tsegmentid\tside\ttargettype\tnum_enroll_segs\tsource_type|{m}\t{id}.sph\ta\t{w}\t1\tpstn",
    "sre21": "modelid\tsegmentid\ttargettype\tphone_num_match\tgender|{m}\t{id}.flac\t{w}\tN\tmale",
}
SCORES = {
    "kaldi": "{m} {id} {x}",
    "comment": "# scores of my system, with a long comment|{m} {id} {x}",
    "comment of three words": "# scores for test|{m} {id} {x}",
    "comment of three names": "# cosine test scores|{m} {id} {x}",
    "csv": "{m},{id},{x}",
    "sre08": "short2 n short3 m {m} {t} {s} t {x}",
    "sre10": "core core m {m} {t} {S} f {x}",
    "sre12": "{m},{t}.sph,{S},{x}",
    "sre18": "modelid\tsegmentid\tside\tLLR|{m}\t{id}.sph\ta\t{x}",
    "sre21": "modelid\tsegmentid\tLLR|{m}\t{id}.flac\t{x}",
    "own name": "enroll,test,plda|{m},{id},{x}",
    "numpy": "# score test model|{x} {id} {m}",
}
LABELLED = {
    "speechbrain": "{m} {id} {d} {x}",
    "3d-speaker": "{m} {id} {w} {x}",
    "score then digit": "{m} {id} {x} {d}",
    "wespeaker": "{m} {id} {x} {w}",
    "wespeaker normalised": "{m} {id} {x} {w} 21.3402 19.8731 0.1377 0.1204",
    "voxceleb and score": "{d} {m} {id} {x}",
    "pasted": "{m} {id} {w}\t{m} {id} {x}",
    "pandas": ",score,test_id,enroll_id,is_target|{n},{x},{id},{m},{b}",
    "spreadsheet": "Model;Test;Score;Label|{m};{id};{comma};{w}",
}


def write(path, template, rows=ROWS):
    *header, line = template.split("|")
    path.write_text("".join(f"{text}\n" for text in [*header, *(line.format(**row) for row in rows[::-1])]))
    return path


def test_any_scores_meet_any_key(tmp_path):
    keys = {name: read_any_trials(write(tmp_path / "key", template)) for name, template in KEYS.items()}
    for scores, template in (SCORES | LABELLED).items():
        listed = read_any_scores(write(tmp_path / "scores", template))
        for key, trials in keys.items():
            values = listed.scores[listed.trials.find(trials, scores, key)]
            assert sorted(zip(values, trials.is_target, strict=True)) == sorted((r["x"], r["b"]) for r in ROWS), scores


@pytest.mark.parametrize(
    "template",
    [
        *LABELLED.values(),
        "{x} {w}",
        "score,label|{x},{d}",
        "s{m} s{who} x {x}",
        "{m} {who} 0 {x}",
        "s{m} x s{who} x {x}",
        "bio_ref_subject_id,probe_subject_id,probe_key,score|{m},{who},0,{x}",
        "bio_ref_subject_id,probe_subject_id,score|{m},{who},{x}",
    ],
)
def test_a_file_with_labels_is_its_own_key_and_every_line_is_a_trial(tmp_path, template):
    path = write(tmp_path / "scores", template, [row | {"who": row["m"] + 1 - row["d"]} for row in ROWS])
    listed, key = read_any_scores(path), read_any_trials(path)
    values = listed.scores[listed.trials.find(key, "scores", "key")]
    assert sorted(zip(values, key.is_target, strict=True)) == sorted((row["x"], row["b"]) for row in ROWS)
    plain = write(tmp_path / "plain", SCORES["kaldi"])
    assert split_key([path]) == split_key([path, path]) == ([path], path)
    assert split_key([plain, path]) == ([plain, path], path)


@pytest.mark.parametrize("template", ["{m} f {t}.sph:{S}", "{m} m {t} {S}", "{m},{t}.sph,{S}"])
def test_nists_lists_without_labels(tmp_path, template):
    trials = read_any_trials(write(tmp_path / "ndx", template))
    assert (len(trials), trials.test_ids[0], trials.is_target) == (30, "fzzsx0_a", None)


@pytest.mark.parametrize(
    ("template", "cause", "columns"),
    [
        ("{m} {id} 0.5 {x}", "no known layout", "model,test,-,score"),
        ("{m} {id} room{n} {x}", "no known layout", "model,test,-,score"),
        ("model,test,raw,normalised|{m},{id},0.5,{x}", "no column is named as the score", "model,test,-,score"),
        ("a,b,c,score|{m},q,{id},{x}", "no known layout", "model,-,test,score"),
    ],
)
def test_an_unclear_layout_is_named_and_the_flag_settles_it(tmp_path, template, cause, columns):
    path = write(tmp_path / "scores", template)
    with pytest.raises(UserError, match=f"{cause}.*--columns"):
        read_any_scores(path)
    assert sorted(read_any_scores(path, columns).scores) == sorted(row["x"] for row in ROWS)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    (tmp_path / "scores").write_text("a;x;1,234\nb;x;567\n")
    with pytest.raises(UserError, match="scores:1: expected a score"):
        read_any_scores(tmp_path / "scores")


def test_ids_that_only_look_alike_are_not_matched(tmp_path):
    key = read_any_trials(write(tmp_path / "key", "{m} {id} {w}"))
    (tmp_path / "scores").write_text("".join("{m} {id}.wav 1\n{m} {id}.mp3 2\n".format(**row) for row in ROWS))
    with pytest.raises(UserError, match="lacks 30 of the 30"):
        read_any_scores(tmp_path / "scores").trials.find(key, "scores", "key")


@pytest.mark.parametrize(
    "text",
    [
        "# who speaks\nu1 ann\nu2 bob\n",
        "utterance,speaker\nu1,ann\nu2,bob\n",
        "Speaker ID;Age;File\nann;31;u1\nbob;40;u2\n",
        ",id,spk\n0,u1,ann\n1,u2,bob\n",
        "Our speakers,\nutterance,speaker\nu1,ann\nu2,bob\n",
        "u1, ann,\nu2, bob,\n",
    ],
)
def test_small_lists_may_be_tables_too(tmp_path, text):
    (tmp_path / "utt2spk").write_text(text)
    assert read_map(tmp_path / "utt2spk", "utterance speaker") == {"u1": "ann", "u2": "bob"}


@pytest.mark.parametrize("names", [("Lee,Ann-1", "ann"), ("Lee,Ann-1", "Lee,Ann"), ("1,a", "Lee;Ann")])
def test_an_id_in_a_small_list_may_hold_a_comma(tmp_path, names):
    for more in ("", "u2 bob\n"):
        (tmp_path / "utt2spk").write_text(" ".join(names) + "\n" + " ".join(names).replace(" ", "b ") + "\n" + more)
        assert read_map(tmp_path / "utt2spk", "utterance speaker")[names[0]] == names[1]


def test_two_encodings_of_an_accent_are_one_name(tmp_path):
    (tmp_path / "utt2spk").write_text("u1 zo\xe9\nu2 zoe\u0301\n", encoding="utf-8")
    (tmp_path / "key").write_text("zo\xe9 x target\nzoe\u0301 y target\n", encoding="utf-8")
    assert set(read_map(tmp_path / "utt2spk", "utterance speaker").values()) == {"zo\xe9"}
    assert read_any_trials(tmp_path / "key").model_ids.tolist() == ["zo\xe9"]
