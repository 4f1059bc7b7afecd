"""The rotor's modes on a simulator that shares none of our assumptions: ROSS, with its own example rotor and faults."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import numpy as np
import ross
from threadpoolctl import threadpool_limits

import brinell
from brinell.diagnosis.advice import headline
from common import table

SPEEDS = (900, 1200, 2100, 2700)
RATE, SETTLING_SECONDS, SECONDS = 10_000, 2, 2
# The sensor sits on the first bearing, and has this much noise in g.
SENSOR_NODE, DEGREES_OF_FREEDOM, NOISE = 4, 6, 0.003
# In kg m: what a sound rotor has left, and what ROSS's examples give theirs.
RESIDUAL, UNBALANCE = 3e-5, 5e-4
NAMEPLATE = brinell.Nameplate(machine_class="small", axes="HVA")

ROTOR = ross.rotor_example_with_damping()
COUPLING = {"n": 0, "input_torque": 0, "load_torque": 0}
FLEXIBLE = COUPLING | {"radial_stiffness": 40e3, "bending_stiffness": 38e3, "mis_distance_x": 2e-4}
FLEXIBLE |= {"coupling": "flex", "mis_distance_y": 2e-4, "mis_angle": np.radians(5)}
RUB = {"n": 12, "contact_stiffness": 1.1e6, "contact_damping": 40, "friction_coeff": 0.3}
# A rub's clearance, as a share of the orbit that the rotor would have without it.
CLEARANCE = 0.7


def displacements(run: Callable[..., Any], rpm: float, unbalance: float) -> np.ndarray:
    with redirect_stdout(io.StringIO()):
        results = run(
            node=[disk.n for disk in ROTOR.disk_elements],
            unbalance_magnitude=[unbalance, 0],
            unbalance_phase=[-np.pi / 2, 0],
            speed=rpm * np.pi / 30,
            t=np.arange((SETTLING_SECONDS + SECONDS) * RATE) / RATE,
            model_reduction={"num_modes": 12},
        )
    return np.asarray(results.yout)[SETTLING_SECONDS * RATE :].T


def recorded(moved: np.ndarray, rpm: float, take: int = 0) -> brinell.Recording:
    in_g = np.diff(moved[DEGREES_OF_FREEDOM * SENSOR_NODE :][:3], 2) * RATE**2 / 9.80665
    return brinell.Recording(in_g + np.random.default_rng(take).normal(0, NOISE, in_g.shape), RATE, unit="g", rpm=rpm)


def rows_at(rpm: float) -> list[list[object]]:
    free = partial(ROTOR.run_rubbing, distance=1, **RUB)
    sound, unbalanced = displacements(free, rpm, RESIDUAL), displacements(free, rpm, UNBALANCE)
    disk = unbalanced[DEGREES_OF_FREEDOM * 12 :][:2]
    rubbing = partial(ROTOR.run_rubbing, distance=CLEARANCE * np.hypot(*disk).max(), **RUB)
    runs = {"Sound": sound, "Unbalance": unbalanced}
    for kind in ("parallel", "angular", "combined"):
        flexible = partial(ROTOR.run_misalignment, mis_type=kind, **FLEXIBLE)
        runs[f"Flexible coupling, {kind}"] = displacements(flexible, rpm, RESIDUAL)
    rigid = partial(ROTOR.run_misalignment, coupling="rigid", mis_distance=2e-4, **COUPLING)
    runs |= {
        "Rigid coupling, offset": displacements(rigid, rpm, RESIDUAL),
        "Rub": displacements(rubbing, rpm, UNBALANCE),
    }

    baseline = brinell.Baseline(needed=4)
    for take in range(1, 5):
        brinell.diagnose(recorded(sound, rpm, take), NAMEPLATE, baseline=baseline, learn=True)
    rows: list[list[object]] = []
    for name, moved in runs.items():
        alone, held = (brinell.diagnose(recorded(moved, rpm), NAMEPLATE, baseline=own) for own in (None, baseline))
        orders = np.max([channel.orders for channel in alone.indicators], axis=0)
        levels = f"{alone.worst('velocity_rms'):.1f}; {', '.join(f'{order:.1f}' for order in orders)}"
        rows.append([name, rpm, levels, headline(alone), headline(held)])
    return rows


if __name__ == "__main__":
    threadpool_limits(1)
    header = ["ROSS", "rpm", "Overall; 1X, 2X, 3X in mm/s", "On day one", "Against the sound rotor"]
    table(header, (row for rpm in SPEEDS for row in rows_at(rpm)))
