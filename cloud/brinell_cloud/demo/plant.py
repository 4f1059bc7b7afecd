"""A small simulated plant, in which one bearing is degrading."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from brinell.machine.zones import MachineClass
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import GATEWAY, Stack
from brinell_edge.workers.monitor import ALARM_WAVEFORMS

HISTORY = 56
_HOURS_APART = 6
_LIVE_SECONDS = 10


@dataclass(frozen=True)
class Place:
    point: str
    machine: str
    name: str
    rpm: float
    machine_class: MachineClass
    is_degrading: bool = False
    is_standby: bool = False


PLACES = (
    Place("pump-1-de", "Cooling water pump 1", "Drive end", 1480, "pump_general", is_degrading=True),
    Place("pump-1-nde", "Cooling water pump 1", "Non-drive end", 1480, "pump_general"),
    Place("pump-2-de", "Cooling water pump 2", "Drive end", 1480, "pump_general", is_standby=True),
    Place("fan-de", "Exhaust fan", "Motor, drive end", 2960, "fan_rigid"),
    Place("fan-impeller", "Exhaust fan", "Impeller side", 2960, "fan_rigid"),
    Place("conveyor-motor", "Conveyor", "Motor, drive end", 1770, "medium_flexible"),
)


def build_plant(stack: Stack) -> None:
    """Two weeks of bursts, through the broker and the agent like any others."""
    for place in PLACES:
        settings = {
            "name": place.name,
            "machine": place.machine,
            "rpm": place.rpm,
            "bearing": "6205",
            "machine_class": place.machine_class,
        }
        stack.call("POST", "/points", json={"id": place.point, "gateway": GATEWAY, "settings": settings})
    stack.wait_for("the new points", lambda: all(place.point in stack.log("agent") for place in PLACES))
    for take in range(HISTORY):
        _burst(stack, take, time.time() - (HISTORY - 1 - take) * _HOURS_APART * 3600)
    worn = {"point": PLACES[0].point, "fault": "outer_race"}
    alarms = stack.wait_for("the degrading bearing's alarm", lambda: stack.call("GET", "/alarms", params=worn)["items"])
    evidence = {"alarm": alarms[-1]["id"]}
    stack.wait_for(
        "its waveforms", lambda: stack.call("GET", "/recordings", params=evidence)["total"] >= ALARM_WAVEFORMS
    )


def keep_running(stack: Stack) -> None:
    for take in count(HISTORY):
        time.sleep(_LIVE_SECONDS)
        _burst(stack, take, time.time())


def _burst(stack: Stack, take: int, moment: float) -> None:
    wear = 0.6 * min(max(take - 28, 0) / (HISTORY - 29), 1) ** 1.6
    for seed, place in enumerate(PLACES, 20):
        machine = SimulatedMachine(seed, "6205", disturbed=seed % 2 == 1)
        recording = machine.record(
            {"outer_race": wear} if place.is_degrading else {}, seconds=2.1, rpm=place.rpm, take=take
        )
        if place.is_standby and take > HISTORY - 6:
            recording = replace(recording, samples=recording.samples / 100, rpm=0)
        stack.publish(
            samples_topic(place.point), to_binary(Frame(replace(recording, time=datetime.fromtimestamp(moment, UTC))))
        )
    for place in PLACES:
        stack.next_message(diagnosis_topic(place.point))
