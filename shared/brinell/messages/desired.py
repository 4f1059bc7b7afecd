"""What the cloud asks of one gateway."""

from functools import reduce
from operator import getitem
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError
from pydantic_core import from_json

from brinell.fields import Count, Id, Name, Text, Time
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.monitor.alarms import Alarm
from brinell.monitor.life import Specimen

# Release 0.1.0 speaks 1, and states no number. A field or a mode can be added without raising it.
PROTOCOL = 2
DEFAULT_MODEL = "default"

Release = Literal["moved", "retired"]


class PointSettings(Nameplate):
    name: Text | None = None
    machine: Text | None = None
    """The name of the point's machine."""
    model: Name | None = DEFAULT_MODEL


class DesiredPoint(BaseModel):
    settings: PointSettings = PointSettings()
    machine_id: Id | None = None
    description: Machine = Machine()
    """Of its machine."""
    specimen: Specimen | None = None
    """With a later one, the point forgets its baseline and its alarms. None if no cloud has spoken of the point."""
    accepted: Time | None = None
    """When a person last accepted its state as normal. It learns anew with each, and goes back with None."""
    captures: Count = 0
    """When this rises, the point sends its next waveform."""
    alarms: list[Alarm] = []
    """All that the cloud has not heard the end of, closed or not."""

    @property
    def place(self) -> Place:
        return Place(nameplate=self.settings, machine=self.description)


class DesiredModel(BaseModel):
    version: int
    digest: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class DesiredState(BaseModel):
    protocol: int = 1
    revision: int = -1
    """It differs whenever anything else here does. It has no order."""
    points: dict[Name, DesiredPoint] = {}
    released: dict[Name, Release] = {}
    """Points that were this gateway's. It ignores them."""
    models: dict[Name, DesiredModel] = {}


def read_desired(content: bytes) -> tuple[DesiredState, list[str]]:
    """Fields that this release does not know are ignored. Values that it cannot use are left out, and named."""
    document = from_json(content)
    try:
        return DesiredState.model_validate(document, extra="ignore"), []
    except ValidationError as error:
        places = dict.fromkeys(_expendable(item["loc"]) for item in error.errors())
    for *way, last in reversed(places):  # From the end, so that the places in a list still hold.
        del reduce(getitem, way, document)[last]
    return DesiredState.model_validate(document, extra="ignore"), [".".join(map(str, place)) for place in places]


def _expendable(place: tuple[int | str, ...]) -> tuple[int | str, ...]:
    """The least that can go with a bad value: one setting, one alarm, or else a whole description or model."""
    if place[0] != "points":
        return place[:2]
    return place[:4] if place[2:3] in (("settings",), ("alarms",)) else place[:3]
