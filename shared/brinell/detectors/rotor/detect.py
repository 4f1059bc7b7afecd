"""The detector of a rotor's faults, from the velocity at the orders of each of the machine's shafts."""

from dataclasses import dataclass, replace
from functools import cached_property

from brinell.detectors import doubts
from brinell.detectors.detector import Detection, Detector, join
from brinell.detectors.gauge import (
    FIRST_ORDER_SHARE,
    OTHER_SHARE,
    OUTSHONE,
    OVERALL,
    RUNNER_UP,
    Gauge,
    Weight,
    heaviest,
    level_of,
    size_of,
)
from brinell.detectors.rotor.pattern import Harmonics, Suspicion, suspicions
from brinell.findings import Finding
from brinell.machine.place import Direction, Place
from brinell.measure.measurements import Measurements
from brinell.measure.sources import Heard, Source, Sources
from brinell.measure.tones import Tone

MODES = ("imbalance", "misalignment", "looseness")
FRACTIONS = (1 / 3, 1 / 2, 2 / 3, 4 / 3, 3 / 2, 5 / 3, 5 / 2, 7 / 2)
# With no unit and no baseline, a pattern is worth a remark if it has this share of the overall velocity.
REMARKABLE = 0.4
# The baseline learns these groups of a shaft's orders, and its fractions.
_GROUPS = {"1X": slice(0, 1), "2X": slice(1, 2), "3X": slice(2, 3), "4X up": slice(3, None)}
_GROUPS_OF = {"imbalance": ("1X",), "misalignment": ("2X", "3X"), "looseness": ("4X up", "fractions")}


def detect(measured: Measurements, place: Place) -> Detection:
    gauge, sources = Gauge(measured, place), measured.sources
    if not sources:
        return ROTOR.declines("The rotor can be checked only at a known, steady speed.")
    if not sources.is_resolved(sources.own):
        return ROTOR.declines("The recording does not resolve the shaft's orders.")
    rotors = (_Rotor(gauge, sources, shaft) for shaft in sources.of_kind("shaft") if sources.is_resolved(shaft))
    detection = join(rotor.detection() for rotor in rotors)
    detection.levels[OVERALL] = measured.velocity
    if not gauge.can_weigh:
        detection.unchecked.append(ROTOR.could_not_check("The rotor's level needs the unit, or a baseline."))
    return detection


ROTOR = Detector("rotor", MODES, detect)


