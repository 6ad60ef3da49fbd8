"""From synthetic features to the scores of the score-space paper's systems."""

from contextlib import chdir
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.svm import SVC

from svkit.backend import sequence_parts, sequence_solver
from svkit.cli.group import root_command
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.errors import UserError
from svkit.evaluation.metrics import eer
from svkit.evaluation.roc import roc
from svkit.extraction import vectors as pooling
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.scores import Scores
from svkit.stages.backend import train_gmm_svm, train_sequence_svm
from svkit.stages.scoring import score_gmm, score_sequence_svm
from svkit.training import sequence_svm as sequence_training
from svkit.training.settings import SequenceSvmSettings
from tests.support import save_features, svk, synthetic_speech

SILENCE = np.zeros((0, 6))
CLIENTS = synthetic_speech("c", 4, 8, frames=80)
ENROLL = {id_: frames for id_, frames in CLIENTS.items() if id_[-1] < "5"}
TESTS = {id_: frames for id_, frames in CLIENTS.items() if id_[-1] >= "5"}
BACKGROUND = synthetic_speech("b", 12, 5, frames=80)


def run(*commands):
    """In this process, which saves a second each."""
    for command in commands:
        root_command().main(command.split(), standalone_mode=False)


def prepare(folder, enroll=ENROLL, background=BACKGROUND, tests=TESTS, clients="--gaussians 8"):
    for name, speech in {"enroll": enroll, "background": background, "test": tests}.items():
        save_features(folder / f"{name}.h5", speech)
    run("train-ubm background.h5 ubm.h5 --gaussians 8 --passes 2", f"train-clients ubm.h5 enroll.h5 em.h5 {clients}")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("kernel")):
        prepare(folder)
        run("train-clients ubm.h5 enroll.h5 map.h5 --method map")
    return folder


@pytest.fixture
def work(prepared, monkeypatch):
    monkeypatch.chdir(prepared)
    return prepared


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def archive(name):
    return Archive.open(Path(name))


def table(name="scores.h5"):
    """Models × tests."""
    scores = archive(name).get(Scores)
    return scores.scores.reshape(len(scores.models.ids), -1)


def error_rate(name="scores.h5"):
    scores = archive(name).get(Scores)
    is_target = scores.models.speakers[scores.model_index] == scores.tests.speakers[scores.test_index]
    return eer(roc(scores.scores[is_target], scores.scores[~is_target]))


def kernel_scores(options="", clients="em.h5", background="background.h5"):
    run(
        f"train-sequence-svm {clients} enroll.h5 {background} svms.h5 --force {options}",
        "score-sequence-svm svms.h5 test.h5 all scores.h5 --force",
    )
    return table()


