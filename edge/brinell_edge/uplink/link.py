"""The connection to the cloud, and trying again until it answers."""

import logging
import random
import ssl
import threading
from collections.abc import Callable

import httpx

from brinell.errors import InputError
from brinell_edge.config import Cloud
from brinell_edge.uplink.follower import POLL_SECONDS

_FIRST_PAUSE, _MAX_PAUSE = 0.1, 10.0
log = logging.getLogger(__name__)


def open_client(cloud: Cloud) -> httpx.Client:
    return httpx.Client(
        base_url=f"{cloud.url.rstrip('/')}/api/v1",
        headers={"Authorization": f"Bearer {cloud.token.get_secret_value()}"},
        verify=ssl.create_default_context(cafile=cloud.ca_file) if cloud.url.startswith("https") else False,
        trust_env=cloud.url.startswith("https"),  # A proxy would see a plain request's token.
        timeout=httpx.Timeout(POLL_SECONDS + 10, connect=5),
    )


class Link:
    def __init__(self, stopping: threading.Event, on_failure: Callable[[], None]) -> None:
        self._stopping, self._on_failure = stopping, on_failure
        self.problems: dict[str, str] = {}
        self.is_connected = False

    def keep(self, verb: str, step: Callable[[], object]) -> None:
        """Repeat ``step`` until the agent stops. ``verb`` says what it does to the cloud."""
        pause = _FIRST_PAUSE
        while not self._stopping.is_set():
            try:
                step()
            except Exception as error:  # Whatever it is, a gateway nobody can reach must try again.
                if self._stopping.is_set():
                    return
                if self.problems.get(verb) != (problem := f"Cannot {verb} the cloud: {_cause(error)}"):
                    log.warning("%s", problem)
                self.problems[verb], self.is_connected = problem, False
                self._on_failure()
                self._stopping.wait(random.uniform(pause / 2, pause))
                pause = min(1.5 * pause, _MAX_PAUSE)
            else:
                if self.problems.pop(verb, None):
                    log.info("Can %s the cloud again.", verb)
                self.is_connected, pause = True, _FIRST_PAUSE


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"{error.response.status_code} {error.response.text[:200]}"
    return (str(error) if isinstance(error, InputError) else repr(error))[:200]
