"""A machine's shafts as its page draws them, each with its points."""

from collections.abc import Sequence
from dataclasses import dataclass

from brinell.machine.bearing import title
from brinell.machine.train import Machine, Shaft
from brinell_cloud.store.tables import Point


@dataclass(frozen=True)
class DrawnShaft:
    shaft: Shaft | None
    """None for the points that are on no shaft."""
    rpm: float | None
    bearings: list[str]
    points: list[Point]


def drawn_shafts(machine: Machine, points: Sequence[Point]) -> list[DrawnShaft]:
    """A machine that is not described has the shafts that its points name."""
    named = dict.fromkeys(name for point in points if (name := point.settings.shaft))
    on_shaft = {point.id: point.place.shaft.name if point.place.shaft else point.settings.shaft for point in points}
    drawn = []
    for shaft in (*(machine.shafts or [Shaft(name=name) for name in named]), None):
        own = [point for point in points if on_shaft[point.id] == (shaft and shaft.name)]
        rpm = machine.rpm * machine.ratio(shaft) if machine.rpm and shaft in machine.shafts and shaft else None
        bearings = (shaft.bearings if shaft else []) or dict.fromkeys(filter(None, (p.settings.bearing for p in own)))
        if shaft or own:
            rpm = rpm or next(filter(None, (point.place.rpm for point in own)), None)
            drawn.append(DrawnShaft(shaft, rpm, list(map(title, bearings)), own))
    return drawn
