"""`brinell data`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from brinell.cli.main import mention, new_app, printable
from brinell.cli.options import Channels, Rpm, SampleRate, Scale, Unit
from brinell.errors import InputError
from brinell.storage import write_atomically
from brinell_cloud.datasets import cwru
from brinell_cloud.datasets.index import as_manifest
from brinell_cloud.datasets.index import index as index_folder

app = new_app("Download public recordings, or write a manifest for your own.")


@app.command()
def fetch(
    name: Annotated[Literal["cwru"], typer.Argument(help="The data set.")],
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="By default data/<name>.")] = None,
    source: Annotated[str, typer.Option(metavar="URL", help="A mirror of the files.")] = cwru.SOURCE,
) -> None:
    """Download a data set, check it, and write its manifests. Files that are there already are kept."""
    folder = out or Path("data") / name
    for number, file in enumerate(cwru.download(folder, source), 1):
        print(f"{number} of {len(cwru.catalogue())}: {file}", flush=True)
    for task, rows in cwru.tasks().items():
        if not (manifest := folder / f"{task}.csv").exists():
            write_atomically(manifest, as_manifest(rows))
        print(f"{manifest}: {len(rows)} recordings")
    print(cwru.CREDIT)


@app.command()
def index(
    folder: Annotated[Path, typer.Argument(help="CWRU or Paderborn files, or one folder for each label.")],
    out: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="By default manifest.csv in it.")] = None,
    sample_rate: SampleRate = None,
    channels: Channels = None,
    unit: Unit = None,
    scale: Scale = None,
    rpm: Rpm = None,
    bearing: Annotated[str | None, typer.Option(metavar="B", help="As for diagnose.")] = None,
) -> None:
    """Write a manifest. Folders inside a label's folder are its specimens; options apply to every row."""
    manifest = out or folder / "manifest.csv"
    if manifest.exists():
        raise InputError(f"{manifest} exists, and may hold your edits; remove it or give another --out")
    given = {
        "sample_rate": sample_rate,
        "channels": channels,
        "unit": unit,
        "scale": scale,
        "rpm": rpm,
        "bearing": bearing,
    }
    shared = {key: f"{value:.10g}" if isinstance(value, float) else value for key, value in given.items() if value}
    found = index_folder(folder, manifest)
    for path, why in found.skipped.items():
        mention(f"Skipped {path}: {why}.")
    rows = [row | shared for row in found.rows]
    write_atomically(manifest, as_manifest(rows))
    counts = ", ".join(f"{label} {count}" for label, count in Counter(row["label"] for row in rows).items())
    print(printable(f"Wrote {manifest}. Recordings by label: {counts}."))
