"""The MQTT topics of points and gateways."""

import re

from brinell.errors import InputError
from brinell.fields import NAME_PATTERN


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
