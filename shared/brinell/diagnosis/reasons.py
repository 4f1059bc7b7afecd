"""The sentences that put envelope findings before an operator."""

from brinell.machine.bearing import Part
from brinell.measure.combs import Comb
from brinell.measure.families import Findings

PART_NAMES: dict[Part, str] = {"inner_race": "inner race", "outer_race": "outer race", "ball": "ball", "cage": "cage"}
LINE_NAMES: dict[Part, str] = {"inner_race": "BPFI", "outer_race": "BPFO", "ball": "2 x BSF", "cage": "FTF"}
_VISIBLE = 4


def signature(findings: Findings, part: Part, channels: tuple[str, ...]) -> str:
    comb = findings.parts[part]
    sidebands = ""
    if comb.sidebands and min(comb.sidebands) >= _VISIBLE:
        sidebands = f", with {'cage' if part == 'ball' else 'shaft'} sidebands"
    lines = _lines(findings, comb, channels)
    return f"{PART_NAMES[part].capitalize()}: impacts at {LINE_NAMES[part]}, {lines}{sidebands}."


def faint(findings: Findings, part: Part) -> str:
    return (
        f"There are faint {PART_NAMES[part]} lines at {findings.parts[part].frequency * findings.bin_hz:.1f} Hz; "
        "healthy bearings can show as much."
    )


def unexplained(findings: Findings, comb: Comb, channels: tuple[str, ...]) -> str:
    if findings.follows_mains(comb):
        cause = "That is twice the mains frequency, so the cause may be electrical."
    elif not findings.shaft or not findings.parts:
        cause = "Their source cannot be told yet."
    elif comb is findings.parts.get("cage"):
        cause = "That is the cage's rate: a damaged ball or cage, or looseness."
    else:
        order = comb.frequency / findings.shaft
        cause = f"That is {order:.2f} x the shaft speed and fits no part: check speed and bearing."
    lines = _lines(findings, comb, channels)
    return f"Strong periodic impacts at {comb.frequency * findings.bin_hz:.1f} Hz: {lines}. {cause}"


def shaft_impacts(findings: Findings, comb: Comb) -> str:
    return (
        f"Impacts at {comb.frequency * findings.bin_hz:.1f} Hz keep step with the shaft: looseness, a tooth, "
        "a blade or a piston, or a bearing line too close to a shaft harmonic to tell."
    )


def _lines(findings: Findings, comb: Comb, channels: tuple[str, ...]) -> str:
    lines = [(n * comb.frequency * findings.bin_hz, r) for n, r in enumerate(comb.ratios, 1) if r >= _VISIBLE or n == 1]
    low, high = (edge * findings.bin_hz / findings.spectra.step for edge in comb.band[1:])
    return (
        f"lines at {', '.join(f'{hz:.1f}' for hz, _ in lines)} Hz stand {', '.join(f'{r:.0f}' for _, r in lines)} "
        f"times above the noise in the {low:,.0f}-{high:,.0f} Hz band of channel {channels[comb.band.channel]}"
    )
