"""Bringing the plant into line with a spreadsheet: all of it, or nothing. What it does not list stays as it is."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.errors import InputError, validated
from brinell.messages.desired import DEFAULT_MODEL, PointSettings
from brinell.messages.uplink import MAX_POINTS
from brinell_cloud.access import audit
from brinell_cloud.commissioning.homes import Homes
from brinell_cloud.commissioning.sheet import Mistake, Row, Sheet
from brinell_cloud.plant import gateways, machines, points
from brinell_cloud.plant.desired import touch
from brinell_cloud.store.database import Database
from brinell_cloud.store.edits import Values, difference
from brinell_cloud.store.tables import Gateway, Machine, Point

Effect = Literal["new", "changed", "unchanged", "retired"]
_SETTINGS = {"shaft", "name", "rpm", "bearing", "machine_class", "axes"}


@dataclass(frozen=True)
class RowOutcome:
    row: int
    point: str
    machine: str | None
    area: str | None
    effect: Effect
    """A retired point is left alone."""
    changes: dict[str, JsonValue]
    """The new values, and the old ones under `before`."""


@dataclass(frozen=True)
class Outcome:
    applied: bool
    points: dict[Effect, int]
    new_machines: int
    rows: list[RowOutcome]
    errors: list[Mistake]
    ignored_columns: list[str]


def merge(db: Database, sheet: Sheet, actor: str, *, is_preview: bool) -> Outcome:
    """A preview changes the same rows in memory, and never writes them."""
    is_dry = is_preview or bool(sheet.mistakes)
    with db.read() if is_dry else db.change() as session:
        with session.no_autoflush:
            merged = _Merge(session, sheet)
        is_applied = not is_dry and not merged.mistakes
        if is_applied:
            merged.write(actor)
        else:
            session.expunge_all()
    counts = Counter(outcome.effect for outcome in merged.outcomes)
    return Outcome(
        is_applied, counts, merged.new_machines, merged.outcomes, sorted(merged.mistakes), sheet.ignored_columns
    )


class _Merge:
    def __init__(self, session: Session, sheet: Sheet) -> None:
        self._session, self.mistakes, self.outcomes = session, list(sheet.mistakes), list[RowOutcome]()
        self._points = {point.id: point for point in session.scalars(select(Point))}
        self._gateways = set(session.scalars(select(Gateway.id).filter_by(retired=None)))
        self._moves: defaultdict[str | None, list[Point]] = defaultdict(list)
        self._loads = Counter(point.gateway for point in self._points.values() if not point.retired)
        self._left: set[Machine] = set()
        rows = {line: row for line, row in sheet.rows.items() if not self._is_retired(row)}
        before = {row.point: _values(self._points[row.point]) for row in rows.values() if row.point in self._points}
        self._homes = Homes(session, rows, list(self._points.values()), self.mistakes)
        self.new_machines = len(self._homes.new)
        for line, row in sheet.rows.items():
            try:
                if line not in rows:
                    self.outcomes.append(RowOutcome(line, row.point, row.machine, row.area, "retired", {}))
                elif line in self._homes.of_row:
                    self.outcomes.append(self._take(line, row, before.get(row.point)))
            except InputError as error:
                self.mistakes.append(Mistake(line, str(error)))
        self._check_the_unlisted({row.point for row in rows.values()})

    def write(self, actor: str) -> None:
        session, changed = self._session, [own for own in self.outcomes if own.effect in ("new", "changed")]
        with session.no_autoflush:
            self._homes.write()
            session.add_all(self._points[own.point] for own in changed)
        session.flush()
        for gateway, moved in self._moves.items():
            gateways.hand_over(session, moved, gateway)
        touch(session, *(self._points[own.point].gateway for own in changed))
        for machine in self._homes.redescribed:
            machines.touch_its_gateways(session, machine)
        for machine in self._left:
            machines.drop_if_unused(session, machine)
        machines.drop_empty_areas(session)
        for own in changed:
            if own.effect == "changed":
                audit.record(session, actor, "point.change", own.point, **own.changes)
        if changed:
            new = sum(own.effect == "new" for own in changed)
            counts = {"new_points": new, "changed_points": len(changed) - new, "new_machines": self.new_machines}
            audit.record(session, actor, "plant.import", "spreadsheet", **counts)

    def _is_retired(self, row: Row) -> bool:
        return row.point in self._points and bool(self._points[row.point].retired)

    def _take(self, line: int, row: Row, before: Values | None) -> RowOutcome:
        point = self._points.setdefault(row.point, Point(id=row.point, model=DEFAULT_MODEL))
        given, machine = row.model_dump(include=_SETTINGS, exclude_unset=True), self._homes.of_row[line]
        settings = validated(PointSettings, **dict(point.settings) | given | ({"rpm_range": None} if row.rpm else {}))
        if point.machine and point.machine is not machine:
            self._left.add(point.machine)
        points.settle(point, settings, machine)
        if settings.shaft:
            point.place.require_shaft("shaft")
        gateway = row.gateway if "gateway" in row.model_fields_set else point.gateway
        if gateway != point.gateway:
            self._move(point, gateway)
        changes = difference(before, {**_values(point), "gateway": gateway}) if before else {}
        effect: Effect = "new" if not before else "changed" if changes else "unchanged"
        name, area = (machine.name, machine.area) if machine else (None, None)
        return RowOutcome(line, point.id, name, area, effect, changes)

    def _move(self, point: Point, gateway: str | None) -> None:
        if gateway and gateway not in self._gateways:
            raise InputError(f"there is no gateway {gateway}; add it first, or leave the cell empty")
        if gateway and self._loads[gateway] >= MAX_POINTS:
            raise InputError(f"gateway {gateway} would have over {MAX_POINTS:,} points")
        self._loads.subtract([point.gateway])
        self._loads.update([gateway])
        self._moves[gateway].append(point)

    def _check_the_unlisted(self, listed: set[str]) -> None:
        """A new description must keep the shafts of the machine's other points."""
        for point in self._points.values():
            if point.id not in listed and not point.retired and point.machine in self._homes.redescribed:
                try:
                    machines.require_its_shaft(point)
                except InputError as error:
                    self.mistakes.append(Mistake(self._homes.redescribed[point.machine], str(error)))


def _values(point: Point) -> Values:
    values = point.settings.model_dump(mode="json", include={*_SETTINGS, "machine", "rpm_range"})
    of_its_machine = machines.values_of(point.machine) if point.machine else {}
    return values | {"gateway": point.gateway} | {key: own for key, own in of_its_machine.items() if key != "name"}
