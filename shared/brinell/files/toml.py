"""Settings in a TOML file, with complaints that name the line."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from brinell.errors import InputError, in_plain_words
from brinell.files.dialect import decode


def read_toml[Checked: BaseModel](path: Path, schema: type[Checked]) -> Checked:
    """Validators get the file's folder as their context."""
    try:
        text = decode(path.read_bytes())[0].replace("\r\n", "\n").replace("\r", "\n")
        return schema.model_validate(tomllib.loads(text), context=path.absolute().parent)
    except ValidationError as error:
        lines = [_complaint(path, text, item["loc"], in_plain_words(item)) for item in error.errors()[:10]]
        raise InputError("\n".join(lines)) from error
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def _complaint(path: Path, text: str, place: tuple[int | str, ...], message: str) -> str:
    if not place:
        return f"{path}: {message}"
    return f"{path} line {_line_of(text, place)}: {'.'.join(map(str, place))}: {message}"


def _line_of(text: str, place: tuple[int | str, ...]) -> int:
    """`tomllib` keeps no positions, so find the shortest start of the file in which the setting is present."""
    lines, best, best_depth, last_whole = text.split("\n"), 1, 0, 0
    hints = [str(key) for key in place if isinstance(key, str)]
    for count, line in enumerate(lines, 1):
        if last_whole == count - 1 and not any(hint in line for hint in hints):
            last_whole = count
            continue
        try:
            node: Any = tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:  # Inside a value that spans lines.
            continue
        depth = 0
        for key in place:
            try:
                node, depth = node[key], depth + 1
            except KeyError, IndexError, TypeError:
                break
        if depth > best_depth:
            best, best_depth = last_whole + 1, depth
        last_whole = count
    return best
