"""What the benchmarks share: where the data is, side-by-side timing, and tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from brinell_cloud.cli.training import user_cache
from brinell_cloud.training.evaluation import evaluate, summarise, train
from brinell_cloud.training.examples import Example, load_examples
from brinell_cloud.training.settings import TrainingSettings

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


def measured(command: Sequence[Any], rounds: int = 1) -> tuple[float, float]:
    """A command's best time in seconds, and its peak memory in MB.

    A small go-between starts it, because a child's peak would otherwise start from this process's own.
    """
    go_between = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    outputs = (subprocess.check_output([sys.executable, "-c", go_between, *map(str, command)]) for _ in range(rounds))
    return min((float(seconds), float(peak)) for seconds, peak in map(bytes.split, outputs))


def table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    names = list(header)
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


@cache
def examples(task: str) -> list[Example]:
    return load_examples(DATA / "cwru" / f"{task}.csv")


def scored(task: str, repeats: int = 1, snr_db: float | None = None, **settings: Any) -> dict[str, Any]:
    """What `brinell evaluate --json` prints."""
    return summarise(
        evaluate(examples(task), TrainingSettings(**settings), user_cache(), repeats=repeats, snr_db=snr_db)
    )


def percent(summary: dict[str, Any]) -> str:
    spread = f" ± {100 * summary['accuracy_std']:.2f}" if summary["repeats"] > 1 else ""
    return f"{100 * summary['accuracy']:.2f}{spread}"


def bundle_file(task: str, method: str) -> Path:
    """Trained once, and kept in the system's temporary folder."""
    path = Path(tempfile.gettempdir()) / f"brinell-benchmark-{task}-{method}.brinell"
    if not path.exists():
        path.write_bytes(
            train(examples(task), TrainingSettings(method=method, split="time"), "default", user_cache()).pack()
        )
    return path


def run(*sections: Callable[[], None]) -> None:
    """All of them, or those named on the command line."""
    need_data()
    named = {section.__name__: section for section in sections}
    if unknown := set(sys.argv[1:]) - named.keys():
        sys.exit(f"No section {min(unknown)}; there are {', '.join(named)}.")
    for name in sys.argv[1:] or named:
        named[name]()
