"""Staying subscribed to one OPC UA server."""

import asyncio
import logging
import math
import threading
import time
from collections import defaultdict
from contextlib import suppress

from asyncua import Client, Node, ua
from asyncua.common.subscription import DataChangeNotif, Subscription

from brinell.errors import InputError
from brinell.fields import in_a_zone
from brinell_edge.config import Config
from brinell_edge.config.tags import OpcUaTag
from brinell_edge.sources.drive import DriveValue
from brinell_edge.sources.opcua.security import Credentials

# In seconds. A server that does not answer within the first is lost, and it is asked once in every second.
ANSWER_SECONDS, _WATCH_SECONDS = 4.0, 1.0
_FIRST_PAUSE, _MAX_PAUSE = 0.5, 10.0
# How often to look again for a node that the server lacks: a PLC's program may be loaded later.
RETRY_SECONDS = 10.0
# In milliseconds. Often enough to follow a ramp within a span.
_SAMPLING = 250
# With no news, the server says so after this many samplings; it forgets a subscription after the second number.
_KEEP_ALIVE, _LIFETIME = 8, 240
# A PLC has few sessions to give, and keeps that of a gateway that was cut off for this many milliseconds.
_SESSION = 30_000
_MAX_MESSAGE_BYTES = 16 * 2**20
# Small servers refuse more in one request.
_NODES_AT_ONCE = 100
_DISTRUST = ("BadCertificate", "BadSecurityChecksFailed")
log = logging.getLogger(__name__)


