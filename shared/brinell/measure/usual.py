"""What a point's baseline tells the detectors."""

from collections.abc import Mapping
from typing import NamedTuple

# In dB. A level counts from its centre or, if that is higher, from this far below its top.
HEADROOM = 6.0
# From there, this rise of a band is beyond ordinary life.
LARGE_RISE = 12.0


class Usual(NamedTuple):
    """Of one of the levels that a detector has given the baseline to learn, in that level's own unit."""

    centre: float
    top: float


UsualLevels = Mapping[str, Usual]
