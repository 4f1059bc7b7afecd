"""The OPC UA servers that points follow."""

from typing import TYPE_CHECKING

from brinell import extras
from brinell_edge.config import Config
from brinell_edge.config.tags import OpcUaTag
from brinell_edge.sources.tags import Tags

if TYPE_CHECKING:
    from brinell_edge.sources.opcua.subscriber import Subscriber


def subscribers(config: Config, tags: Tags, *, with_unused: bool = False) -> list[Subscriber]:
    """One for each server, not yet started. Without any, the library is not even imported."""
    found = []
    for name in config.opcua:
        values = {tag: value for tag, value in tags.of_kind(OpcUaTag) if tag.opcua == name}
        if values or with_unused:
            module = extras.load("brinell_edge.sources.opcua.subscriber", "opcua")
            found.append(module.Subscriber(config, name, values))
    return found


def stop_all(servers: list[Subscriber]) -> None:
    for server in servers:
        server.stop()
    for server in servers:
        server.join()
