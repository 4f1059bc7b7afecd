"""What the form for a machine starts from: a template, or a machine that is there."""

from dataclasses import dataclass, field
from typing import Literal

from brinell.machine.train import Shaft

Drive = Literal["coupling", "belt", "gear"]


@dataclass(frozen=True)
class ShaftFields:
    name: str = ""
    driven_by: str | None = None
    drive: Drive = "coupling"
    sizes: tuple[float | None, float | None] = (None, None)
    """Of the driving and the driven wheel: teeth, or a pulley's diameter."""
    belt_length: float | None = None
    bearings: list[str] = field(default_factory=list)
    vanes: int | None = None

    @classmethod
    def of(cls, shaft: Shaft) -> ShaftFields:
        drive: Drive = "gear" if shaft.gear else "belt" if shaft.belt else "coupling"
        sizes, length = (shaft.belt.pulleys_mm, shaft.belt.length_mm) if shaft.belt else (shaft.gear, None)
        return cls(shaft.name, shaft.driven_by, drive, sizes or (None, None), length, shaft.bearings, shaft.vanes)


@dataclass(frozen=True)
class Template:
    title: str
    shafts: list[ShaftFields]


# They hold no numbers: one that was left in by mistake would put every line in the wrong place.
TemplateName = Literal["pump", "fan", "gearbox", "shaft"]
TEMPLATES: dict[TemplateName, Template] = {
    "pump": Template("Motor and pump", [ShaftFields("motor"), ShaftFields("pump", "motor")]),
    "fan": Template("Belt-driven fan", [ShaftFields("motor"), ShaftFields("fan", "motor", "belt")]),
    "gearbox": Template(
        "Gearbox", [ShaftFields("motor"), ShaftFields("input", "motor"), ShaftFields("output", "input", "gear")]
    ),
    "shaft": Template("One shaft", [ShaftFields("shaft")]),
}
