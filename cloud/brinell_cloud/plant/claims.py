"""Which of the points in a report are the gateway's to write."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from brinell.machine.train import Machine
from brinell.messages.desired import DEFAULT_MODEL, PROTOCOL
from brinell.messages.uplink import MAX_POINTS, Seed
from brinell_cloud.plant import machines, points
from brinell_cloud.plant.desired import touch
from brinell_cloud.store.queries import insert_missing, one
from brinell_cloud.store.tables import FormerGateway, Point


@dataclass(frozen=True)
class Claims:
    own: set[str]
    """Those that it watches."""
    accepted: set[str]
    """Those too that are retired or have moved, of which it may still deliver the history."""


def claim(session: Session, gateway: str, protocol: int, named: set[str], seeds: Mapping[str, Seed]) -> Claims:
    """A point that is new, or that has no gateway, becomes this one's."""
    if not named:
        return Claims(set(), set())
    held = _held(session, gateway)
    former = set[str]()
    if others := named - held.keys():
        former = others.intersection(session.scalars(select(FormerGateway.point).filter_by(gateway=gateway)))
        room = MAX_POINTS - sum(not state.is_retired for state in held.values())
        # A gateway that cannot be told to let go of a point would go on writing beside its new one.
        free, former = (others - former, former) if protocol >= PROTOCOL else (others, set())
        if _adopt(session, gateway, sorted(free), room):
            held = _held(session, gateway)
    for name in sorted(seeds.keys() & held.keys()):
        if held[name].is_blank:
            _seed(session, one(session, Point, name), seeds[name])
    own = {name for name in named & held.keys() if not held[name].is_retired}
    return Claims(own, named & held.keys() | former)


class _Held(NamedTuple):
    is_retired: bool
    is_blank: bool


def _held(session: Session, gateway: str) -> dict[str, _Held]:
    query = select(Point.id, Point.retired.is_not(None), Point.nameplate.is_(None)).where(Point.gateway == gateway)
    return {name: _Held(*state) for name, *state in session.connection().execute(query)}


def _adopt(session: Session, gateway: str, names: list[str], room: int) -> bool:
    taken = set(session.scalars(select(Point.id).where(Point.id.in_(names), Point.gateway.is_not(None))))
    if not (free := [name for name in names if name not in taken][: max(room, 0)]):
        return False
    new = [{"id": name, "words": name.casefold(), "model": DEFAULT_MODEL} for name in free]
    session.execute(insert_missing(session, Point), new)
    session.execute(update(Point).where(Point.id.in_(free), Point.gateway.is_(None)).values(gateway=gateway))
    session.execute(delete(FormerGateway).where(FormerGateway.gateway == gateway, FormerGateway.point.in_(free)))
    touch(session, gateway)
    return True


def _seed(session: Session, point: Point, seed: Seed) -> None:
    """A description needs a machine to belong to, and replaces none that is there."""
    is_described = seed.description != Machine()
    name = seed.machine or (point.id if is_described else None)
    points.settle(point, seed, machines.named(session, name, must_be_unique=False) if name else None)
    if point.machine and is_described and point.machine.description == Machine():
        point.machine.description = seed.description
        machines.touch_its_gateways(session, point.machine)
    touch(session, point.gateway)
