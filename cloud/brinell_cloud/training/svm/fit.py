"""From a table of features to an SVM classifier and its graph."""

from collections.abc import Sequence

import numpy as np

from brinell_cloud.training.classifier import Classifier, calibrate
from brinell_cloud.training.features import Table
from brinell_cloud.training.graph import GraphBuilder
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.scaling import BlockScaler, apply_affine
from brinell_cloud.training.settings import Progress
from brinell_cloud.training.svm.estimator import GndoMpaSvm
from brinell_cloud.training.svm.export import add_svm


def fit_svm(
    table: Table,
    scaler: BlockScaler,
    budget: Budget,
    rng: np.random.Generator,
    progress: Progress,
    *,
    families: Sequence[tuple[bool, ...]] = (),
    selects: bool = True,
) -> Classifier:
    scaled = scaler.fit_transform(table.features, table.labels)
    svm = GndoMpaSvm(scaler.sizes_.tolist(), families, selects, budget, int(rng.integers(2**31)))
    svm.fit(scaled, table.labels, table.folds, progress)
    mask = np.array(svm.best_.mask)
    origin, factors = scaler.affine(mask)
    graph = GraphBuilder(len(origin))
    label, margin = add_svm(graph, graph.add_affine("features", origin, factors), svm.svc_)
    return Classifier(
        mask=mask,
        columns=np.repeat(mask, scaler.widths),
        predict=lambda features: svm.answer(apply_affine(features, origin, factors)),
        layers=lambda features: {"Chosen features": apply_affine(features, origin, factors)},
        graph=graph.finish(label=label, margin=margin),
        calibration=calibrate(svm.margins_, svm.right_),
        curves=svm.curves_,
        c_best=svm.best_.c,
        sigma_best=svm.best_.sigma if svm.best_.kernel == "rbf" else None,
        parameters={"kernel": svm.best_.kernel, "support_vectors": len(svm.svc_.support_)},
    )
