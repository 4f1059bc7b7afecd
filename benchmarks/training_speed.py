"""The SVM search against scikit-learn, and training on ten times the recordings."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from brinell.spreadsheet import to_csv
from brinell_cloud.training.optimisers.search import cores
from brinell_cloud.training.svm.estimator import GndoMpaSvm
from brinell_cloud.training.svm.folds import Candidate, FoldScorer
from common import examples, measured, run, table
from paper1 import accuracy_of, split_tables


def search() -> None:
    """The loop scores each distinct candidate once; the search itself proposes many twice."""
    known, unseen = split_tables(0)
    proposed, error = [], FoldScorer.error
    GndoMpaSvm().fit(known.features, known.labels, known.folds)  # Loads the kernels.
    FoldScorer.error = lambda self, candidate, *limit: proposed.append(candidate) or error(self, candidate, *limit)
    began = time.perf_counter()
    best = GndoMpaSvm().fit(known.features, known.labels, known.folds).best_
    ours, distinct = time.perf_counter() - began, list(dict.fromkeys(proposed))

    def cost(candidate: Candidate) -> float:
        x, svc = known.features[:, np.array(candidate.mask)], SVC(C=candidate.c, gamma=candidate.sigma)
        folds = (known.folds == fold for fold in np.unique(known.folds))
        scores = [svc.fit(x[~held], known.labels[~held]).score(x[held], known.labels[held]) for held in folds]
        return 0.99 * (1 - np.mean(scores)) + 0.01 * np.mean(candidate.mask)

    began = time.perf_counter()
    with ThreadPoolExecutor(cores()) as pool:
        their_best = distinct[np.argmin(list(pool.map(cost, distinct)))]
    theirs = time.perf_counter() - began
    table(
        [f"Search on states36: {len(distinct):,} distinct of {len(proposed):,} candidates", "s", "Ratio", "Test, %"],
        [
            ["Brinell", f"{ours:.1f}", f"{theirs / ours:.1f}x", f"{accuracy_of(best, known, unseen):.2f}"],
            ["scikit-learn loop", f"{theirs:.1f}", "", f"{accuracy_of(their_best, known, unseen):.2f}"],
        ],
    )


def overlap() -> None:
    """Classes that can hardly be told apart are the slowest to solve."""

    def row(classes: int, windows: int) -> list[object]:
        rng, labels = np.random.default_rng(0), np.arange(windows) % classes
        x = rng.random((windows, 20)) + 0.05 * rng.standard_normal((classes, 20))[labels]
        began = time.perf_counter()
        svm = GndoMpaSvm().fit(x, labels, rng.integers(0, 6, windows))
        return [classes, f"{windows:,}", f"{100 * svm.right_.mean():.0f}", f"{time.perf_counter() - began:.1f}"]

    sizes = ((2, 1500), (2, 12_000), (5, 6000))
    table(["Classes that overlap", "Windows", "Right, %", "Search and final fit, s"], starmap(row, sizes))


def growth() -> None:
    """Copies differ by a little noise, so that no cached feature serves twice."""

    def row(method: str, copies: int) -> list[object]:
        with tempfile.TemporaryDirectory() as name:
            folder, lines, rng = Path(name), [], np.random.default_rng(0)
            for number, example in enumerate(examples("states36") * copies):
                samples = example.recording.samples
                np.save(folder / f"{number}.npy", samples + 0.002 * rng.standard_normal(samples.shape, np.float32))
                lines.append([f"{number}.npy", example.label, 12_000, example.recording.rpm, example.bearing])
            (folder / "m.csv").write_bytes(to_csv(["file", "label", "sample_rate", "rpm", "bearing"], lines))
            command = ["env", f"XDG_CACHE_HOME={folder}", sys.executable, "-m", "brinell", "train", folder / "m.csv"]
            seconds, megabytes = measured([*command, "--method", method, "--out", folder / "m.brinell"])
        return [method, len(lines), f"{seconds:.0f}", f"{megabytes:.0f}"]

    table(
        ["`brinell train`", "Recordings", "s", "Peak MB"], (row(m, n) for m in ("mvmd-svm", "fusion") for n in (1, 10))
    )


if __name__ == "__main__":
    run(search, overlap, growth)
