"""Where in the plant a point's values and samples are found."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from brinell.dsp.checks import MAX_CHANNELS
from brinell.fields import Name, Text
from brinell.recording import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from brinell.units import Unit
from brinell_edge.config.section import Section
from brinell_edge.decoding.mapping import NumberType
from brinell_edge.sparkplug.topics import Address

MetricName = Annotated[str, Field(min_length=1)]
_NODE_ID = re.compile(r"(?:nsu=(?P<uri>[^;]+);|ns=(?P<index>\d{1,4});)?(?P<identifier>i=\d{1,10}|[sgb]=.+)")


@dataclass(frozen=True)
class TopicTag:
    topic: str
    path: str | None
    max_age: float

    def __str__(self) -> str:
        return f"{self.path} on {self.topic}" if self.path else self.topic


class _OnSparkplug(Section):
    sparkplug: Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))]
    """`group/node`, or `group/node/device`."""

    @property
    def address(self) -> Address:
        return Address.parse(self.sparkplug)


class SparkplugTag(_OnSparkplug):
    metric: MetricName
    max_age: float | None = Field(None, gt=0)
    """In seconds. Without it, a value holds for as long as its source lives."""

    def __str__(self) -> str:
        return f"{self.metric} of {self.sparkplug}"


class OpcUaTag(Section):
    opcua: Name
    """Its server's section."""
    node: str
    max_age: float | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _is_a_node_id(self) -> Self:
        if not _NODE_ID.fullmatch(self.node):
            raise ValueError("write the node as nsu=<the namespace's URI>;s=<name>, or with i=<number>")
        return self

    @property
    def namespace(self) -> str | int:
        """A URI, or an index."""
        return self._part("uri") or int(self._part("index") or 0)

    @property
    def identifier(self) -> str:
        return self._part("identifier")

    def _part(self, name: str) -> str:
        found = _NODE_ID.fullmatch(self.node)
        return (found and found[name]) or ""

    def __str__(self) -> str:
        return f"{self.node} of {self.opcua}"


def _by_its_source(table: Any) -> Any:
    """Or a mistake would be reported once for each kind of tag."""
    if isinstance(table, SparkplugTag | OpcUaTag):
        return table
    if not isinstance(table, dict) or not table.keys() & {"sparkplug", "opcua"}:
        raise ValueError('write { sparkplug = "group/node/device", metric = "…" } or { opcua = "server", node = "…" }')
    return (OpcUaTag if "opcua" in table else SparkplugTag).model_validate(table)


PlantTag = Annotated[SparkplugTag | OpcUaTag, BeforeValidator(_by_its_source)]
type Tag = TopicTag | SparkplugTag | OpcUaTag


class Waveform(_OnSparkplug):
    channels: dict[Text, MetricName] = Field(min_length=1, max_length=MAX_CHANNELS)
    """Each channel's array."""
    sample_rate: float | MetricName
    """In Hz, or the metric that says it."""
    scale: float = Field(1, gt=0)
    unit: Unit | None = None
    sample_type: NumberType | None = None
    """Of samples in a metric of the type Bytes: before Sparkplug 3 there were no arrays."""
    first_sample: MetricName | None = None
    join: Literal["counter", "time"] = "counter"
    """How arrays form a stream. With `counter` and no ``first_sample``, each is a burst."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if isinstance(self.sample_rate, float) and not MIN_SAMPLE_RATE <= self.sample_rate <= MAX_SAMPLE_RATE:
            raise ValueError("sample_rate must be from 1 to 1,000,000 Hz")
        if self.join == "time" and self.first_sample:
            raise ValueError('give either first_sample or join = "time"')
        if len(set(self.metrics)) < len(self.metrics):
            raise ValueError("each channel, the rate and the counter need a metric of their own")
        return self

    @property
    def metrics(self) -> list[str]:
        named = (*self.channels.values(), self.first_sample, self.sample_rate)
        return [name for name in named if isinstance(name, str)]

    @property
    def is_stream(self) -> bool:
        return self.join == "time" or bool(self.first_sample)
