"""What is known at one measuring point."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from brinell.machine.bearing import BearingText
from brinell.machine.train import Rpm, ShaftName
from brinell.machine.zones import MachineClass


def _directions(letters: str) -> str:
    if not re.fullmatch("[HVAhva]{1,32}", letters):
        raise ValueError("give a letter for each channel: H for horizontal, V for vertical or A for axial, as in HVA")
    return letters.upper()


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if not 0 < limits[0] <= limits[1]:
        raise ValueError("give the limit for plan, above 0, and then the one for act, which cannot be lower")
    return limits


Axes = Annotated[str, AfterValidator(_directions)]
# From the first it is `plan`, and from the second `act`.
Limits = Annotated[tuple[float, float], AfterValidator(_rising)]


class Nameplate(BaseModel):
    """Everything is optional; the diagnosis says what it could not check without it.

    What is given here takes the place of what the machine's description says.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rpm: Rpm | None = None
    """Of the point's own shaft, within 3% of the truth. A speed that comes with the recording takes its place."""
    rpm_range: tuple[Rpm, Rpm] | None = None
    """For a variable speed that nothing reports: it is then estimated from the signal."""
    bearing: BearingText | None = None
    machine_class: MachineClass | None = None
    tachometer: str | None = Field(None, max_length=100)
    """The channel that holds speed pulses, not vibration."""
    pulses_per_turn: int = Field(1, ge=0, le=100_000)
    """0 if that channel holds the speed itself, in rpm."""
    axes: Axes | None = None
    """A letter for each channel of vibration: horizontal, vertical or axial."""
    shaft: ShaftName | None = None
    """The one on whose housing the sensor sits."""
    velocity_limits: Limits | None = None
    """In mm/s RMS, in place of zones C and D."""
    acceleration_limits: Limits | None = None
    """In g RMS. The second takes the place of the multiple of the baseline."""
    temperature_limits: Limits | None = None
    """In °C."""

    @model_validator(mode="after")
    def _one_speed(self) -> Self:
        if self.rpm_range and (self.rpm or self.rpm_range[0] >= self.rpm_range[1]):
            raise ValueError("give either rpm, or rpm_range as the lowest and then the highest speed")
        return self
