"""One diagnosis, with all that a step takes beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from brinell.baseline.normal import Normal
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination
from brinell.machine.place import Place
from brinell.measure.average import Average


@dataclass(frozen=True)
class Heard:
    point: str
    diagnosis: Diagnosis
    time: float
    is_burst: bool = True
    place: Place = field(default_factory=Place)
    lessons: Sequence[Normal] = ()
    average: Average | None = None
    has_own_speed: bool = False
    """It was reported, or read from the signal within a range that the point was given."""

    @classmethod
    def of(
        cls, point: str, examined: Examination, time: float, *, is_burst: bool = True, has_own_speed: bool = False
    ) -> Heard:
        found, place = examined.diagnosis, examined.place
        return cls(point, found, time, is_burst, place, examined.lessons, examined.average, has_own_speed)
