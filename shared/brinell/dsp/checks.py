"""Input checks shared by the public signal functions."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from brinell.errors import InputError, SignalError

MAX_CHANNELS = 32


def as_channels(x: ArrayLike) -> np.ndarray:
    """Return ``x`` as a real ``(channels, samples)`` array, without a copy where it is one already."""
    try:
        array = np.atleast_2d(x)
    except ValueError as error:
        raise InputError("the channels differ in length") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"samples must be real numbers, not {array.dtype}")
    if array.ndim != 2 or not 1 <= len(array) <= MAX_CHANNELS:
        raise InputError(
            f"expected (channels, samples) with 1 to {MAX_CHANNELS} channels, got shape {array.shape}; "
            "transpose the array if its columns are the channels"
        )
    return array


def as_floats(array: np.ndarray, precision: type[np.floating] | None = None) -> np.ndarray:
    """In the one memory layout that the kernels are compiled for. By default float32 stays, and the rest is float64."""
    precision = precision or (np.float32 if array.dtype == np.float32 else np.float64)
    return array if array.dtype == precision and array.flags.carray else np.array(array, precision, order="C")


def as_signal(x: ArrayLike, *, min_samples: int) -> np.ndarray:
    """Return finite float64 channels, ready for a kernel."""
    signal = as_floats(as_channels(x), np.float64)
    check_samples(signal, min_samples)
    return signal


def check_samples(signal: np.ndarray, min_samples: int) -> None:
    if signal.shape[1] < min_samples:
        raise SignalError(f"too few samples: got {signal.shape[1]}, need at least {min_samples}")
    if not np.isfinite(signal).all():
        channel, sample = np.argwhere(~np.isfinite(signal))[0]
        raise SignalError(f"channel {channel + 1} has NaN or infinity at sample {sample + 1}")


def check_count(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
