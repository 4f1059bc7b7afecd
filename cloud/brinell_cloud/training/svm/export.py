"""The fitted SVM as ONNX nodes."""

import numpy as np
from sklearn.svm import SVC

from brinell_cloud.training.graph import GraphBuilder


def pair_tables(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """``(classes, classes - 1)``: the columns of each class's pairwise decisions, and the signs in its favour."""
    first, second = np.triu_indices(classes, 1)
    columns = np.array([np.flatnonzero((first == c) | (second == c)) for c in range(classes)])
    return columns, np.where(first[columns] == np.arange(classes)[:, None], 1.0, -1.0)


def add_svm(graph: GraphBuilder, source: str, svc: SVC) -> tuple[str, str]:
    """Return the tensors of the label and of the winner's smallest pairwise margin."""
    # scikit-learn flips LIBSVM's signs when there are two classes.
    sign = -1 if len(svc.classes_) == 2 else 1
    label, scores = graph.add_pair(
        "SVMClassifier",
        source,
        domain="ai.onnx.ml",
        classlabels_ints=svc.classes_.tolist(),
        kernel_type=svc.kernel.upper(),
        kernel_params=[float(svc.gamma), 0.0, 0.0],
        support_vectors=svc.support_vectors_.ravel().tolist(),
        vectors_per_class=svc.n_support_.tolist(),
        coefficients=(sign * svc.dual_coef_).ravel().tolist(),
        rho=(sign * svc.intercept_).tolist(),
    )
    if len(svc.classes_) == 2:  # The one decision comes as two columns of opposite sign.
        return label, graph.add("ReduceMax", scores, axes=[1], keepdims=0)
    columns, signs = pair_tables(len(svc.classes_))
    own = graph.add("GatherElements", scores, graph.add("Gather", columns, label), axis=1)
    return label, graph.add("ReduceMin", graph.add("Mul", own, graph.add("Gather", signs, label)), axes=[1], keepdims=0)