def log_likelihood(gmm, frames):
    joint = np.log(gmm.weights) + norm.logpdf(frames[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)
    return logsumexp(joint, axis=1).mean()


@pytest.mark.parametrize("clients", ["em.h5", "map.h5"])
def test_the_baselines_are_equations_1_to_3(work, clients):
    models = Clients.open(archive(clients))
    own = np.array([[log_likelihood(gmm, x) for x in TESTS.values()] for gmm in models.models(np.arange(4))])
    world = np.array([log_likelihood(models.world, x) for x in TESTS.values()])
    run(f"train-gmm-svm {clients} enroll.h5 background.h5 weights.h5")
    a, b, c = archive("weights.h5").read("weights")
    cases = {"--score likelihood": own, "": own - world, "--weights weights.h5": a * own - b * world + c}
    for options, expected in cases.items():
        run(f"score-gmm {clients} test.h5 all scores.h5 --top 8 {options}")
        np.testing.assert_allclose(table(), expected, atol=2e-3)
    assert error_rate() < 0.1


def test_gmm_svm_learns_from_speech_that_the_model_has_not_seen(empty, monkeypatch):
    """The client's speech is as noisy as anyone's, so only a model that has seen it can prefer it."""
    rng, seen = np.random.default_rng(0), []
    noise = ({id_: rng.normal(size=(40, 20)) for id_ in ids} for ids in (ENROLL, BACKGROUND, TESTS))
    prepare(empty, *noise, clients="--gaussians 8")
    monkeypatch.setattr(train_gmm_svm, "fit_weights", lambda *given: (seen.extend(given), (np.ones(3), True))[1])
    run("train-gmm-svm em.h5 enroll.h5 background.h5 weights.h5", "score-gmm em.h5 enroll.h5 all scores.h5")
    targets, impostors = (pairs[:, 0] - pairs[:, 1] for pairs in seen[:2])
    assert (len(targets), len(impostors)) == (len(ENROLL), 4 * len(BACKGROUND))
    assert targets.max() < table().max(axis=0).min()
    assert abs(targets.mean() - impostors.mean()) < 0.5


@pytest.mark.parametrize(
    ("clients", "space", "operator", "d"),
    [
        ("em.h5", "likelihood", "first", None),
        ("em.h5", "ratio", "argument", 9.0),
        ("em.h5", "ratio", "second", None),
        ("map.h5", "ratio", "first", 1.0),
    ],
)
def test_exported_vectors_reproduce_the_scores_in_libsvm(work, clients, space, operator, d):
    options, vectors = f"--space {space} --operator {operator}", {}
    for name in ("enroll", "background", "test"):
        run(f"extract-score-space {clients} {name}.h5 vectors.h5 --client c02 {options}")
        vectors[name] = archive("vectors.h5").read("vectors").astype(float)
    training = np.vstack([vectors["enroll"][10:15], vectors["background"]])
    mapped = (np.vstack([training, vectors["test"]]) - training.mean(axis=0)) / training.std(axis=0)
    if d:
        mapped = np.column_stack([mapped, np.full(len(mapped), d)])
        mapped /= np.linalg.norm(mapped, axis=1, keepdims=True)
    svm = SVC(kernel="linear", C=1e6, tol=1e-8).fit(mapped[: len(training)], np.arange(len(training)) < 5)
    found = kernel_scores(f"{options} --whitening-floor 0" + (f" --spherical --d {d}" if d else ""), clients)
    np.testing.assert_allclose(found[2], svm.decision_function(mapped[len(training) :]), atol=1e-3)
    assert error_rate() < 0.15


def test_a_background_in_blocks_gives_the_same_scores(work, monkeypatch):
    whole = kernel_scores("--operator argument --spherical")
    monkeypatch.setattr(pooling, "VECTOR_VALUES", 700)
    for name, value in {"BLOCK_VALUES": 700, "WORLD_BYTES": 0, "CLIENT_BYTES": 0}.items():
        monkeypatch.setattr(sequence_training, name, value)
    for name, value in {"BLOCK_VALUES": 700, "PANEL_VALUES": 0, "LEAST_PANEL_WIDTH": 25}.items():
        monkeypatch.setattr(sequence_parts, name, value)
    monkeypatch.setattr(sequence_solver, "CHUNK", 14)
    np.testing.assert_allclose(kernel_scores("--operator argument --spherical"), whole, atol=1e-4)


@pytest.mark.parametrize("options", ["", "--operator argument --spherical"])
def test_sharing_the_worlds_gram_matrix_gives_the_same_scores(work, monkeypatch, options):
    monkeypatch.setattr(sequence_training, "LEAST_SHARED_WIDTH", np.inf)
    exact = kernel_scores(options)
    monkeypatch.setattr(sequence_training, "LEAST_SHARED_WIDTH", 1e-9)
    monkeypatch.delattr(sequence_solver, "_in_chunks")
    np.testing.assert_allclose(kernel_scores(options), exact, atol=1e-4)


def test_a_trial_list_picks_from_the_scores_of_all_pairs(work):
    (work / "trials").write_text("c03 c00-05\nc00 c03-07\nc03 c02-06\n")
    kernel_scores()
    for scorer in ("score-sequence-svm svms.h5", "score-gmm em.h5", "score-gmm map.h5"):
        run(f"{scorer} test.h5 all scores.h5", f"{scorer} test.h5 trials some.h5")
        np.testing.assert_allclose(archive("some.h5").read("scores"), table()[[0, 3, 3], [11, 0, 7]], atol=1e-6)


def test_threads_change_no_bit(work, monkeypatch):
    monkeypatch.setattr(pooling, "VECTOR_VALUES", 700)
    for command in (
        "train-clients ubm.h5 enroll.h5 {}.h5 --gaussians 4",
        "train-gmm-svm em.h5 enroll.h5 background.h5 {}.h5",
        "extract-score-space em.h5 test.h5 {}.h5 --client c01",
        "train-sequence-svm em.h5 enroll.h5 background.h5 svms-{}.h5 --spherical",
        "score-sequence-svm svms-1.h5 test.h5 all {}.h5",
    ):
        run(*(f"{command.format(threads)} --threads {threads} --force" for threads in (1, 3)))
        output = next(word for word in command.split() if "{}" in word)
        assert archive(output.format(1)).digest == archive(output.format(3)).digest


def test_systems_that_run_together_get_the_bits_of_lone_runs(work, monkeypatch):
    monkeypatch.setattr(sequence_training, "LEAST_SHARED_WIDTH", 1)
    run("train-gmm-svm em.h5 enroll.h5 background.h5 weights.h5 --force")

    def check(stage, calls):
        stage.make([(Job(stage.name, force=True), settings, given) for settings, given in calls])
        for settings, given in calls:
            stage.execute(Job(stage.name, force=True), settings, given | {stage.output.name: Path("alone.h5")})
            assert archive("alone.h5").digest == archive(given[stage.output.name]).digest

    cases = list(product(["likelihood", "ratio"], ["argument", "first", "second"], [False, True]))
    systems = [SequenceSvmSettings(space=space, operator=name, spherical=on) for space, name, on in cases]
    systems += [SequenceSvmSettings(whitening_floor=0.0), SequenceSvmSettings(c=1.0)] * 2
    inputs = {name: Path(f"{name}.h5") for name in ("enroll", "background")}
    calls = [
        (system, inputs | {"clients": Path("map.h5" if n > 13 else "em.h5"), "svms": Path(f"together{n}.h5")})
        for n, system in enumerate(systems)
    ]
    check(train_sequence_svm.run, calls)
    tests = [{"feats": Path("test.h5"), "trials": "all", "scores": Path(f"scores{n}.h5")} for n in range(len(calls))]
    check(score_sequence_svm.run, [(NoSettings(), own | given) for own, (_, given) in zip(tests, calls, strict=True)])
    baselines = product(["em.h5", "map.h5"], ["likelihood", "ratio"])
    calls = [(score_gmm.Settings(score), tests.pop() | {"clients": Path(name)}) for name, score in baselines]
    calls += [(score_gmm.Settings(), tests.pop() | {"clients": Path("em.h5"), "weights": Path("weights.h5")})]
    check(score_gmm.run, calls)


def held_phones(prefix, speakers, utterances, phones):
    """Each utterance holds a few of 30 phones, for 20 frames each."""
    rng, centres, speech = np.random.default_rng([*prefix.encode()]), np.random.default_rng(0).normal(size=(30, 12)), {}
    for speaker in range(speakers):
        own = centres + rng.normal(0, 0.3, centres.shape)
        for utterance in range(utterances):
            means = own[np.repeat(rng.integers(30, size=phones), 20)]
            speech[f"{prefix}{speaker:02}-{utterance:02}"] = means + 0.5 * rng.normal(size=means.shape)
    return speech


def test_the_whitening_floor_tames_oversized_clients(empty):
    """A Gaussian that fits one utterance's frames has no gradient there, and so is dead until a test visits it."""
    clients = held_phones("c", 4, 12, 10)
    enroll, tests = ({id_: x for id_, x in clients.items() if (id_[-2:] < "03") == first} for first in (True, False))
    prepare(empty, enroll, held_phones("b", 8, 3, 3), tests, "--gaussians 128 --variance-floor 0.01")
    assert np.abs(kernel_scores("--space likelihood --whitening-floor 0")).max() > 1000
    unfloored = error_rate()
    assert np.abs(kernel_scores("--space likelihood")).max() < 3
    assert error_rate() < unfloored


def test_a_client_in_the_background_is_not_its_own_impostor(work, capsys):
    save_features(work / "mixed.h5", BACKGROUND | {id_: x for id_, x in TESTS.items() if id_ < "c01"})
    scores = kernel_scores(background="mixed.h5")
    assert "1 enrolled speaker, who will not be their own impostors: c00" in capsys.readouterr().err
    assert scores[0, :3].min() > -0.5  # as negatives, they would be at −1 or below
    assert scores[1:, :3].max() < -0.999


@pytest.mark.parametrize("method", ["em", "map"])
def test_one_frame_and_no_speech(empty, capsys, method):
    enroll = ENROLL | {"c00-00": SILENCE, "d00-00": CLIENTS["c00-00"][:1], "d01-00": SILENCE}
    background = BACKGROUND | {"b00-00": SILENCE, "b00-01": BACKGROUND["b00-01"][:1]}
    tests = TESTS | {"c00-05": SILENCE, "c00-06": TESTS["c00-06"][:1]}
    prepare(empty, enroll, background, tests, f"--gaussians 500 --method {method}")
    warnings = capsys.readouterr().err
    assert "no speech in 1 model: d01" in warnings
    assert ("5 models with too little speech for 500 Gaussians" in warnings) == (method == "em")
    run("train-gmm-svm em.h5 enroll.h5 background.h5 w.h5", "score-gmm em.h5 test.h5 all gmm.h5 --weights w.h5")
    silent = np.add.outer(np.arange(6) == 5, np.arange(12) == 0)
    for scores in (
        table("gmm.h5"),
        kernel_scores("--operator second"),
        kernel_scores("--operator argument --spherical"),
    ):
        np.testing.assert_array_equal(scores == -np.inf, silent)
        assert np.abs(scores[~silent]).max() < 1e3

    (empty / "trials").write_text("c00 c00-05\n")
    for scorer in ("score-sequence-svm svms.h5", "score-gmm em.h5"):
        run(f"{scorer} test.h5 trials scores.h5")
        assert table().tolist() == [[-np.inf]]
    run("extract-score-space em.h5 test.h5 vectors.h5 --client d00")
    np.testing.assert_array_equal(archive("vectors.h5").read("vectors").any(axis=1), ~silent[0])


@pytest.mark.parametrize("constant", [0.0, 0.3])
@pytest.mark.parametrize("method", ["em", "map"])
def test_a_constant_dimension_does_no_harm(empty, constant, method):
    def extended(speech):
        return {id_: np.column_stack([x, np.full(len(x), constant)]) for id_, x in speech.items()}

    prepare(empty, *map(extended, (ENROLL, BACKGROUND, TESTS)), f"--gaussians 4 --method {method}")
    for options in ("--operator argument", "--operator second --spherical --whitening-floor 0"):
        assert np.abs(kernel_scores(options)).max() < 3
        assert error_rate() < 0.15
    save_features(empty / "test.h5", {id_: x + 1 for id_, x in extended(TESTS).items()})
    assert np.abs(kernel_scores()).max() < 1e8  # z² is 1e6 here; whitened rounding error would give 1e15


def chosen_size(capsys, arguments):
    capsys.readouterr()
    run(f"select-gmm-size {arguments}")
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()[1:]]
    (best,) = (int(size) for size, _, mark in rows if mark == "yes")
    return best, [float(likelihood) for _, likelihood, _ in rows]


