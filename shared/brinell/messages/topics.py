"""Names, and the MQTT topics that are made of them."""

import re
from typing import Annotated

from pydantic import StringConstraints

from brinell.errors import InputError

# Of a point, a gateway or a model: safe in a topic, a URL and a file name.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


def check_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{name[:80]!r} cannot be an id: use up to 64 letters, digits and _ . : -")
    return name


def samples_topic(point: str) -> str:
    return f"brinell/v1/points/{point}/samples"


def diagnosis_topic(point: str) -> str:
    return f"brinell/v1/points/{point}/diagnosis"


def alarm_topic(point: str) -> str:
    return f"brinell/v1/points/{point}/alarm"


def status_topic(gateway: str) -> str:
    return f"brinell/v1/gateways/{gateway}/status"
