"""`brinell inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import new_app, printable
from brinell.cli.options import Json
from brinell.models.bundle import ModelCard
from brinell.models.runtime import load_model

app = new_app()


@app.command()
def inspect(model: Annotated[Path, typer.Argument(help="A .brinell bundle.")], as_json: Json = False) -> None:
    """Check a bundle's digest and self-test, and show what it holds."""
    show(load_model(model).card, as_json=as_json)


def show(card: ModelCard, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(card.summary()))
        return
    extractor, score = card.extractor, card.score
    tuned = {"C_best": card.c_best, "sigma_best": card.sigma_best} | card.parameters
    lines = {
        "Model": f"{card.name}, version {card.version}",
        "Method": extractor.method,
        "Input": f"{extractor.channels} channel(s) at {extractor.sample_rate:g} Hz, in windows of {extractor.window}",
        "Labels": ", ".join(card.labels),
        **{
            key: f"{value:g}" if isinstance(value, float) else value
            for key, value in tuned.items()
            if value is not None
        },
        "Feature mask": "".join("01"[kept] for kept in card.feature_mask),
        "Features": ", ".join(card.kept_features),
        "Accuracy": f"{score.accuracy:.2%} of {score.windows:,} windows, macro F1 {score.macro_f1:.3f}",
        "Split": f"{score.split}: {score.meaning}",
        "Digest": card.digest,
    }
    print(printable("\n".join(f"{key:<16}{value}" for key, value in lines.items())))
