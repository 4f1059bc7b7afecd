"""Particle swarm optimization (Kennedy and Eberhart, 1995), with Clerc's constriction."""

from collections.abc import Iterator

import numpy as np

from brinell_cloud.training.optimisers.search import Swarm

INERTIA, PULL = 0.7298, 1.49618


def pso(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
    """The swarm's own positions serve as each particle's best so far."""
    particles, velocities = swarm.positions, np.zeros_like(swarm.positions)
    for _ in range(iterations):
        own, social = PULL * rng.random((2, *particles.shape))
        velocities = INERTIA * velocities + own * (swarm.positions - particles) + social * (swarm.best - particles)
        particles = (particles + velocities).clip(0, 1)
        swarm.offer(particles)
        yield
