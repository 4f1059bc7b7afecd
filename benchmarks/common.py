"""What the benchmarks share: where the data is, side-by-side timing, and tables."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("BRINELL_DATA", ROOT.parent / "shared" / "data"))
sys.path.append(str(ROOT / "tests"))  # The plain oracles are the baselines.


def need_data() -> None:
    if not (DATA / "cwru").is_dir():
        sys.exit(f"No recordings in {DATA}. Set BRINELL_DATA; docs/benchmarks.md says what the folder holds.")


def seconds_each(function: Callable[[Any], Any], inputs: Sequence[Any], rounds: int = 1) -> float:
    """Mean time for one input, after one call to warm up. The best round counts."""
    function(inputs[0])
    best = float("inf")
    for _ in range(rounds):
        start = time.perf_counter()
        for item in inputs:
            function(item)
        best = min(best, time.perf_counter() - start)
    return best / len(inputs)


def table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    names = list(header)
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
