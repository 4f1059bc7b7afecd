"""Listening to all sources for a moment. It uses none of the agent's client ids, and never opens its spool."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError

from brinell.errors import InputError
from brinell.messages.topics import status_topic
from brinell.messages.uplink import GatewayStatus
from brinell.recording import OverallValues
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.config.point import Point
from brinell_edge.config.tags import TopicTag
from brinell_edge.decoding.mapping import NATIVE
from brinell_edge.sources.broker import Connection, Subscription, new_client
from brinell_edge.sources.inbox import Arrival, Inbox
from brinell_edge.sources.intake import filters_of, sensor_for
from brinell_edge.sources.opcua.servers import stop_all, subscribers
from brinell_edge.sources.sparkplug.host import Host
from brinell_edge.sources.tags import Tags
from brinell_edge.survey.cloud import ask_cloud
from brinell_edge.survey.report import Line, Tally, described

# What has neither answered nor refused by then is given up.
CONNECT_SECONDS = 5.0
_STEP_SECONDS = 0.05


class Listener:
    def __init__(self, config: Config) -> None:
        self._config, self._tags, self._complaints = config, Tags(config), Complaints()
        self._inbox = Inbox(Counter())
        self._host = Host(config, self._tags, Counter(), self._complaints, self._receive)
        self._servers = subscribers(config, self._tags, with_unused=True)
        self._client, self._status_topic = new_client(config.mqtt), status_topic(config.gateway)
        filters = list(dict.fromkeys([*filters_of(config, self._tags), self._status_topic]))
        self._subscription = Subscription(self._client, config.mqtt, filters, lambda: None, self._receive)
        self._brokers = {"Broker": self._subscription}
        if self._host.nodes:
            self._brokers["Sparkplug broker"] = self._host.subscription
        self._tallies = {sensor.filter: Tally() for sensor in (*config.sensors, NATIVE)}
        self._heard: dict[str, Line] = {}
        """The last of each point that the settings name."""
        self._topic_errors: dict[str, str] = {}
        self._agent: GatewayStatus | None = None

    def survey(self, seconds: float) -> list[Line]:
        """Where nothing can be reached, it does not wait."""
        cloud = self._config.cloud
        with ThreadPoolExecutor(1) as pool:
            answers = [pool.submit(ask_cloud, cloud, CONNECT_SECONDS)] if cloud else []
            self._subscription.start()
            self._host.start()
            for server in self._servers:
                server.start()
            try:
                self._listen(seconds)
                lines = [*self._of_brokers(), *self._of_sensors(), *self._of_plant(), *self._of_points()]
            finally:
                self._inbox.close()
                self._client.disconnect()
                self._host.stop()
                stop_all(self._servers)
            return [*lines, *(answer.result() for answer in answers), *self._of_agent()]

    def _listen(self, seconds: float) -> None:
        deadline = time.monotonic() + CONNECT_SECONDS
        while None in self._outcomes() and time.monotonic() < deadline:
            self._step()
        deadline = time.monotonic() + seconds
        while any(self._outcomes()) and time.monotonic() < deadline:
            self._step()

    def _outcomes(self) -> list[bool | None]:
        """Of each connection: None while it is still being tried."""
        states = [(broker.connection.is_open, broker.problem) for broker in self._brokers.values()]
        others = [(server.is_connected, server.problem) for server in self._servers]
        return [is_open or (False if problem else None) for is_open, problem in (*states, *others)]

    def _receive(self, message: MQTTMessage, connection: Connection) -> None:
        self._inbox.put(Arrival(message, time.time(), connection))

    def _step(self) -> None:
        arrival = self._inbox.get(_STEP_SECONDS)
        if arrival and arrival.connection.client is self._host.client:
            for point, piece, _ in self._host.take(arrival):
                self._heard[point] = described(piece)
        elif arrival:
            self._take(arrival.message, arrival.time)
        self._host.tick(arrival.time if arrival else time.time())

    def _take(self, message: MQTTMessage, now: float) -> None:
        topic, payload = message.topic, bytes(message.payload)
        if topic == self._status_topic:
            with suppress(ValidationError):
                self._agent = GatewayStatus.model_validate_json(payload)
        elif topic in self._tags.topics:
            try:
                self._tags.take(topic, payload, now, is_retained=message.retain)
            except InputError as error:
                self._topic_errors[topic] = str(error)
        elif sensor := sensor_for(self._config, topic):
            tally = self._tallies[sensor.filter]
            if message.retain:
                tally.retained += 1
                return
            try:
                point, pieces = sensor.decode(topic, payload)
            except Exception as error:  # As in the agent, no message may stop the others.
                tally.reject(topic, error)
                return
            tally.hear(point)
            if point in self._config.points:
                self._heard[point] = described(pieces if isinstance(pieces, OverallValues) else pieces[0])

    def _of_brokers(self) -> Iterator[Line]:
        for name, broker in self._brokers.items():
            subject = f"{name} {broker.address}"
            if broker.connection.is_open:
                yield Line("ok", subject, "connected")
            else:
                yield Line("missing", subject, broker.problem or "it does not answer")
            for topic in broker.refused:
                if topic != self._status_topic:
                    yield Line("broken", subject, f"it does not allow subscribing to {topic}")

    def _of_sensors(self) -> Iterator[Line]:
        for topic, tally in self._tallies.items():
            is_only_way = not self._config.sensors and not self._config.points
            yield from tally.lines(f"Topic {topic}", is_expected=topic != NATIVE.filter or is_only_way)

    def _of_plant(self) -> Iterator[Line]:
        for address, node in self._host.nodes.items():
            born = {address: node.is_born} | {device.address: device.is_born for device in node.devices.values()}
            for source, is_born in born.items():
                subject = f"Sparkplug {source}"
                yield Line("ok", subject, "born") if is_born else Line("missing", subject, "no birth heard")
            if not node.is_born and self._host.client.is_connected():
                yield Line("note", f"Sparkplug {address}", self._advice_on_births(address.topic("NCMD")))
        yield from (Line("broken", "Sparkplug", complaint) for complaint in self._complaints.current())
        if own := self._config.sparkplug.publish_as:
            yield Line("note", f"Sparkplug {own}", "the agent's own node, which a check leaves alone")
        for server in self._servers:
            subject = f"OPC UA {server.name}"
            if server.is_connected:
                yield Line("ok", subject, f"connected to {server.server.url}, security {server.server.security}")
            else:
                yield Line("missing", subject, server.problem or f"{server.server.url} does not answer")

    def _advice_on_births(self, command_topic: str) -> str:
        if self._config.sparkplug.request_rebirths:
            return f"it is offline, or the broker does not let the gateway write {command_topic}"
        return "it was not asked for one, as request_rebirths is off"

    def _of_points(self) -> Iterator[Line]:
        for name, point in self._config.points.items():
            heard = self._heard.get(name) or self._silence_of(name, point)
            yield heard._replace(subject=f"Point {name}")
            yield from self._of_tags(name, point)

    def _silence_of(self, name: str, point: Point) -> Line:
        if waveform := point.waveform:
            device = self._host.device(waveform.address)
            if lack := device.lacks(waveform.metrics):
                return Line("missing", "", f"{device.address} cannot give its waveform: {lack}")
            if held := next(reader.in_birth for reader in device.readers if reader.point == name):
                return Line("ok", "", f"nothing new, but its birth has {held}")
        return Line("missing", "", "no samples heard; one that sends rarely needs more --seconds")

    def _of_tags(self, name: str, point: Point) -> Iterator[Line]:
        now = time.time()
        for quantity, tag in point.tags.items():
            subject = f"Point {name}, {quantity} from {tag}"
            if (value := self._tags.latest(tag, now)) is not None:
                is_geared = quantity == "speed" and point.speed_ratio != 1
                yield Line(
                    "ok", subject, f"{value:g}" + f", which is {abs(value) * point.speed_ratio:g} rpm" * is_geared
                )
            elif isinstance(tag, TopicTag) and tag.topic in self._topic_errors:
                yield Line("broken", subject, self._topic_errors[tag.topic])
            else:
                yield Line("missing", subject, self._tags.doubt(tag, now) or "nothing heard")

    def _of_agent(self) -> Iterator[Line]:
        if self._agent and self._agent.online:
            subject = f"Agent {self._config.gateway}"
            yield Line("note", subject, f"running, with {self._agent.points} point(s)")
            yield from (Line("note", subject, problem) for problem in self._agent.problems)
