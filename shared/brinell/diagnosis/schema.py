"""The diagnosis: one object for Python, the command line, REST and MQTT."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from brinell.findings import LEVELS, Concern, Finding, Level, Mark, Topic, Unchecked, highest
from brinell.machine.bearing import PARTS
from brinell.machine.place import Direction
from brinell.machine.zones import Zone
from brinell.modes import VANE_PASS, ModeName, mode

State = Literal["normal", "fault", "suspect", "unfamiliar", "inconclusive", "stopped", "bad_signal"]
WORST_FIRST: tuple[State, ...] = ("fault", "suspect", "unfamiliar", "bad_signal", "inconclusive", "normal", "stopped")
# The states that ask someone to look at the machine.
FLAGGED: tuple[State, ...] = ("fault", "suspect", "unfamiliar")


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class WindowLabel(_Finite):
    start: float
    """Seconds into the recording."""
    label: str
    confidence: float


class Indicators(_Finite):
    """Of one channel, with its mean removed. RMS and peak are in the recording's unit.

    The first four are null only for a sensor that sends RMS values and no samples.
    """

    channel: str
    direction: Direction | None = None
    rms: float | None = None
    peak: float | None = None
    crest_factor: float | None = None
    kurtosis: float | None = None
    velocity_rms: float | None = None
    """In mm/s over 10 to 1,000 Hz; null if the unit is unknown."""
    iso_zone: Zone | None = None
    """Where the velocity is only a lower bound, it is C, D or null."""
    orders: list[float] = []
    """Velocity in mm/s RMS at once, twice and three times the shaft speed, as far as they could be measured."""


class ModelName(BaseModel):
    name: str
    version: int


class BaselineStatus(_Finite):
    recordings: int
    needed: int
    """It gives no verdict while `recordings` is below this."""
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
    load: float | None = None
    temperature: float | None = None
    state: State
    fault: ModeName | None = None
    faults: list[ModeName] = []
    """The modes of the clear findings, gravest first."""
    findings: list[Finding] = []
    """Gravest first."""
    concerns: list[Concern] = []
    """Trouble that has no mode."""
    unchecked: list[Unchecked] = []
    label: str | None = None
    confidence: float | None = None
    windows: list[WindowLabel] = []
    scores: dict[ModeName, float] = {}
    """The evidence for each mode that was tested. From 1 up it is a clear signature."""
    reasons: list[str] = []
    indicators: list[Indicators] = []
    marks: list[Mark] = []
    """The tones of the described vanes, meshes, belts and supply."""
    model: ModelName | None = None
    unit: str | None = None
    seconds: float = 0
    stretch: tuple[float, float] | None = None
    """Of a long recording: the seconds from and to which the verdict's evidence lies."""
    evidence_age: float | None = None
    """In a stream in which nothing has moved: the detectors' lines and scores are up to so many seconds old."""
    impact_hz: float | None = None
    """The rate of strong periodic impacts that no part accounts for."""
    baseline: BaselineStatus | None = None

    @property
    def iso_zone(self) -> Zone | None:
        """The worst channel's."""
        return max((channel.iso_zone for channel in self.indicators if channel.iso_zone), default=None)

    @property
    def level(self) -> Level | None:
        """The highest among its findings and concerns."""
        levels = [trouble.level for trouble in (*self.findings, *self.concerns)]
        return highest(*levels) if levels else None

    @property
    def concerns_of_their_own(self) -> list[Concern]:
        """Those that no finding accounts for."""
        accounted_for = ["change"] * bool(self.findings) + ["velocity"] * self.is_shaken
        return [concern for concern in self.concerns if concern.about not in accounted_for]

    @property
    def sizes(self) -> dict[str, float]:
        """What is trended: the largest finding of each mode, and the strongest vane pass."""
        sized = [(finding.mode, finding.size or 0) for finding in self.findings]
        sized += [(mark.name, mark.velocity or 0) for mark in self.marks if mark.name == VANE_PASS]
        return {name: size for name, size in sorted(sized, key=lambda item: item[1]) if size}

    @property
    def is_damaged(self) -> bool:
        """A fault of a bearing's part is clear."""
        return any(fault in PARTS for fault in self.faults)

    @property
    def is_shaken(self) -> bool:
        """A fault is clear that accounts for a high velocity."""
        return any(mode(fault).is_velocity for fault in self.faults)

    @property
    def is_judged(self) -> bool:
        """The machine ran, and the sensor heard it."""
        return self.state not in ("stopped", "bad_signal") and (self.state != "inconclusive" or bool(self.indicators))

    @property
    def is_of_values(self) -> bool:
        """The sensor sent RMS values, and no samples."""
        return bool(self.indicators) and self.indicators[0].kurtosis is None

    @property
    def is_unchanged(self) -> bool:
        """It was held against a complete baseline, and matches it."""
        return bool(self.baseline and self.baseline.change is not None and not self.is_changed)

    @property
    def is_changed(self) -> bool:
        """It has departed from the baseline, or is struck by something that has no name."""
        return self.impact_hz is not None or bool(self.baseline and self.baseline.departed)

    @property
    def rank(self) -> tuple[int, int, float]:
        """Sorts the worst first."""
        urgency = LEVELS.index(self.level or "watch")
        return WORST_FIRST.index(self.state), -urgency, -max(self.scores.values(), default=0)

    def concern(self, about: Topic) -> Concern | None:
        return next((concern for concern in self.concerns if concern.about == about), None)

    def worst(self, indicator: Literal["rms", "peak", "kurtosis", "velocity_rms"]) -> float | None:
        """The highest among the channels."""
        values = (getattr(channel, indicator) for channel in self.indicators)
        return max((value for value in values if value is not None), default=None)


def faults_among(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.mode for finding in findings if finding.certainty == "clear"))
