"""Options by the names that each interface gives them.

Messages name an option as Python does, in backticks: "give it as `sample_rate`".
"""

import re
from collections.abc import Callable

Wording = Callable[[str], str]
"""From an option's name in Python to its name in one interface."""

_OPTION = re.compile("`(sample_rate|channels|unit|scale|tachometer|axes)`")


def worded(message: str, wording: Wording) -> str:
    return _OPTION.sub(lambda found: wording(found[1]), message)


def as_flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def as_manifest_column(option: str) -> str:
    return f"the manifest's {option} column"


def as_parameter(option: str) -> str:
    return f"the {option} parameter"


def as_form_field(option: str) -> str:
    return f"the {option.replace('_', ' ').capitalize()} field"
