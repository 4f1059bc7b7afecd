"""`brinell bearings`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from brinell.cli.main import mention, new_app, printable
from brinell.cli.options import Json
from brinell.errors import InputError
from brinell.machine.bearing import PARTS, Bearing
from brinell.machine.catalogue import Entry, entries, look_up, sizes
from brinell.machine.matches import MATCH, struck_at
from brinell.machine.names import as_written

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
    start = as_written(name).designation
    listed = look_up(name) or [
        entry for entry in entries() if as_written(entry.designation).designation.startswith(start)
    ]
    if order is not None:
        fitting = {entry for part in PARTS for entry in struck_at(order, part, MATCH)}
        listed = [entry for entry in listed if entry in fitting]
    if not listed:
        raise InputError("no bearing in the catalogue fits; diagnose takes a geometry, orders, or no bearing at all")
    typer.echo(json.dumps([_as_json(entry) for entry in listed]) if as_json else _as_table(listed))
    if not as_json and any(entry.origin == "derived" for entry in listed):
        mention("Derived orders are computed from a catalogue's load ratings. Prefer your maker's figures.")


def _as_json(entry: Entry) -> dict[str, object]:
    named = {"designation": entry.designation, "maker": entry.maker, "origin": entry.origin}
    return {**named, "size_mm": sizes().get(entry.designation), **_orders(entry)}


def _as_table(listed: list[Entry]) -> str:
    lines = [_ROW.format("Designation", "Maker", "BPFO", "BPFI", "BSF", "FTF", "Size in mm", "Origin")]
    for entry in listed:
        orders = [f"{order:.3f}" for order in _orders(entry).values()] or [""] * len(PARTS)
        size = sizes().get(entry.designation, "")
        lines.append(_ROW.format(entry.designation, entry.maker or "", *orders, size, entry.origin))
    return printable("\n".join(lines))


def _orders(entry: Entry) -> dict[str, float]:
    return asdict(Bearing.parse(entry.figures)) if entry.figures else {}
