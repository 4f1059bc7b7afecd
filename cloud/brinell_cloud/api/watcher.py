"""Waking the long polls of this process, each only when its own gateway's desired state has changed."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool

from brinell_cloud.plant.desired import revisions
from brinell_cloud.service import Service


@dataclass(eq=False)
class _Poll:
    gateway: str
    revision: int
    is_woken: asyncio.Event = field(default_factory=asyncio.Event)


class Watcher:
    """Made on the event loop. `run` and `close` are for other threads."""

    def __init__(self, service: Service) -> None:
        self._service, self._loop = service, asyncio.get_running_loop()
        self._polls: set[_Poll] = set()
        self._is_closing = False

    def run(self, stopping: threading.Event) -> None:
        for _ in self._service.registry.changes(stopping):
            if self._polls:
                with suppress(Exception):  # With the database down there is nothing to announce.
                    self._loop.call_soon_threadsafe(self._wake, revisions(self._service))

    def close(self) -> None:
        """Ends the polls, so that the server need not wait for them."""
        self._is_closing = True
        self._loop.call_soon_threadsafe(self._wake, {})

    async def await_change(self, gateway: str, revision: int, seconds: float) -> bool:
        """Whether the gateway's revision is another than this one, or becomes so in time."""
        self._polls.add(poll := _Poll(gateway, revision))  # Before the first look, or a change could slip in between.
        deadline = self._loop.time() + seconds
        try:
            while not self._is_closing:
                if (await run_in_threadpool(revisions, self._service, gateway))[gateway] != revision:
                    return True
                async with asyncio.timeout_at(deadline):
                    await poll.is_woken.wait()
                poll.is_woken.clear()
        except TimeoutError:
            pass
        finally:
            self._polls.discard(poll)
        return False

    def _wake(self, present: dict[str, int]) -> None:
        for poll in self._polls:
            if present.get(poll.gateway) != poll.revision:
                poll.is_woken.set()
