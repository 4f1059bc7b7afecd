"""The edge node's own connection to the broker."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from brinell import extras
from brinell.errors import InputError
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.scada.metrics import Values
from brinell_edge.scada.session import Machines, Session, death
from brinell_edge.sources.broker import Connection, Subscription, new_client
from brinell_edge.sparkplug.reading import read_payload
from brinell_edge.sparkplug.schema import REBIRTH, SEQ_MODULUS, DataType
from brinell_edge.sparkplug.topics import Address
from brinell_edge.sparkplug.writing import Value

# In seconds. However often hosts ask, births are no closer together than this.
_REBIRTH_PAUSE = 0.5
_FAREWELL_SECONDS = 2.0
log = logging.getLogger(__name__)


class EdgeNode:
    """``machines`` and ``problems`` are called from its thread."""

    def __init__(
        self,
        config: Config,
        machines: Callable[[], Machines],
        problems: Callable[[], list[str]],
        complaints: Complaints,
    ) -> None:
        self._address = Address.parse(config.sparkplug.publish_as or "")
        self._machines, self._problems, self._complaints = machines, problems, complaints
        self._interval, self._software = config.sparkplug.publish_interval, extras.version()
        self._bd_seq_file = config.state_dir / "sparkplug-bdseq"
        self._bd_seq = self._stored_bd_seq()
        """Of the latest connection."""
        broker = config.sparkplug_broker
        self._client = new_client(broker, f"brinell-node-{config.gateway}", is_clean=True)
        self._client.on_pre_connect = self._make_will
        self._subscription = Subscription(
            self._client,
            broker,
            [self._address.topic("NCMD")],
            self._subscribed,
            self._obey,
            greeting="Publishing Sparkplug B at %s.",
        )
        self._ready: Connection | None = None
        """The latest connection, once commands can be heard on it."""
        self._before_will: Connection | None = None
        """The last connection before the present will was made."""
        self._wants_birth, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._began = time.monotonic()

    @property
    def problem(self) -> str | None:
        if self._client.is_connected():
            return None
        return f"The Sparkplug node {self._address} is not connected to {self._subscription.address}."

    def start(self) -> None:
        self._subscription.start()
        self._thread.start()

    def stop(self) -> None:
        """A broker drops the will of a client that takes its leave, so the death is published first."""
        self._stopping.set()
        self._wants_birth.set()
        self._thread.join(_FAREWELL_SECONDS)
        if self._client.is_connected():
            with suppress(RuntimeError):  # The connection was lost just now, and the will does the same.
                farewell = self._client.publish(*death(self._address, self._bd_seq, time.time()), qos=1)
                farewell.wait_for_publish(_FAREWELL_SECONDS)
        self._client.disconnect()

    def _stored_bd_seq(self) -> int:
        try:
            return int(self._bd_seq_file.read_text())
        except OSError, ValueError:
            return -1

    def _make_will(self, client: Client, _data: Any) -> None:
        """Before each attempt. The number outlasts a restart, or an old will could pass for the new connection's."""
        if self._subscription.connection is not self._before_will:
            self._bd_seq, self._before_will = (self._bd_seq + 1) % SEQ_MODULUS, self._subscription.connection
            with suppress(OSError):  # A full disk is named elsewhere, and must not hide the machines.
                self._bd_seq_file.write_text(str(self._bd_seq))
        client.will_set(*death(self._address, self._bd_seq, time.time()), qos=1)

    def _subscribed(self) -> None:
        self._ready = self._subscription.connection
        self._wants_birth.set()

    def _obey(self, message: MQTTMessage, _connection: Connection) -> None:
        try:
            if not message.retain and read_payload(bytes(message.payload)).number(REBIRTH):
                self._wants_birth.set()
        except InputError as error:
            self._complaints.add(f"Rejected a message on {message.topic!r:.100}", str(error))

    def _run(self) -> None:
        session, connection = None, None
        while True:
            wants_birth = self._wants_birth.wait(self._interval)
            if self._stopping.is_set():
                return
            if self._client.want_write():  # Behind a slow link, changes are merged: paho's queue has no limit.
                self._stopping.wait(_REBIRTH_PAUSE)
                continue
            if wants_birth:
                self._wants_birth.clear()
                session, connection = Session(self._address, self._bd_seq), self._ready
            try:
                if session and connection:
                    self._send(session, connection)
            except Exception as error:  # The host may have been told half; a new birth sets that right.
                self._complaints.add("Could not publish to Sparkplug", repr(error), error)
                self._wants_birth.set()
            if wants_birth:
                self._stopping.wait(_REBIRTH_PAUSE)

    def _send(self, session: Session, connection: Connection) -> None:
        for message in session.news(self._own_values(), self._machines(), time.time()):
            if not connection.is_open:
                return
            self._client.publish(*message)

    def _own_values(self) -> Values:
        # A host that starts late asks for the births when it hears data. The uptime sees to it that there is some.
        return {
            "Properties/Software": Value(DataType.STRING, f"Brinell {self._software}"),
            "Uptime": Value(DataType.INT64, int(time.monotonic() - self._began) // 60, "min"),
            "Problems": Value(DataType.STRING, "\n".join(self._problems())),
        }
