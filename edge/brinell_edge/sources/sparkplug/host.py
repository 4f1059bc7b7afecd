"""The connection on which Sparkplug nodes are heard."""

from collections import Counter
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from brinell.errors import InputError
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.config.tags import SparkplugTag
from brinell_edge.sources.broker import Connection, Subscription, new_client
from brinell_edge.sources.inbox import Arrival
from brinell_edge.sources.sparkplug.device import Device
from brinell_edge.sources.sparkplug.node import Node
from brinell_edge.sources.sparkplug.waveform import Heard, WaveformReader
from brinell_edge.sources.tags import Tags
from brinell_edge.sparkplug.reading import read_payload
from brinell_edge.sparkplug.schema import REBIRTH, DataType
from brinell_edge.sparkplug.topics import Address, parse_topic
from brinell_edge.sparkplug.writing import Value, write_payload

_OF_NODES, _OF_DEVICES = ("NBIRTH", "NDATA", "NDEATH"), ("DBIRTH", "DDATA", "DDEATH")
_MOST_NAMED = 3


class Host:
    """Its session is clean, as the specification asks: a broker holds nothing for it, not even old subscriptions.

    ``on_message`` runs on the network thread. One other thread must call `take` with each message, and `tick`.
    """

    def __init__(
        self,
        config: Config,
        tags: Tags,
        counters: Counter[str],
        complaints: Complaints,
        on_message: Callable[[MQTTMessage, Connection], None],
        client_id: str = "",
    ) -> None:
        self._counters, self._complaints = counters, complaints
        self._may_ask = config.sparkplug.request_rebirths
        self.nodes: dict[Address, Node] = {}
        for tag, value in tags.of_kind(SparkplugTag):
            self.device(tag.address).follow(tag.metric, value)
        for name, point in config.points.items():
            if point.waveform:
                self.device(point.waveform.address).read(WaveformReader(name, point.waveform, counters))
        broker = config.sparkplug_broker
        self.client = new_client(broker, client_id, is_clean=True)
        filters = [address.filter for address in self.nodes]
        self.subscription = Subscription(
            self.client, broker, filters, lambda: None, on_message, greeting="Following Sparkplug nodes at %s."
        )
        self._connection: Connection | None = None

    def device(self, address: Address) -> Device:
        if address.of_node not in self.nodes:
            self.nodes[address.of_node] = Node(address.of_node, self._counters, self._complaints)
        return self.nodes[address.of_node].device(address.device)

    def start(self) -> None:
        if self.nodes:
            self.subscription.start()

    def stop(self) -> None:
        self.client.disconnect()

    def take(self, arrival: Arrival) -> list[Heard]:
        self._follow(arrival.connection, arrival.time)
        topic, kind, node, message = "?", "", None, arrival.message
        try:
            kind, address = parse_topic(topic := message.topic)
            if kind not in (_OF_DEVICES if address.device else _OF_NODES) or address.of_node not in self.nodes:
                return []
            self._counters["messages"] += 1
            if message.retain:  # Against the specification, and of unknown age.
                self._counters["stale"] += 1
                return []
            node = self.nodes[address.of_node]
            return node.take(kind, address.device, read_payload(bytes(message.payload)), arrival.time)
        except Exception as error:  # No message may stop the others.
            self._counters["rejected"] += 1
            cause = None if isinstance(error, InputError) else error
            self._complaints.add(f"Rejected a message on {topic!r:.100}", str(error), cause)
            if node:
                node.miss(kind, arrival.time)
            return []

    def tick(self, now: float) -> None:
        """All that arrived before ``now`` must have been taken."""
        if self._connection and self._connection.ended <= now:
            self._follow(None, now)
        if not self._connection and (latest := self.subscription.connection).is_open and latest.began <= now:
            self._follow(latest, now)
        if self._may_ask and self._connection and self._connection.is_open:
            for node in self.nodes.values():
                if node.claim_rebirth(now):
                    request = write_payload({REBIRTH: Value(DataType.BOOLEAN, True)}, now)
                    self.client.publish(node.address.topic("NCMD"), request)

    def problems(self) -> list[str]:
        if self.nodes and not self.client.is_connected():
            return [f"The broker of the Sparkplug nodes, {self.subscription.address}, is not connected."]
        refused = [f"The broker does not allow subscribing to {topic}." for topic in self.subscription.refused]
        unborn = [
            f"The Sparkplug source {device.address} has not been born, or is offline."
            for node in self.nodes.values()
            for device in node.devices.values()
            if device.readers and not device.is_born
        ]
        return [*refused, *unborn][:_MOST_NAMED]

    def _follow(self, connection: Connection | None, now: float) -> None:
        if connection is self._connection:
            return
        for node in self.nodes.values():
            if self._connection:
                node.forget(min(self._connection.ended, now), "the broker is not connected")
            if connection:
                node.meet(now)
        self._connection = connection
