"""A `[points.<id>]` section."""

from typing import Literal, Self, get_args

from pydantic import AwareDatetime, Field, model_validator

from brinell.files.machine import read_machine
from brinell.machine.train import Machine
from brinell.messages.desired import PointSettings
from brinell_edge.config.section import Location
from brinell_edge.config.tags import PlantTag, Tag, TopicTag, Waveform

Quantity = Literal["speed", "load", "temperature"]
QUANTITIES: tuple[Quantity, ...] = get_args(Quantity)


class Point(PointSettings):
    speed_topic: str | None = Field(None, pattern=r"^[^+#\x00]+$")
    """Where a drive publishes its speed."""
    speed_path: str | None = None
    """The speed's place in that JSON payload, unless the payload is a bare number."""
    speed_ratio: float = Field(1, gt=0)
    """This shaft's rpm for each unit of that speed."""
    speed_max_age: float = Field(3600, gt=0)
    """For how many seconds the drive's last report holds, on any of its topics."""
    load_topic: str | None = Field(None, pattern=r"^[^+#\x00]+$")
    load_path: str | None = None
    temperature_topic: str | None = Field(None, pattern=r"^[^+#\x00]+$")
    temperature_path: str | None = None
    """The same for the load, and for the housing's temperature."""
    temperature_unit: Literal["C", "F", "K"] = "C"
    speed_tag: PlantTag | None = None
    load_tag: PlantTag | None = None
    temperature_tag: PlantTag | None = None
    """Each in place of its topic."""
    waveform: Waveform | None = None
    accepted: AwareDatetime | None = None
    """When a person accepted its state as normal, where there is no cloud to say so."""
    machine_file: Location | None = None
    _description: Machine = Machine()

    @model_validator(mode="after")
    def _read_its_machine(self) -> Self:
        if self.machine_file:
            self._description = read_machine(self.machine_file)
        return self

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        for quantity in QUANTITIES:
            if getattr(self, f"{quantity}_topic") and getattr(self, f"{quantity}_tag"):
                raise ValueError(f"give either {quantity}_topic or {quantity}_tag")
        return self

    @property
    def tags(self) -> dict[Quantity, Tag]:
        """Where its speed, load and temperature come from, as far as it follows them."""
        tags: dict[Quantity, Tag] = {}
        for quantity in QUANTITIES:
            if topic := getattr(self, f"{quantity}_topic"):
                tags[quantity] = TopicTag(topic, getattr(self, f"{quantity}_path"), self.speed_max_age)
            elif tag := getattr(self, f"{quantity}_tag"):
                tags[quantity] = tag
        return tags

    @property
    def description(self) -> Machine:
        return self._description
