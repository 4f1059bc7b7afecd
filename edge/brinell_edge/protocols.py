"""The plant's protocols that an agent speaks beside its own: Sparkplug B in and out, and OPC UA."""

import time

from brinell_edge.config import Config
from brinell_edge.scada.node import EdgeNode
from brinell_edge.sources.intake import Intake
from brinell_edge.sources.opcua.servers import stop_all, subscribers

# For this many seconds after the start, it is no problem that the plant's nodes and servers have not answered yet.
_SETTLING_SECONDS = 3


class Protocols:
    """``node`` is the gateway as a SCADA sees it, if it is published."""

    def __init__(self, config: Config, intake: Intake, node: EdgeNode | None) -> None:
        self._host, self._tags, self._node = intake.sparkplug, intake.tags, node
        self._servers = subscribers(config, intake.tags)
        self._began = time.monotonic()

    def start(self) -> None:
        self._host.start()
        for server in self._servers:
            server.start()
        if self._node:
            self._node.start()

    def stop(self) -> None:
        if self._node:
            self._node.stop()
        self._host.stop()
        stop_all(self._servers)

    def problems(self) -> list[str | None]:
        if time.monotonic() - self._began < _SETTLING_SECONDS:
            return []
        return [
            *self._host.problems(),
            *(server.problem for server in self._servers),
            self._node.problem if self._node else None,
            *self._tags.problems(time.time()),
        ]
