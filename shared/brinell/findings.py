"""What a diagnosis says is wrong, and what it could not check."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from brinell.modes import ModeName

# An analyst would look again at what is `suspect`, and write up what is `clear`.
Certainty = Literal["suspect", "clear"]
# `watch` is shown, `plan` is an alarm, and `act` is an alarm that notifies again.
Level = Literal["watch", "plan", "act"]
LEVELS: tuple[Level, ...] = get_args(Level)


# What a finding rests on: its lines alone, here or in the point's average; lines at an order that no given bearing has;
# bouts of irregular impacts; weak lines that have outgrown the baseline; or a model.
Basis = Literal["signature", "average", "order", "impacts", "growth", "model"]


class _Fixed(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Line(_Fixed):
    hz: float
    ratio: float
    """Its power over the noise floor's."""


class Lines(_Fixed):
    """A family of lines in a spectrum, and where it stands out most."""

    lines: list[Line] = []
    channel: str | None = None
    band: tuple[float, float] | None = None
    """In Hz, for lines in an envelope: the band that they modulate."""
    sidebands: str | None = None
    """What turns at the rate by which sidebands are spaced, such as `shaft`."""


class Finding(Lines):
    component: str
    mode: ModeName
    certainty: Certainty
    level: Level = "watch"
    """A detector leaves it alone; one rule sets it for all."""
    score: float
    """Comparable between recordings. From 1 up, the lines alone are clear."""
    basis: Basis = "signature"
    order: float | None = None
    """Of its first line, in multiples of the shaft speed."""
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


def highest(*levels: Level) -> Level:
    return max(levels, key=LEVELS.index)
