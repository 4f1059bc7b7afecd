"""What is installed: the version, and the parts that need more than the base."""

from importlib import import_module
from types import ModuleType

from brinell.errors import InputError


def load(module: str, extra: str | None) -> ModuleType:
    """Import one of Brinell's modules, and name the extra if a library that it needs is missing."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise InputError(f"this needs {error.name}; add it with: pip install 'brinell[{extra}]'") from error


def version() -> str:
    return import_module("importlib.metadata").version("brinell")
