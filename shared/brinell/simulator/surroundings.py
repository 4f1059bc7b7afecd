"""What a machine makes that is no bearing's fault. Each gives ``(3, samples)`` in g, from the housing's response."""

import numpy as np

from brinell.simulator.run import Run

JAWS, VANES = 3, 5


def disturbances(run: Run) -> np.ndarray:
    """A little imbalance, gear mesh, mains hum and the switching tones of a drive."""
    machine, turns, time = run.machine, run.turns, run.time
    samples = run.tone(turns, machine.uniform(0, 0.2))
    teeth, mains = machine.integers(17, 60), machine.choice([50, 60])
    run_out = 1 + machine.uniform(0, 0.5) * np.cos(2 * np.pi * turns)
    for harmonic in (1, 2, 3):
        samples += run_out * run.tone(harmonic * teeth * turns, machine.uniform(0, 0.4) / harmonic)
        samples += run.tone(harmonic * mains * time, machine.uniform(0, 0.05))
    switching = machine.choice([2000, 2500, 3000, 4000]) * time
    supply = _supply_cycles(run)
    for sideband in (-4, -2, 0, 2, 4):
        samples += run.tone(switching + sideband * supply, machine.uniform(0, 0.15))
    return samples


def coupling(run: Run, housing: np.ndarray) -> np.ndarray:
    return _pushes(run, housing, JAWS * run.turns)


def cavitation(run: Run, housing: np.ndarray) -> np.ndarray:
    """A rush of noise below the housing's resonances, with no rhythm."""
    hz = np.linspace(0, run.sample_rate / 2, housing.shape[1])
    band = np.exp(-(((hz - run.machine.uniform(520, 620)) / 330) ** 4))[None]
    return np.concatenate([run.through(band, 8 * run.noise()) for _ in housing])


def vanes(run: Run, housing: np.ndarray) -> np.ndarray:
    return _pushes(run, housing, VANES * run.turns)


def drive(run: Run, housing: np.ndarray) -> np.ndarray:
    """An inverter's six steps in each cycle of its output ripple the torque, and crackle in the sensor's cable."""
    steps = 6 * _supply_cycles(run)
    crackle = run.machine.uniform(0.5, 2) * _swell(steps, run.machine.uniform(2, 8)) * run.noise()
    return run.tone(steps, run.machine.uniform(0, 0.05)) + run.machine.uniform(0.3, 1, (3, 1)) * crackle


def gearbox(run: Run, housing: np.ndarray) -> np.ndarray:
    """Two slower shafts. No two teeth mesh alike, so each has a pattern that makes lines at all its harmonics."""
    machine, samples, turns = run.machine, np.zeros((3, len(run.turns))), run.turns
    for _ in range(2):
        driving = machine.integers(17, 41)
        driven = round(driving * machine.uniform(1.5, 3))
        turns = turns * driving / driven
        roughness = machine.lognormal(0, machine.uniform(0.3, 0.7), driven)[(driven * turns).astype(int) % driven]
        samples += run.through(housing, machine.uniform(0.5, 2) * roughness * run.noise())
        for harmonic in (1, 2):
            samples += roughness * run.tone(harmonic * driven * turns, machine.uniform(0, 0.1))
    return samples


def loose(run: Run, housing: np.ndarray) -> np.ndarray:
    """A part that strikes once a turn."""
    struck = np.arange(np.ceil(run.turns[0]), run.turns[-1])
    strength = run.machine.uniform(0.5, 3) * run.chance.lognormal(0, 0.2, len(struck))
    return run.through(housing, run.impulses(struck, strength))


def knocks(run: Run, housing: np.ndarray) -> np.ndarray:
    """Somebody works nearby."""
    struck = run.chance.uniform(run.turns[0], run.turns[-1], run.chance.integers(1, 4))
    return run.through(housing, run.impulses(struck, run.chance.uniform(2, 8, len(struck))))


def _pushes(run: Run, housing: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Jaws and vanes shake the machine at their rate, and its friction or flow swells with them."""
    machine = run.machine
    tones = sum(run.tone(harmonic * cycles, machine.uniform(0, 0.15) / harmonic) for harmonic in (1, 2, 3, 4))
    swelling = 1 + machine.uniform(0.5, 4) * _swell(cycles, machine.uniform(1, 3))
    return tones + run.through(housing, machine.uniform(0.3, 1.5) * swelling * run.noise())


def _swell(cycles: np.ndarray, brevity: float) -> np.ndarray:
    """From 0 to 1 and back in each cycle: a sine at a ``brevity`` of 1, and shorter above."""
    return ((1 + np.cos(2 * np.pi * cycles)) / 2) ** brevity


def _supply_cycles(run: Run) -> np.ndarray:
    pole_pairs, slip = run.machine.integers(1, 4), run.machine.uniform(1.005, 1.04)
    return run.turns * pole_pairs * slip
