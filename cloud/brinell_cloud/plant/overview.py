"""The whole plant at a glance. The database ranks every point; only those of the machines that are shown are loaded."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Select, Subquery, case, func, select
from sqlalchemy.orm import Session

from brinell.diagnosis.schema import FLAGGED, State
from brinell.findings import LEVELS
from brinell.machine.zones import Zone
from brinell_cloud.plant import points
from brinell_cloud.plant.evidence import LABELLING_KINDS
from brinell_cloud.plant.search import narrowed
from brinell_cloud.store.queries import matching
from brinell_cloud.store.tables import Alarm, Criticality, Machine, Point

# Worst first. What nobody hears may be hiding anything, so it comes right after what needs work.
Standing = Literal["act", "plan", "unwatched", "watch", "unchecked", "normal", "stopped"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)
STANDING_NAMES: dict[Standing, str] = {
    "act": "Act",
    "plan": "Plan",
    "unwatched": "Not watched",
    "watch": "Watch",
    "unchecked": "Inconclusive",
    "normal": "Normal",
    "stopped": "Stopped",
}
# Why a point's present state is not known.
Gap = Literal["offline", "silent", "bad_signal", "new", "repaired"]
GAP_NAMES: dict[Gap, str] = {
    "offline": "Gateway offline",
    "silent": "Silent",
    "bad_signal": "Bad signal",
    "new": "No data yet",
    "repaired": "No data since its repair",
}
_CRITICALITIES: tuple[Criticality, ...] = get_args(Criticality)
_PLACE = {standing: place for place, standing in enumerate(STANDINGS)}
_LEVEL_PLACES = {level: _PLACE[level] for level in LEVELS}
# It stands for no level, and is past every place.
_NO_LEVEL = len(STANDINGS)


class PointView(NamedTuple):
    id: str
    name: str | None
    gateway: str | None
    state: State | None
    zone: Zone | None
    last_seen: float | None
    gap: Gap | None
    has_a_level: bool
    """As last heard, or by an open alarm. Silence takes nothing from it."""
    standing: Standing


@dataclass(slots=True)
class MachineView:
    """A point with no machine is one of its own, with no id."""

    id: str | None
    lone_point: str | None
    name: str
    area: str | None
    criticality: Criticality
    standing: Standing
    has_a_gap: bool
    points: list[PointView] = field(default_factory=list)
    """Worst first, once `add_points` has loaded them."""

    @property
    def path(self) -> str:
        return f"/machines/{self.id}" if self.id else f"/points/{self.lone_point}"

    def has(self, standing: Standing) -> bool:
        """A machine that needs work may also have a point that is not watched."""
        return self.standing == standing or (standing == "unwatched" and self.has_a_gap)


@dataclass(frozen=True)
class AreaView:
    name: str | None
    counts: Counter[Standing]


class _Worst(NamedTuple):
    """Among a machine's points. The defaults are for one that has none."""

    rank: int = 2 * _PLACE["unwatched"] + 1
    size: float = 0
    score: float = 0
    has_a_gap: bool = False


