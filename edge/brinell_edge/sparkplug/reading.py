"""From a payload to its metrics."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from brinell.errors import InputError
from brinell.messages.samples import MAX_MESSAGE_BYTES, check_size
from brinell_edge.sparkplug import schema
from brinell_edge.sparkplug.schema import ARRAY_ITEMS, SIGNED_BITS, DataType

# In one payload. The birth of a large PLC has some thousands.
MAX_METRICS = 50_000
_MAX_PROPERTY_BYTES = 2**16
# The specification's good is 192, and OPC's other kinds of good lie just above it.
_GOOD_QUALITY = range(192, 256)
# How Eclipse Tahu and Ignition mark a payload whose body is another, in either of zlib's wrappings.
_COMPRESSED, _ZLIB_OR_GZIP = "SPBV1.0_COMPRESSED", 32 + zlib.MAX_WBITS


@dataclass(slots=True)
class Metric:
    """What a birth has declared may be left out later: then the name is empty, or the data type 0."""

    name: str
    alias: int | None
    datatype: int
    time: float | None
    """In seconds since 1970."""
    is_historical: bool
    _fields: Any

    @property
    def doubt(self) -> str | None:
        """Why its source itself says that it has no value."""
        if self._fields.is_null:
            return "it is null"
        if len(self._fields.properties) > _MAX_PROPERTY_BYTES:
            raise InputError(f"the properties of {self.name} are over {_MAX_PROPERTY_BYTES >> 10} kB")
        properties = _parse(schema.PropertySet, self._fields.properties)
        for key, packed in zip(properties.keys, properties.values, strict=False):
            if key == "Quality":
                value = _parse(schema.PropertyValue, packed)
                if (quality := _signed(value.int_value or value.long_value, 32)) not in _GOOD_QUALITY:
                    return f"its quality is {quality}"
        return None

    def number(self) -> float:
        field = self._fields.WhichOneof("value")
        if field not in ("int_value", "long_value", "float_value", "double_value", "boolean_value"):
            raise InputError(f"{self.name} is not a number")
        value = getattr(self._fields, field)
        if isinstance(value, int) and self.datatype in SIGNED_BITS:
            return _signed(value, SIGNED_BITS[self.datatype])
        if not math.isfinite(value):
            raise InputError(f"{self.name} is {value}")
        return value

    def array(self, type_of_bytes: str | None) -> np.ndarray:
        if self.datatype in ARRAY_ITEMS:
            item = np.dtype(ARRAY_ITEMS[self.datatype])
        elif self.datatype != DataType.BYTES:
            raise InputError(f"{self.name} has the data type {self.datatype}, which is no array of numbers")
        elif type_of_bytes:
            item = np.dtype(type_of_bytes).newbyteorder("<")
        else:
            raise InputError(f"{self.name} is of the type Bytes; say with sample_type what it holds")
        packed = self._fields.bytes_value
        if len(packed) % item.itemsize:
            raise InputError(f"the {len(packed)} bytes of {self.name} are not whole samples of {item.itemsize}")
        return np.frombuffer(packed, item)

    def members(self) -> list[Metric]:
        """Of a template's instance, which is how Ignition sends a UDT. Their names are those within it."""
        members = _metrics(_parse(schema.Template, self._fields.template_value), self.time)
        for member in members:
            member.is_historical |= self.is_historical
        return members


@dataclass(frozen=True, slots=True)
class Payload:
    seq: int | None
    metrics: list[Metric]

    def number(self, name: str) -> float | None:
        return next((metric.number() for metric in self.metrics if metric.name == name), None)


def read_payload(content: bytes) -> Payload:
    check_size(content)
    payload = _parse(schema.Payload, content)
    if payload.uuid == _COMPRESSED:
        payload = _parse(schema.Payload, _inflated(payload.body))
    return Payload(payload.seq if payload.HasField("seq") else None, _metrics(payload, payload.timestamp / 1000))


def _metrics(holder: Any, time: float | None) -> list[Metric]:
    if len(holder.metrics) > MAX_METRICS:
        raise InputError(f"the message has over {MAX_METRICS:,} metrics")
    metrics = []
    for packed in holder.metrics:
        fields = _parse(schema.Metric, packed)
        alias = fields.alias if fields.HasField("alias") else None
        stamp = fields.timestamp / 1000 or time or None
        metrics.append(Metric(str(fields.name), alias, fields.datatype, stamp, fields.is_historical, fields))
    return metrics


def _parse(kind: Any, content: bytes) -> Any:
    try:
        return kind.FromString(content)
    except DecodeError as error:
        raise InputError("the message is not a Sparkplug B payload") from error


def _inflated(body: bytes) -> bytes:
    inflater = zlib.decompressobj(_ZLIB_OR_GZIP)
    try:
        content = inflater.decompress(body, MAX_MESSAGE_BYTES + 1)
    except zlib.error as error:
        raise InputError(f"the message cannot be decompressed: {error}") from error
    check_size(content)
    if not inflater.eof:
        raise InputError("the compressed message is cut short")
    return content


def _signed(value: int, bits: int) -> int:
    """It travels in an unsigned field, and senders differ in how far they extend its sign."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
