"""Messages between the network thread and the one that decodes them."""

import threading
from collections import Counter, deque
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessage

from brinell_edge.sources.broker import Connection

MAX_BYTES = 64 * 2**20
_OVERHEAD = 1024


@dataclass(frozen=True)
class Arrival:
    message: MQTTMessage
    time: float
    connection: Connection

    @property
    def size(self) -> int:
        return len(self.message.payload) + _OVERHEAD


class Inbox:
    def __init__(self, counters: Counter[str]) -> None:
        self._counters = counters
        self._arrivals: deque[Arrival] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._closed = self._is_shedding = False

    @property
    def is_finished(self) -> bool:
        return self._closed and not self._arrivals

    def put(self, arrival: Arrival) -> None:
        """When it is full, a message that was sent at most once is shed. Any other waits, and the broker with it.

        It sheds until it is half empty: a message lost here and there would leave no stream a whole span.
        """
        with self._changed:
            self._is_shedding = self._bytes > (MAX_BYTES / 2 if self._is_shedding else MAX_BYTES)
            if self._is_shedding and not arrival.message.qos:
                self._counters["shed_messages"] += 1
                return
            self._changed.wait_for(lambda: self._bytes <= MAX_BYTES or self._closed)
            if not self._closed:  # Otherwise it is not acknowledged, and comes again after the restart.
                self._arrivals.append(arrival)
                self._bytes += arrival.size
                self._changed.notify_all()

    def get(self, timeout: float) -> Arrival | None:
        with self._changed:
            self._changed.wait_for(lambda: self._arrivals or self._closed, timeout)
            if not self._arrivals:
                return None
            arrival = self._arrivals.popleft()
            self._bytes -= arrival.size
            self._changed.notify_all()
            return arrival

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
