import os
import shlex

import click
import pytest

from svkit import __version__
from svkit.cli.group import root_command
from svkit.engine import catalogue
from tests.miniatures import speech, write_audio
from tests.support import svk


@pytest.mark.parametrize("name", catalogue.stage_names())
def test_each_stage_has_an_example_that_parses(name, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)  # the files need not exist
    example = catalogue.load_stage(name).help.partition("\nExample:\n")[2]
    words = shlex.split(example.replace("\\\n", " ").splitlines()[0].split(" > ")[0].split(" &")[0])[1:]
    command = root_command()
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))
    assert command.stage.name == name
    assert "Example:" in command.get_help(command.make_context(name, words))


def test_help_version_and_mistakes():
    assert "train-ubm" in svk("--help").stdout
    assert __version__ in svk("--version").stdout
    assert "Did you mean 'train-ubm'" in svk("train-umb", status=2).stderr
    assert "expected a whole number" in svk("train-ubm", "a", "b", "--gaussians", "many", status=2).stderr
    assert "no such file" in svk("info", "missing.h5", status=2).stderr


@pytest.mark.parametrize(("typed", "offered"), [("svk train-u", "train-ubm"), ("svk train-svm --loss s", "squared")])
def test_shell_completion(typed, offered):
    asked = {"_SVK_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert svk(env=os.environ | asked).stdout.split() == [f"plain,{offered}"]


def test_accents_in_an_ascii_locale(tmp_path):
    write_audio(tmp_path / "é.wav", speech("zoé", "f", 0, 1))
    (tmp_path / "wav.scp").write_text("é1 é.wav\n", encoding="utf-8")
    (tmp_path / "utt2spk").write_text("é1 zoé\n", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "1 utterance" in svk("validate-data", ".", cwd=tmp_path, env=ascii_only).stderr


def test_init_keeps_edits(tmp_path):
    svk("init", tmp_path)
    svk("init", tmp_path)
    assert os.access(tmp_path / "recipes/demo/run.sh", os.X_OK)
    (tmp_path / "conf/default.yaml").write_text("mine")
    assert "default.yaml" in svk("init", tmp_path, status=2).stderr
    assert (tmp_path / "conf/default.yaml").read_text() == "mine"
