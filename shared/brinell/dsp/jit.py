"""The one place that sets Numba's options."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. Full fastmath would also assume that NaN and infinity never occur.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def jit(function: Kernel) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that callers can use threads."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No writable cache folder, as on a read-only root file system.
        return numba.njit(**_OPTIONS)(function)
