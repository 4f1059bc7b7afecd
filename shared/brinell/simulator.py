"""A simulated machine with a triaxial sensor, for the demo, for tests and for trying an installation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import fft

from brinell.machine.bearing import Bearing, Part
from brinell.recording import Recording

DEFAULT_BEARING = "9:7.94:39.04"
_NOISE = 0.03  # g RMS


@dataclass(frozen=True)
class SimulatedMachine:
    """``seed`` fixes what belongs to the machine: resonances, slip, tones and how each axis hears them."""

    seed: int = 0
    bearing: str = DEFAULT_BEARING
    disturbed: bool = False
    """Add gear mesh, mains hum and the switching tones of a drive."""

    def record(
        self,
        faults: Mapping[Part, float] | None = None,
        *,
        seconds: float = 2.0,
        sample_rate: float = 12_000,
        rpm: float = 1800,
        end_rpm: float | None = None,
        take: int = 0,
    ) -> Recording:
        """Record in g. A fault of size 1 is plain, 0.2 near the noise. Each ``take`` has its own noise."""
        machine, chance = np.random.default_rng(self.seed), np.random.default_rng([self.seed, take, 1])
        n = round(seconds * sample_rate)
        speed = np.linspace(rpm, rpm if end_rpm is None else end_rpm, n)
        turns = chance.random() + np.cumsum(speed) / (60 * sample_rate)
        padded = fft.next_fast_len(n, real=True)
        response = _structure(machine, fft.rfftfreq(padded, 1 / sample_rate))
        slip = machine.uniform(0, 0.008)

        force = 0.4 * _NOISE * chance.standard_normal(n)
        for part, size in (faults or {}).items():
            force += size * _impacts(part, Bearing.parse(self.bearing), turns, slip, chance)
        samples = fft.irfft(response * fft.rfft(force, padded), padded)[:, :n]
        samples += _NOISE * chance.standard_normal((3, n))
        for harmonic in (1, 2, 3):
            samples += _tone(machine, harmonic * turns, 0.02 / harmonic**2 * (rpm / 1800) ** 2)
        if self.disturbed:
            samples += _disturbances(machine, turns, np.arange(n) / sample_rate)
        samples[2] += 1  # Gravity, as a MEMS sensor reports it.
        return Recording(samples, sample_rate, ("x", "y", "z"), "g", float(speed.mean()) if n else rpm)


def _structure(machine: np.random.Generator, frequencies: np.ndarray) -> np.ndarray:
    """Frequency response ``(3, frequencies)`` of the housing: three resonances, heard unequally by the axes."""
    response = np.zeros((3, len(frequencies)), complex)
    for low, high in ((900, 1600), (2200, 3200), (3600, 4800)):
        ratio = frequencies / machine.uniform(low, high)
        damping = machine.uniform(0.02, 0.06)
        response += machine.uniform(2, 6, (3, 1)) * (2 * damping * ratio) / (1 - ratio**2 + 2j * damping * ratio)
    return response


def _impacts(part: Part, bearing: Bearing, turns: np.ndarray, slip: float, chance: np.random.Generator) -> np.ndarray:
    """One impulse each time the defect is struck, harder inside the load zone."""
    # A cage that lags makes balls pass the outer race less often and the inner race more often.
    order = bearing.order(part)
    order += slip * bearing.bpfo if part == "inner_race" else -slip * order
    count = int(order * (turns[-1] - turns[0])) + 2
    struck = turns[0] + (chance.random() + np.cumsum(chance.normal(1, 0.005, count))) / order
    struck = struck[struck < turns[-1]]
    strength = chance.lognormal(0, 0.2, len(struck))
    if part in ("inner_race", "ball"):
        angle = 2 * np.pi * struck * (1 if part == "inner_race" else bearing.ftf * (1 - slip))
        strength *= 0.3 + 1.2 * np.maximum(np.cos(angle), 0)
    elif part == "cage":
        strength *= 2.5
    return np.bincount(np.searchsorted(turns, struck), strength, len(turns))


def _tone(machine: np.random.Generator, cycles: np.ndarray, amplitude: float) -> np.ndarray:
    """A tone with its own size and phase on each axis, or silence if a sensor's filter would remove it."""
    sizes, phases = machine.uniform(0.3, 1, (3, 1)), machine.random((3, 1))
    audible = len(cycles) > 1 and np.diff(cycles).max() < 0.45
    return audible * amplitude * sizes * np.sin(2 * np.pi * (cycles + phases))


def _disturbances(machine: np.random.Generator, turns: np.ndarray, time: np.ndarray) -> np.ndarray:
    samples = _tone(machine, turns, machine.uniform(0, 0.2))  # Imbalance.
    teeth, mains = machine.integers(17, 60), machine.choice([50, 60])
    run_out = 1 + machine.uniform(0, 0.5) * np.cos(2 * np.pi * turns)
    for harmonic in (1, 2, 3):
        samples += run_out * _tone(machine, harmonic * teeth * turns, machine.uniform(0, 0.4) / harmonic)
        samples += _tone(machine, harmonic * mains * time, machine.uniform(0, 0.05))
    switching = machine.choice([2000, 2500, 3000, 4000]) * time
    supply = turns * machine.integers(1, 4) * machine.uniform(1.005, 1.04)  # Pole pairs and motor slip.
    for sideband in (-4, -2, 0, 2, 4):
        samples += _tone(machine, switching + sideband * supply, machine.uniform(0, 0.15))
    return samples
