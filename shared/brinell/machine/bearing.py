"""Bearing kinematics: how often a defect on each part is struck, from a bearing as users write it."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from brinell.errors import InputError
from brinell.machine.catalogue import PUBLISHED, look_up

Part = Literal["inner_race", "outer_race", "ball", "cage"]
PARTS: tuple[Part, ...] = get_args(Part)
# The cage is not struck, and turns slower than the shaft.
STRUCK_PARTS: tuple[Part, ...] = ("inner_race", "outer_race", "ball")

# Makers' figures that agree within this share are one variant: slip moves the lines further than that.
_SAME_FIGURES = 0.01
# A name that carries its figures, as in `NU210 (bpfo=6.8,bpfi=9.2)`. Bars stand between those of several makers.
_NAMED = re.compile(r"(?P<name>[^:=]*[^:= ]) *\((?P<figures>[^()]*[:=][^()]*)\)")
_LONGEST_TEXT = 200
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
    ) -> Bearing:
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
    def from_orders(cls, bpfo: float, bpfi: float, bsf: float | None = None, ftf: float | None = None) -> Bearing:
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
    def parse(cls, text: str) -> Bearing:
        """Read a catalogue name, a geometry such as ``9:7.94:39.04``, or orders such as ``bpfo=3.58,bpfi=5.42``.

        Of a name that stands for several `variants`, this is the first.
        """
        if not (bearing := known_figures(text)):
            raise InputError(f"only the size of bearing {text!r} is known; here it takes its geometry or its orders")
        return bearing

    def order(self, part: Part) -> float:
        """Impacts per shaft turn. A damaged ball strikes both races, so twice per spin."""
        return {"inner_race": self.bpfi, "outer_race": self.bpfo, "ball": 2 * self.bsf, "cage": self.ftf}[part]

    @property
    def impact_orders(self) -> list[float]:
        return [self.order(part) for part in STRUCK_PARTS]

    @property
    def as_text(self) -> str:
        return f"bpfo={self.bpfo:.5g},bpfi={self.bpfi:.5g},bsf={self.bsf:.5g},ftf={self.ftf:.4g}"

    def is_like(self, other: Bearing) -> bool:
        pairs = zip(self.impact_orders, other.impact_orders, strict=True)
        return all(abs(own / others - 1) < _SAME_FIGURES for own, others in pairs)


def variants(text: str) -> tuple[Bearing, ...]:
    """All that a bearing so written may be, as makers build one size differently. None if only its size is known."""
    return _distinct(_figures_of(text))


def known_figures(text: str | None) -> Bearing | None:
    """For a model, which takes one bearing."""
    return next(iter(variants(text)), None) if text else None


def title(text: str) -> str:
    """Without the figures that a name carries."""
    return named["name"] if (named := _NAMED.fullmatch(text.strip())) else text


def is_derived(text: str) -> bool:
    return not _has_figures(text) and all(entry.origin == "derived" for entry in look_up(text))


def portable(text: str | None) -> str | None:
    """As every release reads it, with no catalogue beyond the published names."""
    is_plain = text and _has_figures(text) and title(text) == text
    if is_plain or any(text == entry.designation for entry in PUBLISHED):
        return text
    return bearing.as_text if (bearing := known_figures(text)) else None


def _has_figures(text: str) -> bool:
    return ":" in text or "=" in text


def _figures_of(text: str) -> tuple[str, ...]:
    if named := _NAMED.fullmatch(text.strip()):
        return tuple(named["figures"].split("|"))
    if _has_figures(text):
        return (text,)
    if not (known := look_up(text)):
        raise _unknown(text)
    return tuple(entry.figures for entry in known if entry.figures)


@lru_cache(maxsize=4096)
def _distinct(figures: tuple[str, ...]) -> tuple[Bearing, ...]:
    distinct: list[Bearing] = []
    for bearing in map(_from_figures, figures):
        if not any(map(bearing.is_like, distinct)):
            distinct.append(bearing)
    return tuple(distinct)


def _from_figures(text: str) -> Bearing:
    try:
        if "=" in text:
            pairs = (pair.split("=") for pair in re.split("[,;]", text.casefold()))
            return Bearing.from_orders(**{key.strip(): float(value) for key, value in pairs})
        return Bearing.from_geometry(*map(float, text.split(":")))  # type: ignore[arg-type]
    except InputError:
        raise
    except ValueError, TypeError:
        raise _unknown(text) from None


def _unknown(text: str) -> InputError:
    return InputError(
        f"unknown bearing {text!r}: give a name that `brinell bearings` lists, such as 6205; a geometry as "
        "balls:ball_diameter:pitch_diameter[:contact_angle]; orders as bpfo=3.58,bpfi=5.42[,bsf=2.36,ftf=0.40]; "
        "or no bearing at all"
    )


def _checked(text: str) -> str:
    variants(text)
    return text


def _self_contained(text: str) -> str:
    """A name from a user's own table takes its figures along, so that a setting outlives the table and travels."""
    bearings = variants(text)
    if _has_figures(text) or look_up(text)[0].origin != "own":
        return text
    whole = f"{text.strip()} ({'|'.join(bearing.as_text for bearing in bearings)})"
    if len(whole) > _LONGEST_TEXT:
        raise InputError(f"bearing {text!r} has {len(bearings)} variants in your table; name its maker too")
    return whole


# A bearing as users write it, for settings that are stored and shown again.
BearingText = Annotated[str, Field(max_length=_LONGEST_TEXT), AfterValidator(_self_contained)]
# The same for what must read back unchanged, such as a bundle under its digest.
BearingAsWritten = Annotated[str, Field(max_length=_LONGEST_TEXT), AfterValidator(_checked)]
