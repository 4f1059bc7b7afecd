"""A diagnosis in a technician's words: what it is, and what to do about it."""

from brinell.diagnosis.schema import Diagnosis, State
from brinell.diagnosis.signs import subject_of
from brinell.findings import Concern, Finding, Level, Topic, is_above
from brinell.machine.bearing import PARTS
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
    "unfamiliar": "Look at the machine: something differs, but no part of the bearing can be named.",
    "inconclusive": "This is not a clean bill of health. Supply what is missing, or measure again.",
    "stopped": "Measure again while the machine runs.",
    "bad_signal": "Check the sensor, its mounting and its cable, then measure again.",
}
_WATCH = "No work is needed yet: measure again soon, and watch the trend."
_PLAN = "Plan the work for the next stop."
_ACT = "Do not wait for a planned stop: act now."
_REPLACE = "Replace the bearing."
_LAST_STAGE = "A floor this high may be a bearing's last stage: lubricate it, but be ready to replace it."
_VALUES_ADVICE = "Take a waveform to check the bearing."
_CONCERN_ADVICE: dict[tuple[Topic, Level], str] = {
    ("change", "watch"): "If the load or the process has changed, that may be all; watch whether it grows.",
    ("change", "plan"): "Look at the machine. If nothing is wrong with it, accept this state as normal.",
    ("change", "act"): "Look at the machine at once, and be ready to stop it: act now.",
    ("velocity", "plan"): "The overall vibration is too high for long running: find the cause, and plan the work.",
    ("velocity", "act"): "The overall vibration is high enough to do damage: act now.",
    ("acceleration", "plan"): "Find out why the acceleration is past its limit, and plan the work.",
    ("acceleration", "act"): "The acceleration is past its upper limit: act now.",
    ("temperature", "watch"): "Watch the temperature.",
    ("temperature", "plan"): "Check the lubricant and the cooling.",
    ("temperature", "act"): "The housing is too hot to go on running: act now.",
}
_UNCONFIRMED_ADVICE = "The impacts are strong: look at the machine, and find out its bearings to confirm the part."


def headline(diagnosis: Diagnosis) -> str:
    name = STATE_NAMES[diagnosis.state]
    if diagnosis.state == "inconclusive" and diagnosis.is_unchanged:
        return f"{name}, but unchanged"
    certainty = "clear" if diagnosis.state == "fault" else "suspect"
    subjects = [_placed(found) for found in diagnosis.findings if found.certainty == certainty]
    # A diagnosis that release 0.1.0 made has faults, but no findings.
    subjects = subjects or [mode(fault).title for fault in diagnosis.faults]
    return f"{name}: {' and '.join(subjects)}" if subjects else name


def _placed(finding: Finding) -> str:
    elsewhere = f" (strongest at {finding.strongest_at})" if finding.strongest_at else ""
    return subject_of(finding) + elsewhere


def advice(diagnosis: Diagnosis) -> str:
    """For its findings, and then for what they do not account for."""
    findings, is_pressing = diagnosis.findings, diagnosis.level in ("plan", "act")
    if findings:
        said = [
            advice_on(own, is_pressing=is_pressing) for own in findings if own is findings[0] or own.level != "watch"
        ]
    elif diagnosis.faults:  # As release 0.1.0 made it.
        said = [_for_a_mode(fault, "plan") for fault in diagnosis.faults]
    elif diagnosis.concern("change") or diagnosis.concern("level") or (is_pressing and diagnosis.state == "normal"):
        said = []
    else:
        said = [_for_its_state(diagnosis)]
    for concern in diagnosis.concerns:
        if concern.about == "change" and findings:
            said += [advice_on(concern)] * is_above(concern.level, findings[0].level)
        elif concern.about != "velocity" or not diagnosis.is_shaken:
            said.append(advice_on(concern))
    return " ".join(dict.fromkeys(filter(None, said)))


def _for_its_state(diagnosis: Diagnosis) -> str:
    return _VALUES_ADVICE if diagnosis.is_of_values and diagnosis.is_judged else _ADVICE.get(diagnosis.state, "")


def advice_on(trouble: Finding | Concern, *, is_pressing: bool = False) -> str:
    """If something else ``is_pressing``, a suspect is not said to need no work."""
    if isinstance(trouble, Concern):
        about: Topic = "change" if trouble.about == "level" else trouble.about
        grounds = trouble.grounds if about == "change" else None
        return " ".join(filter(None, [grounds, _CONCERN_ADVICE.get((about, trouble.level))]))
    if trouble.strongest_at:
        return f"The same fault is strongest at {trouble.strongest_at}: see there."
    if trouble.basis == "order" and trouble.level == "plan":
        return _UNCONFIRMED_ADVICE
    checks = dict.fromkeys(f"To tell which: {doubt.check[0].lower()}{doubt.check[1:]}" for doubt in trouble.doubts)
    if trouble.level != "watch":
        work = _for_a_mode(trouble.mode, trouble.level)
    elif trouble.mode in PARTS:
        work = "" if is_pressing else _WATCH
    else:
        work = mode(trouble.mode).advice if is_pressing else _WATCH
    return " ".join(filter(None, [trouble.grounds, *checks, work]))


def _for_a_mode(name: str, level: Level) -> str:
    if name in PARTS:  # A part's own advice is that for `plan`.
        return mode(name).advice if level == "plan" else f"{_REPLACE} {_ACT}"
    if name == "lubrication":
        return mode(name).advice if level == "plan" else f"{_LAST_STAGE} {_ACT}"
    return f"{mode(name).advice} {_PLAN if level == 'plan' else _ACT}"