@dataclass(frozen=True)
class _Rotor:
    gauge: Gauge
    sources: Sources
    shaft: Source

    def detection(self) -> Detection:
        heard, levels = self._heard, self._levels(self._heard)
        if not self.gauge.can_weigh:
            return Detection(levels=levels, patterns=self._patterns())
        weights = {mode: self._by_its_own_lines(heard, mode) for mode in MODES}
        findings = self._findings() if self._may_matter(weights, levels) else []
        leading = findings or suspicions(heard)[:1]
        scores = {
            mode: weight.doubted().score * (1 if any(mode == own.mode for own in leading) else OUTSHONE)
            for mode, weight in weights.items()
        }
        return Detection(findings, scores=scores | {own.mode: own.score for own in findings}, levels=levels)

    def _may_matter(self, weights: dict[str, Weight], levels: dict[str, float]) -> bool:
        """It spares most recordings the rest."""
        grown = (self.gauge.by_growth({name: level}) for name, level in levels.items())
        return any(weight.score > OUTSHONE for weight in (*weights.values(), *grown))

    def _findings(self) -> list[Finding]:
        """A line that may be another source's can make a suspect, but nothing clear."""
        heard, lines = self._heard, self.sources.family(self.shaft)[:3]
        contested = [
            row for row, line in enumerate(lines) if heard.orders[row].velocity and self.sources.is_contested(line)
        ]
        weighed = self._weighed(heard)
        if not contested or not weighed:
            return [self._finding(*each, heard) for each in weighed]
        (suspicion, weight), *_ = weighed
        sure = replace(heard, orders=[tone.scaled(row not in contested) for row, tone in enumerate(heard.orders)])
        for own, own_weight in self._weighed(sure)[:1]:
            if own.mode == suspicion.mode and own_weight.certainty == "clear":
                return [self._finding(own, own_weight, sure)]
        row = max(contested, key=lambda row: lines[row].tone.velocity)
        (tone, rival), hz = lines[row], (row + 1) * self.shaft.hz
        if not rival or not (weight.growth or self.gauge.is_loud(size_of(heard.orders))):
            return []
        weight = weight.doubted(RUNNER_UP if abs(tone.hz - rival.hz) < abs(tone.hz - hz) else 1)
        return [self._finding(suspicion._replace(doubts=(doubts.of_a_rival(rival, hz),)), weight, heard)]

    def _weighed(self, heard: Harmonics) -> list[tuple[Suspicion, Weight]]:
        """By the pattern of what has grown, if that weighs more than the pattern of all that there is."""
        by_level = [(own, self._by_level(heard, own.mode)) for own in suspicions(heard)]
        is_shared = any(line.rival and line.tone.velocity for line in self.sources.family(self.shaft)[:3])
        grown = suspicions(self._gain(heard)) if self.gauge.has_risen or not is_shared else []
        by_growth = [(own, self._by_growth(heard, own)) for own in grown]
        options = [found for found in (by_level, by_growth) if found and found[0][1].is_finding]
        if not options:
            return []
        first, *rest = max(options, key=lambda found: found[0][1].score)
        if not rest:
            return [first]
        return [(first[0], first[1].doubted()), (rest[0][0], first[1].doubted(RUNNER_UP))]

    def _by_level(self, heard: Harmonics, mode: str) -> Weight:
        """Once the pattern is a mode's, the first order counts towards it too."""
        whole = self.gauge.by_level(size_of(_tones_of(heard, mode)), FIRST_ORDER_SHARE)
        return heaviest(self._by_its_own_lines(heard, mode), whole)

    def _by_its_own_lines(self, heard: Harmonics, mode: str) -> Weight:
        if mode == "imbalance":
            return self.gauge.by_level(heard.first, FIRST_ORDER_SHARE)
        may_be_early = mode == "looseness" or heard.is_led_by_the_second
        return self.gauge.by_level(size_of(_tones_of(heard, mode)[1:]), OTHER_SHARE, may_be_early=may_be_early)

    def _by_growth(self, heard: Harmonics, suspicion: Suspicion) -> Weight:
        levels = self._levels(heard)

        def of(*groups: str) -> Weight:
            return self.gauge.by_growth({name: levels[name] for name in map(self._name, groups) if name in levels})

        own = _GROUPS_OF[suspicion.mode]
        return heaviest(of(*own), of(own[0]), of(own[-1]), of("1X"), of(*_GROUPS))

    def _gain(self, heard: Harmonics) -> Harmonics:
        """What is left of each tone once its group's usual level is taken off. Nothing without a baseline."""
        levels = self._levels(heard)

        def gained(group: str, tones: list[Tone]) -> list[Tone]:
            usual = self.gauge.usual(name := self._name(group))
            return [tone.scaled(max(1 - usual / levels[name], 0) if usual else 0) for tone in tones]

        orders = [tone for group, rows in _GROUPS.items() for tone in gained(group, heard.orders[rows])]
        return Harmonics(orders, gained("fractions", heard.fractions), heard.directions)

    def _levels(self, heard: Harmonics) -> dict[str, float]:
        groups = {group: heard.orders[rows] for group, rows in _GROUPS.items()} | {"fractions": heard.fractions}
        return {self._name(group): level_of(tones) for group, tones in groups.items() if tones}

    def _name(self, group: str) -> str:
        """Those of the point's own shaft hold when its machine is described later."""
        return group if self.shaft == self.sources.own else f"{self.shaft.shaft} {group}"

    def _patterns(self) -> list[Finding]:
        found = suspicions(self._heard)[:1] if self.shaft == self.sources.own else []
        least = REMARKABLE * self.gauge.measured.velocity
        remarkable = (own for own in found if size_of(_tones_of(self._heard, own.mode)) >= least)
        return [self._finding(own, Weight(0, is_finding=False), self._heard) for own in remarkable]

    def _finding(self, suspicion: Suspicion, weight: Weight, heard: Harmonics) -> Finding:
        tones = _tones_of(heard, suspicion.mode)
        return self.gauge.finding(suspicion.mode, self.shaft, suspicion.pattern, weight, tones, list(suspicion.doubts))

    @cached_property
    def _heard(self) -> Harmonics:
        """Without the lines that are another source's."""
        lines = enumerate(self.sources.family(self.shaft), 1)
        orders = [line.tone.scaled(self._is_its_own(order, line)) for order, line in lines]
        fractions = [line.tone.scaled(not line.rival) for line in self.sources.read(self.shaft, FRACTIONS)]
        return Harmonics(orders, fractions, self._directions)

    def _is_its_own(self, order: int, line: Heard) -> bool:
        """The first order may be, whatever else is there. So may the next two, unless that is vanes, a mesh or hum."""
        if order > 1 and line.rival and line.rival.source.kind in ("vanes", "mesh"):
            return False
        if order > 1 and self.sources.is_hum(line, order * self.shaft.hz):
            return False
        return order <= 3 or not self.sources.is_contested(line)

    @property
    def _directions(self) -> list[Direction]:
        """The axis that was set aside may be the one that shakes most, so the others then show no direction."""
        signal = self.gauge.measured.signal
        return self.gauge.place.directions if len(signal.rows) == signal.width else []


def _tones_of(heard: Harmonics, mode: str) -> list[Tone]:
    return {"imbalance": heard.orders[:1], "misalignment": heard.orders[:3]}.get(mode, heard.orders + heard.fractions)
