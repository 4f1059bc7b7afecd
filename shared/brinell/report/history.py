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
from brinell.report.evidence import evidence
from brinell.report.pages import environment
from brinell.report.trends import Mark, Series, Trend, trend_figures
from brinell.report.waterfall import Waterfalls
from brinell.units import SCALES

# A curve has at most so many steps, each with the highest value of its files, and a waterfall so many rows.
MOST_STEPS, MOST_ROWS = 1000, 120

Steps = dict[str, dict[int, float]]


class TrendPage:
    def __init__(self, files: int, place: Place) -> None:
        self._place, self._waterfalls = place, Waterfalls(place)
        self._per_step, self._per_row = math.ceil(files / MOST_STEPS), math.ceil(files / MOST_ROWS)
        self._files, self._count = files, 0
        self._dates: dict[int, str] = {}
        self._unit: str | None = None
        self._levels: Steps = {name: {} for name in ("rms", "velocity_rms", "temperature", "load")}
        self._scores: Steps = defaultdict(dict)
        self._sizes: Steps = defaultdict(dict)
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
        _note(self._scores, step, dict(found.scores))
        sizes = found.sizes.items()
        _note(self._sizes, step, {name: size if is_sized_in_velocity(name) else scale * size for name, size in sizes})
        if (self._files - self._count) % self._per_row == 0:  # Counted from the end, so that the last is among them.
            self._waterfalls.add(_date(found.time), judged_stretch(source, found))

    def render(self, story: Story) -> bytes:
        tables = (self._as_series(steps) for steps in (self._levels, self._scores, self._sizes))
        trend = Trend(self._unit, list(self._dates.values()), *tables)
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
                evidence=evidence(judged_stretch(*self._latest), self._place) if self._latest else [],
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
