"""The faults that are no bearing's damage. Each gives ``(3, samples)`` in g, from draws that are the machine's own."""

from collections.abc import Callable

import numpy as np

from brinell.simulator.frame import Push, any_way, going_round
from brinell.simulator.train import Train

# In mm/s RMS, of a fault of size 1.
PLAIN_VELOCITY = 7.0


def _imbalance(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    pushes = [Push(1, going_round(build))]
    pushes += [Push(n, any_way(build, *build.uniform(0, 0.3 / n, 3))) for n in (2, 3)]
    return train.frame.shake(pushes, PLAIN_VELOCITY * size)


def _misalignment(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    """From a pure offset, which pushes sideways twice a turn, to a pure angle, which pushes along the shaft."""
    angular = build.choice([0, 1, build.random()])
    radial = np.array(
        [build.uniform(0.3, 0.9), build.uniform(0.6, 1.2), build.uniform(0.1, 1.2), build.uniform(0, 0.2)]
    )
    axial = np.array([1, build.uniform(0.3, 1), build.uniform(0.1, 0.6), build.uniform(0, 0.1)])
    radial, axial = radial * (1 - 0.6 * angular), axial * (0.15 + 0.85 * angular)
    pushes = [
        Push(n, any_way(build, *(sideways * build.uniform(0.5, 1, 2)), along))
        for n, (sideways, along) in enumerate(zip(radial, axial, strict=True), 1)
    ]
    return train.frame.shake(pushes, PLAIN_VELOCITY * size)


def _looseness(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    """A part lifts and falls back, mostly one way, in each turn or harder in every second or third."""
    way, fading, every = build.permutation([1, build.uniform(0.15, 0.6)]), build.uniform(0.4, 1), build.integers(1, 4)
    pushes = []
    for step in range(1, 12 * every + 1):
        order, between = step / every, build.uniform(0.1, 0.5) if step % every else 1
        height = between * build.lognormal(0, 0.3) / max(order, 1) ** fading
        pushes.append(Push(order, height * any_way(build, *way, build.uniform(0.1, 0.4))))
    run, turns = train.run, train.run.turns
    unsteady = np.interp(turns, whole := np.arange(turns[0], turns[-1] + 1), run.chance.normal(0, 0.004, len(whole)))
    blows = train.blows(1, size * build.uniform(0, 1.5))
    return train.frame.shake(pushes, PLAIN_VELOCITY * size, turns + unsteady) + blows


def _gear(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    """A wheel that is worn unevenly modulates the mesh. A broken tooth does so briefly, and strikes."""
    shaft, is_driven = train.faulty_wheel()
    order = train.orders[shaft.name if is_driven else shaft.driven_by or ""]
    angle = 2 * np.pi * order * train.run.turns
    if build.random() < 0.5:
        swell = sum(np.cos(n * angle + build.uniform(0, 2 * np.pi)) * build.uniform(0.5, 1) / n for n in (1, 2, 3))
        return 1.5 * size * swell * train.mesh(shaft)
    dent = ((1 + np.cos(angle)) / 2) ** 200
    return size * dent * train.mesh(shaft) + train.blows(order, 3 * size)


def _belt(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    shaft = train.one_with(build, "belt with a length", lambda shaft: shaft.belt_order)
    return train.frame.shake(train.belt_pushes(build, shaft), PLAIN_VELOCITY * size)


def _electrical(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    """An uneven air gap pulls twice in each cycle. A broken bar makes the motor's speed beat as well."""
    samples, motor = train.hum(build, PLAIN_VELOCITY * size), train.orders[train.first_shaft]
    passing = 2 * (train.supply - round(train.supply / motor) * motor)
    if passing <= 0 or build.random() < 0.7:
        return samples
    sideband, direction = build.uniform(0.3, 0.6), going_round(build)
    pushes = [Push(motor + side * passing, direction * (sideband if side else 1)) for side in (-1, 0, 1)]
    return build.uniform(0.1, 0.7) * samples + train.frame.shake(pushes, 0.4 * PLAIN_VELOCITY * size)


def _lubrication(train: Train, build: np.random.Generator, size: float) -> np.ndarray:
    """Friction is noise that rings the housing, and hardly reaches low frequencies."""
    hz = np.linspace(0, train.run.sample_rate / 2, train.housing.shape[1])
    rising = 1 - 1 / (1 + (hz / build.uniform(800, 2000)) ** 4)
    response = rising * (train.housing + build.uniform(1, 2, (3, 1)))
    return train.run.through(response, 4 * size * train.run.noise())


FAULTS: dict[str, Callable[[Train, np.random.Generator, float], np.ndarray]] = {
    "lubrication": _lubrication,
    "imbalance": _imbalance,
    "misalignment": _misalignment,
    "looseness": _looseness,
    "gear": _gear,
    "belt": _belt,
    "electrical": _electrical,
}
