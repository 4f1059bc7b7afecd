"""The live alarms of the points in one gateway's report, while that report is taken in."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy.orm import Session

from brinell.monitor import alarms
from brinell_cloud.plant import alarm_life, evidence
from brinell_cloud.plant.announcements import notify
from brinell_cloud.plant.desired import touch
from brinell_cloud.settings import Settings
from brinell_cloud.store.tables import Alarm, Point


class Ledger:
    def __init__(
        self, session: Session, settings: Settings, gateway: str | None, points: Collection[str], now: float
    ) -> None:
        self.session, self.now, self._settings, self._gateway = session, now, settings, gateway
        self._rows: defaultdict[str | None, list[Alarm]] = defaultdict(list)
        for row in alarm_life.live(session, Alarm.point.in_(points)):
            self._rows[row.point].append(row)
        self._links: list[tuple[str, str]] = []
        self._has_changed = False

    def live(self, point: Point) -> list[Alarm]:
        return [row for row in self._rows[point.id] if row.ended is None]

    def begin(self, point: Point, told: alarms.Alarm) -> Alarm:
        row = alarm_life.new_row(told, point.id, self._gateway, point.repairs)
        alarm_life.begin(self.session, self._settings, row)
        self._rows[point.id].append(row)
        self._has_changed = True
        return row

    def rise(self, row: Alarm, told: alarms.Alarm) -> None:
        row.level, row.reason, row.rose = told.level, told.reason, self.now
        row.acknowledged = row.acknowledged_by = None  # That was for a lesser alarm, and so was a shelving.
        row.shelved_until = row.shelved_by = None
        notify(self.session, self._settings, row)
        self._has_changed = True

    def end(self, row: Alarm, time: float) -> None:
        self._has_changed |= row.ended is None
        alarm_life.end(row, time)

    def remember(self, point: Point, told: alarms.Alarm, repairs: int | None, time: float) -> Alarm:
        """One that is over by the time it is first heard of."""
        row = alarm_life.new_row(told, point.id, self._gateway, repairs)
        alarm_life.end(row, time)
        self.session.add(row)
        return row

    def expect(self, row: Alarm, recordings: list[str]) -> None:
        """As its evidence, unless it is closed."""
        if row.closed is None:
            self._links += [(row.id, recording) for recording in recordings]

    def finish(self) -> None:
        evidence.link(self.session, self._links)
        if self._has_changed:
            touch(self.session, self._gateway)
