"""How urgent a finding is."""

from brinell.diagnosis.schema import BaselineStatus, Indicators
from brinell.findings import Certainty, Level

# With this many times the baseline's RMS, a machine is in a bad way whatever its class.
GRAVE_RISE = 10.0


def level_of(certainty: Certainty, indicators: list[Indicators], baseline: BaselineStatus | None) -> Level:
    if certainty == "suspect":
        return "watch"
    usual = baseline.rms if baseline else None
    is_grave = any(channel.iso_zone == "D" or (usual and channel.rms > GRAVE_RISE * usual) for channel in indicators)
    return "act" if is_grave else "plan"
