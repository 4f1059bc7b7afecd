"""The one place that sets Numba's options."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache

# Reordering sums lets loops vectorise. Full fastmath would also assume that NaN and infinity never occur.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}
log = logging.getLogger(__name__)


class _Notice(event.Listener):
    """Explains the wait. Loading from the cache raises no such event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("brinell"):
            self.given = True
            log.warning("Compiling signal kernels for this machine. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


class _Cache(FunctionCache):
    """Numba writes without a sync, so a power cut can leave a file that would stop every later start."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception as error:  # Unpickling can raise anything.
            log.warning("A cached kernel in %s is damaged (%r); it is replaced.", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception as error:  # A full disk, or a damaged index that could not be replaced.
            log.warning("Cannot cache a kernel in %s (%r); it is compiled at each start.", self.cache_path, error)


def jit[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that callers can use threads."""
    kernel = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No writable cache folder, as on a read-only root file system.
        kernel._cache = _Cache(function)  # As `cache=True` does, but Numba has no option for the class.
    return kernel
