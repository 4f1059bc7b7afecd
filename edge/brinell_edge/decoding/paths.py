"""Places in a JSON payload.

`data.axes.0` walks down; `*` takes every item of a list, or every row of an object whose keys count up. `a | b` is the
first of the two that is there, and a path that ends in `?` may be missing.
"""

import math
import re
from typing import Any

from brinell.errors import InputError


class _MissingError(InputError):
    pass


def value_at(document: Any, path: str) -> Any:
    *earlier, last = (choice.strip() for choice in path.removesuffix("?").split("|"))
    for choice in earlier:
        try:
            return _walk(document, choice, path)
        except _MissingError:
            continue
    try:
        return _walk(document, last, path)
    except _MissingError:
        if path.endswith("?"):
            return None
        raise


def number_at(document: Any, setting: float | str) -> float:
    """The setting itself, or what it points at. Some sensors send numbers as text, such as "3200Hz" or "100%"."""
    value = value_at(document, setting) if isinstance(setting, str) else setting
    found = re.fullmatch(r"(-?[\d.]+(?:e[-+]?\d+)?) ?(?:%|hz|rpm)?", str(value)[:400].strip(), re.I)
    try:
        if found and math.isfinite(number := float(found[1])):
            return number
    except ValueError:
        pass
    raise InputError(f"{setting or 'the payload'} is {str(value)[:40]!r}, not a number")


def number_or_none(document: Any, path: str | None) -> float | None:
    is_absent = not path or (path.endswith("?") and value_at(document, path) is None)
    return None if is_absent else number_at(document, path or "")


def _walk(node: Any, path: str, whole: str) -> Any:
    if not path:
        return node
    key, _, rest = path.partition(".")
    try:
        if key == "*":
            return [_walk(item, rest, whole) for item in _rows(node)]
        return _walk(node[int(key)] if isinstance(node, list) else node[key], rest, whole)
    except InputError:
        raise
    except KeyError, IndexError, TypeError, ValueError:
        there = f"; beside it are {', '.join(list(node)[:8])[:200]}" if isinstance(node, dict) else ""
        raise _MissingError(f"the message has nothing at {whole}{there}") from None


def _rows(node: Any) -> list[Any]:
    if isinstance(node, list):
        return node
    if not isinstance(node, dict):
        raise TypeError
    numbers = sorted(map(int, node))
    if numbers and (missing := numbers[-1] - numbers[0] + 1 - len(numbers)):
        raise InputError(f"{missing} of the message's rows are missing, and samples across a gap are never joined")
    return [node[key] for key in sorted(node, key=int)]
