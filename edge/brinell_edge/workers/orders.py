"""What each point is to do: the cloud's last word on it, and until there is one, `edge.toml`'s."""

import json
import logging

from pydantic import TypeAdapter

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

    def take(self, desired: DesiredState) -> tuple[list[str], dict[str, str]]:
        """Returns the points for which something has changed, and what to store for them."""
        changed = {name: point for name, point in desired.points.items() if point != self._given.get(name)}
        resettled = [name for name, point in changed.items() if _differs(point, self._given.get(name))]
        moved = {name for name, _ in desired.released.items() ^ self.released.items()}
        stored = {f"orders/{name}": point.model_dump_json() for name, point in changed.items()}
        if moved:
            stored["released"] = json.dumps(desired.released)
        self._given, self._listed, self.released = self._given | changed, set(desired.points), desired.released
        if resettled:
            more = " and more" * (len(resettled) > _MOST_NAMED)
            log.info("New settings for %s%s.", ", ".join(resettled[:_MOST_NAMED]), more)
        return sorted(changed.keys() | moved), stored

    def seeds(self, heard: set[str]) -> dict[str, Seed]:
        """For the points that the cloud does not list."""
        unlisted = (heard | self._config.points.keys()) - self._listed - self.released.keys()
        return {
            name: Seed(**dict((point := self.of(name)).settings), description=point.description) for name in unlisted
        }


def _differs(new: DesiredPoint, old: DesiredPoint | None) -> bool:
    """In anything but its alarms."""
    return not old or new != old.model_copy(update={"alarms": new.alarms})
