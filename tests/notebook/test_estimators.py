import pickle

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import svkit
from svkit import GMM, PLDA, SVM, NormChain, UserError

RNG = np.random.default_rng(0)
SPEAKERS = np.repeat([f"s{number:02}" for number in range(30)], 6)
VECTORS = np.repeat(RNG.normal(size=(30, 5)), 6, axis=0) + RNG.normal(size=(180, 5)) * [3, 0.2, 0.2, 0.2, 0.2]


def test_the_mixture_agrees_with_scipy_and_adapts():
    gmm = GMM(4, seed=1).fit(VECTORS)
    joint = np.log(gmm.weights_) + norm.logpdf(VECTORS[:, None], gmm.means_, np.sqrt(gmm.variances_)).sum(axis=2)
    assert gmm.score(VECTORS) == pytest.approx(logsumexp(joint, axis=1).mean(), abs=1e-4)
    assert gmm.transform(VECTORS) == pytest.approx(softmax(joint, axis=1), abs=1e-3)
    assert gmm.predict(VECTORS).tolist() == joint.argmax(axis=1).tolist()
    posteriors = softmax(joint[:9], axis=1)
    means = (posteriors.T @ VECTORS[:9] + 2 * gmm.means_) / (posteriors.sum(axis=0) + 2)[:, None]
    assert gmm.adapt(VECTORS[:9], relevance=2).means_ == pytest.approx(means, abs=1e-3)
    assert np.array_equal(clone(gmm).fit(VECTORS).means_, gmm.means_)


def test_a_pipeline_can_be_searched_and_pickled():
    search = GridSearchCV(
        make_pipeline(NormChain("LDA"), PLDA()), {"normchain__lda_rank": [1, 4]}, cv=GroupKFold(3), error_score="raise"
    )
    search.fit(VECTORS, SPEAKERS, groups=SPEAKERS)
    assert search.best_params_ == {"normchain__lda_rank": 4}
    assert 0.9 < pickle.loads(pickle.dumps(search.best_estimator_)).score(VECTORS, SPEAKERS) <= 1


def test_each_model_is_one_class_under_both_of_its_names():
    from svkit.backend.norm import Norm
    from svkit.backend.plda import Plda

    assert (Norm, Plda) == (NormChain, PLDA)
    plda = Plda.estimate(Norm.estimate("SHIFT,E", VECTORS, SPEAKERS)(VECTORS), SPEAKERS)
    assert np.array_equal(plda.score(VECTORS[:2], VECTORS[:3]), plda.score_trials(VECTORS[:2], VECTORS[:3]))


def test_a_mixture_that_is_fitted_again_forgets_the_first_frames():
    gmm = GMM(2).fit(VECTORS)
    assert gmm.score(VECTORS) == pytest.approx(gmm.fit(VECTORS + 9).score(VECTORS + 9), abs=0.05)


def test_the_chain_whitens_each_speakers_vectors():
    whitened = NormChain("VZ", covariance="plain").fit_transform(VECTORS, SPEAKERS).reshape(30, 6, 5)
    within = np.cov((whitened - whitened.mean(axis=1, keepdims=True)).reshape(-1, 5).T)
    assert within / within[0, 0] == pytest.approx(np.eye(5), abs=1e-6)
    assert np.linalg.norm(NormChain("shift,e").fit_transform(VECTORS.tolist()), axis=1) == pytest.approx(1)


def test_the_svms_are_scikit_learns():
    ours, theirs = SVM(1, c_scale="absolute"), SVC(kernel="linear", C=1, tol=1e-8)
    expected = theirs.fit(VECTORS[:12], SPEAKERS[:12]).decision_function(VECTORS)
    assert ours.fit(VECTORS[:12], SPEAKERS[:12]).decision_function(VECTORS) == pytest.approx(expected, abs=1e-3)
    expected = theirs.fit(VECTORS[12:], SPEAKERS[12:] == "s02").decision_function(VECTORS)
    ours.fit(VECTORS[12:18], SPEAKERS[12:18], background=VECTORS[18:])
    assert ours.score_trials(VECTORS) == pytest.approx(expected[None], abs=1e-2)
    assert SVM().fit(VECTORS[:24], SPEAKERS[:24]).score(VECTORS[:24], SPEAKERS[:24]) == 1


