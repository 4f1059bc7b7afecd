"""The alarms of a gateway of release 0.1.0. It has one of each kind, renames it as it goes, and hears of no closing."""

from sqlalchemy.orm import Session

from brinell.fields import derived_id
from brinell.findings import Concern, Level
from brinell.messages.protocol1 import AlarmEvent1
from brinell.messages.uplink import Latest
from brinell.units import VELOCITY
from brinell_cloud.plant.ledger import Ledger
from brinell_cloud.store.tables import Alarm, Point

_ZONE_LEVELS: dict[str | None, Level] = {"C": "plan", "D": "act"}


def latest_alarm(session: Session, key: str) -> Alarm | None:
    """The gateway keeps one id through what are several alarms here. Each one's id follows from the last."""
    last = None
    while row := session.get(Alarm, key):
        last, key = row, derived_id(key)
    return last


def with_levels(latest: dict[str, Latest]) -> dict[str, Latest]:
    """It gives a bad zone no concern, so its point would pass for one that needs nothing."""
    for found in (news.diagnosis for news in latest.values()):
        if found.iso_zone in _ZONE_LEVELS and not found.concerns:
            reason, size = f"The vibration is in ISO zone {found.iso_zone}.", found.worst("velocity_rms")
            level = _ZONE_LEVELS[found.iso_zone]
            found.concerns = [Concern(about="velocity", level=level, reason=reason, size=size, unit=VELOCITY)]
    return latest


def take_event(ledger: Ledger, point: Point, event: AlarmEvent1, *, is_own: bool) -> None:
    told, row = event.as_alarm(), latest_alarm(ledger.session, event.alarm)
    if not row:
        if is_own and event.change != "cleared":
            _end_others(ledger, point, event)
            ledger.begin(point, told)
        else:
            ledger.remember(point, told, point.repairs, event.time)
    elif is_own and row.point == point.id:
        if event.change == "cleared":
            ledger.end(row, event.time)
        elif event.change == "updated" and row.fault != event.fault and row.repairs == point.repairs:
            _rename(ledger, point, row, event)


def _rename(ledger: Ledger, point: Point, row: Alarm, event: AlarmEvent1) -> None:
    told = event.as_alarm()
    if row.closed is not None:
        _end_others(ledger, point, event)
        ledger.begin(point, told.model_copy(update={"id": derived_id(row.id)}))
    elif row.ended is None:
        _end_others(ledger, point, event, but=row)
        row.condition, row.reason = told.condition, told.reason


def _end_others(ledger: Ledger, point: Point, event: AlarmEvent1, but: Alarm | None = None) -> None:
    """Of that kind, since the gateway has forgotten them."""
    for row in ledger.live(point):
        if row.kind == event.kind and row is not but:
            ledger.end(row, event.time)
    ledger.session.flush()
