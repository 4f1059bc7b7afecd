"""Options that several commands share."""

from typing import Annotated

import typer

SampleRate = Annotated[float | None, typer.Option(metavar="HZ", help="Needed where a file does not state it.")]
Channels = Annotated[str | None, typer.Option(metavar='"A B C"', help="Names, ends of names or column numbers from 1.")]
Unit = Annotated[str | None, typer.Option(help="g, mg, m/s2 or mm/s2; of velocity, mm/s, in/s or m/s.")]
Scale = Annotated[
    float | None,
    typer.Option(metavar="X", help="Multiplies each sample: what one count, or a WAV's full scale, is in --unit."),
]
Rpm = Annotated[float | None, typer.Option(metavar="N", help="The shaft speed, within 3%.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
