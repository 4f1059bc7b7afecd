"""The week for a manager: what needs action, what changed, what was found, and what is not being watched."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from brinell.fields import DAY
from brinell.findings import Level
from brinell.modes import NO_FAULT, OTHER, mode
from brinell_cloud.plant import overview
from brinell_cloud.plant.evidence import LABELLING_KINDS
from brinell_cloud.plant.needs import needs
from brinell_cloud.plant.overview import GAP_NAMES, STANDING_NAMES, STANDINGS, MachineView, Standing
from brinell_cloud.store.tables import Alarm, AuditEntry, Comment, Point

WEEK = 7 * DAY
# Of each section. The rest are counted.
MOST_ENTRIES = 200


@dataclass(frozen=True)
class Entry:
    where: str
    what: str
    path: str
    """Of its page in the console."""
    time: datetime | None
    detail: str = ""
    level: Level | None = None


@dataclass(frozen=True)
class Section:
    title: str
    time_is: str
    """What an entry's time stands for."""
    entries: list[Entry]
    left_out: int


@dataclass(frozen=True)
class WeeklyReport:
    since: datetime
    until: datetime
    machines: dict[Standing, int]
    sections: list[Section]


def compile_report(session: Session, now: float, zone: ZoneInfo) -> WeeklyReport:
    """Of the seven days up to ``now``. ``zone`` says which day it is, for what is overdue."""
    machines, since = overview.survey(session), now - WEEK
    overview.add_points(session, machines)
    counts = Counter(machine.standing for machine in machines)
    pressing = [machine for machine in machines if machine.standing in ("act", "plan")]
    to_do = list(_to_do(session, pressing[:MOST_ENTRIES], datetime.fromtimestamp(now, zone).date()))
    sections = [
        Section("What needs action", "Since", to_do, len(pressing[MOST_ENTRIES:])),
        _section("What changed", "When", _newest_first([*_changed(session, since), *_repairs(session, since)])),
        _section("What was found", "Closed", _newest_first(list(_found(session, since)))),
        _section("What is not being watched", "Last heard", list(_unwatched(machines))),
    ]
    standings = {standing: counts[standing] for standing in STANDINGS if counts[standing]}
    return WeeklyReport(datetime.fromtimestamp(since, UTC), datetime.fromtimestamp(now, UTC), standings, sections)


def as_text(report: WeeklyReport, zone: ZoneInfo, link: str | None) -> str:
    counts = ", ".join(f"{count} {STANDING_NAMES[standing].lower()}" for standing, count in report.machines.items())
    lines = [f"Machines: {counts or 'none yet'}. Dates are in {zone.key}."]
    for section in report.sections:
        lines += ["", section.title.upper()]
        for entry in section.entries:
            when = f"{section.time_is}: {entry.time.astimezone(zone):%Y-%m-%d}." if entry.time else ""
            level = f" ({entry.level})" if entry.level else ""
            lines.append(" ".join(filter(None, [f"- {entry.where}: {entry.what}{level}.", when, entry.detail])))
        lines += [f"And {section.left_out} more."] * bool(section.left_out) + ["Nothing."] * (not section.entries)
    return "\n".join([*lines, "", f"To print it, or to see more: {link}"] if link else lines)


def finding_name(finding: str) -> str:
    return {NO_FAULT: "no damage", OTHER: "another cause"}.get(finding) or mode(finding).title


def _section(title: str, time_is: str, entries: list[Entry]) -> Section:
    return Section(title, time_is, entries[:MOST_ENTRIES], len(entries[MOST_ENTRIES:]))


def _newest_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.time.timestamp() if entry.time else 0, reverse=True)


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _where(*names: str | None) -> str:
    return " · ".join(dict.fromkeys(filter(None, names)))


def _place_of(point: Point) -> str:
    return _where(point.machine.area if point.machine else None, point.title)


