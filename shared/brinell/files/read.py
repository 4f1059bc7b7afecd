"""The one reader behind the command line, manifests and uploads."""

from importlib import import_module
from os import PathLike
from pathlib import Path

import numpy as np

from brinell.errors import InputError
from brinell.files.contents import ChannelChoice, Column, Contents, channel_list, find_channel, listing
from brinell.recording import Recording

# A format's module, and the library behind it, load only when a file needs them.
_READERS = {".mat": ("arrays", "read_mat"), ".npz": ("arrays", "read_npz")}
_TEXT = ("text", "read_text")


def read_recording(
    path: str | PathLike[str],
    sample_rate: float | None = None,
    channels: ChannelChoice | None = None,
    unit: str | None = None,
) -> Recording:
    """Read a file. Arguments override what it says; the rate is never guessed.

    ``channels`` takes names, the ends of names or 1-based column numbers.
    """
    path = Path(path)
    try:
        contents = _read_contents(path)
        columns = _choose(contents.columns, channels)
        sample_rate = contents.sample_rate if sample_rate is None else sample_rate
        if sample_rate is None:
            raise InputError("the file does not state its sample rate; give it with --sample-rate")
        samples = np.array([column.values for column in columns], np.float64)
        names = tuple(column.name for column in columns)
        return Recording(samples, sample_rate, names, unit or contents.unit, contents.rpm)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _read_contents(path: Path) -> Contents:
    if not path.is_file():
        raise InputError(f"there is no such file in {path.parent}")
    module, function = _READERS.get(path.suffix.casefold(), _TEXT)
    try:
        return getattr(import_module(f"brinell.files.{module}"), function)(path)
    except InputError:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise InputError(f"the file is damaged or not what its name says: {error}") from error


def _choose(columns: list[Column], channels: ChannelChoice | None) -> list[Column]:
    if not columns:
        raise InputError("the file holds no series of numbers")
    if channels and (wanted := channel_list(channels)):
        columns = [columns[find_channel([column.name for column in columns], name)] for name in wanted]
    if len({len(column.values) for column in columns}) > 1:
        raise InputError(
            f"the channels {listing([c.name for c in columns])} differ in length; choose with --channels"
        )
    return columns
