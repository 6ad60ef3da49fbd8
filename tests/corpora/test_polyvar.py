import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.corpora import polyvar
from svkit.errors import UserError
from tests.support import ROOT


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """The printed template, and a folder with its files."""
    root = tmp_path_factory.mktemp("polyvar")
    text = subprocess.check_output([ROOT / "recipes/polyvar/run.sh", "--template"], text=True)
    for line in text.splitlines():
        if ".sph" in line:
            (path := root / line.split(",")[0]).parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    return text, root


def read(root, text):
    (root / "table.csv").write_bytes(text.encode())
    return polyvar.protocol(polyvar.read_table(root / "table.csv", root))


def test_the_template_is_a_valid_table(template):
    text, root = template
    made = read(root, text)
    assert made.trials["trials"] == [
        ("f01", "m91-s01-word01", False),
        ("m01", "m01-s06-word01", True),
        ("m01", "m91-s01-word01", False),
    ]
    speakers = {name: list(part.speakers()) for name, part in made.parts.items()}
    assert speakers == {"background": ["m51"], "enroll": ["f01", "m01"], "test": ["m01", "m91"], "ubm": ["f71"]}
    assert made.extra == [("spk2group", b"f01 g2\nm01 g1\n")]
    for separator in ";\t":
        assert read(root, "\ufeffMy table\r\n" + text.replace(",", separator).replace("\n", "\r\n")) == made


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("impostor,,", "imposter,,", "Did you mean 'impostor'"),
        ("m51/s01", "m52/s01", r"1 of the 6 audio files do not exist: .*m52/s01/word01.sph \(.*table.csv:13\)"),
        ("m01 f01", "m01 f02", "'f02' is claimed"),
        ("m01,m,s06", "m01,f,s06", "has the gender 'm' on an earlier row"),
        ("test,g1", "test,g2", "has the group 'g1' on an earlier row"),
        ("enroll,g2", "enroll,", "f01 has no group"),
        ("path,speaker", "file,speaker", "no header line"),
        ("group,claims", "group,claim", "Did you mean 'claims'"),
    ],
)
def test_a_mistake_is_named(template, old, new, message):
    with pytest.raises(UserError, match=message):
        read(template[1], template[0].replace(old, new))


def test_counts_are_compared_with_the_papers(tmp_path):
    def entry(speaker, part, number):
        gender = "m" if speaker < 24 else "f"
        return polyvar.ListedFile(
            "", tmp_path / f"{part}{number}", f"s{speaker}", gender, part, str(number // 17), "", ()
        )

    entries = [
        entry(s, part, n) for s in range(38) for part, count in (("enroll", 85), ("test", 26)) for n in range(count)
    ]
    entries += [entry(s, "background", n) for s in range(100, 156) for n in range(17)]
    assert polyvar.differences_from_paper(entries, polyvar.protocol(entries)) == []
    assert polyvar.differences_from_paper(entries[1:-1], polyvar.protocol(entries[1:-1])) == [
        "enrolment utterances per client: 84 to 85, not 85",
        "impostor utterances: 951, not 952",
    ]


@given(st.integers(0, 330), st.integers(0, 20), st.text(',;"\t\n #x', max_size=4))
def test_a_damaged_table_is_read_or_refused(template, start, length, junk):
    text = template[0][template[0].index("path,") :]
    with suppress(UserError):
        assert read(template[1], text[:start] + junk + text[start + length :]).trials["trials"]
