"""`brinell bearings`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from brinell.cli.main import mention, new_app, printable
from brinell.cli.options import Json
from brinell.errors import InputError
from brinell.machine.matches import Listed, search

app = new_app()
_ROW = "{:<12} {:<8} {:>7} {:>7} {:>7} {:>6}  {:<17} {}"


@app.command()
def bearings(
    name: Annotated[str, typer.Argument(help="A name as it stands on the box, or the start of one.")] = "",
    order: Annotated[
        float | None, typer.Option(metavar="X", min=0, help="Only those with a part that is struck X times a turn.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the bearings that are known by name, with their orders. BRINELL_BEARINGS names a table of your own."""
    listed = search(name, order)
    if not listed:
        raise InputError("no bearing in the catalogue fits; diagnose takes a geometry, orders, or no bearing at all")
    typer.echo(json.dumps([asdict(entry) for entry in listed]) if as_json else _as_table(listed))
    if not as_json and any(entry.origin == "derived" for entry in listed):
        mention("Derived orders are computed from a catalogue's load ratings. Prefer your maker's figures.")


def _as_table(listed: list[Listed]) -> str:
    lines = [_ROW.format("Designation", "Maker", "BPFO", "BPFI", "BSF", "FTF", "Size in mm", "Origin")]
    for own in listed:
        orders = (f"{order:.3f}" if order else "" for order in (own.bpfo, own.bpfi, own.bsf, own.ftf))
        lines.append(_ROW.format(own.designation, own.maker or "", *orders, own.size_mm or "", own.origin))
    return printable("\n".join(lines))