def _to_do(session: Session, machines: list[MachineView], today: date) -> Iterator[Entry]:
    found = needs(session, machines)
    for machine in machines:
        for need in (need for need in found[machine.path] if need.level != "watch"):
            where, alarm = _where(machine.area, machine.name, need.point.name or need.point.id), need.alarm
            detail = f"Act {need.time_to_act}. {_work_on(alarm, today)}"
            path = f"/alarms/{alarm.id}" if alarm else machine.path
            yield Entry(where, need.title, path, _moment(need.since), detail, need.level)


def _work_on(alarm: Alarm | None, today: date) -> str:
    if not alarm:
        return "It has no alarm yet."
    if alarm.closed:
        return f"Closed by {alarm.closed_by}, but it lasts."
    said = [f"Owner {alarm.owner}" if alarm.owner else "No owner"]
    said += [f"{'OVERDUE since' if alarm.due < today else 'due'} {alarm.due}"] if alarm.due else []
    said += [f"work order {alarm.work_order}"] if alarm.work_order else []
    return ", ".join(said + [f"shelved by {alarm.shelved_by}"] * bool(alarm.shelved_until)) + "."


def _alarms(session: Session, *where: ColumnElement[bool]) -> Iterator[tuple[Alarm, str]]:
    query = select(Alarm, Point).join(Point).where(Alarm.kind.in_(LABELLING_KINDS), Point.retired.is_(None), *where)
    return ((alarm, _place_of(point)) for alarm, point in session.execute(query).all())


def _changed(session: Session, since: float) -> Iterator[Entry]:
    for alarm, where in _alarms(session, (Alarm.raised >= since) | (Alarm.rose >= since) | (Alarm.cleared >= since)):
        steps = (("New", alarm.raised), ("Worse", alarm.rose), ("Cleared", alarm.cleared))
        for step, at in steps:
            if at and at >= since:
                yield Entry(where, f"{step}: {alarm.title}", f"/alarms/{alarm.id}", _moment(at))


def _repairs(session: Session, since: float) -> Iterator[Entry]:
    query = select(AuditEntry, Point).join(Point, Point.id == AuditEntry.subject)
    for entry, point in session.execute(
        query.where(AuditEntry.action == "point.repair", AuditEntry.time >= since)
    ).all():
        note = (entry.detail or {}).get("note", "")
        yield Entry(_place_of(point), f"Repaired by {entry.actor}", f"/points/{point.id}", _moment(entry.time), note)


def _found(session: Session, since: float) -> Iterator[Entry]:
    is_found = Alarm.closed >= since, Alarm.finding.is_not(None)
    comments = select(Comment.alarm, Comment.text).join(Alarm).where(*is_found).order_by(Comment.time)
    last_words = dict(session.execute(comments).all())
    for alarm, where in _alarms(session, *is_found):
        what = f"{alarm.title}; {alarm.closed_by} found {finding_name(alarm.finding or OTHER)}"
        yield Entry(where, what, f"/alarms/{alarm.id}", _moment(alarm.closed), last_words.get(alarm.id, ""))


def _unwatched(machines: list[MachineView]) -> Iterator[Entry]:
    """A gateway that is offline stands once, for all its points."""
    cut_off, others = defaultdict(list), []
    for machine in machines:
        if not machine.points:
            others.append(Entry(_where(machine.area, machine.name), "It has no points", machine.path, None))
        for point in machine.points:
            if point.gap == "offline":
                cut_off[point.gateway].append((machine.name, point.last_seen or 0))
            elif point.gap or point.standing == "unchecked":
                where = _where(machine.area, machine.name, point.name or point.id)
                what = GAP_NAMES[point.gap] if point.gap else "Its bearing could not be checked"
                others.append(Entry(where, what, f"/points/{point.id}", _moment(point.last_seen)))
    for gateway, heard in cut_off.items():
        names, times = zip(*heard, strict=True)
        detail = f"{len(heard)} point(s) on {len(set(names))} machine(s)."
        yield Entry(f"Gateway {gateway}", "Offline", "/gateways", _moment(max(times) or None), detail)
    yield from others
