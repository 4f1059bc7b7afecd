"""Rolling-bearing diagnosis. Arrays are ``(channels, samples)``; a 1-D array is one channel."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `brinell --help` does not wait for Numba and ONNX Runtime.
_HOMES = {
    "Baseline": "brinell.baseline.ranges",
    "Bearing": "brinell.machine.bearing",
    "BrinellError": "brinell.errors",
    "Machine": "brinell.machine.train",
    "Nameplate": "brinell.machine.nameplate",
    "Recording": "brinell.recording",
    "diagnose": "brinell.diagnosis.verdict",
    "fmd": "brinell.dsp.fmd",
    "load_bearings": "brinell.files.bearings",
    "load_model": "brinell.models.runtime",
    "mmde": "brinell.dsp.mmde",
    "mvmd": "brinell.dsp.mvmd",
    "open_recording": "brinell.files.read",
    "read_machine": "brinell.files.machine",
    "read_recording": "brinell.files.read",
    "reconstruct": "brinell.dsp.reconstruction",
    "sample_entropy": "brinell.dsp.sample_entropy",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'brinell' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
