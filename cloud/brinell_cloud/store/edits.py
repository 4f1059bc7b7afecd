"""What two people's edits of one thing need: no undoing of each other's, and a record of what changed."""

import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, JsonValue

from brinell_cloud.errors import ConflictError

Values = Mapping[str, JsonValue]
Seen = Annotated[
    dict[str, JsonValue],
    Field(max_length=50, description="Fields as the caller last saw them. If one has changed since, nothing is saved."),
]


def require_unchanged(present: Values, was: Values, wanted: Values) -> None:
    for name, now in present.items():
        if name in was and not _is_same(was[name], now) and not _is_same(wanted.get(name, was[name]), now):
            value = "" if isinstance(now, dict) else f" to {'nothing' if now is None else now}"
            raise ConflictError(
                f"{name}: someone has changed it{value} since you last saw it; reload, and decide again"
            )


def difference(before: Values, after: Values) -> dict[str, JsonValue]:
    """For the audit trail: the new values, and the old ones under `before`. Empty if nothing has changed."""
    changed = {name: value for name, value in after.items() if before.get(name) != value}
    return changed | {"before": {name: before.get(name) for name in changed}} if changed else {}


def _is_same(shown: JsonValue, stored: JsonValue) -> bool:
    """A form shows a number to twelve digits."""
    if isinstance(shown, int | float) and isinstance(stored, float):
        return math.isclose(shown, stored)
    if isinstance(shown, list) and isinstance(stored, list):
        return len(shown) == len(stored) and all(map(_is_same, shown, stored, strict=True))
    return shown == stored
