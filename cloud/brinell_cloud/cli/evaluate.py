"""`brinell evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from brinell.cli.main import new_app, printable
from brinell.cli.options import Json
from brinell.errors import InputError, validated
from brinell.models.runtime import load_model
from brinell.storage import check_writable, write_atomically
from brinell_cloud.cli import training as shared
from brinell_cloud.training import evaluation
from brinell_cloud.training.examples import load_examples, window_of
from brinell_cloud.training.report import evaluation_page
from brinell_cloud.training.settings import DEFAULT_METHOD, TrainingSettings

app = new_app()
_TALLIES = {"new": "Verdicts", "active": "  against", "no_model": "  no model"}


@app.command()
def evaluate(
    manifest: shared.Manifest,
    method: shared.Method = DEFAULT_METHOD,
    split: shared.SplitChoice = None,
    window: shared.Window = None,
    windows_per_file: shared.WindowsPerFile = None,
    snr_db: Annotated[float | None, typer.Option(metavar="X", help="Add white noise at this ratio.")] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="Each with its own noise and searches.")
    ] = 1,
    seed: shared.Seed = 0,
    options: shared.Options = None,
    against: Annotated[Path | None, typer.Option(metavar="M", help="Also count the verdicts of this bundle.")] = None,
    as_json: Json = False,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a page with the details.")] = None,
) -> None:
    """Score a method. Scaling, selection and tuning see the training side of the split only."""
    settings = validated(
        TrainingSettings,
        method=method,
        window=window_of(manifest) if window is None else window,
        windows_per_file=windows_per_file,
        split=split,
        seed=seed,
        options=shared.method_options(options),
    )
    if snr_db is not None and not -100 <= snr_db <= 200:
        raise InputError(f"--snr-db must be from -100 to 200, not {snr_db}")
    if report:
        check_writable(report, [manifest, *filter(None, [against])])
    rival = load_model(against) if against else None
    with shared.progress_bar() as progress:
        trials = evaluation.evaluate(
            load_examples(manifest), settings, shared.user_cache(), progress, repeats=repeats, snr_db=snr_db
        )
    summary = evaluation.summarise(trials, rival) | {"snr_db": snr_db, "seed": seed}
    print(json.dumps(summary) if as_json else printable(_text(summary)))
    if report:
        write_atomically(report, evaluation_page(manifest.name, summary, trials))


def _text(summary: dict[str, Any]) -> str:
    lines = [
        f"Method     {summary['method']}",
        f"Split      {summary['split']}: {summary['meaning']}",
        f"Accuracy   {summary['accuracy']:.2%} +/- {summary['accuracy_std']:.2%} of {summary['windows']:,} windows "
        f"({summary['folds']} fold(s), {summary['repeats']} repeat(s))",
        f"Macro F1   {summary['macro_f1']:.3f}",
        f"RMS alone  {summary['rms_baseline']:.2%}",
    ]
    for name, title in _TALLIES.items():
        if tally := summary["comparison"].get(name):
            counts = "{right} recordings right, {wrong} wrong, {undecided} undecided; {flagged} healthy flagged"
            lines.append(f"{title:<11}{counts.format(**tally)}")
    weakest = sorted(summary["classes"].items(), key=lambda item: item[1]["recall"])[:5]
    missed = ", ".join(f"{label} {scores['recall']:.0%}" for label, scores in weakest if scores["recall"] < 1)
    return "\n".join(lines + [f"Weakest    {missed}"] * bool(missed))
