"""The page that `brinell trend --report` writes."""

import math
from collections import defaultdict
from datetime import datetime

from brinell.diagnosis.schema import Diagnosis
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.modes import is_sized_in_velocity
from brinell.monitor.story import Story
from brinell.report.diagnoses import judged_stretch
from brinell.report.evidence import Overlay, evidence
from brinell.report.pages import environment
from brinell.report.trends import AXIS_LEVELS, Mark, Series, Trend, trend_figures
from brinell.report.waterfall import Waterfalls
from brinell.units import SCALES

# A curve has at most so many steps, each with the highest value of its files, and a waterfall so many rows.
MOST_STEPS, MOST_ROWS = 1000, 120
# The last recording can be laid over the first, and over those from so many equal steps of the way in all.
_OVERLAYS = 3

Steps = dict[str, dict[int, float]]


class TrendPage:
    def __init__(self, files: int, place: Place) -> None:
        self._place, self._waterfalls = place, Waterfalls()
        self._per_step, self._per_row = math.ceil(files / MOST_STEPS), math.ceil(files / MOST_ROWS)
        self._files, self._count = files, 0
        self._dates: dict[int, str] = {}
        self._unit: str | None = None
        self._levels: Steps = {name: {} for name in ("rms", "velocity_rms", "temperature", "load")}
        self._scores: Steps = defaultdict(dict)
        self._sizes: Steps = defaultdict(dict)
        self._axes: dict[str, Steps] = {name: defaultdict(dict) for name in AXIS_LEVELS}
        self._earlier: dict[int, tuple[Source, Diagnosis]] = {}
        self._latest: tuple[Source, Diagnosis] | None = None

    def add(self, source: Source, found: Diagnosis) -> None:
        step, self._count = self._count // self._per_step, self._count + 1
        self._dates.setdefault(step, _date(found.time))
        if not found.is_judged:
            return
        self._latest, self._unit = (source, found), self._unit or found.unit
        scale = SCALES[found.unit] / SCALES[self._unit] if found.unit and self._unit else 1
        levels = {"rms": scale * (found.worst("rms") or 0), "velocity_rms": found.worst("velocity_rms")}
        _note(self._levels, step, levels | {"temperature": found.temperature, "load": found.load})
        self._earlier.setdefault((self._count - 1) * _OVERLAYS // self._files, (source, found))
        for own in found.indicators:
            _note(self._axes["rms"], step, {own.channel: own.rms and scale * own.rms})
            _note(self._axes["velocity_rms"], step, {own.channel: own.velocity_rms})
        _note(self._scores, step, dict(found.scores))
        sizes = found.sizes.items()
        _note(self._sizes, step, {name: size if is_sized_in_velocity(name) else scale * size for name, size in sizes})
        if (self._files - self._count) % self._per_row == 0:  # Counted from the end, so that the last is among them.
            self._waterfalls.add(_date(found.time), judged_stretch(source, found), self._place)

    def render(self, story: Story) -> bytes:
        levels, scores, sizes = map(self._as_series, (self._levels, self._scores, self._sizes))
        axes = {name: self._as_series(steps) for name, steps in self._axes.items()}
        trend = Trend(self._unit, list(self._dates.values()), levels, scores, sizes, axes)
        overlays = [
            Overlay(_date(found.time)[:-3], judged_stretch(source, found), self._place)
            for source, found in self._earlier.values()
            if self._latest and source is not self._latest[0]
        ]
        marks = [Mark(_date(spell.opened), spell.title) for spell in story.spells]
        marks += [Mark(_date(spell.act), f"{spell.title}: act") for spell in story.spells if spell.act]
        page = (
            environment()
            .get_template("trend.html")
            .render(
                story=story,
                first=trend.time[0],
                last=trend.time[-1],
                bearing=", ".join(self._place.designations.values()),
                trends=trend_figures(trend, self._place, story.latest, marks, "Date"),
                waterfalls=self._waterfalls.figures(),
                name=self._latest[0].name if self._latest else None,
                evidence=evidence(judged_stretch(*self._latest), self._place, overlays) if self._latest else [],
            )
        )
        return page.encode(errors="replace")

    def _as_series(self, steps: Steps) -> dict[str, Series]:
        return {name: [values.get(step) for step in self._dates] for name, values in steps.items()}


def _note(steps: Steps, step: int, values: dict[str, float | None]) -> None:
    for name, value in values.items():
        if value is not None:
            steps[name][step] = max(steps[name].get(step, value), value)


def _date(time: datetime | None) -> str:
    """As the file gave it."""
    return f"{time:%Y-%m-%d %H:%M:%S}"
