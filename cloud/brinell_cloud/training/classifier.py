"""What any method's training hands back, and how that becomes a bundle."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from brinell.errors import BrinellError
from brinell.models.bundle import SelfTest
from brinell.models.runtime import Graph

# Closer to a boundary than this, single and double precision may fairly disagree.
CLEAR_MARGIN = 0.02


@dataclass(frozen=True)
class Classifier:
    mask: np.ndarray
    """For each feature, whether it is kept."""
    columns: np.ndarray
    """The same for each column."""
    predict: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    """From kept columns to label indices and margins, by the trained estimator itself."""
    layers: Callable[[np.ndarray], dict[str, np.ndarray]]
    """From kept columns to what each stage makes of them, for the maps in a report."""
    graph: bytes
    calibration: tuple[float, float]
    curves: dict[str, list[float]]
    """The best cost by iteration, for each search."""
    c_best: float | None = None
    sigma_best: float | None = None
    parameters: dict[str, float | str] = field(default_factory=dict)


def calibrate(margins: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Fit a logistic curve from the winner's out-of-fold margin to "was right".

    Platt's softened targets keep it finite when every answer is right, and one imagined toss-up
    at margin 0 keeps it from being sure about a window on a boundary.
    """
    hits, misses = right.sum(), (~right).sum()
    targets = np.r_[np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2)), 0.5]
    x = np.c_[np.r_[margins, 0.0], np.ones(len(targets))]

    def loss(curve: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ curve
        return np.mean(np.logaddexp(0, logits) - targets * logits), (expit(logits) - targets) @ x / len(x)

    # A wider margin never means less confidence.
    slope, intercept = minimize(loss, [0, 0], jac=True, bounds=[(0, None), (None, None)], tol=1e-12).x.tolist()
    return slope, intercept


def verified_self_tests(classifier: Classifier, features: np.ndarray) -> list[SelfTest]:
    """Check that the ONNX graph answers as the estimator does, and keep a few of those answers."""
    rows = features[:: 1 + len(features) // 2000, classifier.columns]
    labels, margins = classifier.predict(rows)
    graph_labels, graph_margins = Graph(classifier.graph).run(rows)[:2]
    clear = np.flatnonzero(margins >= min(CLEAR_MARGIN, np.median(margins)))
    wrong = (labels != graph_labels) | ~np.isclose(margins, graph_margins, rtol=0.01, atol=CLEAR_MARGIN)
    if wrong[clear].any():
        raise BrinellError(
            f"the ONNX graph disagrees with the trained classifier on {wrong[clear].sum()} of {len(clear)} "
            "windows, so no model was written; try another --seed"
        )
    chosen = clear[np.unique(np.linspace(0, len(clear) - 1, 5).astype(int))]
    return [SelfTest(features=rows[i].tolist(), label=labels[i], margin=margins[i]) for i in chosen]
