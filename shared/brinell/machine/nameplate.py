"""What is known about the machine at a measuring point."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from brinell.machine.bearing import Bearing, BearingText
from brinell.recording import MAX_RPM

MachineClass = Literal["medium_rigid", "medium_flexible", "large_rigid", "large_flexible"]
Rpm = Annotated[float, Field(gt=0, le=MAX_RPM)]


class Nameplate(BaseModel):
    """Everything is optional; the diagnosis says what it could not check without it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rpm: Rpm | None = None
    """Within 3% of the truth. A speed that comes with the recording takes its place."""
    rpm_range: tuple[Rpm, Rpm] | None = None
    """For a variable speed that nothing reports: it is then estimated from the signal."""
    bearing: BearingText | None = Field(None, max_length=200)
    machine_class: MachineClass | None = None
    """Of ISO 20816-3: medium is 15 to 300 kW, large is above that, on a rigid or a flexible base."""
    tachometer: str | None = Field(None, max_length=100)
    """The channel that holds speed pulses, not vibration."""
    pulses_per_turn: int = Field(1, ge=0, le=100_000)
    """0 if that channel holds the speed itself, in rpm."""

    @model_validator(mode="after")
    def _one_speed(self) -> Self:
        if self.rpm_range and (self.rpm or self.rpm_range[0] >= self.rpm_range[1]):
            raise ValueError("give either rpm, or rpm_range as the lowest and then the highest speed")
        return self

    @property
    def kinematics(self) -> Bearing | None:
        return Bearing.parse(self.bearing) if self.bearing else None
