"""Staying connected to the MQTT broker."""

import logging
import math
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from brinell.errors import InputError
from brinell_edge.config import Mqtt
from brinell_edge.sources.gathering import GatheringClient

# Mosquitto's count of the messages that it could not queue, for any of its clients.
DROPPED_TOPIC = "$SYS/broker/publish/messages/dropped"
log = logging.getLogger(__name__)


def new_client(
    settings: Mqtt,
    client_id: str = "",
    protocol: MQTTProtocolVersion = MQTTProtocolVersion.MQTTv311,
    *,
    is_clean: bool = False,
) -> GatheringClient:
    """With an id, unless it ``is_clean``, the broker keeps the session, and holds bursts while the client is away."""
    clean_session = None if protocol == MQTTProtocolVersion.MQTTv5 else is_clean or not client_id
    client = GatheringClient(CallbackAPIVersion.VERSION2, client_id, clean_session, protocol=protocol)
    client.suppress_exceptions = True  # One that escaped a callback would end the network thread.
    client.reconnect_delay_set(1, 10)
    if settings.username:
        client.username_pw_set(settings.username, settings.password.get_secret_value() if settings.password else None)
    if settings.tls or settings.ca_file or settings.cert_file:
        try:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                context.load_cert_chain(settings.cert_file, settings.key_file)
        except OSError as error:
            raise InputError(f"cannot use the broker's certificate files: {error}") from error
        client.tls_set_context(context)
    return client


@dataclass(eq=False)
class Connection:
    client: Client
    began: float
    is_resumed: bool
    """The broker knew the session, so it may have messages that it held."""
    is_open: bool = True
    ended: float = math.inf

    def acknowledge(self, message: MQTTMessage) -> None:
        """For a client with manual acknowledgements. On a later connection, the id could be another message's."""
        if self.is_open:
            self.client.ack(message.mid, message.qos)


class Subscription:
    """``on_subscribed`` is called anew for each connection; ``on_dropped`` with the broker's count, if it has one."""

    def __init__(
        self,
        client: GatheringClient,
        settings: Mqtt,
        filters: list[str],
        on_subscribed: Callable[[], None],
        on_message: Callable[[MQTTMessage, Connection], None],
        on_dropped: Callable[[int], None] | None = None,
        *,
        greeting: str = "Listening to the broker at %s. Its ACL may still withhold messages unannounced.",
    ) -> None:
        self._client, self._settings, self._filters = client, settings, filters
        self._on_subscribed, self._on_message, self._on_dropped = on_subscribed, on_message, on_dropped
        self._greeting, self.address = greeting, f"{settings.host}:{settings.port}"
        self.problem = ""
        """Why it is not connected, once that is known."""
        self._asking_for_count: int | None = None
        self.connection = Connection(client, 0, is_resumed=False, is_open=False)
        self.refused: list[str] = []

    def start(self) -> None:
        """The network thread reconnects for ever."""
        client = self._client
        client.on_connect, client.on_subscribe, client.on_disconnect = self._connected, self._subscribed, self._lost
        client.hand_messages_to(self._received)
        client.on_connect_fail = lambda *_: self._complain(
            f"Cannot reach the broker at {self.address}; check its address and TLS settings."
        )
        client.connect_async(self._settings.host, self._settings.port, keepalive=15)
        client.loop_start()

    def _connected(self, client: Client, _data: Any, flags: ConnectFlags, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self._complain(f"The broker at {self.address} refused the connection: {reason}.")
            return
        self.connection = Connection(client, time.time(), flags.session_present)
        client.subscribe([(topic, 1) for topic in self._filters])

    def _subscribed(self, client: Client, _data: Any, request: int, reasons: list[ReasonCode], _more: Any) -> None:
        if request == self._asking_for_count:
            self._asking_for_count = None
            return
        self.refused = [topic for topic, reason in zip(self._filters, reasons, strict=True) if reason.is_failure]
        for topic in self.refused:
            log.error("The broker does not allow subscribing to %s.", topic)
        if len(self.refused) < len(self._filters):
            log.info(self._greeting, self.address)
        self.problem = ""
        self._on_subscribed()
        if self._on_dropped:
            self._asking_for_count = client.subscribe(DROPPED_TOPIC)[1]

    def _received(self, message: MQTTMessage) -> None:
        if message.topic != DROPPED_TOPIC:
            self._on_message(message, self.connection)
        elif self._on_dropped and message.payload.isdigit():
            self._on_dropped(int(message.payload))

    def _lost(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        if self.connection.is_open:
            self.connection.is_open, self.connection.ended = False, time.time()
        if self._asking_for_count is not None:  # Some brokers hang up on a client that asks for a topic they lack.
            self._asking_for_count = self._on_dropped = None
        if reason.is_failure and not self.problem:
            self._complain(f"Lost the broker at {self.address}.")

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s Trying again.", problem)
        self.problem = problem
