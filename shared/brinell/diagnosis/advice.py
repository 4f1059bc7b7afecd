"""A diagnosis in a technician's words: what it is, and what to do about it."""

from brinell.diagnosis.reasons import PART_NAMES
from brinell.diagnosis.schema import Diagnosis, State

STATE_NAMES: dict[State, str] = {
    "normal": "Normal",
    "fault": "Fault",
    "unfamiliar": "Unfamiliar",
    "inconclusive": "Inconclusive",
    "stopped": "Stopped",
    "bad_signal": "Bad signal",
}
_ADVICE: dict[State, str] = {
    "normal": "No action is needed for the bearing.",
    "fault": "Confirm with a second measurement, check the lubrication, watch the trend and plan a replacement.",
    "unfamiliar": "Look at the machine: something differs, but no part of the bearing can be named.",
    "inconclusive": "This is not a clean bill of health. Supply what is missing, or measure again.",
    "stopped": "Measure again while the machine runs.",
    "bad_signal": "Check the sensor, its mounting and its cable, then measure again.",
}
_ZONE_ADVICE = {
    "C": " The overall vibration (ISO zone C) is too high for long running.",
    "D": " The overall vibration (ISO zone D) is high enough to do damage: act now.",
}


def headline(diagnosis: Diagnosis) -> str:
    parts = " and ".join(PART_NAMES[part] for part in diagnosis.faults)
    return f"Fault: {parts}" if diagnosis.state == "fault" else STATE_NAMES[diagnosis.state]


def advice(diagnosis: Diagnosis) -> str:
    return _ADVICE[diagnosis.state] + _ZONE_ADVICE.get(diagnosis.iso_zone or "", "")
