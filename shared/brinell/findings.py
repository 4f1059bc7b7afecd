"""What a diagnosis says is wrong, and what it could not check."""

from typing import Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict

from brinell.modes import ModeName

# An analyst would look again at what is `suspect`, and write up what is `clear`.
Certainty = Literal["suspect", "clear"]
# `watch` is shown, `plan` is an alarm, and `act` is an alarm that notifies again.
Level = Literal["watch", "plan", "act"]
LEVELS: tuple[Level, ...] = get_args(Level)


# What a finding rests on: its lines alone, here or in the point's average; lines at an order that no given bearing has;
# bouts of irregular impacts; lines or a floor that have outgrown the baseline; lines that have faded into a
# rising floor; or a model.
Basis = Literal["signature", "average", "order", "impacts", "growth", "floor", "model"]
# Of a bearing's decay: lines in the envelope alone, with sidebands, in the plain spectrum too, and fading.
Stage = Literal[1, 2, 3, 4]
# Trouble that has no mode: a departure from the baseline or impacts with no name; the same departure in a sensor's
# own RMS values; and overall values past a limit.
Topic = Literal["change", "level", "velocity", "acceleration", "temperature"]


class _Fixed(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Line(_Fixed):
    hz: float
    ratio: float
    """Its power over the noise floor's."""
    velocity: float | None = None
    """In mm/s RMS, of a line in the plain spectrum."""


class Mark(_Fixed):
    """A tone that the machine's description names. Every healthy machine has such."""

    name: str
    shaft: str
    hz: float
    velocity: float | None = None
    """In mm/s RMS, with its harmonics."""
    growth: float | None = None
    """As a multiple of the usual, if it has grown."""
    is_loud: bool = False
    """At a level that matters."""


class Doubt(_Fixed):
    cause: str
    """What else would look the same."""
    check: str
    """What settles it."""


class Lines(_Fixed):
    """A family of lines in a spectrum, and where it stands out most."""

    lines: list[Line] = []
    channel: str | None = None
    band: tuple[float, float] | None = None
    """In Hz, for lines in an envelope: the band that they modulate."""
    sidebands: str | None = None
    """What turns at the rate by which sidebands are spaced, such as `shaft`."""


class TimeToAct(_Fixed):
    """When it will reach `act`, if it goes on growing as it has. That is no promise of a life."""

    earliest: AwareDatetime
    latest: AwareDatetime
    chance: float
    """Of the truth lying between the two."""


class Trend(_Fixed):
    since: AwareDatetime
    per_day: float | None = None
    """How much its size now grows in a day. Null unless it grows steadily."""
    act: TimeToAct | None = None


class Trouble(_Fixed):
    """How urgent something is. A detector gives the size; one rule sets the rest for all."""

    level: Level = "watch"
    grounds: str | None = None
    """What raised its level."""
    size: float | None = None
    unit: str | None = None
    limit: float | None = None
    """The size at which it is `act`."""
    weight: float = 1
    """How many recordings this one counts as, of the three that open an alarm."""
    trend: Trend | None = None
    """Where the point has a history."""


class Concern(Trouble):
    about: Topic
    reason: str
    is_knock: bool = False
    """A few lone impacts, as somebody at work makes. They must go on for hours to count."""
    has_impacts: bool = False
    """Something new strikes, so a finding of tones alone does not account for it."""


class Finding(Lines, Trouble):
    component: str
    mode: ModeName
    certainty: Certainty
    score: float
    """Comparable between recordings. From 1 up, the lines alone are clear."""
    basis: Basis = "signature"
    stage: Stage | None = None
    order: float | None = None
    """The rate at which it repeats, in multiples of the shaft speed."""
    pattern: str | None = None
    """Which of its mode's signs it shows."""
    growth: float | None = None
    """As a multiple of the usual, where it rests on that."""
    label: str | None = None
    """The model's, where it rests on a model."""
    doubts: list[Doubt] = []
    strongest_at: str | None = None
    """Another point of the machine that hears the same fault best, and has its alarm."""
    rivals: list[str] = []
    """Other components that its lines fit as well."""
    matches: list[str] = []
    """The catalogue's bearings that have that part at that order, if no given bearing does."""

    @property
    def gravity(self) -> tuple[int, bool, float]:
        return LEVELS.index(self.level), self.certainty == "clear", self.score


class Unchecked(_Fixed):
    check: str
    """A detector's name, or `severity`, `model`, `axes` or `tachometer`."""
    why: str
    modes: list[ModeName] = []
    """Those that it would have ruled out."""


def is_above(level: Level, other: Level) -> bool:
    return LEVELS.index(level) > LEVELS.index(other)


def one_up(level: Level) -> Level:
    return LEVELS[min(LEVELS.index(level) + 1, len(LEVELS) - 1)]


def highest(*levels: Level) -> Level:
    return max(levels, key=LEVELS.index)
