"""A machine: a train of shafts with their bearings, gears, belts and vanes."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from brinell.errors import InputError
from brinell.machine.bearing import BearingText
from brinell.machine.zones import MachineClass
from brinell.recording import MAX_RPM

MAX_SHAFTS, MAX_BEARINGS_ON_A_SHAFT = 32, 8

Rpm = Annotated[float, Field(gt=0, le=MAX_RPM)]
ShaftName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")
]
_Teeth = Annotated[int, Field(ge=1, le=10_000)]
_Millimetres = Annotated[float, Field(ge=1, le=1e6)]


class _Described(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Belt(_Described):
    pulleys_mm: tuple[_Millimetres, _Millimetres]
    """The driving pulley's diameter, then the driven one's."""
    length_mm: _Millimetres | None = None


class Shaft(_Described):
    name: ShaftName
    bearings: list[BearingText] = Field([], max_length=MAX_BEARINGS_ON_A_SHAFT)
    driven_by: ShaftName | None = None
    """Through `gear` or `belt`, or with neither through a coupling."""
    gear: tuple[_Teeth, _Teeth] | None = None
    """The driving wheel's teeth, then the driven one's."""
    belt: Belt | None = None
    vanes: _Teeth | None = None

    @model_validator(mode="after")
    def _one_drive(self) -> Self:
        if self.gear and self.belt:
            raise ValueError(f"shaft {self.name} is driven by a gear or by a belt, not both")
        if (self.gear or self.belt) and not self.driven_by:
            raise ValueError(f"shaft {self.name} has a gear or a belt, so it needs driven_by")
        return self

    @property
    def step(self) -> float:
        """Its turns for each turn of the shaft that drives it."""
        driving, driven = self.gear or (self.belt.pulleys_mm if self.belt else (1, 1))
        return driving / driven

    @property
    def belt_order(self) -> float | None:
        """How often its belt comes round in one of its turns."""
        belt = self.belt
        return math.pi * belt.pulleys_mm[1] / belt.length_mm if belt and belt.length_mm else None


class Machine(_Described):
    """Everything is optional."""

    rpm: Rpm | None = None
    """Of the first shaft."""
    machine_class: MachineClass | None = None
    supply_hz: float | None = Field(None, gt=0, le=2000)
    shafts: list[Shaft] = Field([], max_length=MAX_SHAFTS)

    @model_validator(mode="after")
    def _one_train(self) -> Self:
        names = [shaft.name for shaft in self.shafts]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two shafts are named {twice[0]}")
        if self.shafts and self.shafts[0].driven_by:
            raise ValueError(f"shaft {names[0]} stands first, so it drives the others and takes no driven_by")
        for shaft in self.shafts:
            ratio = self.ratio(shaft)
            if self.rpm and self.rpm * ratio > MAX_RPM:
                raise ValueError(f"shaft {shaft.name} would turn at over {MAX_RPM:,.0f} rpm")
        return self

    def shaft(self, name: str) -> Shaft:
        for shaft in self.shafts:
            if shaft.name == name:
                return shaft
        raise InputError(f"the machine has no shaft {name}; it has {self.shaft_names}")

    @property
    def shaft_names(self) -> str:
        return ", ".join(shaft.name for shaft in self.shafts) or "none"

    def orders_on(self, own: Shaft) -> dict[str, float]:
        """Of the other shafts, the meshes, the belts and the vanes, by their names in a sentence."""
        orders = {}
        for shaft in self.shafts:
            turns = self.ratio(shaft) / self.ratio(own)
            if not math.isclose(turns, 1):
                orders[f"shaft {shaft.name}"] = turns
            if shaft.gear:
                orders[f"the gear on {shaft.name}"] = turns * shaft.gear[1]
            if shaft.belt_order:
                orders[f"the belt to {shaft.name}"] = turns * shaft.belt_order
            if shaft.vanes:
                orders[f"the vanes on {shaft.name}"] = turns * shaft.vanes
        return orders

    def geared_to(self, own: Shaft) -> list[Shaft]:
        """Those that keep exact step with it, as no belt lies between; itself too."""

        def head(shaft: Shaft) -> Shaft:
            return head(self.shaft(shaft.driven_by)) if shaft.driven_by and not shaft.belt else shaft

        return [shaft for shaft in self.shafts if head(shaft) == head(own)]

    def ratio(self, shaft: Shaft) -> float:
        """Its turns for each turn of the first shaft."""
        ratio = 1.0
        for _ in self.shafts:
            if shaft.name == self.shafts[0].name:
                return ratio
            if not shaft.driven_by:
                raise InputError(f"shaft {shaft.name} needs driven_by, as it is not the first")
            ratio, shaft = ratio * shaft.step, self.shaft(shaft.driven_by)
        raise InputError(f"shaft {shaft.name} drives itself; driven_by must lead to the first shaft")
