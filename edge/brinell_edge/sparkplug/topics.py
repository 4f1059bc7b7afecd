"""Topics: `spBv1.0/<group>/<kind>/<node>[/<device>]`."""

import re
from typing import NamedTuple

from brinell.errors import InputError
from brinell.fields import derived_id

NAMESPACE = "spBv1.0"
_MARK_DIGITS = 8
_MARKED = re.compile(rf" \([0-9a-f]{{{_MARK_DIGITS}}}\)$")


class Address(NamedTuple):
    group: str
    node: str
    device: str | None = None

    @classmethod
    def parse(cls, text: str) -> Address:
        if not re.fullmatch(r"[^/+#\x00]+(/[^/+#\x00]+){1,2}", text):
            raise InputError("write it as group/node or group/node/device, with no + or #")
        return cls(*text.split("/"))

    @property
    def of_node(self) -> Address:
        return Address(self.group, self.node)

    def topic(self, kind: str) -> str:
        return "/".join(filter(None, (NAMESPACE, self.group, kind, self.node, self.device)))

    @property
    def filter(self) -> str:
        """For all that its node and the node's devices say."""
        return f"{self.of_node.topic('+')}/#"

    def __str__(self) -> str:
        return "/".join(filter(None, self))


def parse_topic(topic: str) -> tuple[str, Address]:
    """Its kind, such as `DDATA`, and whom it is about."""
    match topic.split("/"):
        case [namespace, group, kind, node, *device] if namespace == NAMESPACE and len(device) <= 1:
            return kind, Address(group, node, *device)
    raise InputError("it is not a Sparkplug B topic")


def safe_name(name: str) -> str:
    """As one level of a topic or of a metric's name.

    A name that had to be changed gets a mark that is derived from it. So two never meet, whichever came first.
    """
    safe = "".join(letter if letter.isprintable() and letter not in "/+#" else "_" for letter in name)
    if name and safe == name and not _MARKED.search(name):
        return name
    return f"{safe} ({derived_id(name)[:_MARK_DIGITS]})"
