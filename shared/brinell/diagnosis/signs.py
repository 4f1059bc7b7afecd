"""A finding's evidence in words."""

from brinell.findings import Finding, Lines, Mark
from brinell.machine.place import OWN_BEARING, WHOLE_MACHINE
from brinell.modes import OTHER, VANE_PASS, mode

_PATTERNS = {
    "first_order": "the shaft's own speed makes most of the velocity",
    "overtones": "twice or three times the shaft speed is strong beside it",
    "axial": "the first orders are strong along the shaft",
    "harmonics": "there are many harmonics of the shaft speed",
    "fractions": "there are half or third orders of the shaft speed",
    "sidebands": "the mesh has strong sidebands, spaced at that wheel's speed",
    "tooth": "something strikes once in each turn of that wheel",
    "belt_rate": "there are tones at the belt's rate and its multiples",
    "twice_supply": "there is a tone at twice the supply frequency",
    "pole_pass": "the motor's speed has pole-pass sidebands, as a broken rotor bar makes",
    "hiss": "the noise floor has risen with no lines",
}


def subject(mode_name: str, component: str) -> str:
    """Such as "outer race", or "imbalance on fan"."""
    title = mode(mode_name).title
    return title if component in (OWN_BEARING, WHOLE_MACHINE) else f"{title} on {component}"


def subject_of(finding: Finding, *, with_rivals: bool = False) -> str:
    """A fault that is no mode goes by its label."""
    if finding.mode == OTHER and finding.label:
        return finding.label
    return subject(finding.mode, " or ".join([finding.component, *(finding.rivals if with_rivals else [])]))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def describe(finding: Finding) -> str:
    what = sentence_case(subject_of(finding, with_rivals=True))
    doubt = ", suspected" if finding.certainty == "suspect" else ""
    others = f" It may also be {'; or '.join(own.cause for own in finding.doubts)}." if finding.doubts else ""
    return f"{what}{doubt}: {_evidence(finding) or f'score {finding.score:.2f}'}.{others}"


def on_pattern(pattern: Finding) -> str:
    return (
        f"The pattern is that of {subject(pattern.mode, pattern.component)}: {_evidence(pattern)}. "
        "A sound machine can show it too; the unit or a baseline would tell whether its level matters."
    )


def on_mark(mark: Mark) -> str | None:
    if mark.name != VANE_PASS or not (mark.growth or mark.is_loud):
        return None
    sizes = [f"{mark.velocity:.1f} mm/s" if mark.velocity else None, _growth(mark.growth)]
    return (
        f"The vanes on {mark.shaft} pass at {mark.hz:.1f} Hz with {', '.join(filter(None, sizes))}: check the flow, "
        "and their clearance. If they are two or three, it may also be misalignment."
    )


def on_lines(found: Lines) -> str | None:
    band = f" in the {found.band[0]:,.0f}-{found.band[1]:,.0f} Hz band" if found.band else ""
    if not found.lines:
        return band.strip() or None
    places = ", ".join(f"{line.hz:.1f}" for line in found.lines)
    channel = f" {'of' if band else 'on'} channel {found.channel}" if found.channel else ""
    if found.lines[0].velocity is not None:
        return f"with {', '.join(f'{line.velocity:.2f}' for line in found.lines)} mm/s at {places} Hz{channel}"
    heights = ", ".join(f"{line.ratio:.0f}" for line in found.lines)
    return f"lines at {places} Hz stand {heights} times above the noise{band}{channel}"


def _evidence(finding: Finding) -> str:
    like = f'it is like the recordings labelled "{finding.label}"' if finding.label else None
    if like and not finding.lines:
        return like
    sidebands = f"with {finding.sidebands} sidebands" if finding.sidebands and not finding.pattern else None
    return ", ".join(filter(None, [_sign(finding), on_lines(finding), sidebands, _growth(finding.growth), like]))


def _growth(multiple: float | None) -> str | None:
    return f"{multiple:.1f} times the usual" if multiple else None


def _sign(finding: Finding) -> str:
    if finding.pattern:
        return _PATTERNS.get(finding.pattern, "")
    if finding.basis == "floor":
        return "its lines have faded while the vibration has stayed up, which is the last stage and no recovery"
    if finding.basis == "impacts" and finding.lines:
        return f"bouts of {mode(finding.mode).sign}"
    if finding.basis == "impacts":
        return f"bouts of irregular impacts on channel {finding.channel}, with no lines; dirt and a rub can do the same"
    if finding.matches or finding.basis == "order":
        return f"impacts at {finding.order:.2f} x the shaft speed"
    return mode(finding.mode).sign + ", in the average of the latest recordings" * (finding.basis == "average")
