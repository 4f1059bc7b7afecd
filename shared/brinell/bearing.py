"""Bearing kinematics: how often a defect on each part is struck."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator

from brinell.errors import InputError

Part = Literal["inner_race", "outer_race", "ball", "cage"]
PARTS: tuple[Part, ...] = get_args(Part)
# What a label stands for: a failing part, or "none" for a healthy bearing.
LabelFault = Literal["none", "inner_race", "outer_race", "ball", "cage"]


@dataclass(frozen=True)
class Bearing:
    """Fault frequencies in orders (multiples of the shaft speed), for a turning inner ring."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float

    @classmethod
    def from_geometry(
        cls, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0
    ) -> "Bearing":
        """Diameters are in any one unit, the angle in degrees."""
        if not (3 <= balls <= 500 and balls == int(balls)):
            raise InputError(f"a bearing has a whole number of balls from 3 to 500, not {balls:g}")
        if not 0 < ball_diameter < pitch_diameter <= 1000 * ball_diameter < math.inf:
            raise InputError("the ball diameter must be above 0 and below the pitch diameter, in the same unit")
        if not 0 <= contact_angle <= 90:
            raise InputError(f"the contact angle must be from 0 to 90 degrees, not {contact_angle:g}")
        ratio = ball_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
        return cls(
            bpfo=balls / 2 * (1 - ratio),
            bpfi=balls / 2 * (1 + ratio),
            bsf=pitch_diameter / (2 * ball_diameter) * (1 - ratio**2),
            ftf=(1 - ratio) / 2,
        )

    @classmethod
    def parse(cls, text: str) -> "Bearing":
        """Read ``balls:ball_diameter:pitch_diameter[:contact_angle]``."""
        try:
            balls, ball, pitch, *angle = map(float, text.split(":"))
            (contact_angle,) = angle or [0.0]
        except ValueError:
            raise InputError(
                f"unknown bearing {text!r}: give balls:ball_diameter:pitch_diameter[:contact_angle]"
            ) from None
        return cls.from_geometry(balls, ball, pitch, contact_angle)  # type: ignore[arg-type]

    def order(self, part: Part) -> float:
        """Impacts per shaft turn. A damaged ball strikes both races, so twice per spin."""
        return {"inner_race": self.bpfi, "outer_race": self.bpfo, "ball": 2 * self.bsf, "cage": self.ftf}[part]


def _checked(text: str) -> str:
    Bearing.parse(text)
    return text


# A bearing as users write it, for settings that are stored and shown again.
BearingText = Annotated[str, AfterValidator(_checked)]
