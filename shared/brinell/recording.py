"""Samples at a known rate, and how they are cut into spans."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from brinell.dsp.checks import as_channels
from brinell.dsp.resample import downsample
from brinell.dsp.spectra import derivative
from brinell.errors import InputError, MisfitError
from brinell.units import VELOCITY_SCALES, judged_unit, parse_unit

MIN_SAMPLE_RATE = 1.0
MAX_SAMPLE_RATE = 1_000_000.0
MAX_RPM = 1_000_000.0
# In °C. What lies beyond is a probe's error code, or in another unit.
COLDEST, HOTTEST = -100, 300
_LARGEST_VALUE = 1e12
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
    load: float | None = None
    """Any one value of the process that the vibration follows, in any unit. A baseline is kept for each range of it."""
    temperature: float | None = None
    """Of the housing, in °C."""

    def __post_init__(self) -> None:
        samples = as_channels(self.samples)
        names = tuple(self.channels) or tuple(str(number + 1) for number in range(len(samples)))
        if len(names) != len(samples):
            raise InputError(f"{len(names)} channel names were given for {len(samples)} channels")
        if not MIN_SAMPLE_RATE <= self.sample_rate <= MAX_SAMPLE_RATE:
            raise InputError(f"the sample rate must be from 1 to 1,000,000 Hz, not {self.sample_rate:g}")
        _check_speed(self.rpm)
        check_process_values(self.load, self.temperature)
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
        if (start, stop) == (0, len(self)):
            return self
        time = self.time and self.time + timedelta(seconds=start / self.sample_rate)
        speed = None if self.speed is None else self.speed[start:stop]
        return replace(self, samples=self.samples[:, start:stop], time=time, speed=speed)

    def as_acceleration(self) -> Recording:
        """Itself, unless it is of velocity."""
        if self.unit not in VELOCITY_SCALES or not len(self):
            return self
        with np.errstate(invalid="ignore"):  # A channel with gaps stays unusable.
            samples = derivative(np.asarray(self.samples, np.float64)) * (self.sample_rate * VELOCITY_SCALES[self.unit])
        return replace(self, samples=samples, unit=judged_unit(self.unit))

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


@dataclass(frozen=True)
class OverallValues:
    """What a sensor sends in place of samples."""

    channels: tuple[str, ...]
    rms: tuple[float | None, ...]
    """Of each channel's acceleration, in ``unit``."""
    velocity_rms: tuple[float | None, ...]
    """In mm/s."""
    unit: str | None = None
    rpm: float | None = None
    time: datetime | None = None
    load: float | None = None
    temperature: float | None = None
    seconds: float = 0
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        values = [value for value in (*self.rms, *self.velocity_rms) if value is not None]
        if not values:
            raise InputError("the message holds none of the RMS values")
        if not all(0 <= value < _LARGEST_VALUE for value in values):
            raise InputError(f"an RMS value must be from 0 to {_LARGEST_VALUE:g}")
        _check_speed(self.rpm)
        check_process_values(self.load, self.temperature)


def _check_speed(rpm: float | None) -> None:
    if rpm is not None and not 0 <= rpm <= MAX_RPM:
        raise InputError(f"the speed must be from 0 to 1,000,000 rpm, not {rpm:g}")


def check_process_values(load: float | None, temperature: float | None) -> None:
    if load is not None and not abs(load) < _LARGEST_VALUE:
        raise InputError(f"the load must be a number below {_LARGEST_VALUE:g}, not {load:g}")
    if temperature is not None and not COLDEST <= temperature <= HOTTEST:
        raise InputError(f"the temperature must be from {COLDEST} to {HOTTEST} °C, not {temperature:g}")


def span_length(sample_rate: float, rpm: float | None, window: int = DEFAULT_WINDOW, least: float = 1) -> int:
    """Samples in a span: whole windows that cover 40 shaft turns and at ``least`` so many seconds, up to a cap."""
    seconds = min(max(least, SPAN_TURNS * 60 / rpm if rpm else 0.0), MAX_SPAN_SECONDS)
    return window * max(1, min(math.ceil(seconds * sample_rate / window), MAX_SPAN_SAMPLES // window))
