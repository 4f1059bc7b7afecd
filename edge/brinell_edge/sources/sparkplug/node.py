"""One edge node as a host follows it: its births and deaths, its sequence, and when to ask it to start again."""

import math
from collections import Counter

from brinell_edge.complaints import Complaints
from brinell_edge.sources.sparkplug.device import Device
from brinell_edge.sources.sparkplug.waveform import Heard
from brinell_edge.sparkplug.reading import Payload
from brinell_edge.sparkplug.schema import BD_SEQ, SEQ_MODULUS
from brinell_edge.sparkplug.topics import Address

# Every host of the plant has to take a rebirth in. So the pause between requests doubles while they keep being needed.
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 60.0


class Node:
    def __init__(self, address: Address, counters: Counter[str], complaints: Complaints) -> None:
        self.address, self._counters, self._complaints = address, counters, complaints
        self.devices: dict[str | None, Device] = {}
        """Those that points follow. None is the node itself."""
        self._bd_seq: float | None = None
        self._next_seq: int | None = None
        self.is_born = False
        self._needs_birth = True
        self._asked_at, self._pause = -math.inf, FIRST_PAUSE

    def device(self, name: str | None) -> Device:
        if name not in self.devices:
            self.devices[name] = Device(self.address._replace(device=name), self._counters, self._complaints)
        return self.devices[name]

    def take(self, kind: str, name: str | None, payload: Payload, now: float) -> list[Heard]:
        """``name`` is that of the device whose message it is."""
        if kind == "NDEATH":
            self._die(payload, now)
            return []
        if kind == "NBIRTH":
            self.forget(now, "its node has announced no such device")
            self._bd_seq, self.is_born, self._needs_birth = payload.number(BD_SEQ), True, False
        self._count(payload.seq, now)
        self._needs_birth |= not self.is_born
        if not (device := self.devices.get(name)):
            return []
        if kind == "DDEATH":
            device.forget(now, "its device is offline")
            return []
        return (device.take_birth if kind.endswith("BIRTH") else device.take_data)(payload.metrics, now)

    def forget(self, now: float, why: str) -> None:
        """All that it has said, until its next birth."""
        self._bd_seq = self._next_seq = None
        self.is_born, self._needs_birth = False, True
        for device in self.devices.values():
            device.forget(now, why)

    def meet(self, now: float) -> None:
        """On a new connection. Values are sent only when they change, so nothing is known without a birth."""
        self.forget(now, "no birth of its node has been heard")
        self._pause = FIRST_PAUSE

    def miss(self, kind: str, now: float) -> None:
        """A message could not be read. If that was data, the next `seq` shows whether it was the node's at all."""
        if not kind.endswith("DATA"):
            self.forget(now, "a birth or a death on its node could not be read")
        self._needs_birth = True

    def claim_rebirth(self, now: float) -> bool:
        """Whether to ask for one now."""
        waited = abs(now - self._asked_at)
        if waited < self._pause or not (self._needs_birth or any(d.needs_birth for d in self.devices.values())):
            return False
        self._pause = FIRST_PAUSE if waited > 2 * self._pause else min(2 * self._pause, LONGEST_PAUSE)
        self._asked_at = now
        return True

    def _die(self, payload: Payload, now: float) -> None:
        bd_seq = payload.number(BD_SEQ)
        if None not in (bd_seq, self._bd_seq) and bd_seq != self._bd_seq:
            return  # The will of an earlier connection, which the broker gave up on only now.
        self.forget(now, "its node is offline")
        self._needs_birth = False  # It announces itself when it is back.

    def _count(self, seq: int | None, now: float) -> None:
        if seq is None:
            return
        if self._next_seq not in (None, seq % SEQ_MODULUS):
            self._counters["sparkplug_gaps"] += 1
            self._needs_birth = True
            for device in self.devices.values():
                device.doubt(now, "messages of its node were lost")
        self._next_seq = (seq + 1) % SEQ_MODULUS
