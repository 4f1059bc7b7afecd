"""What each point is to do: the cloud's last word on it, and until there is one, `edge.toml`'s."""

import json
import logging
from collections.abc import Collection

from pydantic import TypeAdapter

from brinell.machine.place import Place
from brinell.messages.desired import DesiredPoint, DesiredState, Release
from brinell.messages.uplink import Seed
from brinell_edge.config import Config
from brinell_edge.spool.spool import Spool
from brinell_edge.workers.format1 import upgraded_orders

_MOST_NAMED = 10
log = logging.getLogger(__name__)


class Orders:
    """A point that the cloud no longer lists keeps its orders: a cloud that was restored gets them back as seeds."""

    def __init__(self, config: Config, spool: Spool) -> None:
        self._config = config
        self._first: dict[str, DesiredPoint] = {}
        self._given: dict[str, DesiredPoint] = {}
        self._places: dict[str, Place] = {}
        self._listed: set[str] = set()
        self.released: dict[str, Release] = {}
        if config.cloud:
            self._given = spool.restore("desired", lambda _, text: upgraded_orders(text)).get("", {})
            self._given |= spool.restore("orders/", lambda _, text: DesiredPoint.model_validate_json(text))
            released = spool.restore("released", lambda _, text: TypeAdapter(dict[str, Release]).validate_json(text))
            self.released = released.get("", {})

    def of(self, point: str) -> DesiredPoint:
        if given := self._given.get(point):
            return given
        if point not in self._first:
            self._first[point] = self._config.first_orders(point)
        return self._first[point]

    def place_of(self, point: str) -> Place:
        orders, known = self.of(point), self._places.get(point)
        if not known or known.nameplate is not orders.settings or known.machine is not orders.description:
            known = self._places[point] = orders.place
        return known

    def machine_of(self, point: str) -> str | None:
        """A key that the points of one machine share; None for a point that is retired, or another gateway's."""
        if point in self.released:
            return None
        orders = self.of(point)
        return f"machine {name}" if (name := orders.machine_id or orders.settings.machine) else f"point {point}"

    def changes(self, desired: DesiredState) -> list[str]:
        """The points for which that says something new."""
        changed = {name for name, point in desired.points.items() if point != self._given.get(name)}
        return sorted(changed | {name for name, _ in desired.released.items() ^ self.released.items()})

    def take(self, desired: DesiredState, points: Collection[str]) -> dict[str, str]:
        """For those points alone. Returns what to store for them."""
        listed = {name: desired.points[name] for name in points if name in desired.points}
        changed = {name: point for name, point in listed.items() if point != self._given.get(name)}
        resettled = [name for name, point in changed.items() if _differs(point, self._given.get(name))]
        stored = {f"orders/{name}": point.model_dump_json() for name, point in changed.items()}
        released = {name: why for name, why in self.released.items() if name not in points}
        released |= {name: desired.released[name] for name in points if name in desired.released}
        if released != self.released:
            stored["released"] = json.dumps(released)
        self._given, self.released = self._given | changed, released
        if resettled:
            more = " and more" * (len(resettled) > _MOST_NAMED)
            log.info("New settings for %s%s.", ", ".join(resettled[:_MOST_NAMED]), more)
        return stored

    def note_listed(self, desired: DesiredState) -> None:
        self._listed = set(desired.points)

    def seeds(self, heard: set[str]) -> dict[str, Seed]:
        """For the points that the cloud does not list."""
        unlisted = (heard | self._config.points.keys()) - self._listed - self.released.keys()
        return {
            name: Seed(**dict((point := self.of(name)).settings), description=point.description) for name in unlisted
        }


def _differs(new: DesiredPoint, old: DesiredPoint | None) -> bool:
    """In anything but its alarms."""
    return not old or new != old.model_copy(update={"alarms": new.alarms})
