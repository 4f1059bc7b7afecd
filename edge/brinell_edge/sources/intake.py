"""Between the network thread and the workers: decode each message and assemble it into its point's recordings."""

import logging
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from brinell.errors import InputError
from brinell.recording import OverallValues
from brinell_edge.backlog import Backlog
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.decoding.mapping import NATIVE, Sensor
from brinell_edge.job import Job
from brinell_edge.sources.assembly import Assembler
from brinell_edge.sources.broker import Connection
from brinell_edge.sources.inbox import Arrival, Inbox
from brinell_edge.sources.span import Room
from brinell_edge.sources.sparkplug.host import Host
from brinell_edge.sources.tags import Tags

_TICK_SECONDS = 0.5
# What a broker held for an agent that was away has been delivered by this time after it is back.
_CATCH_UP_SECONDS = 60
# Beside its place in a stream, so many of a message's last bytes tell it from another.
_TELLING_BYTES = 4096
_YEAR = 365 * 86_400
log = logging.getLogger(__name__)


def sensor_for(config: Config, topic: str) -> Sensor | None:
    return next((sensor for sensor in (*config.sensors, NATIVE) if topic_matches_sub(sensor.filter, topic)), None)


def filters_of(config: Config, tags: Tags) -> list[str]:
    return list(dict.fromkeys([*(sensor.filter for sensor in (*config.sensors, NATIVE)), *tags.topics]))


class Intake:
    """``span_of`` gives the samples in a span for a point, a rate and a speed."""

    def __init__(
        self,
        config: Config,
        backlog: Backlog,
        counters: Counter[str],
        complaints: Complaints,
        span_of: Callable[[str, float, float | None], int],
        known: Iterable[str],
    ) -> None:
        self._config, self._backlog, self._span_of = config, backlog, span_of
        self._counters, self._complaints = counters, complaints
        self._inbox, self._room = Inbox(counters), Room(config.limits.spans_mb * 2**20)
        self._sensor_for = lru_cache(4 * config.limits.points)(partial(sensor_for, config))
        self._assemblers: dict[str, Assembler] = {}
        self._known = {*known, *config.points}
        self.tags = Tags(config)
        self.sparkplug = Host(config, self.tags, counters, complaints, self.receive, f"brinell-host-{config.gateway}")
        self._connection: Connection | None = None
        self.has_heard = False
        """From any sensor, since the start."""
        self.filters = filters_of(config, self.tags)

    def receive(self, message: MQTTMessage, connection: Connection) -> None:
        """All that runs on the network thread."""
        self._inbox.put(Arrival(message, time.time(), connection))

    def run(self) -> None:
        ticked = 0.0
        while not self._inbox.is_finished:
            if arrival := self._inbox.get(_TICK_SECONDS):
                self._take(arrival)
                # Only now: a broker sends few messages ahead of their acknowledgements, and keeps the rest.
                arrival.connection.acknowledge(arrival.message)
            now = arrival.time if arrival else time.time()
            if abs(now - ticked) > _TICK_SECONDS:
                ticked = now
                self._tick(now)

    def close(self) -> None:
        self._inbox.close()

    def _tick(self, now: float) -> None:
        self.sparkplug.tick(now)
        for point, assembler in self._assemblers.items():
            self._hand_on(point, assembler.tick(now))
        if self._room.waiting:
            self._complaints.add(
                "Streams are judged in turns",
                f"the spans of {self._room.waiting} more do not fit into {self._config.limits.spans_mb:g} MB. Lower "
                "the rate of sensors on slow shafts, or raise limits.spans_mb.",
            )

    def _take(self, arrival: Arrival) -> None:
        if arrival.connection is not self._connection:
            if arrival.connection.client is self.sparkplug.client:
                self._take_sparkplug(arrival)
                return
            self._connection = arrival.connection
            self.tags.resume_topics(arrival.connection.began)
        topic, message = "?", arrival.message
        try:
            topic, payload = message.topic, bytes(message.payload)
            if topic in self.tags.topics:
                self.tags.take(topic, payload, arrival.time, is_retained=message.retain)
            elif sensor := self._sensor_for(topic):
                self._take_samples(sensor, topic, payload, arrival)
        except Exception as error:  # No message may stop the others.
            self._reject(topic, error)

    def _take_sparkplug(self, arrival: Arrival) -> None:
        for name, piece, digest in self.sparkplug.take(arrival):
            try:
                self._hear(arrival.message.topic)
                assembler = self._assemblers.get(name) or self._admit(name)
                self._hand_on(name, assembler.add(piece, digest, arrival.time, may_repeat=not piece.recording.time))
            except Exception as error:  # Nor may one point of a message.
                self._reject(arrival.message.topic, error)

    def _reject(self, topic: str, error: Exception) -> None:
        self._counters["rejected"] += 1
        cause = None if isinstance(error, InputError) else error
        self._complaints.add(f"Rejected a message on {topic!r:.100}", str(error), cause)

    def _hear(self, topic: str) -> None:
        if not self.has_heard:
            self.has_heard = True
            log.info("Heard the first sensor, on %.100r.", topic)

    def _take_samples(self, sensor: Sensor, topic: str, payload: bytes, arrival: Arrival) -> None:
        message, connection = arrival.message, arrival.connection
        self._counters["messages"] += 1
        if message.retain:  # The broker's memory of some past moment, sent anew on every connection.
            self._counters["stale"] += 1
            return
        self._hear(topic)
        name, pieces = sensor.decode(topic, payload)
        assembler = self._assemblers.get(name) or self._admit(name)
        may_be_held = (
            bool(message.qos) and connection.is_resumed and arrival.time - connection.began < _CATCH_UP_SECONDS
        )
        if isinstance(pieces, OverallValues):
            may_repeat = pieces.time is None and not message.dup
            jobs = assembler.add_values(pieces, zlib.crc32(payload), arrival.time, may_repeat=may_repeat)
            self._hand_on(name, jobs, must_keep=bool(message.qos), may_be_held=may_be_held)
            return
        digest = zlib.crc32(payload if pieces[0].place is None else payload[-_TELLING_BYTES:])
        for piece in pieces:
            # With no counter and no time, an equal payload is a duplicate only if the broker says so.
            is_marked = piece.place is not None or piece.recording.time is not None or message.dup
            jobs = assembler.add(piece, digest, arrival.time, may_repeat=not is_marked)
            # A stream that is too much for good had better lose whole spans here than single messages at the broker.
            must_keep = may_be_held or (bool(message.qos) and piece.is_burst)
            self._hand_on(name, jobs, must_keep=must_keep, may_be_held=may_be_held)

    def _admit(self, point: str) -> Assembler:
        if point not in self._known and len(self._known) >= self._config.limits.points:
            raise InputError(
                f"the gateway already has its limit of {self._config.limits.points} points (limits.points)"
            )
        self._known.add(point)
        self._assemblers[point] = Assembler(partial(self._span_of, point), self._counters, self._room)
        return self._assemblers[point]

    def _hand_on(self, name: str, jobs: Iterable[Job], *, must_keep: bool = False, may_be_held: bool = False) -> None:
        for job in jobs:
            job = self.tags.complete(name, job, may_be_held=may_be_held)
            if job.flaw:
                self._complaints.add(f"Point {name}", job.flaw)
            elif (stamp := job.recording.time) and job.arrived - stamp.timestamp() > _YEAR:
                self._complaints.add(f"Point {name}", f"Its recordings are dated {stamp:%Y-%m-%d}; check its clock.")
            self._backlog.put(name, job, must_keep=must_keep)
