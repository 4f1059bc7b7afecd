import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, minmax_scale
from sklearn.svm import SVC

from brinell_cloud.estimators import DeepBeliefNetwork, GndoSelector, MpaSvm, WindowFeatures
from brinell_cloud.training.classifier import calibrate
from brinell_cloud.training.optimisers import Budget, gndo, lmwoa, minimise, mpa, pso, woa
from brinell_cloud.training.svm.folds import Candidate, FoldScorer

from machines import LABELS, record


def table(classes):
    x, y = make_classification(
        300, 8, n_informative=4, n_classes=classes, n_clusters_per_class=1, shuffle=False, random_state=0
    )
    return minmax_scale(x), y


@pytest.mark.parametrize("optimiser", [gndo, mpa, pso, woa, lmwoa])
def test_an_optimiser_finds_a_shifted_minimum_repeatably(optimiser):
    def run():
        return minimise(
            optimiser, lambda x, _: np.sum((x - [0.2, 0.9, 0.6]) ** 2), 3, Budget(20, 40), np.random.default_rng(0)
        )

    outcome = run()
    assert outcome.cost < 2e-3
    assert outcome.curve == sorted(outcome.curve, reverse=True) == run().curve


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("c", "sigma", "kernel"), [(1, 1, "rbf"), (90, 30, "rbf"), (5, 1, "linear")])
def test_the_search_solver_answers_as_libsvm(classes, c, sigma, kernel):
    """C is large enough to leave a support vector free. Below that, the best bias is not unique."""
    x, y = table(classes)
    scorer = FoldScorer(x, np.ones(8, int), y, np.arange(300) % 3)
    svc = SVC(C=c, gamma=sigma, kernel=kernel, class_weight="balanced")
    expected = cross_val_predict(svc, scorer.features, scorer.labels, cv=PredefinedSplit(scorer.folds)) != scorer.labels
    found = scorer.losses(Candidate((True,) * 8, c, sigma, kernel)) > 0
    assert expected.any()
    assert np.sum(found != expected) <= 1 + 0.1 * expected.sum()


def test_the_nearest_classes_show_nearly_every_error():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 30
    scorer = FoldScorer(
        rng.random((30, 5))[y] + rng.normal(0, 0.12, (1200, 5)), np.ones(5, int), y, np.arange(1200) // 400
    )
    answers = cross_val_predict(SVC(C=5, gamma=3), scorer.features, scorer.labels, cv=PredefinedSplit(scorer.folds))
    assert scorer.error(Candidate((True,) * 5, 5, 3)) == pytest.approx(np.mean(answers != scorer.labels), rel=0.1)


def test_an_error_that_was_cut_short_is_not_taken_for_the_whole():
    x, y = table(5)
    scorer, candidate = FoldScorer(x, np.ones(8, int), y, np.arange(300) % 3), Candidate((True,) * 8, 1, 1)
    assert (
        0.01 < scorer.error(candidate, 0.01) < scorer.error(candidate) == pytest.approx(scorer.losses(candidate).sum())
    )


def test_gndo_drops_noise():
    x = np.random.default_rng(0).random((300, 10))
    in_a_ring = np.hypot(x[:, 2] - 0.5, x[:, 7] - 0.5) < 0.4
    support = np.array([GndoSelector(12, 12, seed).fit(x, in_a_ring).get_support() for seed in range(5)])
    assert support[:, [2, 7]].all()
    assert np.median(support.sum(axis=1)) <= 4


def test_confidence_is_the_share_that_is_right():
    rng = np.random.default_rng(0)
    margins = rng.uniform(0, 2, 5000)
    assert calibrate(margins, rng.random(5000) < 1 / (1 + np.exp(0.5 - 3 * margins))) == pytest.approx(
        (3, -0.5), abs=0.25
    )


@pytest.mark.parametrize("activation", ["hardswish", "sigmoid"])
def test_the_networks_gradients_match_finite_differences(activation):
    x, y = table(3)
    network = DeepBeliefNetwork((5, 4), 0.1, 20, activation, 2).fit(x, y)
    network.layers_ = [[3 * array.astype(float) for array in layer] for layer in network.layers_]
    gradients = network.gradients(x.astype("f4") - network.mean_, y, np.ones(len(y)))
    for array, gradient in zip((a for layer in network.layers_ for a in layer), gradients, strict=True):
        direction, losses = np.random.default_rng(0).standard_normal(array.shape), []
        for step in (1e-6, -2e-6):
            array += step * direction
            losses.append(log_loss(y, network.predict_proba(x)))
        array += 1e-6 * direction
        assert np.sum(gradient * direction) == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-3)


@pytest.mark.parametrize("last", [MpaSvm(5, 3), DeepBeliefNetwork((20, 10), 0.2, 300, pretraining=5)])
def test_the_estimators_fit_in_a_pipeline(last):
    def windows(take):
        cuts = (np.split(record(label, seconds=4.096, take=take).samples, 12, axis=1) for label in LABELS)
        return np.concatenate(list(cuts)), np.repeat(LABELS, 12)

    pipeline = clone(make_pipeline(WindowFeatures(), MinMaxScaler(), GndoSelector(5, 3), last)).fit(*windows(0))
    assert pipeline.score(*windows(1)) > 0.8
    assert pipeline[:-1].get_feature_names_out()[0].startswith("mmde_")
