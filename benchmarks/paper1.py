"""The comparisons of Mao et al. on the 36 states: 60 windows a file, their random 2:1 split, three repeats."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

from brinell.methods.mvmd_svm import MvmdSvm
from brinell_cloud.cli.training import user_cache
from brinell_cloud.training.evaluation import evaluate, summarise
from brinell_cloud.training.examples import prepare
from brinell_cloud.training.features import Table
from brinell_cloud.training.optimisers import Budget, Optimiser, gndo, mpa
from brinell_cloud.training.optimisers.search import Swarm
from brinell_cloud.training.scaling import BlockScaler
from brinell_cloud.training.settings import TrainingSettings, silent
from brinell_cloud.training.splits import holdout_folds, search_folds
from brinell_cloud.training.svm.folds import Candidate, FoldScorer
from brinell_cloud.training.svm.search import select, tune
from common import examples, percent, run, scored, table

SETUP = {"method": "mvmd-svm", "split": "paper", "windows_per_file": 60}
REPEATS = 3
# The paper's accuracy without and with GNDO, worked out from the differences that its text states.
RANKINGS = {
    "comprehensive": (99.17, 99.72),
    "energy": (97.78, 98.06),
    "correlation": (96.76, 95.13),
    "envelope": (94.21, 93.74),
    "kurtosis": (91.32, 90.00),
    "raw": (96.90, ""),
}
SELECTING = {
    "EO": 99.31,
    "MRFO": 99.17,
    "GWO": 99.17,
    "ASO": 99.16,
    "MPA": 98.89,
    "SMA": 98.61,
    "PSO": 98.61,
    "HHO": 98.33,
}
# SSO is mealpy's name for the salp swarm, the paper's SSA.
TUNING = {"HBA": 99.72, "SMA": 99.72, "SSO": 99.58, "GWO": 99.52, "PSO": 99.31}


def features() -> None:
    def rows() -> Iterator[list[object]]:
        for ranking, paper in RANKINGS.items():
            ours = (scored("states36", REPEATS, options={"ranking": ranking, "select": s}, **SETUP) for s in (0, 1))
            yield [f"3 channels, {ranking}", *map(percent, ours), *paper]
        first = [
            replace(e, recording=replace(e.recording, samples=e.recording.samples[0], channels=()))
            for e in examples("states36")
        ]
        for ranking in ("comprehensive", "raw"):
            settings = (TrainingSettings(options={"ranking": ranking, "select": s}, **SETUP) for s in (0, 1))
            ours = (summarise(evaluate(first, one, user_cache(), repeats=REPEATS)) for one in settings)
            yield [f"1 channel, {ranking}", *map(percent, ours), "", ""]

    table(["Input and ranking", "All scales", "With GNDO", "Paper, all scales", "Paper, GNDO"], rows())


def split_tables(seed: int) -> tuple[Table, Table]:
    """Scaled features of the training side, with its folds, and of the test side."""
    rng, extractor = np.random.default_rng(seed), MvmdSvm(sample_rate=12_000, channels=3)
    [(train, test)] = holdout_folds(prepare(examples("states36"), 4096, 60), "paper", 4096, rng)[1]
    labels = sorted(example.label for example in train)
    known, unseen = (
        user_cache().table(extractor, side, labels, silent) for side in (search_folds(train, 4096, rng), [test])
    )
    scaler = BlockScaler([1] * 20, favours_steady=True).fit(known.features, known.labels)
    return tuple(replace(side, features=scaler.transform(side.features)) for side in (known, unseen))


def accuracy_of(candidate: Candidate, known: Table, unseen: Table) -> float:
    mask, svc = np.array(candidate.mask), SVC(C=candidate.c, gamma=candidate.sigma)
    return 100 * svc.fit(known.features[:, mask], known.labels).score(unseen.features[:, mask], unseen.labels)


def at_random(evaluations: int) -> Optimiser:
    def search(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
        while swarm.evaluations < evaluations:
            yield swarm.offer(rng.random(swarm.positions.shape))

    return search


def from_mealpy(name: str, evaluations: int) -> Optimiser:
    """It starts from the same population as ours, and is stopped after as many evaluations."""
    import mealpy

    def search(swarm: Swarm, iterations: int, rng: np.random.Generator) -> Iterator[None]:
        start, size = swarm.positions.copy(), swarm.positions.shape[1]
        known = {position.tobytes(): cost for position, cost in zip(start, swarm.costs, strict=True)}

        def cost(position: np.ndarray) -> float:
            if position.tobytes() in known or swarm.evaluations >= evaluations:
                return known.get(position.tobytes(), 1.0)
            swarm.move(position[None])
            return swarm.costs[0]

        problem = {"obj_func": cost, "bounds": mealpy.FloatVar([0] * size, [1] * size), "minmax": "min", "log_to": None}
        rival = getattr(getattr(mealpy, name), f"Original{name}")(evaluations // len(start), len(start))
        yield rival.solve(problem, starting_solutions=start, seed=int(rng.integers(2**31)))

    return search


def optimisers() -> None:
    tables = [split_tables(seed) for seed in range(REPEATS)]
    scorers = [FoldScorer(known.features, np.ones(20, int), known.labels, known.folds) for known, _ in tables]
    plain = Candidate((True,) * 20, 1.0, 1.0)
    tuned = [tune(scorer, plain, Budget(), np.random.default_rng(0), lambda _: None)[0] for scorer in scorers]

    def rows(step: str, search, own: Optimiser, evaluations: int, rivals: dict, starts: list) -> Iterator[list[object]]:
        entrants = [(f"{own.__name__.upper()} (ours)", own, 99.72), ("random search", at_random(evaluations), "")]
        for name, optimiser, paper in entrants + [(n, from_mealpy(n, evaluations), p) for n, p in rivals.items()]:
            costs, scores = [], []
            for seed, (scorer, start, sides) in enumerate(zip(scorers, starts, tables, strict=True)):
                best, outcome = search(scorer, start, Budget(), np.random.default_rng(seed), lambda _: None, optimiser)
                costs.append(outcome.cost)
                scores.append(accuracy_of(best, *sides))
            yield [step, name, f"{np.mean(costs):.4f}", f"{np.mean(scores):.2f} ± {np.std(scores):.2f}", paper]

    header = ["Search", "Optimiser", "Cost on training folds", "Test, %", "Paper, %"]
    table(header, rows("Mask, 420 evaluations", select, gndo, 420, SELECTING, tuned))
    table(header, rows("C and sigma, 820", tune, mpa, 820, TUNING, [plain] * REPEATS))


if __name__ == "__main__":
    run(features, optimisers)
