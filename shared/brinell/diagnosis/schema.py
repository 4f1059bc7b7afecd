"""The diagnosis: one object for Python, the command line, REST and MQTT."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from brinell.machine.bearing import Part

State = Literal["normal", "fault", "unfamiliar", "inconclusive", "stopped", "bad_signal"]
Zone = Literal["A", "B", "C", "D"]
WORST_FIRST: tuple[State, ...] = ("fault", "unfamiliar", "bad_signal", "inconclusive", "normal", "stopped")


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class WindowLabel(_Finite):
    start: float
    """Seconds into the recording."""
    label: str
    confidence: float


class Indicators(_Finite):
    """Of one channel, with its mean removed. RMS and peak are in the recording's unit."""

    channel: str
    rms: float
    peak: float
    crest_factor: float
    kurtosis: float
    velocity_rms: float | None = None
    """In mm/s over 10 to 1,000 Hz; null if the unit is unknown."""
    iso_zone: Zone | None = None
    """Where the velocity is only a lower bound, it is C, D or null."""


class ModelName(BaseModel):
    name: str
    version: int


class BaselineStatus(_Finite):
    recordings: int
    needed: int
    """It is still learning while `recordings` is below this."""
    change: float | None = None
    """The largest change in any band, in dB; null while learning."""
    departed: bool = False
    rms: float | None = None
    """The usual RMS of the strongest channel."""


class Diagnosis(_Finite):
    id: str | None = None
    time: AwareDatetime | None = None
    point: str | None = None
    rpm: float | None = None
    state: State
    fault: Part | None = None
    faults: list[Part] = []
    label: str | None = None
    confidence: float | None = None
    windows: list[WindowLabel] = []
    scores: dict[Part, float] = {}
    """Envelope evidence for each part. From 1 up it is a clear signature."""
    reasons: list[str] = []
    indicators: list[Indicators] = []
    model: ModelName | None = None
    unit: str | None = None
    seconds: float = 0
    stretch: tuple[float, float] | None = None
    """Of a long recording: the seconds from and to which the verdict's evidence lies."""
    impact_hz: float | None = None
    """The rate of strong periodic impacts that no part accounts for."""
    baseline: BaselineStatus | None = None

    @property
    def iso_zone(self) -> Zone | None:
        """The worst channel's."""
        return max((channel.iso_zone for channel in self.indicators if channel.iso_zone), default=None)

    @property
    def rank(self) -> tuple[int, float]:
        """Sorts the worst first."""
        return WORST_FIRST.index(self.state), -max(self.scores.values(), default=0)

    def worst(self, indicator: Literal["rms", "peak", "kurtosis", "velocity_rms"]) -> float | None:
        """The highest among the channels."""
        values = (getattr(channel, indicator) for channel in self.indicators)
        return max((value for value in values if value is not None), default=None)
