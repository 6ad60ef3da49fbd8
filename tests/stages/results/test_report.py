import csv
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from svkit.io.archive import Archive
from tests.scored import save_key, save_scores, synthetic_scores
from tests.support import save_vectors, svk

MARKUP = "=<img src=x onerror=\"document.title='run'\">&amp; $\\x_$"
NOTE = "Synthetic </script><b>speech</b>"
FIGURE = ("gmm", "gmm-lr", "gmm-svm", "fisher", "lr")
SEPARATIONS = dict(zip([*FIGURE, MARKUP], [0.5, 2, 1, 4, 3, 1.5], strict=True))
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def report(folder, names, *options):
    scores = [folder / "scores" / f"{name}.h5" for name in names]
    return svk("report", *scores, folder, "--trials", folder / "trials", "--note", NOTE, "--resamples", 100, *options)


def make_experiment(folder, names, cost):
    parent = Archive.open(save_vectors(folder / "vectors.h5", {"a-1": np.ones(2)}))
    for name in names:
        save_scores(folder / "scores" / f"{name}.h5", synthetic_scores(SEPARATIONS[name]), {"cost": cost}, parent)
    save_key(folder / "trials", synthetic_scores())
    return report(folder, names)


def cells(page, table):
    rows = re.search(f'<table id="{table}">.*?<tbody>(.*?)</tbody>', page, re.DOTALL)[1].split("</tr>")[:-1]
    return [[html.unescape(cell) for cell in re.findall("<td[^>]*>(.*?)</td>", row, re.DOTALL)] for row in rows]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "first"
    return folder, make_experiment(folder, SEPARATIONS, cost=1).stdout


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "first")


def test_the_files_agree_with_evaluate_and_label_the_papers_figures(made):
    folder, printed = made
    with (folder / "results.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [row["system"] for row in rows] == [*FIGURE, f"'{MARKUP}"]
    options = ("--json", "--intervals", "--resamples", 100)
    (expected,) = json.loads(svk("evaluate", folder / "scores" / "gmm.h5", folder / "trials", *options).stdout)
    assert rows[0] == {key: str(value) for key, value in expected.items()}
    assert NOTE in printed
    assert {path.name for path in folder.glob("det*")} == {
        *(f"det.{ending}" for ending in ("png", "pdf", "svg")),
        *(f"det-score-space-figure1.{ending}" for ending in ("png", "pdf")),
    }
    page = (folder / "report.html").read_text(encoding="utf-8")
    heading, first, *_ = cells(page, "score-space-table2")
    assert (heading, first[:4], first[6]) == (["Baseline"], ["GMM", "gmm", "11.22", "12.07"], f"{expected['eer']:.2f}")
    assert "are its authors&#39;, on PolyVar" in page
    latex = (folder / "score-space-table2.tex").read_text()
    assert r"\textbf{LR kernel}" in latex
    assert r"paper's\\HTER \%}" in latex  # on one line, and beside our names, it is wider than a page
    assert "gmm-lr" not in latex
    assert [row[:2] for row in cells(page, "stages")] == [["extract-vectors", "1"], ["score-svm", "6"]]
    assert all(link.startswith("data:") for link in re.findall('(?:src|href)="([^"]*)"', page))


def test_each_claim_whose_systems_ran_has_the_paired_tests_verdict(made):
    folder, printed = made
    with (folder / "claims.tsv").open() as file:
        rows = {(row["first"], row["second"]): row for row in csv.DictReader(file, delimiter="\t")}
    assert len(rows) == 6
    assert [rows["gmm-lr", other]["verdict"] for other in ("gmm", "fisher")] == ["holds", "reversed"]
    assert rows["gmm-lr", "gmm"]["paper_difference"] == "-5.95"
    scores = [folder / "scores" / f"{name}.h5" for name in ("lr", "fisher")]
    paired, _ = json.loads(svk("compare", *scores, "--json", "--resamples", 100).stdout)
    for key in ("difference", "low", "high"):
        assert float(rows["lr", "fisher"][key]) == pytest.approx(paired[key])
    shown = cells((folder / "report.html").read_text(encoding="utf-8"), "score-space-claims")
    assert [row[-1] for row in shown] == [row["verdict"] for row in rows.values()]
    assert "The claims of the score-space paper" in printed


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_in_a_browser_names_stay_text_images_load_and_columns_sort(made, tmp_path):
    probe = """<script>onload = () => {
      const title = document.querySelectorAll("#results th button")[1];
      title.click(); title.click();
      document.body.dataset.images = [...document.images].map(image => image.naturalWidth > 0);
    }</script>"""
    (tmp_path / "alone.html").write_bytes((made[0] / "report.html").read_bytes() + probe.encode())
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += [f"--disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [CHROMIUM, *flags, (tmp_path / "alone.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert [row[0] for row in cells(page, "results")] == sorted(SEPARATIONS, key=SEPARATIONS.get)
    assert 'data-images="true,true,true,true"' in page
    assert "<title>first: " in page
    assert "<b>" not in page


def test_the_short_table_has_the_main_figures(made):
    assert made[1].split("\n")[0].split() == ["system", "EER", "%", "95%", "CI", "minDCF", "HTER", "%"]


def test_other_systems_leave_no_stale_file_and_the_latex_columns_can_be_chosen(folder):
    (folder / "vectors.h5").unlink()
    (folder / "det-mine.png").touch()
    report(folder, ["lr"], "--latex-columns", "min_dcf,eer,eer_ci,targets")
    titles = (folder / "results.tex").read_text().split("\\hline")[1]
    assert [title.strip() for title in titles.split("&")][:4] == ["system", "minDCF", r"EER \%", r"95\% CI"]
    assert titles.count("&") == 4
    assert not (folder / "claims.tsv").exists()
    assert len((folder / "results.tsv").read_text().splitlines()) == 2
    assert [path.name for path in folder.glob("det-*")] == ["det-mine.png"]
    assert "deleted or replaced: vectors.h5" in (folder / "report.html").read_text(encoding="utf-8")


def test_experiments_are_compared(folder, tmp_path):
    make_experiment(tmp_path / "second", ["lr"], cost=7)
    svk("report", folder, tmp_path / "second", tmp_path / "both", "--resamples", 100)
    page = (tmp_path / "both" / "report.html").read_text(encoding="utf-8")
    assert cells(page, "experiments") == [["score-svm: cost", "1", "7", "lr"]]
    assert cells(page, "paired")[-1][:3] == ["second/lr", "first/lr", "+0.00"]
    assert "Synthetic" in page
    assert "would lose its own report" in svk("report", folder, tmp_path / "second", status=2).stderr


def test_files_that_no_report_wrote_are_kept(folder, tmp_path):
    (tmp_path / "results.md").write_text("mine")
    assert "results.md, which no report wrote" in svk("report", folder, tmp_path, status=2).stderr
    assert (tmp_path / "results.md").read_text() == "mine"
