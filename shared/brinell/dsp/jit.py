"""The one place that sets Numba's options."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. Full fastmath would also assume that NaN and infinity never occur.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


class _Notice(event.Listener):
    """Explains the wait. Loading from the cache raises no such event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("brinell"):
            self.given = True
            logging.getLogger(__name__).warning("Compiling signal kernels for this machine. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def jit(function: Kernel) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that callers can use threads."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No writable cache folder, as on a read-only root file system.
        return numba.njit(**_OPTIONS)(function)
