"""Each channel's overall levels, and the zone that they prove."""

from brinell.diagnosis.schema import Indicators
from brinell.findings import Unchecked
from brinell.machine.place import Place
from brinell.machine.zones import MachineClass, Zone, zone
from brinell.measure.screening import Screening
from brinell.measure.signal import Signal
from brinell.measure.velocity import order_velocity, overall_velocity, partial_band

_GOOD_ZONES = ("A", "B")


def rate_severity(
    signal: Signal, rpm: float | None, screening: Screening, place: Place
) -> tuple[list[Indicators], str | None]:
    """The levels of a running machine, and a sentence on what they cannot show. ``rpm`` is a speed that held."""
    clipped = screening.clipped
    levels = indicators(signal, place, order_velocity(signal, rpm), is_lower_bound=clipped is not None)
    if clipped and signal is screening.sound:  # The axis that clips may well be the one that shakes most.
        levels += [level for level in indicators(clipped, place, is_lower_bound=True) if level.iso_zone]
    if not signal.recording.unit:
        return levels, place.machine_class and "The unit is not known, so there is no velocity and no ISO zone."
    cause = partial_band(signal.recording) or (clipped and "A channel is clipped")
    if not cause or levels[0].velocity_rms is None:
        return levels, None
    return levels, f"{cause}, so the velocity is a lower bound: it can show a bad ISO zone, but not a good one."


def unrated(levels: list[Indicators], remark: str | None, place: Place) -> list[Unchecked]:
    if any(level.iso_zone for level in levels):
        return []
    if not place.machine_class:
        return [Unchecked(check="severity", why="The machine class must be given for an ISO zone.")]
    return [Unchecked(check="severity", why=remark or "The recording is too short to measure its velocity.")]


def indicators(
    signal: Signal, place: Place, orders: list[list[float]] | None = None, *, is_lower_bound: bool = False
) -> list[Indicators]:
    is_lower_bound = is_lower_bound or partial_band(signal.recording) is not None
    machine_class, directions = place.machine_class, place.directions
    velocities, moments = overall_velocity(signal), signal.moments
    return [
        Indicators(
            channel=name,
            direction=directions[row] if directions else None,
            rms=moments.rms[index],
            peak=moments.peak[index],
            crest_factor=moments.peak[index] / moments.rms[index],
            kurtosis=moments.kurtosis[index],
            velocity_rms=velocities[index] if velocities else None,
            iso_zone=_provable_zone(velocities[index], machine_class, is_lower_bound) if velocities else None,
            orders=orders[index] if orders else [],
        )
        for index, (row, name) in enumerate(zip(signal.rows, signal.recording.channels, strict=True))
    ]


def _provable_zone(velocity: float, machine_class: MachineClass | None, is_lower_bound: bool) -> Zone | None:
    found = zone(velocity, machine_class) if machine_class else None
    return None if is_lower_bound and found in _GOOD_ZONES else found
