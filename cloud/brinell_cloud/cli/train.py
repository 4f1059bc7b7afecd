"""`brinell train`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.inspect import show
from brinell.cli.main import new_app
from brinell.cli.options import Json
from brinell.errors import validated
from brinell.files.manifest import read_manifest
from brinell.models.runtime import load_model
from brinell.storage import check_writable, write_atomically
from brinell_cloud.cli import training as shared
from brinell_cloud.training import evaluation
from brinell_cloud.training.examples import load_examples, window_of
from brinell_cloud.training.settings import DEFAULT_METHOD, TrainingSettings

app = new_app()


@app.command()
def train(
    manifest: shared.Manifest,
    out: Annotated[Path, typer.Option(metavar="M", help="The bundle to write, such as pump.brinell.")],
    method: shared.Method = DEFAULT_METHOD,
    window: shared.Window = None,
    split: shared.SplitChoice = None,
    seed: shared.Seed = 0,
    options: shared.Options = None,
    as_json: Json = False,
) -> None:
    """Score a method on held-out data, then train it on everything and write the bundle."""
    settings = validated(
        TrainingSettings,
        method=method,
        window=window_of(manifest) if window is None else window,
        split=split,
        seed=seed,
        options=shared.method_options(options),
    )
    check_writable(out, [manifest, *(row.file for row in read_manifest(manifest))])
    name = re.sub(r"[^\w.-]", "-", out.stem)
    with shared.progress_bar() as progress:
        bundle = evaluation.train(load_examples(manifest), settings, name, shared.user_cache(), progress)
    write_atomically(out, bundle.pack())
    show(load_model(out).card, as_json=as_json)
