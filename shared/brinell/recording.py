"""Samples at a known rate, and how they are cut into spans."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from brinell.dsp.checks import as_channels
from brinell.dsp.resample import downsample
from brinell.errors import InputError, MisfitError
from brinell.units import parse_unit

MIN_SAMPLE_RATE = 1.0
MAX_SAMPLE_RATE = 1_000_000.0
MAX_RPM = 1_000_000.0
# Sensor clocks differ from their nominal rate by this much without it mattering to a model.
RATE_TOLERANCE = 0.005

DEFAULT_WINDOW = 4096
SPAN_TURNS = 40
MAX_SPAN_SECONDS = 60
MAX_SPAN_SAMPLES = 2**19


@dataclass(frozen=True, eq=False)
class Recording:
    samples: np.ndarray
    """``(channels, samples)``. NaN stands for one that is missing."""
    sample_rate: float
    """In Hz."""
    channels: tuple[str, ...] = ()
    unit: str | None = None
    rpm: float | None = None
    time: datetime | None = None
    """Of the first sample."""
    speed: np.ndarray | None = None
    """In rpm at every sample, where a speed that varies is known."""
    remarks: tuple[str, ...] = ()
    """Sentences on how it came about, such as which columns of a file were left out. A diagnosis repeats them."""

    def __post_init__(self) -> None:
        samples = as_channels(self.samples)
        names = tuple(self.channels) or tuple(str(number + 1) for number in range(len(samples)))
        if len(names) != len(samples):
            raise InputError(f"{len(names)} channel names were given for {len(samples)} channels")
        if not MIN_SAMPLE_RATE <= self.sample_rate <= MAX_SAMPLE_RATE:
            raise InputError(f"the sample rate must be from 1 to 1,000,000 Hz, not {self.sample_rate:g}")
        if self.rpm is not None and not 0 <= self.rpm <= MAX_RPM:
            raise InputError(f"the speed must be from 0 to 1,000,000 rpm, not {self.rpm:g}")
        if self.speed is not None and np.shape(self.speed) != samples.shape[1:]:
            raise InputError("speed needs one value for each sample")
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "channels", names)
        object.__setattr__(self, "unit", parse_unit(self.unit) if self.unit else None)

    def __len__(self) -> int:
        return self.samples.shape[1]

    @property
    def seconds(self) -> float:
        return len(self) / self.sample_rate

    def cut(self, start: int, stop: int) -> Recording:
        time = self.time and self.time + timedelta(seconds=start / self.sample_rate)
        speed = None if self.speed is None else self.speed[start:stop]
        return replace(self, samples=self.samples[:, start:stop], time=time, speed=speed)

    def at_rate(self, sample_rate: float) -> Recording:
        """Downsample. Upsampling is refused, since it cannot bring the missing band back."""
        ratio = sample_rate / self.sample_rate
        if abs(ratio - 1) <= RATE_TOLERANCE:
            return self
        if ratio > 1:
            raise MisfitError(
                f"the recording is at {self.sample_rate:g} Hz, below the {sample_rate:g} Hz that is needed"
            )
        samples = downsample(np.asarray(self.samples, np.float64), ratio) if len(self) else self.samples
        return replace(self, samples=samples, sample_rate=sample_rate, speed=None)


def span_length(sample_rate: float, rpm: float | None, window: int = DEFAULT_WINDOW) -> int:
    """Samples in a span: whole windows that cover 40 shaft turns and at least a second, up to a cap."""
    seconds = min(max(1.0, SPAN_TURNS * 60 / rpm if rpm else 0.0), MAX_SPAN_SECONDS)
    return window * max(1, min(math.ceil(seconds * sample_rate / window), MAX_SPAN_SAMPLES // window))
