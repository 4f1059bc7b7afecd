"""The whale optimization algorithm (Mirjalili and Lewis, 2016), and its variant LMWOA."""

import math
from collections.abc import Iterator

import numpy as np

from brinell_cloud.training.optimisers.search import Swarm, levy_steps


def woa(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
    return _hunt(swarm, iterations, rng, levy=False)


def lmwoa(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
    """WOA whose encircling step is the paper's Eq. 6: a weighted position plus a Levy flight.

    The weight starts at 0, which would drag whales to the origin. The origin is put at the middle of the
    search space, so that no corner is favoured.
    """
    return _hunt(swarm, iterations, rng, levy=True)


def _hunt(swarm: Swarm, iterations: int, rng: np.random.Generator, *, levy: bool) -> Iterator[None]:
    size = len(swarm.positions)
    for iteration in range(iterations):
        remaining = 1 - iteration / iterations
        whales, best = swarm.positions - 0.5, swarm.best - 0.5
        reach, pull, turn = rng.uniform(-1, 1, (3, size, 1))
        a, c = 2 * remaining * reach, 1 + pull
        stranger = whales[rng.integers(size, size=size)]
        searching = stranger - a * np.abs(c * stranger - whales)
        step = a * np.abs(c * best - whales)
        encircling = best - step
        if levy:
            encircling = math.cos(math.pi / 2 * remaining) * whales + levy_steps(rng, whales.shape) * step
        spiralling = best + np.abs(best - whales) * np.exp(turn) * np.cos(2 * np.pi * turn)
        shrinking = np.where(np.abs(a) < 1, encircling, searching)
        swarm.move(0.5 + np.where(rng.random((size, 1)) < 0.5, shrinking, spiralling))
        yield
