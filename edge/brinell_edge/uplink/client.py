"""The gateway's two conversations with the cloud: sending what is spooled, and following the desired state."""

import logging
import random
import ssl
import threading
import time
from collections.abc import Callable

import httpx

from brinell.messages.uplink import Batch, DesiredState, Receipt
from brinell_edge.config import Cloud
from brinell_edge.spool.file import Item, Rank
from brinell_edge.spool.spool import Spool

HEARTBEAT_SECONDS = 5.0
POLL_SECONDS = 20
# What was written together goes together, and a backlog of waveforms leaves the processor to the diagnoses.
_ROUND_PAUSE = 0.2
_MAX_PAUSE = 10.0
_RETRY_HELD_SECONDS = 300
_BATCH = {Rank.ALARM: 500, Rank.READING: 2000}
_WAVEFORMS_A_ROUND = 4
# The cloud will not have it, or fails on it; sending it again at once cannot help.
_REFUSALS = (400, 409, 413, 422, 500)
log = logging.getLogger(__name__)


class Uplink:
    def __init__(self, cloud: Cloud, spool: Spool, stopping: threading.Event) -> None:
        self._spool, self._stopping = spool, stopping
        self._client = httpx.Client(
            base_url=f"{cloud.url.rstrip('/')}/api/v1",
            headers={"Authorization": f"Bearer {cloud.token.get_secret_value()}"},
            verify=ssl.create_default_context(cafile=cloud.ca_file) if cloud.url.startswith("https") else False,
            trust_env=cloud.url.startswith("https"),  # A proxy would see a plain request's token.
            timeout=httpx.Timeout(POLL_SECONDS + 10, connect=5),
        )
        self._released_at = 0.0
        self._passed = dict.fromkeys(Rank, 0)
        """The last key that was offered. What is left up to there was refused, and is out of the way of the rest."""
        self.problems: dict[str, str] = {}
        self.is_connected = False

    def keep_sending(self, news: Callable[[], Batch], delivered: Callable[[Batch], None]) -> None:
        """``news`` gives what is not spooled: status, seeds and latest diagnoses."""

        def step() -> None:
            self._spool.added.clear()
            batch = news()
            more = self.send(batch)
            delivered(batch)
            if not more:
                self._spool.added.wait(HEARTBEAT_SECONDS)
            self._stopping.wait(_ROUND_PAUSE)

        self._forever("send to", step)

    def keep_following(self, revision: Callable[[], int], apply: Callable[[DesiredState | None], None]) -> None:
        """``apply`` also runs after a poll that brought nothing new, to try a refused bundle again."""

        def step() -> None:
            answer = self._client.get("/gateways/self/desired", params={"revision": revision(), "wait": POLL_SECONDS})
            changed = answer.raise_for_status().status_code == 200
            if changed:
                self._released_at = 0
            apply(DesiredState.model_validate_json(answer.content) if changed else None)

        self._forever("hear from", step)

    def fetch(self, model: str, version: int) -> bytes:
        answer = self._client.get(f"/models/{model}/versions/{version}/bundle")
        if answer.status_code == 404:
            raise FileNotFoundError("the cloud does not have its bundle")
        return answer.raise_for_status().content

    def send(self, news: Batch) -> bool:
        """One round: alarms and readings, then a few waveforms. Returns whether more may be waiting."""
        if time.monotonic() - self._released_at > _RETRY_HELD_SECONDS or not self._released_at:
            self._passed, self._released_at = dict.fromkeys(Rank, 0), time.monotonic()
            self.problems.pop("refused", None)
        alarms, readings = (self._next(rank, size) for rank, size in _BATCH.items())
        items = alarms | readings
        if not self._settle(self._post_events(news, items), items):
            self._send_apart(news, items)
        for _ in range(_WAVEFORMS_A_ROUND):
            if not (waveform := self._next(Rank.WAVEFORM, 1) or self._next(Rank.ROUTINE_WAVEFORM, 1)):
                return len(alarms) == _BATCH[Rank.ALARM] or len(readings) == _BATCH[Rank.READING]
            [item] = waveform.values()
            answer = self._post("waveforms", item.body, "application/octet-stream")
            if not self._settle(answer, waveform):
                self._hold(waveform, answer.text)
        return True

    def _next(self, rank: Rank, limit: int) -> dict[int, Item]:
        return self._spool.oldest(rank, limit, self._passed[rank])

    def _send_apart(self, news: Batch, items: dict[int, Item]) -> None:
        """After a refusal, find the few that caused it by halving, and deliver the rest."""
        seeds = Batch(seeds=news.seeds)  # A new point must not be made without its settings.
        if (answer := self._post_events(news, {})).is_error:
            self._post_events(seeds, {}).raise_for_status()  # If it takes nothing at all, the items are not to blame.
            self._note("refused", f"The cloud refused the gateway's status: {answer.text[:300]}")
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
        self._note("refused", f"The cloud refused data, which stays in the spool: {why[:300]}")

    def _pass(self, items: dict[int, Item]) -> None:
        for key, item in items.items():
            self._passed[item.rank] = max(self._passed[item.rank], key)

    def _forever(self, verb: str, step: Callable[[], None]) -> None:
        pause = 0.1
        while not self._stopping.is_set():
            try:
                step()
            except Exception as error:  # Whatever it is, a gateway nobody can reach must try again.
                if self._stopping.is_set():
                    return
                is_status = isinstance(error, httpx.HTTPStatusError)
                cause = f"{error.response.status_code} {error.response.text[:200]}" if is_status else repr(error)[:200]  # type: ignore[attr-defined]
                self._note(verb, f"Cannot {verb} the cloud: {cause}")
                self.is_connected = False
                self._stopping.wait(random.uniform(pause / 2, pause))
                pause = min(1.5 * pause, _MAX_PAUSE)
            else:
                if self.problems.pop(verb, None):
                    log.info("Can %s the cloud again.", verb)
                self.is_connected, pause = True, 0.1

    def _note(self, key: str, problem: str) -> None:
        if self.problems.get(key) != problem:
            log.warning("%s", problem)
        self.problems[key] = problem
