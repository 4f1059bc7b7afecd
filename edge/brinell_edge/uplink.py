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
from brinell_edge.spool import Item, Rank, Spool

HEARTBEAT_SECONDS = 5.0
POLL_SECONDS = 20
# What was written together goes together, and a backlog of waveforms leaves the processor to the diagnoses.
_ROUND_PAUSE = 0.2
_MAX_PAUSE = 10.0
_RETRY_HELD_SECONDS = 300
# The cloud understood and will not have it; sending it again at once cannot help.
_REFUSALS = (400, 409, 413, 422)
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

    def send(self, batch: Batch) -> bool:
        """One round: alarms and readings, then a waveform. Returns whether more may be waiting."""
        if time.monotonic() - self._released_at > _RETRY_HELD_SECONDS or not self._released_at:
            self._spool.release()
            self._released_at = time.monotonic()
            self.problems.pop("refused", None)
        alarms, readings = self._spool.oldest(Rank.ALARM, 500), self._spool.oldest(Rank.READING, 2000)
        # The spool holds finished JSON, which is spliced in as it is.
        lists = (b",".join(item.body for item in items.values()) for items in (alarms, readings))
        body = batch.model_dump_json(exclude={"alarms", "readings"}).encode()[
            :-1
        ] + b',"alarms":[%s],"readings":[%s]}' % tuple(lists)
        self._deliver("/gateways/self/events", body, "application/json", alarms | readings)
        waveforms = self._spool.oldest(Rank.WAVEFORM, 4) or self._spool.oldest(Rank.ROUTINE_WAVEFORM, 4)
        for key, item in waveforms.items():
            self._deliver("/gateways/self/waveforms", item.body, "application/octet-stream", {key: item})
        return len(alarms) == 500 or len(readings) == 2000 or bool(waveforms)

    def _deliver(self, path: str, body: bytes, content_type: str, items: dict[int, Item]) -> None:
        answer = self._client.post(path, content=body, headers={"Content-Type": content_type})
        if answer.status_code in _REFUSALS:
            refused, why = set(items), answer.text[:300]
        else:
            points = Receipt.model_validate_json(answer.raise_for_status().content).refused
            refused = {key for key, item in items.items() if item.point in points}
            why = f"these points belong to another gateway, or are too many: {', '.join(points[:10])}" if points else ""
        self._spool.remove(items.keys() - refused)
        self._spool.hold(refused)
        if why:
            self._note("refused", f"The cloud refused data, which stays in the spool: {why}")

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
