"""What `train` and `evaluate` share: options, the feature cache and the progress bar."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from brinell.errors import InputError
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.recipes import RECIPES
from brinell_cloud.training.settings import Progress, Split

Manifest = Annotated[Path, typer.Argument(help="A CSV with a file and a label in each row.")]
Method = Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(RECIPES)}.")]
Window = Annotated[int | None, typer.Option(metavar="N", help="Samples in the classifier's input; by default 4096.")]
WindowsPerFile = Annotated[int | None, typer.Option(metavar="N", help="By default they overlap by three quarters.")]
SplitChoice = Annotated[Split | None, typer.Option(help="By default the strictest that the data allows.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Options = Annotated[list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="A setting of the method.")]


def method_options(pairs: list[str] | None) -> dict[str, str]:
    if bad := [pair for pair in pairs or [] if "=" not in pair]:
        raise InputError(f"--option takes KEY=VALUE, not {bad[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs or [])


def user_cache() -> FeatureCache:
    return FeatureCache(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "brinell" / "features")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, and only on a terminal."""
    console = Console(stderr=True)
    columns = ("{task.description:<44}", BarColumn(), "{task.fields[best]}", TimeElapsedColumn())
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None, best="")
        # Half a step short, or the clock would stop at the end of the first stage.
        yield lambda stage, done, total, best: bar.update(
            task, description=stage, completed=done, total=total + 0.5, best="" if best is None else f"cost {best:.4f}"
        )
