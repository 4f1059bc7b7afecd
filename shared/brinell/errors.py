"""Errors that Brinell raises on purpose. Each message names the cause and, where there is one, the cure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Importing pydantic would double the time of `brinell --help`.
    from pydantic import BaseModel, ValidationError


_MOST_COMPLAINTS = 3
_COMPLAINTS = {
    "missing": "it must be given",
    "extra_forbidden": "there is no such setting",
    "string_too_short": "it must have at least {min_length} characters",
    "string_too_long": "it can have at most {max_length} characters",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "greater_than": "it must be above {gt}",
    "greater_than_equal": "it must be at least {ge}",
    "less_than": "it must be below {lt}",
    "less_than_equal": "it can be at most {le}",
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "it must be a number"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "it must be a whole number"),
}
# What a pattern asks for, by a part that only that pattern has.
_PATTERNS = {
    "A-Za-z0-9_.:-": "use up to 64 letters, digits and _ . : - with no spaces, and start with a letter or a digit",
    "[0-9a-f]": "it is not an id that Brinell gave out",
    "[a-z0-9_]": "use small letters, digits and _",
    "x1f": "it must be one line of text",
    "+#": "it must be a topic with no wildcard",
}
_ANY_PATTERN = "it holds a character that is not allowed"


class BrinellError(Exception):
    """The root of all of them."""


class InputError(BrinellError, ValueError):
    """An argument, file, message or setting cannot be used."""


class SignalError(InputError):
    """The samples themselves cannot be analysed: not finite, flat or too few."""


class MisfitError(InputError):
    """A recording does not fit a model: other channels, too low a rate, or no speed."""


class BundleError(InputError):
    """A model bundle is damaged or fails its self-test."""


def explain(error: ValidationError) -> str:
    return explain_all(error.errors(include_url=False, include_input=False))


def explain_all(items: Sequence[Any]) -> str:
    """Put pydantic's first few complaints on one line, without the input, which may be huge or secret."""
    by_place: dict[str, str] = {}
    for item in items[:_MOST_COMPLAINTS]:
        # A value that fits no member of a union has a complaint from each, under that member's name in brackets.
        keys = (str(key)[:60] for key in item["loc"] if key not in ("body", "query") and "[" not in str(key))
        by_place.setdefault(".".join(keys), in_plain_words(item))
    return "; ".join(f"{place}: {text}" if place else text for place, text in by_place.items())


def in_plain_words(complaint: Any) -> str:
    """One of pydantic's, with no jargon and no regular expression."""
    facts = complaint.get("ctx", {})
    if complaint["type"] == "string_pattern_mismatch":
        return next((rule for sign, rule in _PATTERNS.items() if sign in facts["pattern"]), _ANY_PATTERN)
    if complaint["type"] == "string_too_short" and facts["min_length"] == 1:
        return "it cannot be empty"
    if wording := _COMPLAINTS.get(complaint["type"]):
        bounds = {key: f"{value:,.12g}" if isinstance(value, int | float) else value for key, value in facts.items()}
        return wording.format_map(bounds)
    return complaint["msg"].removeprefix("Value error, ").replace("Input should be", "it must be")


def validated[Checked: BaseModel](schema: type[Checked], /, **values: Any) -> Checked:
    from pydantic import ValidationError

    try:
        return schema(**values)
    except ValidationError as error:
        raise InputError(explain(error)) from error
