"""An MQTT client for hundreds of streams. Waking a thread costs more than a message does, so it takes many at once."""

import logging
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode

# Once so many messages have come in one go, the next are left to gather for so many seconds.
MANY, GATHER_SECONDS = 5, 0.015
log = logging.getLogger(__name__)


class GatheringClient(Client):
    """A message that is acknowledged is handed on at once, since the broker sends only a few of those ahead."""

    _take: Callable[[MQTTMessage], None]
    _gathered: tuple[MQTTMessage, ...] = ()

    def hand_messages_to(self, take: Callable[[MQTTMessage], None]) -> None:
        self._take, self.on_message = take, self._gather

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        """The network thread calls it when there is something to read. Nothing is written until it returns."""
        until = time.monotonic() + GATHER_SECONDS
        while True:
            before = len(self._gathered)
            failure = super().loop_read(max_packets)
            is_drained = len(self._gathered) == before
            if failure or is_drained or self._gathered[-1].qos or time.monotonic() > until:
                break
        messages, self._gathered = self._gathered, ()
        for message in messages:
            try:
                self._take(message)
            except Exception:  # It would end the network thread.
                log.exception("Could not take a message.")
        if is_drained and len(messages) >= MANY:
            time.sleep(GATHER_SECONDS)
        return failure

    def _gather(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self._gathered += (message,)
