"""Between the network thread and the workers: decode each message and assemble it into its point's recordings."""

import logging
import queue
import time
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from brinell.errors import InputError
from brinell_edge.assembly import Assembler, Job
from brinell_edge.backlog import Backlog
from brinell_edge.config import Config
from brinell_edge.drive import DriveSpeed
from brinell_edge.mapping import NATIVE, Sensor, speed_in

MAX_INBOX_BYTES = 64 * 2**20
_OVERHEAD = 1024
_COMPLAINT_SECONDS = 60
log = logging.getLogger(__name__)


def sensor_for(config: Config, topic: str) -> Sensor | None:
    return next((sensor for sensor in (*config.sensors, NATIVE) if topic_matches_sub(sensor.filter, topic)), None)


class Intake:
    """``span_of`` gives the samples in a span for a point, a rate and a speed."""

    def __init__(
        self,
        config: Config,
        backlog: Backlog,
        counters: Counter[str],
        span_of: Callable[[str, float, float | None], int],
        known: Iterable[str],
    ) -> None:
        self._config, self._backlog, self._counters, self._span_of = config, backlog, counters, span_of
        self._inbox: queue.SimpleQueue[tuple[MQTTMessage, float] | None] = queue.SimpleQueue()
        self._received = self._taken = 0  # Bytes. Each has one writer, so neither needs a lock.
        self._sensor_for = lru_cache(4 * config.limits.points)(partial(sensor_for, config))
        self._assemblers: dict[str, Assembler] = {}
        self._known = {*known, *config.points}
        self._speeds = {name: DriveSpeed() for name, point in config.points.items() if point.speed_topic}
        self._driven = defaultdict(list)
        for name in self._speeds:
            self._driven[config.points[name].speed_topic].append(name)
        self._complaints: deque[tuple[float, str]] = deque(maxlen=10)
        self.filters = list(
            dict.fromkeys([sensor.filter for sensor in (*config.sensors, NATIVE)] + list(map(str, self._driven)))
        )

    def receive(self, message: MQTTMessage) -> None:
        """All that runs on the network thread."""
        if self._received - self._taken > MAX_INBOX_BYTES:
            self._counters["shed_messages"] += 1
        else:
            self._received += len(message.payload) + _OVERHEAD
            self._inbox.put((message, time.time()))

    def run(self) -> None:
        ticked = 0.0
        while True:
            try:
                if (item := self._inbox.get(timeout=0.5)) is None:
                    return
                message, now = item
                self._taken += len(message.payload) + _OVERHEAD
                self._take(message, now)
            except queue.Empty:
                now = time.time()
            if abs(now - ticked) > 0.5:
                ticked = now
                for point, assembler in self._assemblers.items():
                    self._hand_on(point, assembler.tick(now))

    def close(self) -> None:
        self._inbox.put(None)

    def problems(self, now: float) -> list[str]:
        return [text for at, text in list(self._complaints) if now - at < 2 * _COMPLAINT_SECONDS]

    def _take(self, message: MQTTMessage, now: float) -> None:
        topic = "?"
        try:
            topic, payload = message.topic, bytes(message.payload)
            for name in self._driven.get(topic, ()):
                point = self._config.points[name]
                self._speeds[name].report(now, point.speed_ratio * speed_in(payload, point.speed_path))
            if topic in self._driven or not (sensor := self._sensor_for(topic)):
                return
            self._counters["messages"] += 1
            if message.retain:  # The broker's memory of some past moment, sent anew on every connection.
                self._counters["stale"] += 1
                return
            name, pieces = sensor.decode(topic, payload)
            assembler = self._assemblers.get(name) or self._admit(name)
            for piece in pieces:
                # With no counter and no time, an equal payload is a duplicate only if the broker says so.
                is_marked = piece.place is not None or piece.recording.time is not None or message.dup
                self._hand_on(name, assembler.add(piece, zlib.crc32(payload), now, may_repeat=not is_marked))
        except Exception as error:  # No message may stop the others.
            self._counters["rejected"] += 1
            self._complain(now, f"Rejected a message on {topic!r:.100}: ", error)

    def _admit(self, point: str) -> Assembler:
        if point not in self._known and len(self._known) >= self._config.limits.points:
            raise InputError(
                f"the gateway already has its limit of {self._config.limits.points} points (limits.points)"
            )
        self._known.add(point)
        self._assemblers[point] = Assembler(partial(self._span_of, point), self._counters)
        return self._assemblers[point]

    def _hand_on(self, point: str, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if point in self._speeds:
                job = replace(job, recording=self._speeds[point].apply(job.recording, job.arrived))
            self._backlog.put(point, job)

    def _complain(self, now: float, start: str, error: Exception) -> None:
        """Once a minute for each topic, and for ten topics at most."""
        recent = [text for at, text in self._complaints if now - at < _COMPLAINT_SECONDS]
        if len(recent) < 10 and not any(text.startswith(start) for text in recent):
            text = start + str(error)[:400].encode("unicode_escape").decode()
            self._complaints.append((now, text))
            log.warning("%s", text, exc_info=None if isinstance(error, InputError) else error)
