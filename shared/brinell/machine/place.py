"""A point on its machine: the one view of both that a diagnosis takes."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from brinell.errors import InputError
from brinell.machine.bearing import Bearing, title, variants
from brinell.machine.nameplate import Nameplate
from brinell.machine.train import Machine, Shaft
from brinell.machine.zones import ZONE_LIMITS, MachineClass

Direction = Literal["horizontal", "vertical", "axial"]
_DIRECTIONS: dict[str, Direction] = {"H": "horizontal", "V": "vertical", "A": "axial"}
# Components that no description names: the bearing under the sensor, and the machine as a whole.
OWN_BEARING, WHOLE_MACHINE = "bearing", "machine"


class Variant(NamedTuple):
    """One way in which a component may be built."""

    component: str
    figures: Bearing


class Place(BaseModel):
    """A speed and a bearing alone make a machine of one shaft."""

    model_config = ConfigDict(frozen=True)

    nameplate: Nameplate = Nameplate()
    machine: Machine = Machine()

    @property
    def shaft(self) -> Shaft | None:
        shafts, name = self.machine.shafts, self.nameplate.shaft
        if name:
            return next((shaft for shaft in shafts if shaft.name == name), None)
        return shafts[0] if len(shafts) == 1 else None

    @property
    def is_shaft_open(self) -> bool:
        """The machine has shafts, and the point is on none of them. Their speeds and bearings then do not apply."""
        return bool(self.machine.shafts) and not self.shaft

    @property
    def described_shafts(self) -> list[Shaft]:
        """All of the machine's, if the point is on one of them."""
        return self.machine.shafts if self.shaft else []

    def require_shaft(self, option: str) -> None:
        if self.is_shaft_open and self.nameplate.shaft:
            self.machine.shaft(self.nameplate.shaft)  # It raises, and names those that there are.
        if self.is_shaft_open:
            raise InputError(f"say with {option} which shaft the sensor is on: {self.machine.shaft_names}")

    @property
    def rpm(self) -> float | None:
        """The nominal speed of the point's shaft."""
        if self.nameplate.rpm or self.nameplate.rpm_range or self.is_shaft_open or not self.machine.rpm:
            return self.nameplate.rpm
        return self.machine.rpm * (self.machine.ratio(shaft) if (shaft := self.shaft) else 1)

    @property
    def machine_class(self) -> MachineClass | None:
        return self.nameplate.machine_class or self.machine.machine_class

    @property
    def velocity_limits(self) -> tuple[float, float] | None:
        """In mm/s, for `plan` and for `act`: the point's own, or else its class's."""
        return self.nameplate.velocity_limits or (ZONE_LIMITS[self.machine_class][1:] if self.machine_class else None)

    @property
    def is_on_a_pump(self) -> bool:
        """By its class or a shaft's name. Vanes that are not said to be a fan's count too."""
        shafts = self.machine.shafts
        words = " ".join([self.machine_class or "", *(shaft.name for shaft in shafts)]).casefold()
        return "pump" in words or ("fan" not in words and any(shaft.vanes for shaft in shafts))

    @property
    def own_bearing(self) -> str:
        """The component under the sensor, as far as that is known."""
        return next(iter(named)) if len(named := self.designations) == 1 else OWN_BEARING

    @property
    def directions(self) -> list[Direction]:
        return [_DIRECTIONS[letter] for letter in self.nameplate.axes or ""]

    @property
    def designations(self) -> dict[str, str]:
        """The bearings to test, as they were written, by their names as components."""
        own, shaft = self.nameplate.bearing, self.shaft
        tested = list(dict.fromkeys([own] if own else shaft.bearings if shaft else []))

        def component(text: str) -> str:
            if shaft and shaft.bearings.count(text) == 1:
                return f"{shaft.name} bearing {title(text)}"
            # Two alike cannot be told apart, so each point speaks for the one under it.
            return OWN_BEARING if len(tested) == 1 else f"{OWN_BEARING} {title(text)}"

        return {component(text): text for text in tested}

    @property
    def variants(self) -> list[Variant]:
        return [Variant(name, figures) for name, text in self.designations.items() for figures in variants(text)]

    @property
    def without_figures(self) -> list[str]:
        """The components of which only the size is known; the bearing under the sensor if none was given."""
        designations = self.designations
        return [name for name, text in designations.items() if not variants(text)] if designations else [OWN_BEARING]

    @property
    def other_orders(self) -> dict[str, float]:
        """What else the description says repeats, and how often in a turn of the point's shaft."""
        return self.machine.orders_on(shaft) if (shaft := self.shaft) else {}

    @property
    def main_bearing(self) -> str | None:
        """For a model, which takes one."""
        written = list(self.designations.values())
        return next(filter(variants, written), written[0] if written else None)

    def shares(self, component: str) -> bool:
        """Whether the machine's other points mean the same thing by that name: it starts with a shaft's."""
        first_words = f"{component} "
        if first_words.startswith(f"{OWN_BEARING} "):
            return False
        return any(first_words.startswith(f"{shaft.name} ") for shaft in self.machine.shafts)

    def with_nameplate(self, **changes: Any) -> Place:
        return Place(nameplate=self.nameplate.model_copy(update=changes), machine=self.machine)

    def without_nominal_speed(self) -> Place:
        return Place(
            nameplate=self.nameplate.model_copy(update={"rpm": None}),
            machine=self.machine.model_copy(update={"rpm": None}),
        )
