"""Generalized normal distribution optimization (Zhang, Jin and Mirjalili, 2020).

Equation numbers are those of Mao et al. A whole generation moves at once, so it can be scored in parallel.
"""

from collections.abc import Iterator

import numpy as np

from brinell_cloud.training.optimisers.search import Swarm


def gndo(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
    for _ in range(iterations):
        is_local = rng.random((len(swarm.positions), 1)) < 0.5
        swarm.offer(np.where(is_local, _local_trials(swarm, rng), _global_trials(swarm, rng)))
        yield


def _local_trials(swarm: Swarm, rng: np.random.Generator) -> np.ndarray:
    """Eqs. 10-14: draw around the mean of each member, the best and the population's centre."""
    anchors = np.array(np.broadcast_arrays(swarm.positions, swarm.best, swarm.positions.mean(axis=0)))
    # Eq. 13 is the Box-Muller transform without its factor of 2.
    return anchors.mean(axis=0) + anchors.std(axis=0) * rng.normal(0, np.sqrt(0.5), swarm.positions.shape)


def _global_trials(swarm: Swarm, rng: np.random.Generator) -> np.ndarray:
    """Eqs. 15-17: step from the worse towards the better of two random pairs."""
    size = len(swarm.positions)
    members = np.arange(size)
    first, second, third = (members + 1 + np.array([rng.permutation(size - 1)[:3] for _ in members]).T) % size

    def towards_better(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        sign = np.where(swarm.costs[a] < swarm.costs[b], 1, -1)[:, None]
        return sign * (swarm.positions[a] - swarm.positions[b]) * np.abs(rng.standard_normal((size, 1)))

    balance = rng.random((size, 1))
    return swarm.positions + balance * towards_better(members, first) + (1 - balance) * towards_better(second, third)
