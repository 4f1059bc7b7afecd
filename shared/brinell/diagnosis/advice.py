"""A diagnosis in a technician's words: what it is, and what to do about it."""

from brinell.diagnosis.explain import subject
from brinell.diagnosis.schema import Diagnosis, State
from brinell.modes import mode

STATE_NAMES: dict[State, str] = {
    "normal": "Normal",
    "fault": "Fault",
    "suspect": "Suspect",
    "unfamiliar": "Unfamiliar",
    "inconclusive": "Inconclusive",
    "stopped": "Stopped",
    "bad_signal": "Bad signal",
}
_ADVICE: dict[State, str] = {
    "normal": "No action is needed for the bearing.",
    "suspect": "Measure again soon, and watch the trend.",
    "unfamiliar": "Look at the machine: something differs, but no part of the bearing can be named.",
    "inconclusive": "This is not a clean bill of health. Supply what is missing, or measure again.",
    "stopped": "Measure again while the machine runs.",
    "bad_signal": "Check the sensor, its mounting and its cable, then measure again.",
}
_ZONE_ADVICE = {
    "C": "The overall vibration (ISO zone C) is too high for long running.",
    "D": "The overall vibration (ISO zone D) is high enough to do damage: act now.",
}
_UNCONFIRMED_ADVICE = "The impacts are strong: look at the machine, and find out its bearings to confirm the part."
_RISEN_ADVICE = "The vibration is many times its baseline: act now."


def headline(diagnosis: Diagnosis) -> str:
    name = STATE_NAMES[diagnosis.state]
    if diagnosis.state == "inconclusive" and diagnosis.is_unchanged:
        return f"{name}, but unchanged"
    certainty = "clear" if diagnosis.state == "fault" else "suspect"
    subjects = [subject(found.mode, found.component) for found in diagnosis.findings if found.certainty == certainty]
    # A diagnosis that release 0.1.0 made has faults, but no findings.
    subjects = subjects or [mode(fault).title for fault in diagnosis.faults]
    return f"{name}: {' and '.join(subjects)}" if subjects else name


def advice(diagnosis: Diagnosis) -> str:
    said = [mode(fault).advice for fault in diagnosis.faults] or [_ADVICE.get(diagnosis.state, "")]
    if diagnosis.state == "suspect" and diagnosis.impact_hz:
        said = [_UNCONFIRMED_ADVICE]
    said.append(_ZONE_ADVICE.get(diagnosis.iso_zone or "", ""))
    if diagnosis.level == "act" and diagnosis.iso_zone != "D":
        said.append(_RISEN_ADVICE)
    return " ".join(dict.fromkeys(filter(None, said)))
