"""The manual's commands run, from an installed copy outside the checkout, and what it names exists."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from svkit.io.archive import Archive
from tests.miniatures import speech, write_audio
from tests.support import ROOT, save_vectors

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("recipes/*/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Where the README's `pip install .` went."""
    site = tmp_path_factory.mktemp("installed") / "site packages"
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    return site


@pytest.fixture
def shell(installed, tmp_path):
    def run(script):
        path = f"{installed / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(installed)}
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_readme_leads_to_the_demos_table_and_plots(shell, installed, tmp_path):
    assert shell("python -c 'import svkit.shipped as s; print(s.RECIPES)'").startswith(str(installed))
    install, *commands = blocks("README.md", "sh")[-1].splitlines()
    assert install.startswith("pip install .")
    table = shell("\n".join(commands))
    assert len(re.findall(r"^(svm|dm|gmm|fisher|lr)\S* +\d", table, re.M)) == 28
    assert len(list(tmp_path.glob("exp/demo/det*.png"))) == 4
    (tmp_path / "example.py").write_text(blocks("docs/archives.md", "python")[0])
    assert shell("python example.py").endswith(", 39)\n")


def test_the_tutorial(shell, tmp_path):
    for number in range(12):
        for take in range(4):
            write_audio(tmp_path / f"recordings/s{number}/{take}.wav", speech(f"s{number}", "mf"[number % 2], take, 3))
    for take, name in enumerate(["first", "second", "call"]):
        write_audio(tmp_path / f"new/{name}.wav", speech("newcomer", "f", take, 3))
    script = "".join(blocks("docs/tutorial.md", "sh")).rstrip()
    assert re.search(r"^newcomer\t\S+\t(accept|reject)$", shell(f"{script} || [ $? -eq 1 ]"), re.M)
    assert "cepstra" in (tmp_path / "exp/both/report.html").read_text()


def test_the_example_of_a_new_stage(shell, tmp_path):
    (tmp_path / "utt2spk").write_text("a1 a\nb1 b\n")
    (tmp_path / "scores.txt").write_text("a a1 7\na b1 -2\n")
    (tmp_path / "clip_scores.py").write_text(blocks("docs/extending.md", "python")[1])
    clip = "svk --plugin clip_scores.py clip-scores a.h5 b.h5 --limit 5; svk export b.h5 b.txt"
    shell(f"svk import scores scores.txt a.h5 --data .; {clip}")
    assert [float(line.split()[2]) for line in (tmp_path / "b.txt").read_text().splitlines()] == [5, -2]


def test_a_users_own_scorer_runs_in_a_recipe_is_bundled_and_is_redone_when_it_is_edited(shell, tmp_path):
    mine, stage, wiring = blocks("docs/extending.md", "python")
    (tmp_path / "mine.py").write_text(mine)
    (tmp_path / "clip_scores.py").write_text(stage + wiring)
    sizes = "prepare-demo: {anchors: 2, background: 4, clients: 6}\ntrain-ubm: {gaussians: 4, passes: 1}\n"
    clipped = "  clipped: {scorer: clipped-gmm, train-clients: {method: map}, clip-scores: {limit: 0.01}}\n"
    (tmp_path / "mine.yaml").write_text(blocks("docs/extending.md", "yaml")[0] + clipped + sizes)
    (script,) = blocks("docs/extending.md", "sh")
    script = script.replace("--systems mine", "--plugin clip_scores.py --systems mine,clipped --stop-stage 6")
    shell(f"svk init .; {script}")
    assert abs(Archive.open(tmp_path / "exp/demo/scores/clipped.h5").read("scores")).max() == 0.01
    verify = "verify mine.h5 exp/demo/data/audio/client01/client01-s4-1.wav"
    assert shell(f"svk --plugin mine.py {verify} || [ $? -eq 1 ]").startswith("alice")
    assert "--plugin" in shell(f"svk {verify} 2>&1 || [ $? -eq 2 ]")

    before = Archive.open(tmp_path / "exp/demo/scores/mine.h5").read("scores")
    (tmp_path / "mine.py").write_text(mine.replace("return -np.abs", "return +np.abs"))
    assert "features/" not in shell(f"{script.splitlines()[0]} 2>&1")
    assert (Archive.open(tmp_path / "exp/demo/scores/mine.h5").read("scores") == -before).all()


def test_an_edit_to_the_mathematics_is_noticed(shell, installed, tmp_path):
    save_vectors(
        tmp_path / "v.h5", {f"{speaker}-{take}": [take, ord(speaker)] for speaker in "ab" for take in range(3)}
    )
    command, source = "svk estimate-norm v.h5 norm.h5 --chain SHIFT 2>&1", installed / "svkit/backend/norm.py"
    assert "is up to date" in shell(f"{command}; {command}")
    original = source.read_text(encoding="utf-8")
    try:
        source.write_text(original.replace("development.vectors.mean(axis=0)", "development.vectors.max(axis=0)"))
        assert "code changed" in shell(command)
    finally:
        source.write_text(original, encoding="utf-8")
    assert Archive.open(tmp_path / "norm.h5").read("norm/links/0/shift").tolist() == [2, 98]


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == written, "run docs/make_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor
