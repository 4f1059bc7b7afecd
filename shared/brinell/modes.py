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


_REPLACE = "Confirm with a second measurement, check the lubrication, watch the trend and plan a replacement."
_INSPECT = "Confirm with a second measurement, and inspect the machine."

MODES = {
    "inner_race": Mode("inner race", _REPLACE, "impacts at BPFI", is_bearing=True),
    "outer_race": Mode("outer race", _REPLACE, "impacts at BPFO", is_bearing=True),
    "ball": Mode("ball", _REPLACE, "impacts at 2 x BSF", is_bearing=True),
    "cage": Mode("cage", _REPLACE, "impacts at FTF", is_bearing=True),
    "lubrication": Mode("lubrication", "Check the lubricant, and measure again after renewing it.", is_bearing=True),
    "imbalance": Mode("imbalance", "Look for deposits or lost parts on the rotor, then balance it."),
    "misalignment": Mode("misalignment", "Check the coupling and for a soft foot, then align the shafts."),
    "looseness": Mode("looseness", "Check the bolts, the base and the bearing's fit."),
    "gear": Mode("gear", "Inspect the teeth and the oil."),
    "belt": Mode("belt", "Inspect the belts, their tension and the pulleys."),
    "electrical": Mode("electrical", "Have the motor's current and connections tested."),
    "other": Mode("other", _INSPECT),
}
# What a label stands for when the machine is healthy.
NO_FAULT = "none"
# A fault that only a model's label describes.
OTHER = "other"


def mode(name: str) -> Mode:
    """One that a later release added is still shown, by its name."""
    return MODES.get(name) or Mode(name.replace("_", " "), _INSPECT)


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
