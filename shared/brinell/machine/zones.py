"""The classes and zones of ISO 20816-3."""

from typing import Literal, get_args

# Medium is 15 to 300 kW and large is above that, on a rigid or a flexible base.
MachineClass = Literal["medium_rigid", "medium_flexible", "large_rigid", "large_flexible"]
Zone = Literal["A", "B", "C", "D"]
_ZONES: tuple[Zone, ...] = get_args(Zone)

# The A/B, B/C and C/D boundaries in mm/s RMS, as commonly quoted; the standard itself was not consulted.
ZONE_LIMITS: dict[MachineClass, tuple[float, float, float]] = {
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
}


def zone(velocity_rms: float, machine_class: MachineClass) -> Zone:
    return _ZONES[sum(velocity_rms > limit for limit in ZONE_LIMITS[machine_class])]
