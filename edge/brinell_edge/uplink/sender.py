"""Sending what is spooled."""

import logging
import time
from collections.abc import Callable

import httpx

from brinell.errors import InputError
from brinell.messages.desired import PROTOCOL
from brinell.messages.uplink import Batch, Receipt
from brinell_edge.spool.file import Item, Rank
from brinell_edge.spool.spool import Spool
from brinell_edge.uplink.follower import CLOUD_TOO_OLD

_RETRY_HELD_SECONDS = 300
_BATCH = {Rank.ALARM: 500, Rank.READING: 2000}
_WAVEFORMS_A_ROUND = 4
# The cloud will not have it, or fails on it; sending it again at once cannot help.
_REFUSALS = (400, 409, 413, 422, 500)
log = logging.getLogger(__name__)


class Sender:
    def __init__(self, client: httpx.Client, spool: Spool) -> None:
        self._client, self._spool = client, spool
        self._offered_at: float | None = None
        self._passed = dict.fromkeys(Rank, 0)
        """The last key that was offered. What is left up to there was refused, and is out of the way of the rest."""
        self._is_understood = False
        self.problem: str | None = None

    def offer_again(self) -> None:
        """What the cloud has refused, in the next round."""
        self._offered_at = None

    def send(self, gather_news: Callable[[], Batch]) -> tuple[Batch, bool]:
        """One round: news, alarms and readings, then a few waveforms. Returns the news, and whether more may wait."""
        if not self._is_understood:
            self._greet()
        offered_at = self._offered_at
        if offered_at is None or time.monotonic() - offered_at > _RETRY_HELD_SECONDS:
            self._passed, self._offered_at, self.problem = dict.fromkeys(Rank, 0), time.monotonic(), None
        alarms, readings = (self._next(rank, size) for rank, size in _BATCH.items())
        items, news = alarms | readings, gather_news()  # In this order, so that no event is newer than the news.
        if not self._settle(self._post_events(news, items), items):
            self._send_apart(news, items)
        for _ in range(_WAVEFORMS_A_ROUND):
            if not (waveform := self._next(Rank.WAVEFORM, 1) or self._next(Rank.ROUTINE_WAVEFORM, 1)):
                return news, len(alarms) == _BATCH[Rank.ALARM] or len(readings) == _BATCH[Rank.READING]
            [item] = waveform.values()
            answer = self._post("waveforms", item.body, "application/octet-stream")
            if not self._settle(answer, waveform):
                self._hold(waveform, answer.text)
        return news, True

    def _greet(self) -> None:
        """An older cloud would take the readings, and drop what it does not know of them."""
        answer = self._post_events(Batch(), {}).raise_for_status()
        if Receipt.model_validate_json(answer.content).protocol < PROTOCOL:
            raise InputError(CLOUD_TOO_OLD)
        self._is_understood = True

    def _next(self, rank: Rank, limit: int) -> dict[int, Item]:
        return self._spool.oldest(rank, limit, self._passed[rank])

    def _send_apart(self, news: Batch, items: dict[int, Item]) -> None:
        """After a refusal, find the few that caused it by halving, and deliver the rest."""
        seeds = Batch(seeds=news.seeds)  # A new point must not be made without its settings.
        if (answer := self._post_events(news, {})).is_error:
            self._post_events(seeds, {}).raise_for_status()  # If it takes nothing at all, the items are not to blame.
            self._note(f"The cloud refused the gateway's status: {answer.text[:300]}")
        parts = [list(items.items())] if items else []
        while parts:
            part = parts.pop()
            if self._settle(answer := self._post_events(seeds, dict(part)), dict(part)):
                continue
            if len(part) == 1:
                self._hold(dict(part), answer.text)
            else:
                parts += [part[len(part) // 2 :], part[: len(part) // 2]]

    def _post_events(self, news: Batch, items: dict[int, Item]) -> httpx.Response:
        # The spool holds finished JSON, which is spliced in as it is.
        lists = (b",".join(item.body for item in items.values() if item.rank == rank) for rank in _BATCH)
        news.protocol = PROTOCOL
        head = news.model_dump_json(exclude={"alarms", "readings"}).encode()[:-1]
        return self._post("events", head + b',"alarms":[%s],"readings":[%s]}' % tuple(lists), "application/json")

    def _post(self, what: str, body: bytes, content_type: str) -> httpx.Response:
        return self._client.post(f"/gateways/self/{what}", content=body, headers={"Content-Type": content_type})

    def _settle(self, answer: httpx.Response, items: dict[int, Item]) -> bool:
        """False if the request as a whole was refused."""
        if answer.status_code in _REFUSALS:
            return False
        points = Receipt.model_validate_json(answer.raise_for_status().content).refused
        self._spool.remove({key: item for key, item in items.items() if item.point not in points})
        if points:
            self._hold(items, f"these points belong to another gateway, or are too many: {', '.join(points[:10])}")
        else:
            self._pass(items)
        return True

    def _hold(self, items: dict[int, Item], why: str) -> None:
        self._pass(items)
        self._note(f"The cloud refused data, which stays in the spool: {why[:300]}")

    def _pass(self, items: dict[int, Item]) -> None:
        for key, item in items.items():
            self._passed[item.rank] = max(self._passed[item.rank], key)

    def _note(self, problem: str) -> None:
        if self.problem != problem:
            log.warning("%s", problem)
        self.problem = problem
