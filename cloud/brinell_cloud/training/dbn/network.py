"""A deep belief network in NumPy: stacked RBMs, a softmax on top, then fine-tuning of the whole.

Hard swish is negative in places and unbounded, so it cannot be a probability. The RBMs therefore have
real-valued units and learn by mean-field contrastive divergence, with no sampling.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

Activation = Literal["hardswish", "sigmoid"]
MOMENTUM = 0.5
BATCH = 100
_PRETRAINING_RATE = 0.1
# Unbounded units can run away, so no step's gradient is longer than this.
_MAX_GRADIENT = 2.0


def activate(kind: Activation, z: np.ndarray) -> np.ndarray:
    return expit(z) if kind == "sigmoid" else z * np.clip(z / 6 + 0.5, 0, 1)


def _slope(kind: Activation, z: np.ndarray, output: np.ndarray) -> np.ndarray:
    return output * (1 - output) if kind == "sigmoid" else np.where(np.abs(z) < 3, z / 3 + 0.5, z > 0)


class DeepBeliefNetwork(ClassifierMixin, BaseEstimator):
    """``steps`` and ``pretraining`` count passes over the data. ``layers_`` holds each layer's weights and bias."""

    def __init__(
        self,
        hidden: Sequence[int] = (120, 60),
        learning_rate: float = 0.01,
        steps: int = 1000,
        activation: Activation = "hardswish",
        pretraining: int = 300,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.steps = steps
        self.activation = activation
        self.pretraining = pretraining
        self.random_state = random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.mean_ = np.mean(x, axis=0, dtype=np.float32)
        inputs = visible = np.asarray(x, np.float32) - self.mean_
        self.layers_: list[list[np.ndarray]] = []
        for size in self.hidden:
            self.layers_.append(self._pretrain(visible, size, rng))
            visible = activate(self.activation, visible @ self.layers_[-1][0] + self.layers_[-1][1])
        self.layers_.append(_new_layer(visible.shape[1], len(counts), rng))

        balance = (counts.mean() / counts).astype(np.float32)[labels]
        parameters = [array for layer in self.layers_ for array in layer]
        velocities = [np.zeros_like(array) for array in parameters]
        for batch in _batches(len(inputs), self.steps, rng):
            gradients = self.gradients(inputs[batch], labels[batch], balance[batch])
            _descend(parameters, velocities, gradients, self.learning_rate)
        return self

    def activations(self, x: np.ndarray) -> list[np.ndarray]:
        """Of each hidden layer, then the logits."""
        return self._forward(np.asarray(x, np.float32) - self.mean_)[1][1:]

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return softmax(self.activations(x)[-1], axis=1)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self.activations(x)[-1].argmax(axis=1)]

    def gradients(self, centred: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
        """Of the mean weighted cross-entropy, for each layer's weights and bias in turn."""
        sums, outputs = self._forward(centred)
        delta = softmax(outputs[-1], axis=1)
        delta[np.arange(len(labels)), labels] -= 1
        delta *= weights[:, None] / len(labels)
        gradients: list[np.ndarray] = []
        for depth in reversed(range(len(self.layers_))):
            gradients[:0] = outputs[depth].T @ delta, delta.sum(axis=0)
            if depth:
                delta = delta @ self.layers_[depth][0].T * _slope(self.activation, sums[depth - 1], outputs[depth])
        return gradients

    def _forward(self, centred: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        sums, outputs = [], [centred]
        for weights, bias in self.layers_:
            sums.append(outputs[-1] @ weights + bias)
            outputs.append(activate(self.activation, sums[-1]) if len(sums) < len(self.layers_) else sums[-1])
        return sums, outputs

    def _pretrain(self, data: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """One RBM, by one step of contrastive divergence with linear visible units."""
        weights, bias = _new_layer(data.shape[1], size, rng)
        parameters = [weights, bias, data.mean(axis=0)]
        velocities = [np.zeros_like(array) for array in parameters]
        for batch in _batches(len(data), self.pretraining, rng):
            visible = data[batch]
            hidden = activate(self.activation, visible @ weights + bias)
            dreamt = hidden @ weights.T + parameters[2]
            echo = activate(self.activation, dreamt @ weights + bias)
            gradients = [
                (dreamt.T @ echo - visible.T @ hidden) / len(batch),
                (echo - hidden).mean(axis=0),
                (dreamt - visible).mean(axis=0),
            ]
            _descend(parameters, velocities, gradients, _PRETRAINING_RATE)
        return [weights, bias]


def _new_layer(inputs: int, outputs: int, rng: np.random.Generator) -> list[np.ndarray]:
    weights = rng.normal(0, np.sqrt(2 / (inputs + outputs)), (inputs, outputs))
    return [weights.astype(np.float32), np.zeros(outputs, np.float32)]


def _batches(rows: int, passes: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for _ in range(passes):
        yield from np.array_split(rng.permutation(rows), max(1, round(rows / BATCH)))


def _descend(
    parameters: list[np.ndarray], velocities: list[np.ndarray], gradients: list[np.ndarray], rate: float
) -> None:
    length = np.sqrt(sum(float(np.vdot(gradient, gradient)) for gradient in gradients))
    step = float(rate * _MAX_GRADIENT / max(length, _MAX_GRADIENT))
    for parameter, velocity, gradient in zip(parameters, velocities, gradients, strict=True):
        velocity *= MOMENTUM
        velocity -= step * gradient
        parameter += velocity
