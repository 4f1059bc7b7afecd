"""The detector of a motor's electrical faults: twice the supply frequency, and pole-pass sidebands."""

from brinell.detectors import doubts
from brinell.detectors.detector import Detection, Detector
from brinell.detectors.gauge import OTHER_SHARE, RUNNER_UP, WEIGHTLESS, Gauge, Weight, heaviest, level_of, size_of
from brinell.findings import Finding
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.measure.sources import MOST_SLIP, Heard, Source, Sources

# A drive whose output is not described is sought for motors of so many pairs of poles.
POLE_PAIRS = (1, 2, 3, 4)
# A tone on a high order may be the supply's if it is this many times as strong as the orders beside it.
ALONE = 2.0
# Pole-pass sidebands lie at least so many bins from their carrier, beyond its side lobes.
SIDEBANDS_APART = 3.0
# Neither is this many times the other.
LOPSIDED = 3.0
# They are clear from this share of the carrier, in the weaker of the two,
SIDEBAND_SHARE = 0.12
# if together they also reach this share of the velocity's limit.
SIDEBAND_LEVEL = 0.12


def detect(measured: Measurements, place: Place) -> Detection:
    gauge, sources = Gauge(measured, place), measured.sources
    if not sources or not sources.is_resolved(sources.motor):
        return MOTOR.declines("The motor can be checked only at a known, steady speed, in enough of its turns.")
    pulls = {supply: lines[1] for supply in sources.of_kind("supply") if len(lines := sources.family(supply)) > 1}
    if not pulls:
        return MOTOR.declines("The sensor does not hear twice the supply frequency.")
    supply = max(pulls, key=lambda supply: pulls[supply].tone.velocity)
    levels = {"twice the supply": level_of([pulls[supply].tone])}
    if not gauge.can_weigh:
        return MOTOR.declines("A motor's hum needs the unit, or a baseline.", levels)
    signs = [_twice_the_supply(gauge, sources, supply, pulls[supply], levels), _of_an_unknown_drive(gauge, sources)]
    signs += [_pole_pass(gauge, sources, own) for own in pulls]
    weight, finding = max(filter(None, signs), key=_precedence)
    marks = [gauge.mark("twice_supply", supply._replace(hz=2 * supply.hz), [pulls[supply].tone])]
    return Detection(
        findings=[finding] if finding else [],
        scores={"electrical": weight.score},
        levels=levels,
        marks=marks if place.machine.supply_hz else [],
    )


MOTOR = Detector("motor", ("electrical",), detect)
_Sign = tuple[Weight, Finding | None]


def _precedence(sign: _Sign) -> tuple[bool, bool, float]:
    """A broken bar makes a motor hum as well, so its sidebands say more."""
    weight, finding = sign
    return finding is not None, bool(finding and finding.pattern == "pole_pass" and weight.score >= 1), weight.score


def _twice_the_supply(gauge: Gauge, sources: Sources, supply: Source, line: Heard, levels: dict[str, float]) -> _Sign:
    tone, pull, doubted = line.tone, supply._replace(hz=2 * supply.hz), []
    rival = line.rival if sources.is_contested(line, also_alone=True) else None
    grown = gauge.by_growth(levels) if gauge.has_risen or not line.rival else WEIGHTLESS
    weight = heaviest(gauge.by_level(tone.velocity, OTHER_SHARE, may_be_early=not rival), grown)
    if rival and not _may_be_the_supplys(sources, line):
        return WEIGHTLESS, None
    if rival:
        is_nearer_the_rival = abs(tone.hz - rival.hz) <= abs(tone.hz - pull.hz)
        weight = weight.doubted(RUNNER_UP if is_nearer_the_rival else 1)
        doubted.append(doubts.of_the_supply(rival, pull.hz))
    elif not gauge.place.machine.supply_hz and not 0 <= _pole_pass_hz(sources, supply) <= 2 * MOST_SLIP * supply.hz:
        weight = weight.doubted()  # No motor on those mains turns at this speed.
        doubted.append(doubts.UNKNOWN_SUPPLY)
    found = gauge.finding("electrical", pull, "twice_supply", weight, [tone], doubted) if weight.is_finding else None
    return weight, found


def _pole_pass_hz(sources: Sources, supply: Source) -> float:
    """Twice the rate at which the motor slips behind its field."""
    pole_pairs = max(round(supply.hz / sources.motor.hz), 1)
    return 2 * (supply.hz - pole_pairs * sources.motor.hz)


def _may_be_the_supplys(sources: Sources, line: Heard) -> bool:
    """Not on vanes or a mesh, and not as one among a shaft's many harmonics."""
    if not (rival := line.rival) or rival.source.kind in ("vanes", "mesh"):
        return False
    if rival.harmonic == 2:
        return True
    beside = sources.family(rival.source)[max(rival.harmonic - 2, 0) : rival.harmonic + 1]
    others = sorted(other.tone.velocity for other in beside)[:-1]
    return line.tone.velocity >= ALONE * max(others, default=0)


def _of_an_unknown_drive(gauge: Gauge, sources: Sources) -> _Sign | None:
    """Its field runs a little ahead of the shaft, so it pulls just above an even order."""
    if gauge.place.machine.supply_hz or not gauge.is_loud():
        return None
    motor = sources.motor
    peaks = filter(None, (sources.just_above(2 * pairs * motor.hz) for pairs in POLE_PAIRS))
    lines = [sources.read(Source("supply", motor.shaft, peak.hz), [1])[0] for peak in peaks]
    free = [line.tone for line in lines if not sources.is_contested(line)]
    if not free:
        return None
    tone = max(free, key=lambda tone: tone.velocity)
    weight, source = gauge.by_level(tone.velocity, OTHER_SHARE).doubted(), Source("supply", motor.shaft, tone.hz)
    found = gauge.finding("electrical", source, "twice_supply", weight, [tone], [doubts.UNKNOWN_SUPPLY])
    return (weight, found) if weight.is_finding else None


def _pole_pass(gauge: Gauge, sources: Sources, supply: Source) -> _Sign | None:
    """A broken bar passes the field's poles at the rate by which the shaft slips behind them."""
    motor, tones, passing = sources.motor, sources.tones, _pole_pass_hz(sources, supply)
    if not gauge.has_unit or not SIDEBANDS_APART * tones.bin_hz <= passing <= 2 * MOST_SLIP * supply.hz:
        return None
    carrier = sources.family(motor)[0].tone
    heard = sources.read(motor, [1 - passing / motor.hz, 1 + passing / motor.hz], passing / 2)
    sidebands = [line.tone for line in heard]
    weaker = min(tone.velocity for tone in sidebands)
    is_a_pair = LOPSIDED * weaker > max(tone.velocity for tone in sidebands) and weaker < carrier.velocity
    if not is_a_pair or all(map(sources.is_contested, heard)):
        return None
    score = min(weaker / carrier.velocity / SIDEBAND_SHARE, size_of(sidebands) / (SIDEBAND_LEVEL * gauge.limits[0]))
    weight, pull = Weight.of(score), supply._replace(hz=2 * supply.hz)
    found = gauge.finding("electrical", pull, "pole_pass", weight, sidebands, []) if weight.is_finding else None
    return weight, found
