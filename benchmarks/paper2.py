"""LMWOA-FMD-IDBN at -5 dB, on 100 windows of 2,048 samples a file, and LMWOA against its rivals."""

from collections.abc import Iterator

import numpy as np

from brinell_cloud.training.optimisers import Budget, lmwoa, minimise, pso, woa
from common import percent, run, scored, table

SETUP = {"method": "fmd-dbn", "snr_db": -5, "window": 2048, "windows_per_file": 100}
PAPER = {"features": "paper", "longest_filter": 16}
VARIANTS = (
    ("Default", "paper", 10, {}),
    ("Default", "time", 2, {}),
    ("No FMD", "paper", 2, {"decompose": False}),
    ("Sigmoid", "paper", 2, {"activation": "sigmoid"}),
    ("Untuned network", "paper", 2, {"tune": False}),
    ("SVM for the network", "paper", 2, {"classifier": "svm"}),
    ("The paper's features", "paper", 1, {"features": "paper"}),
    ("The paper's features, L up to 16", "paper", 1, PAPER),
    ("The paper's features, no FMD", "paper", 1, PAPER | {"decompose": False}),
)
FUNCTIONS = {
    "Sphere": lambda z: np.sum(z**2),
    "Rastrigin": lambda z: np.sum(z**2 - 10 * np.cos(2 * np.pi * z) + 10),
    "Ackley": lambda z: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2))) - np.exp(np.mean(np.cos(2 * np.pi * z))),
}


def variants() -> None:
    def rows() -> Iterator[list[object]]:
        for name, split, repeats, options in VARIANTS:
            found = (scored(task, repeats, split=split, options=options, **SETUP) for task in ("sizes10", "loads10"))
            yield [name, split, repeats, *map(percent, found)]

    table(["Variant", "Split", "Repeats", "sizes10, %", "loads10, %"], rows())


def exact() -> None:
    """The paper's features and its whole search budget."""
    found = scored("sizes10", split="paper", options={"features": "paper", "budget": "paper"}, **SETUP)
    chosen = {key: value for key, value in found["chosen"][0].items() if value and key != "features"}
    table(["sizes10, %", "What the searches chose"], [[percent(found), chosen]])


def whales() -> None:
    def median_best(optimiser, function, shift: float) -> str:
        def best(seed: int) -> float:
            rng = np.random.default_rng(seed)
            centre = 0.5 + shift * rng.uniform(-1, 1, 10)
            return minimise(optimiser, lambda x, _: function(10 * (x - centre)), 10, Budget(20, 100), rng).cost

        return f"{np.median([best(seed) for seed in range(15)]):.2g}"

    table(
        ["Function, 10 dimensions", "LMWOA", "WOA", "PSO"],
        (
            [f"{name}, {place}", *(median_best(optimiser, function, shift) for optimiser in (lmwoa, woa, pso))]
            for place, shift in (("centred", 0), ("shifted", 0.4))
            for name, function in FUNCTIONS.items()
        ),
    )


if __name__ == "__main__":
    run(variants, exact, whales)
