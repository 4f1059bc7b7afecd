"""Connections to the MQTT broker."""

import logging
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from brinell.errors import InputError
from brinell_edge.config import Mqtt

log = logging.getLogger(__name__)


def new_client(settings: Mqtt, client_id: str = "") -> Client:
    """With an id the broker keeps the session, and so holds bursts for a while when the client is away."""
    client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=not client_id)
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


def stay_connected(
    client: Client,
    settings: Mqtt,
    filters: list[str],
    on_connect: Callable[[], None],
    on_message: Callable[[MQTTMessage], None],
) -> None:
    """Start the network thread. It reconnects for ever, and calls ``on_connect`` each time it has subscribed."""
    address, last = f"{settings.host}:{settings.port}", [""]

    def complain(problem: str) -> None:
        if problem != last[0]:
            log.warning("%s Trying again.", problem)
        last[0] = problem

    def connected(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            complain(f"The broker at {address} refused the connection: {reason}.")
        else:
            client.subscribe([(topic, 1) for topic in filters])

    def subscribed(_client: Client, _data: Any, _id: int, reasons: list[Any], _properties: Any) -> None:
        for topic, reason in zip(filters, reasons, strict=True):
            if reason.is_failure:
                log.error("The broker does not allow subscribing to %s.", topic)
        log.info("Listening to the broker at %s.", address)
        last[0] = ""
        on_connect()

    def lost(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure and not last[0]:
            complain(f"Lost the broker at {address}.")

    client.on_connect, client.on_subscribe, client.on_disconnect = connected, subscribed, lost
    client.on_connect_fail = lambda *_: complain(
        f"Cannot reach the broker at {address}; check its address and TLS settings."
    )
    client.on_message = lambda _client, _data, message: on_message(message)
    client.connect_async(settings.host, settings.port, keepalive=15)
    client.loop_start()


@contextmanager
def publisher(settings: Mqtt) -> Iterator[Callable[[str, bytes], None]]:
    """For commands that play a sensor: each message waits for the broker's acknowledgement."""
    client, answered, reasons = new_client(settings), threading.Event(), []
    address = f"{settings.host}:{settings.port}"

    def connected(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        reasons.append(reason)
        answered.set()

    def publish(topic: str, payload: bytes) -> None:
        try:
            sent = client.publish(topic, payload, qos=1)
            sent.wait_for_publish(30)
            if not sent.is_published():
                raise RuntimeError("no acknowledgement")
        except RuntimeError as error:
            raise InputError(f"lost the broker at {address}: {error}") from error

    client.on_connect = connected
    try:
        client.connect(settings.host, settings.port)
    except OSError as error:
        raise InputError(f"cannot reach the broker at {address} ({error}); start one, or give --broker") from error
    client.loop_start()
    try:
        if not answered.wait(10) or reasons[0].is_failure:
            raise InputError(
                f"the broker at {address} refused the connection: {reasons[0] if reasons else 'no answer'}"
            )
        yield publish
    finally:
        client.disconnect()
        client.loop_stop()
