"""`machine.toml`."""

from os import PathLike
from pathlib import Path

from brinell.files.toml import read_toml
from brinell.machine.train import Machine


def read_machine(path: str | PathLike[str]) -> Machine:
    """The description of a machine's shafts and what they carry."""
    return read_toml(Path(path), Machine)
