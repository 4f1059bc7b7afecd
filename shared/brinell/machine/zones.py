"""The classes of machines, and their zones of severity."""

from statistics import median
from typing import Literal, get_args

MachineClass = Literal[
    # ISO 20816-3. Medium is 15 to 300 kW and large is above that, on a rigid or a flexible base.
    "medium_rigid",
    "medium_flexible",
    "large_rigid",
    "large_flexible",
    # ISO 10816-7. A large pump is above 200 kW.
    "pump_critical",
    "pump_critical_large",
    "pump_general",
    "pump_general_large",
    # ISO 14694, category BV-3.
    "fan_rigid",
    "fan_flexible",
    # ISO 10816-1, class I: up to 15 kW.
    "small",
]
Zone = Literal["A", "B", "C", "D"]
_ZONES: tuple[Zone, ...] = get_args(Zone)

# The A/B, B/C and C/D boundaries in mm/s RMS, as commonly quoted; the standards themselves were not consulted.
ZONE_LIMITS: dict[MachineClass, tuple[float, float, float]] = {
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
    "pump_critical": (2.5, 4.0, 6.6),
    "pump_critical_large": (3.5, 5.0, 7.6),
    "pump_general": (3.2, 5.1, 8.5),
    "pump_general_large": (4.2, 6.1, 9.5),
    "fan_rigid": (4.5, 7.1, 9.0),
    "fan_flexible": (6.3, 11.8, 12.5),
    "small": (0.71, 1.8, 4.5),
}
# Where zones C and D begin for a machine whose class is not known.
USUAL_LIMITS = (median(c for _, c, _ in ZONE_LIMITS.values()), median(d for _, _, d in ZONE_LIMITS.values()))


def zone(velocity_rms: float, machine_class: MachineClass) -> Zone:
    return _ZONES[sum(velocity_rms > limit for limit in ZONE_LIMITS[machine_class])]