@pytest.mark.parametrize("model", ["client", "world"])
def test_held_out_likelihood_prefers_the_size_nearest_the_eight_clusters(empty, capsys, model):
    save_features(empty / "speech.h5", synthetic_speech("c", 1, 12, frames=120))
    (empty / "config.yaml").write_text("train-clients: {variance-floor: 0.01}\n")
    best, _ = chosen_size(capsys, f"speech.h5 --model {model} --sizes 2,12,64 --folds 4 --config config.yaml")
    assert best == 12


def test_the_clients_held_out_likelihoods_are_pooled_by_frame(empty, capsys):
    speech = {"a-1": 20, "a-2": 30, "b-1": 50, "b-2": 90}
    speech = {id_: np.random.default_rng(count).normal(size=(count, 3)) for id_, count in speech.items()}
    save_features(empty / "speech.h5", speech)
    pairs = [(speech[f"{s}-{held}"], speech[f"{s}-{3 - held}"]) for s in "ab" for held in (1, 2)]
    expected = sum(norm.logpdf(held, kept.mean(axis=0), kept.std(axis=0)).sum() for held, kept in pairs) / 190
    assert chosen_size(capsys, "speech.h5 --sizes 1 --folds 2")[1] == [pytest.approx(expected, abs=2e-4)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train-clients ubm.h5 plp.h5 bad.h5", "their front end differs"),
        ("train-sequence-svm em.h5 enroll.h5 plp.h5 bad.h5", "their front end differs"),
        ("score-sequence-svm svms.h5 plp.h5 all bad.h5", "their front end differs"),
        ("extract-score-space em.h5 plp.h5 bad.h5 --client c00", "their front end differs"),
        ("score-gmm map.h5 test.h5 all bad.h5 --weights em-weights.h5", "their model differs"),
        ("score-sequence-svm em.h5 test.h5 all bad.h5", "where 'sequence-svms' is needed"),
        ("train-sequence-svm em.h5 background.h5 enroll.h5 bad.h5", "4 of the 4 models in em.h5 are not in background"),
        ("train-sequence-svm em.h5 enroll.h5 alone.h5 bad.h5", "speech of 'c00' alone, who is a client"),
        ("train-gmm-svm em.h5 enroll.h5 silent.h5 bad.h5", "no utterance has any speech"),
        ("extract-score-space em.h5 test.h5 bad.h5 --client alice", "Give --client one of c00"),
        ("select-gmm-size enroll.h5 --sizes 8,many", "Write them as 8,16,32"),
        ("select-gmm-size alone.h5 --model world --sizes 64", "cannot train 64 Gaussians"),
    ],
)
def test_inputs_that_do_not_belong_together_are_refused(work, command, message):
    save_features(work / "plp.h5", TESTS, front_end="plp")
    save_features(work / "alone.h5", {"c00-00": ENROLL["c00-00"]})
    save_features(work / "silent.h5", {"b00-00": SILENCE})
    run("train-gmm-svm em.h5 enroll.h5 background.h5 em-weights.h5")
    run("train-sequence-svm em.h5 enroll.h5 background.h5 svms.h5")
    with pytest.raises(UserError, match=message):
        run(command)
    assert not list(work.glob("*bad.h5*"))


def test_vectors_of_two_clients_are_refused_by_the_real_command(work):
    run(*(f"extract-score-space em.h5 test.h5 {client}.h5 --client {client}" for client in ("c00", "c01")))
    assert "client: c00 against c01" in svk("score-distance", "c00.h5", "c01.h5", "all", "bad.h5", status=2).stderr
