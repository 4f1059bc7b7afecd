"""From values to a payload."""

from collections.abc import Mapping
from typing import NamedTuple

from brinell_edge.sparkplug import schema
from brinell_edge.sparkplug.schema import DataType

_FIELDS = {
    DataType.INT32: "int_value",
    DataType.INT64: "long_value",
    DataType.DOUBLE: "double_value",
    DataType.BOOLEAN: "boolean_value",
    DataType.STRING: "string_value",
    DataType.DATETIME: "long_value",
}


class Value(NamedTuple):
    datatype: DataType
    content: float | str | None
    """A whole number must not be negative. A date is in milliseconds since 1970."""
    unit: str | None = None


def write_payload(values: Mapping[str, Value], now: float, seq: int | None = None) -> bytes:
    """Each metric has its name and its type, although data need not: some hosts keep no record of births."""
    stamp = round(now * 1000)
    payload = schema.Payload(timestamp=stamp, seq=seq)
    for name, value in values.items():
        metric = schema.Metric(name=name, timestamp=stamp, datatype=value.datatype)
        if value.content is None:
            metric.is_null = True
        else:
            setattr(metric, _FIELDS[value.datatype], value.content)
        if value.unit:
            unit = schema.PropertyValue(type=DataType.STRING, string_value=value.unit).SerializeToString()
            metric.properties = schema.PropertySet(keys=["engUnit"], values=[unit]).SerializeToString()
        payload.metrics.append(metric.SerializeToString())
    return payload.SerializeToString()
