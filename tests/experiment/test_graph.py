"""From configs to graphs. Nothing is run."""

import pytest

from svkit.engine.config import read_config
from svkit.errors import UserError
from svkit.experiment.plan import Plan


@pytest.fixture
def design(tmp_path):
    for name in ("anchors", "background", "enroll", "test"):
        (tmp_path / "data" / name).mkdir(parents=True)

    def design(text, systems, *assignments):
        (tmp_path / "my.yaml").write_text(text)
        return Plan.new(tmp_path / "exp", tmp_path / "data", tmp_path / "my.yaml", systems, assignments).design()

    return design


def paths(design, stage):
    nodes = (node for node in design.graph.nodes.values() if node.stage.name == stage)
    return sorted(str(node.path).partition("/exp/")[2] for node in nodes)


def test_an_archive_is_named_after_what_sets_it_apart(design):
    made = design("systems: {small: {extends: dm-vz, train-ubm: {gaussians: 64}}}", "small,dm-vz")
    assert paths(made, "train-ubm") == ["models/ubm.gaussians-64.h5", "models/ubm.h5"]
    assert paths(made, "train-anchors") == ["models/anchors.h5", "models/anchors.ubm-gaussians-64.h5"]
    assert "vectors/anchor.ubm-gaussians-64/norm.chain-VZ.h5" in paths(made, "estimate-norm")
    assert len(paths(made, "extract-features")) == 4


def test_systems_that_differ_only_in_their_cohort_each_get_their_own(design):
    text = """systems:
      a: {scorer: svm, score-norm: s, select-cohort: {share: 0.3}}
      b: {extends: a, select-cohort: {share: 0.6}}"""
    made = design(text, "a,b")
    for scores, share in zip(made.scores, (0.3, 0.6), strict=True):
        cohorts = [node for node in made.graph.needed([scores]) if node.stage.name == "select-cohort"]
        assert {node.settings["share"] for node in cohorts} == {share}


def test_names_that_are_equal_as_numbers_are_two_systems(design):
    made = design("systems: {1.1: {scorer: gmm}, 1.10: {scorer: distance}}", "1.1,1.10")
    assert [node.stage.name for node in made.scores] == ["score-gmm", "score-distance"]


def test_augmentation_changes_only_the_background(design):
    made = design("systems: {more: {extends: dm-vz, augment-features: {enabled: true}}}", "dm-vz,more")
    assert [len(paths(made, stage)) for stage in ("extract-features", "train-ubm", "train-anchors")] == [4, 1, 1]


def test_no_two_runs_get_one_name(design):
    text = """systems:
      a: {scorer: gmm, extract-features: {normalize: warp}, transform-features: {normalize: heq}}
      b: {scorer: gmm, extract-features: {normalize: heq}, transform-features: {normalize: warp}}
      c: {scorer: gmm, extract-features: {normalize: heq}}
      d: {scorer: gmm, transform-features: {normalize: heq}}"""
    together = design(text, "a,b,c,d")
    assert [node.key for node in together.scores] == [design(text, name).scores[0].key for name in "abcd"]


def test_set_wins_over_the_systems(design):
    made = design("", "dm-vz,dm-vze", "estimate-norm.chain=[SHIFT,E]", "train_ubm.gaussians=8")
    assert paths(made, "estimate-norm") == ["vectors/anchor/norm.h5"]
    assert made.scores[1].twin is made.scores[0]


def test_a_sweep_shares_what_its_runs_share(design):
    text = """systems:
      grid: {sweep: {train-ubm.gaussians: [8, 16, 32], extract-features.type: [mfcc, plp], seed: [0, 1, 2]}}
      a: {extends: [gmm-ubm, grid]}
      b: {extends: [dm-vz, grid]}
      c: {extends: b, train-ubm: {gaussians: 16}, sweep: {estimate-norm.chain: [[VZ, E], none]}}"""
    made = design(text, "a,b,c")
    assert len(made.runs) == 18 + 18 + 12
    assert made.runs[1].name == "a.gaussians-8.type-mfcc.seed-1"
    assert made.runs[-2].name == "c.type-plp.seed-2.chain-VZ+E"
    assert (len(paths(made, "extract-features")), len(paths(made, "train-ubm"))) == (8, 18)


def test_a_fusion_passes_its_sweep_to_its_parts(design):
    made = design("systems: {f: {scorer: fusion, fuse: [dm-vz, gmm-ubm], sweep: {seed: [0, 1]}}}", "f")
    assert paths(made, "train-ubm") == ["models/ubm.h5", "models/ubm.seed-1.h5"]


def test_the_resolved_config_means_the_same(design, tmp_path):
    text = "systems: {a: {extends: dm-vz, sweep: {estimate-norm.chain: [[VZ, E], none], seed: [1, 2]}}}"
    keys = [node.key for node in design(text, "a,best").scores]
    assert [node.key for node in design(read_config(tmp_path / "my.yaml").text(), "a,best").scores] == keys


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (
            "{scorer: fusion, fuse: [gmm, dm-vz], train-ubm: {gaussians: 4}}",
            "train-ubm.gaussians.*systems that it fuses",
        ),
        ("{scorer: gmm, train-svm: {c: 3}}", "sets train-svm.c, which has no effect"),
        ("{scorer: gmm, vectors: ivector}", "sets vectors, which has no effect"),
        ("{scorer: gmm, train-hlda: {dimension: 20}}", "sets train-hlda.dimension"),
        ("{scorer: svm, extract-vectors: {per: model}}", "sets extract-vectors.per"),
        ("{scorer: gmm, sweep: {train-svm.c: [1, 2]}}", "sweeps train-svm.c, which has no effect"),
        ("{scorer: gmm, sweep: {gaussians: [1, 2]}}", "my.yaml:1: .* SECTION.KEY"),
        ("{scorer: gmm, sweep: {train-ubm.gaussians: [4, 4]}}", "a list of different values"),
        ("{scorer: cosin}", "There is no scorer 'cosin'.*--plugin"),
        ("{extends: x}", "extends itself"),
        ("{extends: gmm-ub}", "no system 'gmm-ub', which 'x' extends. Did you mean 'gmm-ubm'"),
        ("{scorer: fusion, fuse: [x]}", "fuses itself"),
        ("{scorer: fusion, fuse: [gone]}", "fuses 'gone'"),
        ("{scorer: fusion}", "has no parts"),
    ],
)
def test_what_cannot_take_effect_is_an_error(design, system, message):
    with pytest.raises(UserError, match=message):
        design(f"systems: {{x: {system}}}", "x")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train-svm.c=2", "no effect on the chosen systems"),
        ("gaussians=2", "SECTION.KEY=VALUE"),
        ("train-ubm.gausians=2", "Did you mean 'gaussians'"),
        ("train-ubm.gaussians=few", "expected a whole number"),
    ],
)
def test_a_wrong_set_is_an_error(design, assignment, message):
    with pytest.raises(UserError, match=message):
        design("", "gmm-ubm", assignment)
