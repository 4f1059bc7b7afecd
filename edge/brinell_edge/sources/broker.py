"""Staying connected to the MQTT broker."""

import logging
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

# Mosquitto's count of the messages that it could not queue, for any of its clients.
DROPPED_TOPIC = "$SYS/broker/publish/messages/dropped"
log = logging.getLogger(__name__)


def new_client(
    settings: Mqtt, client_id: str = "", protocol: MQTTProtocolVersion = MQTTProtocolVersion.MQTTv311
) -> Client:
    """With an id the broker keeps the session, and so holds bursts for a while when the client is away."""
    is_clean = None if protocol == MQTTProtocolVersion.MQTTv5 else not client_id
    client = Client(CallbackAPIVersion.VERSION2, client_id, is_clean, protocol=protocol)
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

    def acknowledge(self, message: MQTTMessage) -> None:
        """For a client with manual acknowledgements. On a later connection, the id could be another message's."""
        if self.is_open:
            self.client.ack(message.mid, message.qos)


class Subscription:
    """``on_subscribed`` is called anew for each connection; ``on_dropped`` with the broker's count, if it has one."""

    def __init__(
        self,
        client: Client,
        settings: Mqtt,
        filters: list[str],
        on_subscribed: Callable[[], None],
        on_message: Callable[[MQTTMessage, Connection], None],
        on_dropped: Callable[[int], None] | None = None,
    ) -> None:
        self._client, self._settings, self._filters = client, settings, filters
        self._on_subscribed, self._on_message, self._on_dropped = on_subscribed, on_message, on_dropped
        self._address, self._last_complaint = f"{settings.host}:{settings.port}", ""
        self._asking_for_count: int | None = None
        self.connection = Connection(client, 0, is_resumed=False, is_open=False)
        self.refused: list[str] = []

    def start(self) -> None:
        """The network thread reconnects for ever."""
        client = self._client
        client.on_connect, client.on_subscribe, client.on_disconnect = self._connected, self._subscribed, self._lost
        client.on_message = self._received
        client.on_connect_fail = lambda *_: self._complain(
            f"Cannot reach the broker at {self._address}; check its address and TLS settings."
        )
        client.connect_async(self._settings.host, self._settings.port, keepalive=15)
        client.loop_start()

    def _connected(self, client: Client, _data: Any, flags: ConnectFlags, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self._complain(f"The broker at {self._address} refused the connection: {reason}.")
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
            log.info("Listening to the broker at %s. Its ACL may still withhold messages unannounced.", self._address)
        self._last_complaint = ""
        self._on_subscribed()
        if self._on_dropped:
            self._asking_for_count = client.subscribe(DROPPED_TOPIC)[1]

    def _received(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic != DROPPED_TOPIC:
            self._on_message(message, self.connection)
        elif self._on_dropped and message.payload.isdigit():
            self._on_dropped(int(message.payload))

    def _lost(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        self.connection.is_open = False
        if self._asking_for_count is not None:  # Some brokers hang up on a client that asks for a topic they lack.
            self._asking_for_count = self._on_dropped = None
        if reason.is_failure and not self._last_complaint:
            self._complain(f"Lost the broker at {self._address}.")

    def _complain(self, problem: str) -> None:
        if problem != self._last_complaint:
            log.warning("%s Trying again.", problem)
        self._last_complaint = problem