class Subscriber:
    """It has a thread of its own, and reconnects for ever."""

    def __init__(self, config: Config, name: str, values: dict[OpcUaTag, DriveValue]) -> None:
        self.name, self.server, self._values = name, config.opcua[name], values
        self._credentials = Credentials(config, self.server)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._keep()), daemon=True)
        self._watched: defaultdict[ua.NodeId, list[OpcUaTag]] = defaultdict(list)
        self._ended: str | None = None
        self.is_connected = False
        self.problem: str | None = None
        # It logs a traceback for each attempt. What matters of that is in `problem`.
        logging.getLogger("asyncua").setLevel(logging.CRITICAL)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        """Waits a little after `stop`, to give the session back."""
        if self.is_connected:
            self._thread.join(_WATCH_SECONDS + 1)

    def datachange_notification(self, node: Node, _value: object, change: DataChangeNotif) -> None:
        """Called by the library, as is the next."""
        now = time.time()
        for tag in self._watched.get(node.nodeid, ()):
            try:
                self._values[tag].report(now, _number(change.monitored_item.Value, now, tag.max_age))
            except InputError as error:
                self._values[tag].lose(now, str(error))

    def status_change_notification(self, change: ua.StatusChangeNotification) -> None:
        if not change.Status.is_good():
            self._ended = change.Status.name

    async def _keep(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stopping.is_set():
            client = Client(self.server.url, ANSWER_SECONDS)
            client.name = client.description = "Brinell"
            client.session_timeout, client.max_messagesize = _SESSION, _MAX_MESSAGE_BYTES
            try:
                await self._connect(client)
                await self._follow(client)
            except (Exception, asyncio.CancelledError) as error:  # The library cancels the requests of a lost link.
                pause = _FIRST_PAUSE if self.is_connected else min(2 * pause, _MAX_PAUSE)
                self._fail(error)
            with suppress(Exception, asyncio.CancelledError):
                await client.disconnect()
            await self._rest(pause)

    async def _connect(self, client: Client) -> None:
        await self._credentials.apply(client)
        try:
            await client.connect()
        except Exception as error:
            # It has just listed its endpoints. Servers that do not know a client say so in many ways, or hang up.
            is_status = isinstance(error, ua.UaStatusCodeError)
            if self.server.security == "none" or (is_status and not any(w in _cause(error) for w in _DISTRUST)):
                raise
            refusal = _cause(error) if is_status else "it broke the secure connection off"
            raise InputError(f"{refusal}; have it trust {self._credentials.cert_file}") from error

    async def _follow(self, client: Client) -> None:
        """Until it fails or is stopped."""
        self._watched.clear()
        self._ended = None
        await _require_running(client)
        wishes = ua.CreateSubscriptionParameters(_SAMPLING, _LIFETIME, _KEEP_ALIVE, PublishingEnabled=True)
        subscription = await client.create_subscription_with_params(wishes, self)
        missing, tried_at = await self._watch(client, subscription, list(self._values)), time.monotonic()
        self.is_connected, self.problem = True, None
        log.info("Following the OPC UA server %s at %s.", self.name, self.server.url)
        began = time.monotonic()
        while await self._rest(_WATCH_SECONDS):
            await _require_running(client)
            if self._ended:
                raise ConnectionError(f"the subscription ended with {self._ended}")
            if time.monotonic() - (subscription.last_publish_at or began) > _patience(subscription):
                raise ConnectionError("the subscription has fallen silent")
            if missing and time.monotonic() - tried_at > RETRY_SECONDS:
                missing, tried_at = await self._watch(client, subscription, missing), time.monotonic()

    async def _watch(self, client: Client, subscription: Subscription, tags: list[OpcUaTag]) -> list[OpcUaTag]:
        """Returns those that the server does not have. A namespace's index may differ after each restart."""
        namespaces, refused, ids = await client.get_namespace_array(), {}, {}
        for tag in tags:
            try:
                ids[tag] = _node_id(tag, namespaces)
                self._watched[ids[tag]].append(tag)
            except InputError as error:
                refused[tag] = str(error)
        for start in range(0, len(ids), _NODES_AT_ONCE):
            batch = list(ids)[start : start + _NODES_AT_ONCE]
            nodes = [client.get_node(ids[tag]) for tag in batch]
            answers = await subscription.subscribe_data_change_many(nodes, sampling_interval=_SAMPLING)
            for tag, answer in zip(batch, answers, strict=True):
                if isinstance(answer, ua.UaStatusCodeError):
                    refused[tag] = f"the server answers {ua.StatusCode(answer.code).name}"
                    self._watched[ids[tag]].remove(tag)
        for tag, why in refused.items():
            self._values[tag].lose(time.time(), why)
        return list(refused)

    def _fail(self, error: BaseException) -> None:
        self._watched.clear()
        self.is_connected = False
        for value in self._values.values():
            value.lose(time.time(), "its server is not connected")
        problem = f"Cannot follow the OPC UA server {self.name} at {self.server.url}: {_cause(error):.400}."
        if problem != self.problem:
            log.warning("%s Trying again.", problem)
        self.problem = problem

    async def _rest(self, seconds: float) -> bool:
        """Returns whether to go on."""
        if not self._stopping.is_set():
            await asyncio.sleep(seconds)
        return not self._stopping.is_set()


def _cause(error: BaseException) -> str:
    if isinstance(error, ua.UaStatusCodeError):
        return f"it answers {ua.StatusCode(error.code).name}"
    if isinstance(error, TimeoutError | asyncio.CancelledError):
        return "it does not answer"
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there"
    return "".join(filter(str.isprintable, str(error))).rstrip(".") or type(error).__name__


async def _require_running(client: Client) -> None:
    if (state := await client.nodes.server_state.read_value()) != ua.ServerState.Running:
        raise ConnectionError(f"its state is {ua.ServerState(state).name}")


def _patience(subscription: Subscription) -> float:
    """In seconds: two of its signs of life, at the pace that the server has granted."""
    granted = subscription.parameters
    return ANSWER_SECONDS + 2 * granted.RequestedMaxKeepAliveCount * granted.RequestedPublishingInterval / 1000


def _node_id(tag: OpcUaTag, namespaces: list[str]) -> ua.NodeId:
    if isinstance(tag.namespace, str) and tag.namespace not in namespaces:
        raise InputError(f"the server has no such namespace, but {', '.join(map(str, namespaces[1:])):.300}")
    index = namespaces.index(tag.namespace) if isinstance(tag.namespace, str) else tag.namespace
    if tag.identifier.startswith("s="):  # A name may hold the marks at which the library would cut it.
        return ua.NodeId(ua.String(tag.identifier[2:]), ua.UInt16(index))
    try:
        return ua.NodeId.from_string(f"ns={index};{tag.identifier}")
    except ua.UaError as error:
        raise InputError("it is not a node's id") from error


def _number(data: ua.DataValue, now: float, max_age: float | None) -> float:
    if data.StatusCode and not data.StatusCode.is_good():  # Which an uncertain one is not.
        raise InputError(f"its status is {data.StatusCode.name}")
    value = data.Value.Value if data.Value else None
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"it is {value!r:.40}, not a number")
    if max_age and data.SourceTimestamp and now - in_a_zone(data.SourceTimestamp).timestamp() > max_age:
        raise InputError(f"it dates from {data.SourceTimestamp:%Y-%m-%d %H:%M:%S} UTC")
    return float(value)