def survey(session: Session, *, machine: str | None = None, search: str = "", mode: str = "") -> list[MachineView]:
    """The machines in service, or those that are asked for, worst first."""
    worst = _worst_of_each(session, machine, search, mode)
    in_service = select(Machine.id, Machine.name, Machine.area, Machine.criticality).filter_by(retired=None)
    described = session.connection().execute(in_service.where(*matching(Machine, id=machine))).all()
    if search or mode:  # One that has no points yet can be found by its name.
        is_empty = ~select(Point.id).filter_by(machine_id=Machine.id, retired=None).exists()
        named = narrowed(session, in_service, Machine.words, search).where(is_empty)
        found = {key for key, _ in worst} | set(() if mode else session.scalars(named))
        described = [row for row in described if row.id in found]
    listed: list[tuple[str | None, str | None, str, str | None, Criticality]]
    listed = [(key, None, name, area, criticality) for key, name, area, criticality in described]
    listed += [
        (None, point, name or point, None, "medium") for point, name in _lone_points(session) if (None, point) in worst
    ]
    ranked = []
    for key, point, name, area, criticality in listed:
        own = worst.get((key, point), _Worst())
        view = MachineView(key, point, name, area, criticality, STANDINGS[own.rank // 2], bool(own.has_a_gap))
        ranked.append(((own.rank, -_CRITICALITIES.index(criticality), -own.size, -own.score, area or "", name), view))
    return [view for _, view in sorted(ranked, key=itemgetter(0))]


def add_points(session: Session, machines: list[MachineView]) -> None:
    by_key, own = {(view.id, view.lone_point): view for view in machines}, _ranked_points().c
    keys, lone = ([view.id for view in machines if view.id], [view.lone_point for view in machines if not view.id])
    shown = own.id, own.name, own.gateway, own.state, own.zone, own.last_seen, own.gap, own.level < _NO_LEVEL
    query: Select = select(own.machine_id, own.lone_point, own.rank, *shown)
    query = query.where(own.machine_id.in_(keys) | own.id.in_(lone)).order_by(own.rank, own.size.desc(), own.id)
    for machine, lone_point, rank, *values in session.connection().execute(query).all():
        by_key[machine, lone_point].points.append(PointView._make([*values, STANDINGS[rank // 2]]))


def areas(views: list[MachineView]) -> list[AreaView]:
    """In the order of each one's worst machine."""
    counts: defaultdict[str | None, Counter[Standing]] = defaultdict(Counter)
    for view in views:
        counts[view.area][view.standing] += 1
    return [AreaView(*item) for item in counts.items()]


def cut_off(session: Session) -> Counter[str | None]:
    """How many points each gateway has that is offline."""
    query = select(Point.gateway, func.count()).where(Point.retired.is_(None), Point.is_offline)
    return Counter(dict(session.execute(query.group_by(Point.gateway)).all()))


def _lone_points(session: Session) -> Any:
    return session.execute(select(Point.id, Point.name).filter_by(machine_id=None, retired=None)).all()


def _worst_of_each(
    session: Session, machine: str | None, search: str, mode: str
) -> dict[tuple[str | None, str | None], _Worst]:
    """By the machine's id, or a lone point's."""
    own = _ranked_points().c
    pressing_size = func.max(case((own.level <= _PLACE["plan"], own.size)))
    size, has_a_gap = func.coalesce(pressing_size, func.max(own.size)), func.count(own.gap) > 0
    query: Select = select(own.machine_id, own.lone_point, func.min(own.rank), size, func.max(own.score), has_a_gap)
    query = query.group_by(own.machine_id, own.lone_point)
    if machine:
        query = query.where(own.machine_id == machine)
    if search:
        query = query.having(func.count(case((own.id.in_(points.found_by(session, search)), 1))) > 0)
    if mode:
        query = query.having(func.count(case((own.modes.contains(f" {mode} ", autoescape=True), 1))) > 0)
    return {(key, point): _Worst._make(rest) for key, point, *rest in session.connection().execute(query).all()}


def _ranked_points() -> Subquery:
    """Each point in service. Its `rank` is twice its standing's place, and one more if people have set it aside."""
    alarms = _lasting_alarms()
    heard = case(_LEVEL_PLACES, value=Point.own_level, else_=_NO_LEVEL)
    level = case((alarms.c.level < heard, alarms.c.level), else_=heard)
    gap = case(
        (Point.is_offline, "offline"),
        (Point.last_state.is_(None), "new"),
        (func.coalesce(Point.silent_at, 0) < time.time(), "silent"),
        (Point.repaired >= Point.last_seen, "repaired"),
        (Point.last_state == "bad_signal", "bad_signal"),
    )
    standing = case(
        (level <= _PLACE["plan"], level),
        (gap.is_not(None), _PLACE["unwatched"]),
        ((level < _NO_LEVEL) | Point.last_state.in_(FLAGGED), _PLACE["watch"]),
        (Point.last_state == "normal", _PLACE["normal"]),
        (Point.last_state == "stopped", _PLACE["stopped"]),
        else_=_PLACE["unchecked"],
    )
    is_set_aside = case((alarms.c.point.is_not(None) & alarms.c.level.is_(None), 1), else_=0)
    modes = " " + func.coalesce(Point.modes, "") + " " + func.coalesce(alarms.c.modes, "") + " "
    derived = {
        "lone_point": case((Point.machine_id.is_(None), Point.id)),
        "state": Point.last_state,
        "zone": Point.last_zone,
        "size": func.coalesce(Point.size, 0),
        "score": func.coalesce(Point.score, 0),
        "rank": 2 * standing + is_set_aside,
        "level": level,
        "gap": gap,
        "modes": modes,
    }
    plain = Point.id, Point.machine_id, Point.name, Point.gateway, Point.last_seen
    query: Select = select(*plain, *(column.label(name) for name, column in derived.items()))
    return query.outerjoin(alarms, alarms.c.point == Point.id).where(Point.retired.is_(None)).subquery()


def _lasting_alarms() -> Subquery:
    """For each point that has some about its machine: the level and the modes of those that are not set aside."""
    is_pressing = Alarm.closed.is_(None) & Alarm.shelved_until.is_(None)
    level = func.min(case((is_pressing, case(_LEVEL_PLACES, value=Alarm.level))))
    modes = func.aggregate_strings(case((is_pressing, Alarm.fault)), " ")
    query = select(Alarm.point, level.label("level"), modes.label("modes"))
    return query.where(Alarm.ended.is_(None), Alarm.kind.in_(LABELLING_KINDS)).group_by(Alarm.point).subquery()
