"""A connection for commands that play a sensor. It says all that the broker tells about each message's fate."""

import logging
import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from brinell.errors import InputError
from brinell_edge.config import Mqtt
from brinell_edge.sources.broker import new_client

_CONNECT_SECONDS, _PUBLISH_SECONDS = 10, 30
log = logging.getLogger(__name__)


class _RefusedError(InputError):
    pass


@contextmanager
def publisher(settings: Mqtt) -> Iterator[Callable[[str, bytes], None]]:
    """Each message waits for the broker's acknowledgement."""
    address = f"{settings.host}:{settings.port}"
    answers: queue.SimpleQueue[ReasonCode | None] = queue.SimpleQueue()
    unheard: set[str] = set()
    try:  # Only MQTT 5 tells a publisher that its message was denied.
        client = _connect(settings, MQTTProtocolVersion.MQTTv5)
    except _RefusedError:
        client = _connect(settings, MQTTProtocolVersion.MQTTv311)
        log.warning("The broker at %s speaks only MQTT 3.1.1, so it will not say if it denies a message.", address)
    client.on_publish = lambda _client, _data, _id, reason, _properties: answers.put(reason)
    client.on_disconnect = lambda *_: answers.put(None)

    def publish(topic: str, payload: bytes) -> None:
        client.publish(topic, payload, qos=1)
        if (reason := _next(answers, _PUBLISH_SECONDS)) is None:
            raise InputError(f"lost the broker at {address}, or it does not take a message of {len(payload):,} bytes")
        if reason.is_failure:
            raise InputError(f"the broker at {address} denied a message on {topic} ({reason}); check its ACL")
        if reason == "No matching subscribers" and topic not in unheard:
            unheard.add(topic)
            log.warning("Nobody listens to %s, so its messages are not delivered. Is the agent running?", topic)

    try:
        yield publish
    finally:
        _close(client)


def _connect(settings: Mqtt, protocol: MQTTProtocolVersion) -> Client:
    client, address = new_client(settings, protocol=protocol), f"{settings.host}:{settings.port}"
    answers: queue.SimpleQueue[ReasonCode | None] = queue.SimpleQueue()

    def connected(_client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        answers.put(reason)

    client.on_connect, client.on_disconnect = connected, lambda *_: answers.put(None)
    try:
        client.connect(settings.host, settings.port)
    except OSError as error:
        raise InputError(f"cannot reach the broker at {address} ({error}); start one, or give --broker") from error
    client.loop_start()
    if (reason := _next(answers, _CONNECT_SECONDS)) is None or reason.is_failure:
        _close(client)
        raise _RefusedError(f"the broker at {address} refused the connection: {reason or 'no answer'}")
    return client


def _next(answers: queue.SimpleQueue[ReasonCode | None], seconds: float) -> ReasonCode | None:
    try:
        return answers.get(timeout=seconds)
    except queue.Empty:
        return None


def _close(client: Client) -> None:
    client.disconnect()
    client.loop_stop()
