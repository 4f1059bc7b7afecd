import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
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
    for fold in scorer.folds:
        train, test = np.split(fold.rows, [fold.edges[-1]])
        svc = SVC(C=c, gamma=sigma, kernel=kernel, class_weight="balanced")
        expected = svc.fit(scorer.features[train], scorer.labels[train]).predict(scorer.features[test])
        assert np.mean(scorer.predict(Candidate((True,) * 8, c, sigma, kernel), fold)[0] == expected) >= 0.98


def test_gndo_drops_noise():
    rng = np.random.default_rng(0)
    x = rng.random((300, 10))
    support = GndoSelector(12, 12).fit(x, x[:, 2] > x[:, 7]).get_support()
    assert support[[2, 7]].all()
    assert support.sum() <= 4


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
