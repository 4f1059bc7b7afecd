"""Following the desired state."""

import logging
from collections.abc import Callable

import httpx

from brinell.errors import InputError
from brinell.messages.desired import PROTOCOL, DesiredState, read_desired

POLL_SECONDS = 20
CLOUD_TOO_OLD = "it runs an older Brinell than this gateway; upgrade the service. Until then all stays in the spool"
_ANY_REVISION = -1
_MOST_NAMED = 5
log = logging.getLogger(__name__)


class Follower:
    """``apply`` also runs after a poll that brought nothing new, to try a refused bundle again."""

    def __init__(self, client: httpx.Client, apply: Callable[[DesiredState, bool], None]) -> None:
        self._client, self._apply = client, apply
        self._desired = DesiredState()
        self._revision = _ANY_REVISION  # The first poll fetches the whole state, whatever was stored.
        self.problem: str | None = None

    def poll(self, wait: float = POLL_SECONDS) -> bool:
        """Returns whether there was a new state."""
        asked = {"protocol": PROTOCOL, "revision": self._revision, "wait": wait}
        answer = self._client.get("/gateways/self/desired", params=asked).raise_for_status()
        if is_new := answer.status_code == 200:
            self._desired = self._read(answer.content)
        self._revision = _ANY_REVISION  # Should a download break off, ask again at once.
        self._apply(self._desired, is_new)
        self._revision = self._desired.revision
        return is_new

    def fetch(self, model: str, version: int) -> bytes:
        answer = self._client.get(f"/models/{model}/versions/{version}/bundle")
        if answer.status_code == 404:
            raise FileNotFoundError("the cloud does not have its bundle")
        return answer.raise_for_status().content

    def _read(self, content: bytes) -> DesiredState:
        desired, left_out = read_desired(content)
        if desired.protocol < PROTOCOL:
            raise InputError(CLOUD_TOO_OLD)
        self.problem = None
        if left_out:
            self.problem = f"This gateway cannot use {', '.join(left_out[:_MOST_NAMED])[:1000]}; upgrade it."
            log.warning("%s", self.problem)
        return desired
