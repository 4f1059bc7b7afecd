"""What all optimisers share: the unit cube, scoring on every core, and the record of the best."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

# Cost of a position. Once it is sure to exceed the limit, it may return any value above the limit.
Cost = Callable[[np.ndarray, float], float]


@dataclass(frozen=True)
class Budget:
    population: int = 20
    iterations: int = 20


@dataclass(frozen=True)
class Outcome:
    position: np.ndarray
    cost: float
    curve: list[float]
    """The best cost after each iteration."""
    evaluations: int


class Swarm:
    """Positions in the unit cube with their costs, and the best ever seen."""

    def __init__(self, cost: Cost, positions: np.ndarray, pool: ThreadPoolExecutor) -> None:
        self._cost, self._pool = cost, pool
        self.evaluations = 0
        self.best, self.best_cost = positions[0], math.inf
        self.positions = positions
        self.costs = self._score(positions, np.full(len(positions), math.inf))

    def offer(self, trials: np.ndarray) -> None:
        """Move each member to its trial position, unless that is worse."""
        trials = trials.clip(0, 1)
        costs = self._score(trials, self.costs)
        moves = costs <= self.costs
        self.positions = np.where(moves[:, None], trials, self.positions)
        self.costs = np.where(moves, costs, self.costs)

    def move(self, positions: np.ndarray) -> None:
        """Move every member, for better or worse."""
        self.positions = positions.clip(0, 1)
        self.costs = self._score(self.positions, np.full(len(positions), math.inf))

    def _score(self, positions: np.ndarray, limits: np.ndarray) -> np.ndarray:
        costs = np.array(list(self._pool.map(self._cost, positions, limits)))
        self.evaluations += len(costs)
        if costs.min() < self.best_cost:
            self.best, self.best_cost = positions[costs.argmin()], float(costs.min())
        return costs


# Moves a swarm for a number of iterations, yielding after each.
Optimiser = Callable[[Swarm, int, np.random.Generator], Iterator[None]]


def minimise(
    optimiser: Optimiser,
    cost: Cost,
    dimensions: int,
    budget: Budget,
    rng: np.random.Generator,
    *,
    start: np.ndarray | None = None,
    on_iteration: Callable[[float], None] = lambda best: None,
) -> Outcome:
    """Search [0, 1]^dimensions. Rows of ``start`` replace random members of the first population."""
    positions = rng.random((budget.population, dimensions))
    if start is not None:
        known = np.atleast_2d(start)[: budget.population]
        positions[: len(known)] = known
    curve = []
    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        swarm = Swarm(cost, positions, pool)
        for _ in optimiser(swarm, budget.iterations, rng):
            curve.append(swarm.best_cost)
            on_iteration(swarm.best_cost)
    return Outcome(swarm.best, swarm.best_cost, curve, swarm.evaluations)


def cores() -> int:
    """Threads for training. Each holds a kernel matrix, so the cap also bounds memory."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


def levy_steps(rng: np.random.Generator, shape: tuple[int, ...], beta: float = 1.5) -> np.ndarray:
    """Heavy-tailed steps by Mantegna's algorithm."""
    spread = math.gamma(1 + beta) * math.sin(math.pi * beta / 2)
    spread /= math.gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2)
    return rng.normal(0, spread ** (1 / beta), shape) / np.abs(rng.standard_normal(shape)) ** (1 / beta)
