"""The one list of the ways to fail. Baselines, readings, alarms, labels and pages go by these names."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, StringConstraints, WithJsonSchema


@dataclass(frozen=True)
class Mode:
    title: str
    """As it stands in a sentence."""
    advice: str
    sign: str = ""
    """What its detector looks for."""
    is_bearing: bool = False
    is_velocity: bool = False
    """Its size is in mm/s, and not in the recording's unit."""


_REPLACE = "Confirm with a second measurement, check the lubrication, watch the trend and plan a replacement."
_INSPECT = "Confirm with a second measurement, and inspect the machine."

MODES = {
    "inner_race": Mode("inner race", _REPLACE, "impacts at BPFI", is_bearing=True),
    "outer_race": Mode("outer race", _REPLACE, "impacts at BPFO", is_bearing=True),
    "ball": Mode("ball", _REPLACE, "impacts at 2 x BSF", is_bearing=True),
    "cage": Mode("cage", _REPLACE, "impacts at FTF", is_bearing=True),
    "lubrication": Mode(
        "lubrication",
        "Add the right lubricant, grease or oil, slowly, and measure again: the hiss should fall within minutes. "
        "If it does not, or is back within days, plan a new bearing.",
        is_bearing=True,
    ),
    "imbalance": Mode(
        "imbalance", "Clean the rotor and look for lost or bent parts, then balance it.", is_velocity=True
    ),
    "misalignment": Mode(
        "misalignment",
        "Inspect the coupling, correct any soft foot or pipe strain, then align the shafts warm.",
        is_velocity=True,
    ),
    "looseness": Mode(
        "looseness",
        "Tighten the feet and the housing, look for cracks in the base, and measure the bearing's play and fit.",
        is_velocity=True,
    ),
    "gear": Mode("gear", "Inspect that wheel's teeth and their contact, and look for metal in the oil."),
    "belt": Mode(
        "belt",
        "Look for cracks and flat spots, replace the belts as a set, and check the tension and the pulleys.",
        is_velocity=True,
    ),
    "electrical": Mode(
        "electrical",
        "Have the connections, the balance of the phases and the current's spectrum tested, and check for a soft foot.",
        is_velocity=True,
    ),
    "other": Mode("other", _INSPECT),
}
# What a label stands for when the machine is healthy.
NO_FAULT = "none"
# A fault that only a model's label describes.
OTHER = "other"
# No mode, but its velocity is trended as a mode's size is.
VANE_PASS = "vane_pass"


def mode(name: str) -> Mode:
    """One that a later release added is still shown, by its name."""
    return MODES.get(name) or Mode(name.replace("_", " "), _INSPECT)


def is_sized_in_velocity(name: str) -> bool:
    return name == VANE_PASS or mode(name).is_velocity


def implied_fault(label: str) -> str | None:
    """What a label such as "Outer race" or "healthy" stands for by its name alone."""
    name = re.sub("[ -]", "_", label.casefold())
    return NO_FAULT if name in ("healthy", "normal") else name if name in MODES else None


def _known(name: str) -> str:
    if name != NO_FAULT and name not in MODES:
        raise ValueError(f"it must be {NO_FAULT}, or one of {', '.join(MODES)}")
    return name


# In what is stored or sent: any name, so that a reader can take a mode that it does not know.
ModeName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
# In what a user gives: a mode that is known, or `none`.
LabelFault = Annotated[str, AfterValidator(_known), WithJsonSchema({"type": "string", "enum": [NO_FAULT, *MODES]})]
