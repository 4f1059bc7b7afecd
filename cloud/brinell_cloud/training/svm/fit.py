"""Tune, select, tune again, then fit scikit-learn's SVC on all the training data."""

import numpy as np
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from brinell_cloud.training.classifier import Classifier, calibrate
from brinell_cloud.training.features import Table
from brinell_cloud.training.graph import GraphBuilder
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.settings import Progress
from brinell_cloud.training.svm.export import add_svm, pair_tables
from brinell_cloud.training.svm.folds import Candidate, FoldScorer
from brinell_cloud.training.svm.search import select, tune


def fit_svm(table: Table, budget: Budget, rng: np.random.Generator, progress: Progress) -> Classifier:
    """The paper scores every mask with a whole MPA search. Alternating the two costs about 1/170 of that."""
    scaler = MinMaxScaler().fit(table.features)
    scaled = scaler.transform(table.features)
    scorer = FoldScorer(scaled, table.labels, table.folds)
    best = Candidate((True,) * scaled.shape[1], 1.0, 1.0)
    curves: dict[str, list[float]] = {}
    for stage, search in (("MPA, all features", tune), ("GNDO", select), ("MPA, chosen features", tune)):
        curve = curves[stage] = []

        def report(cost: float, stage: str = stage, curve: list[float] = curve) -> None:
            curve.append(cost)
            progress(stage, len(curve), budget.iterations, cost)

        best, _ = search(scorer, best, budget, rng, report)

    mask = np.array(best.mask)
    scale, offset = scaler.scale_[mask], scaler.min_[mask]
    svc = SVC(C=best.c, gamma=best.sigma, class_weight="balanced", decision_function_shape="ovo")
    svc.fit(scaled[:, mask], table.labels)

    def predict(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = features * scale + offset
        labels, decisions = svc.predict(x), svc.decision_function(x)
        if decisions.ndim == 1:
            return labels, np.abs(decisions)
        columns, signs = pair_tables(len(svc.classes_))
        return labels, (np.take_along_axis(decisions, columns[labels], axis=1) * signs[labels]).min(axis=1)

    graph = GraphBuilder(int(mask.sum()))
    label, margin = add_svm(graph, graph.add("Add", graph.add("Mul", "features", scale), offset), svc)
    calibration = calibrate(*map(np.concatenate, zip(*scorer.out_of_fold(best), strict=True)))
    return Classifier(
        mask, mask, predict, graph.finish(label=label, margin=margin), calibration, curves, best.c, best.sigma
    )
