import pytest

from svkit.corpora.protocol import data_dir, recording
from svkit.errors import UserError
from svkit.lists.prepared import data_files, holds, write_files

FIRST = [("a/utt2spk", b"1"), ("a/segments", b"2"), ("b/utt2spk", b"3"), ("trials", b"4")]
SECOND = [("a/utt2spk", b"5"), ("a/segments", None), ("trials", b"4")]


def visible(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


def test_files_that_would_not_change_are_not_touched(tmp_path):
    assert write_files(tmp_path, "one", FIRST, "key")
    times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert not write_files(tmp_path, "one", FIRST, "key")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == times
    write_files(tmp_path, "one", SECOND)
    assert (tmp_path / "trials").stat().st_mtime_ns == times[tmp_path / "trials"]


def test_stale_lists_go_and_other_files_stay(tmp_path):
    write_files(tmp_path, "one", FIRST)
    write_files(tmp_path, "two", [("c/utt2spk", b"6")])
    (tmp_path / "a/notes").write_bytes(b"mine")
    write_files(tmp_path, "one", SECOND)
    assert visible(tmp_path) == {"a/utt2spk": b"5", "a/notes": b"mine", "trials": b"4", "c/utt2spk": b"6"}
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize("name", ["a/utt2spk", "a/segments", "b/utt2spk"])
def test_an_edited_file_is_neither_replaced_nor_removed(tmp_path, name):
    write_files(tmp_path, "one", FIRST)
    (tmp_path / name).write_bytes(b"edited")
    with pytest.raises(UserError, match=f"{name} is in the way"):
        write_files(tmp_path, "one", SECOND)
    assert visible(tmp_path) == dict(FIRST) | {name: b"edited"}


def test_a_failure_while_writing_changes_nothing(tmp_path):
    def failing():
        yield SECOND[0]
        raise OSError("no space")

    write_files(tmp_path, "one", FIRST)
    with pytest.raises(OSError, match="no space"):
        write_files(tmp_path, "one", failing())
    assert visible(tmp_path) == dict(FIRST)
    assert not list(tmp_path.rglob("*.tmp"))


def test_a_failure_while_renaming_leaves_no_usable_mixture_and_a_rerun_mends_it(tmp_path, monkeypatch):
    real = type(tmp_path).replace

    def replace(path, target):
        if target.name == "segments":
            raise KeyboardInterrupt
        return real(path, target)

    write_files(tmp_path, "one", FIRST)
    changed = [("a/wav.scp", b"7"), ("a/segments", b"8"), *FIRST[::2]]
    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "replace", replace)
        with pytest.raises(KeyboardInterrupt):
            write_files(tmp_path, "one", changed)
    assert not (tmp_path / "a/utt2spk").exists()
    write_files(tmp_path, "one", changed)
    assert visible(tmp_path) == dict(changed)


def test_holds_notices_another_key_and_a_lost_file(tmp_path):
    write_files(tmp_path, "one", FIRST, "key")
    assert holds(tmp_path, "one", "key")
    assert not holds(tmp_path, "one", "other")
    (tmp_path / "trials").unlink()
    assert not holds(tmp_path, "one", "key")


def test_a_path_that_would_break_its_line_is_refused():
    with pytest.raises(UserError, match="line break"):
        data_files(data_dir([recording("u", "s", "/a\nb.wav")]))
