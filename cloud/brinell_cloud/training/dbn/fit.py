"""From a table of features to a tuned network and its graph."""

import numpy as np
from sklearn.base import clone
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from brinell_cloud.training.classifier import Classifier, calibrate
from brinell_cloud.training.dbn.network import DeepBeliefNetwork
from brinell_cloud.training.features import Table, thin
from brinell_cloud.training.graph import GraphBuilder
from brinell_cloud.training.optimisers import Budget, Optimiser, Outcome, lmwoa, minimise
from brinell_cloud.training.scaling import BlockScaler, apply_affine
from brinell_cloud.training.settings import Progress, reporter

# Lowest and highest of: the two layers' sizes, the learning rate, and the fine-tuning passes.
_BOUNDS = np.log([[20, 20, 0.01, 50], [150, 150, 0.5, 400]])
_MAX_SEARCH_ROWS = 1500
# Breaks ties between networks that make no error, in favour of the surer.
_LOSS_WEIGHT = 0.02


def fit_dbn(
    table: Table,
    scaler: BlockScaler,
    network: DeepBeliefNetwork,
    budget: Budget | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Classifier:
    """With no ``budget``, ``network`` is trained as it is."""
    scaled = scaler.fit_transform(table.features)
    rows = thin(table.labels, table.folds, _MAX_SEARCH_ROWS)
    sample = Table(scaled[rows], table.labels[rows], table.folds[rows])
    curves = {}
    if budget:
        network, outcome = tune_network(sample, network, budget, rng, progress)
        curves["LMWOA, network"] = outcome.curve
    margins, right = [], []
    with threadpool_limits(1):  # The matrices are too small to share out, and the result stays repeatable.
        for done, fold in enumerate(folds := np.unique(sample.folds)):
            progress("Network", done, len(folds) + 1, None)
            held = sample.folds == fold
            labels, margin = _answer(
                clone(network).fit(sample.features[~held], sample.labels[~held]), sample.features[held]
            )
            margins.append(margin)
            right.append(labels == sample.labels[held])
        network.fit(scaled, table.labels)
    progress("Network", len(folds) + 1, len(folds) + 1, None)

    mask = np.ones(len(scaler.widths), bool)
    origin, factors = scaler.affine(mask)

    def layers(features: np.ndarray) -> dict[str, np.ndarray]:
        x = apply_affine(features, origin, factors)
        return dict(zip(("Input", "First RBM", "Second RBM", "Output"), [x, *network.activations(x)], strict=True))

    return Classifier(
        mask=mask,
        columns=np.repeat(mask, scaler.widths),
        predict=lambda features: _answer(network, apply_affine(features, origin, factors)),
        layers=layers,
        graph=_export(network, origin, factors),
        calibration=calibrate(np.concatenate(margins), np.concatenate(right)),
        curves=curves,
        parameters={
            "hidden": " x ".join(map(str, network.hidden)),
            "learning_rate": network.learning_rate,
            "steps": network.steps,
            "activation": network.activation,
        },
    )


def tune_network(
    table: Table,
    network: DeepBeliefNetwork,
    budget: Budget,
    rng: np.random.Generator,
    progress: Progress,
    optimiser: Optimiser = lmwoa,
) -> tuple[DeepBeliefNetwork, Outcome]:
    """Score on the last fold of the training data."""
    held = table.folds == table.folds.max()

    def decode(position: np.ndarray) -> DeepBeliefNetwork:
        first, second, rate, steps = np.exp(_BOUNDS[0] + position * (_BOUNDS[1] - _BOUNDS[0])).tolist()
        return clone(network).set_params(
            hidden=(round(first), round(second)), learning_rate=round(rate, 4), steps=round(steps)
        )

    def cost(position: np.ndarray, limit: float) -> float:
        trial = decode(position).fit(table.features[~held], table.labels[~held])
        chances = trial.predict_proba(table.features[held])
        loss = log_loss(table.labels[held], chances, labels=trial.classes_)
        return float(np.mean(chances.argmax(axis=1) != table.labels[held]) + _LOSS_WEIGHT * loss)

    outcome = minimise(
        optimiser, cost, 4, budget, rng, on_iteration=reporter(progress, "LMWOA, network", budget.iterations)
    )
    return decode(outcome.position), outcome


def _answer(network: DeepBeliefNetwork, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label, and its logit's lead over the runner-up."""
    logits = network.activations(x)[-1]
    second, first = np.sort(logits, axis=1)[:, -2:].T
    return logits.argmax(axis=1), first - second


def _export(network: DeepBeliefNetwork, origin: np.ndarray, factors: np.ndarray) -> bytes:
    graph = GraphBuilder(len(origin))
    tensor = graph.add("Sub", graph.add_affine("features", origin, factors), np.asarray(network.mean_))
    for weights, bias in network.layers_[:-1]:
        tensor = graph.add(
            "Sigmoid" if network.activation == "sigmoid" else "HardSwish", graph.add("Gemm", tensor, weights, bias)
        )
    logits = graph.add("Gemm", tensor, *network.layers_[-1])
    best_two, _ = graph.add_pair("TopK", logits, np.array([2]))
    return graph.finish(
        label=graph.add("ArgMax", logits, axis=1, keepdims=0),
        margin=graph.add("MatMul", best_two, np.array([1.0, -1.0])),
    )
