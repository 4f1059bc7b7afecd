"""Errors that Brinell raises on purpose. Each message names the cause and, where there is one, the cure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Importing pydantic would double the time of `brinell --help`.
    from pydantic import BaseModel, ValidationError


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
    complaints = []
    for item in items[:3]:
        place = ".".join(str(key)[:60] for key in item["loc"] if key != "body")
        text = item["msg"].removeprefix("Value error, ")
        complaints.append(f"{place}: {text}" if place else text)
    return "; ".join(complaints)


def validated[Checked: BaseModel](schema: type[Checked], /, **values: Any) -> Checked:
    from pydantic import ValidationError

    try:
        return schema(**values)
    except ValidationError as error:
        raise InputError(explain(error)) from error
