"""Which messages tell a host what has changed. It has no connection and no clock."""

from collections.abc import Iterator
from typing import NamedTuple

from brinell_edge.scada.metrics import Shown, Values, is_silent, show_machine, show_point
from brinell_edge.sparkplug.schema import BD_SEQ, REBIRTH, SEQ_MODULUS, DataType
from brinell_edge.sparkplug.topics import Address, safe_name
from brinell_edge.sparkplug.writing import Value, write_payload
from brinell_edge.summary import Summary

type Machines = dict[str, dict[str, Summary]]


class Message(NamedTuple):
    topic: str
    payload: bytes


class _Device(NamedTuple):
    points: dict[str, Shown]
    values: Values


def death(address: Address, bd_seq: int, now: float) -> Message:
    return Message(address.topic("NDEATH"), write_payload({BD_SEQ: Value(DataType.INT64, bd_seq)}, now))


class Session:
    """From one NBIRTH to the next."""

    def __init__(self, address: Address, bd_seq: int) -> None:
        self._address, self._bd_seq = address, bd_seq
        self._seq = 0
        self._own: Values | None = None
        self._devices: dict[str, _Device] = {}
        """By their machines' names: those that the host has been told are alive."""

    def news(self, own: Values, machines: Machines, now: float) -> Iterator[Message]:
        """``own`` are the node's metrics, whose names must not change."""
        if self._own is None:
            control = {BD_SEQ: Value(DataType.INT64, self._bd_seq), REBIRTH: Value(DataType.BOOLEAN, False)}
            yield self._message("NBIRTH", None, control | own, now)
        elif changed := _changed(self._own, own):
            yield self._message("NDATA", None, changed, now)
        self._own = own
        for name in sorted(self._devices.keys() | machines.keys()):
            yield from self._news_of(name, machines.get(name, {}), now)

    def _news_of(self, name: str, summaries: dict[str, Summary], now: float) -> Iterator[Message]:
        told = self._devices.get(name)
        if all(is_silent(summary, now) for summary in summaries.values()):
            if self._devices.pop(name, None):
                yield self._message("DDEATH", name, {}, now)
            return
        before = told.points if told else {}
        points = {point: _shown(point, summary, before.get(point), now) for point, summary in summaries.items()}
        if points.keys() == before.keys() and all(shown is before[point] for point, shown in points.items()):
            return
        values = show_machine(name, points)
        self._devices[name] = _Device(points, values)
        if not told or told.values.keys() != values.keys():
            if told:  # A birth's list of metrics holds until the death.
                yield self._message("DDEATH", name, {}, now)
            yield self._message("DBIRTH", name, values, now)
        elif changed := _changed(told.values, values):
            yield self._message("DDATA", name, changed, now)

    def _message(self, kind: str, machine: str | None, values: Values, now: float) -> Message:
        address = self._address if machine is None else self._address._replace(device=safe_name(machine))
        seq, self._seq = self._seq, (self._seq + 1) % SEQ_MODULUS
        return Message(address.topic(kind), write_payload(values, now, seq))


def _shown(point: str, summary: Summary, earlier: Shown | None, now: float) -> Shown:
    silent = is_silent(summary, now)
    if earlier and earlier.is_silent == silent and not summary.is_news_after(earlier.summary):
        return earlier
    return show_point(point, summary, earlier, is_silent=silent)


def _changed(old: Values, new: Values) -> Values:
    """A unit is repeated only if it is another."""
    return {
        name: Value(value.datatype, value.content) if value.unit == old[name].unit else value
        for name, value in new.items()
        if value != old[name]
    }
