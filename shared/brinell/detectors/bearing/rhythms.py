"""What else than a bearing keeps time: the shaft, the mains, a drive, and the rest of the described machine."""

from brinell.machine.place import Place
from brinell.measure.character import Character
from brinell.measure.combs import Comb
from brinell.measure.envelope import Envelope
from brinell.measure.shaft import MAINS, NAMEPLATE_ERROR

# A family rings if its second and third harmonic have this much of the first's power, and swells if neither has.
SECOND_OVERTONE, THIRD_OVERTONE = 0.2, 0.06
# A second harmonic of more times its power than this is the true first line.
OCTAVE = 3.0
# It barely stands out if the shaft's other harmonics have this share of its height.
BARELY_OUT = 0.45
# Above this kurtosis something strikes the housing.
STRIKING = 6.0
# Where tones keep the kurtosis down, only impacts modulate a band this deeply.
STRIKING_DEPTH = 1.4
# An inverter steps six times in each cycle of its output, and a motor's field pulls twice. With one to four pairs
# of poles, that is near these orders; the motor's slip and the speed's error move them by up to the share.
SIX_STEPS, FIELD_PULLS, NEAR_A_DRIVE = (6, 12, 18, 24), (2, 4, 6, 8), 0.045
# A cheap sensor's clock, and with it the mains' lines, may be off by this share.
CLOCK_ERROR = 0.015
# A cage turns at between these orders.
SLOWEST_CAGE, FASTEST_CAGE = 0.35, 0.45
# Of what the description names, so many harmonics are never a bearing's. Later ones must stand out as in any forest.
DESCRIBED_HARMONICS = 3
# A gear keeps its ratio within this share, and a belt creeps by a little more.
DESCRIBED_ERROR = 0.008
# A described supply pulls and steps at these multiples, and keeps its frequency within the share.
SUPPLY_MULTIPLES, SUPPLY_ERROR = (2, 6), 0.003


def strikes(kurtosis: float, depth: float) -> bool:
    return kurtosis > STRIKING or depth >= STRIKING_DEPTH


def rings(seen: Character) -> bool:
    second, third = seen.overtones
    return SECOND_OVERTONE <= second <= OCTAVE and third >= THIRD_OVERTONE


def swells(seen: Character) -> bool:
    second, third = seen.overtones
    return second < SECOND_OVERTONE and third < THIRD_OVERTONE


def may_be_a_whole_order(seen: Character) -> bool:
    """A speed that the signal did not confirm may hide that it is, and so may the width of a bin."""
    whole, shaft = round(seen.order), seen.envelope.shaft or 1
    return (
        not seen.envelope.is_measured
        and whole > 1
        and abs(seen.order - whole) <= max(NAMEPLATE_ERROR * whole, 1 / shaft)
    )


def may_be_a_drive(seen: Character, *, has_tones: bool) -> bool:
    """With ``has_tones``, the sidebands of its switching beat with each other at twice its output."""
    orders = SIX_STEPS + FIELD_PULLS * has_tones
    return any(_is_near(seen.order, order, NEAR_A_DRIVE) for order in orders)


def may_be_the_mains(seen: Character) -> bool:
    hz = seen.comb.frequency * seen.envelope.bin_hz
    return any(_is_near(hz, multiple * mains, CLOCK_ERROR) for mains in MAINS for multiple in (1, 2))


def may_be_a_cage(comb: Comb, envelope: Envelope) -> bool:
    return SLOWEST_CAGE <= comb.frequency / (envelope.shaft or 1) <= FASTEST_CAGE


def described_source(seen: Character, place: Place, rival: float | None = None) -> str | None:
    """The part of the machine whose description explains the lines, and better than a bearing's ``rival`` order."""
    reach = DESCRIBED_ERROR if seen.envelope.is_measured else NAMEPLATE_ERROR
    reach = min(reach, abs(seen.order / rival - 1)) if rival else reach
    one_bin = 0 if rival else 1 / (seen.envelope.shaft or 1)
    for name, order in place.other_orders.items():
        lines = (harmonic * order for harmonic in range(1, DESCRIBED_HARMONICS + 1))
        if any(abs(seen.order - line) <= reach * line + one_bin for line in lines):
            return name
    hz, supply = seen.comb.frequency * seen.envelope.bin_hz, place.machine.supply_hz
    return "the supply" if supply and any(_is_near(hz, n * supply, SUPPLY_ERROR) for n in SUPPLY_MULTIPLES) else None


def _is_near(value: float, other: float, share: float) -> bool:
    return abs(value - other) <= share * other
