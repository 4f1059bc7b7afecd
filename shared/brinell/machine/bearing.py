"""Bearing kinematics: how often a defect on each part is struck."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from brinell.errors import InputError

Part = Literal["inner_race", "outer_race", "ball", "cage"]
PARTS: tuple[Part, ...] = get_args(Part)

# Name: geometry and its source. Makers build one size with different insides, so prefer your maker's figures.
CATALOGUE = {
    "6203": ("8:0.2656:1.122", "SKF 6203-2RS JEM, Case Western Reserve University Bearing Data Center"),
    "6205": ("9:0.3126:1.537", "SKF 6205-2RS JEM, Case Western Reserve University Bearing Data Center"),
    "NICE": ("8:0.235:1.245", "Test rig of the MFPT fault data sets (Bechhoefer)"),
    "UER204": ("8:7.92:34.55", "LDK UER204, XJTU-SY bearing data sets (Wang, Lei, Li and Li, 2020)"),
    "ZA2115": ("16:0.331:2.815:15.17", "Rexnord ZA-2115, IMS bearing data (Qiu, Lee, Lin and Yu, 2006)"),
}
# A BSF that is this many times the spin which BPFO and BPFI imply was doubled. The true spin is the implied one times
# the cosine of the contact angle, so this holds up to 45 degrees.
_DOUBLED = (1.4, 2.8)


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
    def from_orders(cls, bpfo: float, bpfi: float, bsf: float | None = None, ftf: float | None = None) -> "Bearing":
        """From a maker's table. BSF and FTF follow from the other two if the contact angle is 0.

        Some tables print twice the ball's spin as BSF. BPFO and BPFI tell which was meant.
        """
        if not 1 < bpfo < bpfi < 500:
            raise InputError("bpfo and bpfi are orders (multiples of the shaft speed, not Hz), with 1 < bpfo < bpfi")
        ratio = (bpfi - bpfo) / (bpfi + bpfo)
        spin = (1 - ratio**2) / (2 * ratio)
        if bsf is None:
            bsf = spin
        elif _DOUBLED[0] < bsf / spin < _DOUBLED[1]:
            bsf /= 2
        ftf = (1 - ratio) / 2 if ftf is None else ftf
        if not (0.1 < ftf < 0.5 and 0.2 < bsf < 500):
            raise InputError("ftf must be an order from 0.1 to 0.5, and bsf one from 0.2 to 500")
        return cls(bpfo, bpfi, bsf, ftf)

    @classmethod
    @lru_cache(maxsize=1024)
    def parse(cls, text: str) -> "Bearing":
        """Read a catalogue name, a geometry such as ``9:7.94:39.04``, or orders such as ``bpfo=3.58,bpfi=5.42``."""
        # Seals, shields and clearance do not change the geometry.
        named = re.fullmatch(r"(?:SKF)? ?(\d{4})(?:[-/ A-Z][-/ \w]*)?|(.*)", text.strip().upper(), re.DOTALL)
        name = (named[1] or named[2].replace("-", "")) if named else ""
        plain = CATALOGUE[name][0] if name in CATALOGUE else text
        try:
            if "=" in plain:
                pairs = (pair.split("=") for pair in re.split("[,;]", plain.casefold()))
                return cls.from_orders(**{key.strip(): float(value) for key, value in pairs})
            return cls.from_geometry(*map(float, plain.split(":")))  # type: ignore[arg-type]
        except InputError:
            raise
        except (ValueError, TypeError):
            raise InputError(
                f"unknown bearing {text!r}: give balls:ball_diameter:pitch_diameter[:contact_angle], orders as "
                f"bpfo=3.58,bpfi=5.42[,bsf=2.36,ftf=0.40], or one of {', '.join(CATALOGUE)}"
            ) from None

    def order(self, part: Part) -> float:
        """Impacts per shaft turn. A damaged ball strikes both races, so twice per spin."""
        return {"inner_race": self.bpfi, "outer_race": self.bpfo, "ball": 2 * self.bsf, "cage": self.ftf}[part]

    @property
    def impact_orders(self) -> list[float]:
        """Of the races and the ball. The cage turns slower than the shaft."""
        return [self.order(part) for part in PARTS if part != "cage"]


def _checked(text: str) -> str:
    Bearing.parse(text)
    return text


# A bearing as users write it, for settings that are stored and shown again.
BearingText = Annotated[str, Field(max_length=200), AfterValidator(_checked)]
