"""The messages of chapter 6 of the Sparkplug 3.0 specification, as far as Brinell uses them.

A message inside another is declared as bytes, which is the same on the wire. So it is parsed only if it is wanted, and
after its size is checked: two bytes on the wire can take a hundred in memory.
"""

from enum import IntEnum
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

BD_SEQ, REBIRTH = "bdSeq", "Node Control/Rebirth"
# Both `seq` and `bdSeq` go from 255 to 0.
SEQ_MODULUS = 256


class DataType(IntEnum):
    INT32 = 3
    INT64 = 4
    DOUBLE = 10
    BOOLEAN = 11
    STRING = 12
    DATETIME = 13
    BYTES = 17
    TEMPLATE = 19


# By data type: the bits of the signed scalars, and the items of the numeric arrays.
SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}
ARRAY_ITEMS = dict(enumerate(("<i1", "<i2", "<i4", "<i8", "<u1", "<u2", "<u4", "<u8", "<f4", "<f8"), start=22))

_pool = DescriptorPool()


def _message(name: str, /, **fields: tuple[int, str]) -> Any:
    """Each field has its number and its type. Those named `*_value` exclude each other, as `value`."""
    file = FileDescriptorProto(name=f"{name}.proto", syntax="proto2")
    message = file.message_type.add(name=name)
    for field_name, (number, declaration) in fields.items():
        label, _, kind = declaration.upper().rpartition(" ")
        field = message.field.add(name=field_name, number=number)
        field.type = FieldDescriptorProto.Type.Value(f"TYPE_{kind}")
        field.label = FieldDescriptorProto.Label.Value(f"LABEL_{label or 'OPTIONAL'}")
        if field_name.endswith("_value"):
            field.oneof_index = 0
    if any(field.HasField("oneof_index") for field in message.field):
        message.oneof_decl.add(name="value")
    return GetMessageClass(_pool.AddSerializedFile(file.SerializeToString()).message_types_by_name[name])


Payload = _message(
    "Payload",
    timestamp=(1, "uint64"),
    metrics=(2, "repeated bytes"),
    seq=(3, "uint64"),
    uuid=(4, "string"),
    body=(5, "bytes"),
)
Metric = _message(
    "Metric",
    name=(1, "string"),
    alias=(2, "uint64"),
    timestamp=(3, "uint64"),
    datatype=(4, "uint32"),
    is_historical=(5, "bool"),
    is_null=(7, "bool"),
    properties=(9, "bytes"),
    int_value=(10, "uint32"),
    long_value=(11, "uint64"),
    float_value=(12, "float"),
    double_value=(13, "double"),
    boolean_value=(14, "bool"),
    string_value=(15, "string"),
    bytes_value=(16, "bytes"),
    template_value=(18, "bytes"),
)
Template = _message("Template", metrics=(2, "repeated bytes"))
PropertySet = _message("PropertySet", keys=(1, "repeated string"), values=(2, "repeated bytes"))
PropertyValue = _message(
    "PropertyValue", type=(1, "uint32"), int_value=(3, "uint32"), long_value=(4, "uint64"), string_value=(8, "string")
)
