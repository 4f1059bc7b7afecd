"""Marine predators algorithm (Faramarzi, Heidarinejad, Mirjalili and Gandomi, 2020)."""

from collections.abc import Iterator

import numpy as np

from brinell_cloud.training.optimisers.search import Swarm, levy_steps

STEP = 0.5
FADS = 0.2


def mpa(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
    """Scores the population twice an iteration: after the hunt, and after the eddies."""
    for iteration in range(iterations):
        progress = iteration / iterations
        damping = (1 - progress) ** (2 * progress)
        swarm.offer(_hunt(swarm.positions, swarm.best, progress, damping, rng))
        swarm.offer(_eddies(swarm.positions, damping, rng))
        yield


def _hunt(prey: np.ndarray, elite: np.ndarray, progress: float, damping: float, rng: np.random.Generator) -> np.ndarray:
    brownian, levy = rng.standard_normal(prey.shape), 0.05 * levy_steps(rng, prey.shape)

    def prey_moves(steps: np.ndarray) -> np.ndarray:
        return prey + STEP * rng.random(prey.shape) * steps * (elite - steps * prey)

    def predator_moves(steps: np.ndarray) -> np.ndarray:
        return elite + STEP * damping * steps * (steps * elite - prey)

    if progress < 1 / 3:
        return prey_moves(brownian)
    if progress < 2 / 3:
        half = len(prey) // 2
        return np.vstack([prey_moves(levy)[:half], predator_moves(brownian)[half:]])
    return predator_moves(levy)


def _eddies(prey: np.ndarray, damping: float, rng: np.random.Generator) -> np.ndarray:
    """Fish aggregating devices: a long jump in some dimensions, or a step along two random members."""
    if rng.random() < FADS:
        return prey + damping * rng.random(prey.shape) * (rng.random(prey.shape) < FADS)
    r = rng.random()
    return prey + (FADS * (1 - r) + r) * (rng.permutation(prey) - rng.permutation(prey))