@pytest.mark.parametrize("use", [GMM().score, NormChain().transform, PLDA().transform, SVM().predict])
def test_an_estimator_must_be_fitted_first(use):
    with pytest.raises(NotFittedError):
        use(VECTORS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GMM(0).fit(VECTORS), "gaussians"),
        (lambda: GMM(2).fit(VECTORS).score(VECTORS[:, :3]), "5 columns"),
        (lambda: NormChain("VZ,X").fit(VECTORS, SPEAKERS), "'X' in the chain"),
        (lambda: NormChain().fit(VECTORS), "VZ learns from speakers"),
        (lambda: NormChain(lda_rank=-1).fit(VECTORS, SPEAKERS), "lda_rank"),
        (lambda: PLDA("Plain").fit(VECTORS, SPEAKERS), "covariance"),
        (lambda: PLDA().fit(VECTORS, SPEAKERS[1:]), "one for each"),
        (lambda: SVM(loss="log").fit(VECTORS, SPEAKERS), "loss"),
        (lambda: SVM().fit(VECTORS[:6], SPEAKERS[:6]), "two speakers"),
        (lambda: SVM().fit(VECTORS * np.nan, SPEAKERS), "NaN"),
        (lambda: svkit.evaluate([0, 1], [0.3, 0.9]), "scores come first"),
        (lambda: svkit.evaluate([0.3, 0.9], ["nontarget", "target"]), "True and False"),
        (lambda: svkit.evaluate([0.3, np.nan], [0, 1]), "NaN"),
        (lambda: svkit.evaluate([0.3, 0.9], [1, 1]), "both"),
        (lambda: svkit.evaluate([0.3, 0.9], [[0], [1]]), "shape"),
        (lambda: svkit.evaluate([0.3, 0.9], [0, 1], costs="sre99"), "costs"),
        (lambda: svkit.plot_det({"a": [0.3, 0.9]}, [0, 1], x_range=(40, 1)), "x_range"),
        (lambda: svkit.plot_vectors(VECTORS, SPEAKERS, method="umap"), "method"),
        (lambda: svkit.FrontEnd(normalize="cmvn"), "normalize"),
        (lambda: svkit.FrontEnd(cepstras=20), "Did you mean 'cepstra'"),
        (lambda: svkit.FrontEnd()(np.zeros(8000)), "sample rate"),
    ],
)
def test_wrong_values_are_refused(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_a_matrix_of_scores_is_evaluated_as_its_trials_are():
    models, tests = SPEAKERS[::6], SPEAKERS[1::2]
    scores = PLDA().fit(VECTORS, SPEAKERS).score_trials(VECTORS[::6], VECTORS[1::2])
    result = svkit.evaluate(scores, models[:, None] == tests, speakers=(models, tests))
    models, tests = np.repeat(models, 90), np.tile(tests, 30)
    assert svkit.evaluate(scores.ravel(), (models == tests).astype(int), speakers=(models, tests)) == result
    assert result["eer_low"] < result["eer"] < result["eer_high"]
    assert svkit.evaluate([2, 4, 1, 3], [True, True, False, False])["eer"] == 25


def test_t_sne_keeps_a_speakers_vectors_together():
    figure = svkit.plot_vectors(VECTORS[:24, 1:] * 3, SPEAKERS[:24], method="tsne")
    clusters = np.array([line.get_xydata() for line in figure.axes[0].lines])
    assert clusters.std(axis=1).mean() < clusters.mean(axis=1).std(axis=0).mean() / 2
    assert figure._repr_png_().startswith(b"\x89PNG")
