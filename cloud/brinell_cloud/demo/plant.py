"""A small simulated plant, in which several machines go wrong, each in its own way."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Belt, Machine, Shaft
from brinell.machine.zones import MachineClass
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import GATEWAY, Stack
from brinell_cloud.plant.machines import NewMachine
from brinell_edge.workers.monitor import ALARM_WAVEFORMS

HISTORY = 56
_HOURS_APART = 6
_LIVE_SECONDS = 10
_BEARING = "6205"
# Faults begin with this burst, and grow by this power of the time.
_SOUND_UNTIL, _GROWTH = 28, 1.6


def _driven(rpm: float, machine_class: MachineClass, shaft: Shaft) -> Machine:
    return Machine(rpm=rpm, machine_class=machine_class, supply_hz=50, shafts=[Shaft(name="motor"), shaft])


_PUMP = _driven(1480, "pump_general", Shaft(name="pump", driven_by="motor", vanes=7))
_FAN_BELT = Belt(pulleys_mm=(160, 250), length_mm=1800)
_FAN = _driven(2960, "fan_rigid", Shaft(name="fan", driven_by="motor", belt=_FAN_BELT, vanes=6))
_CONVEYOR = _driven(1470, "medium_flexible", Shaft(name="drum", driven_by="motor", gear=(23, 57)))
MACHINES = {
    machine.name: machine
    for machine in (
        NewMachine(name="Cooling water pump 1", area="Utilities", criticality="high", description=_PUMP),
        NewMachine(name="Cooling water pump 2", area="Utilities", description=_PUMP),
        NewMachine(name="Feed pump", area="Boiler house", criticality="high", description=_PUMP),
        NewMachine(name="Exhaust fan", area="Boiler house", description=_FAN),
        NewMachine(name="Conveyor", area="Yard", criticality="low", description=_CONVEYOR),
    )
}


@dataclass(frozen=True)
class Sensor:
    point: str
    machine: str
    name: str
    shaft: str
    fault: str | None = None
    size: float = 0
    """In the end."""
    is_standby: bool = False

    @property
    def place(self) -> Place:
        return Place(nameplate=Nameplate(shaft=self.shaft), machine=MACHINES[self.machine].description)


SENSORS = (
    Sensor("pump-1-de", "Cooling water pump 1", "Drive end", "pump", "outer_race", 0.6),
    Sensor("pump-1-nde", "Cooling water pump 1", "Non-drive end", "pump"),
    Sensor("pump-2-de", "Cooling water pump 2", "Drive end", "pump", is_standby=True),
    Sensor("feed-pump-de", "Feed pump", "Drive end", "pump", "misalignment", 0.8),
    Sensor("fan-inboard", "Exhaust fan", "Pulley side", "fan", "imbalance", 0.6),
    Sensor("fan-impeller", "Exhaust fan", "Impeller side", "fan", "imbalance", 1.1),
    Sensor("conveyor-motor", "Conveyor", "Motor, drive end", "motor", "lubrication", 1),
)


def build_plant(stack: Stack) -> None:
    """Two weeks of bursts, through the broker and the agent like any others."""
    for rig in stack.call("GET", "/machines")["items"]:  # Nothing feeds those of the loop any more.
        stack.call("DELETE", f"/machines/{rig['id']}")
    for machine in MACHINES.values():
        stack.call("POST", "/machines", json=machine.model_dump(mode="json"))
    for sensor in SENSORS:
        settings = {"name": sensor.name, "machine": sensor.machine, "shaft": sensor.shaft, "bearing": _BEARING}
        stack.call(
            "POST", "/points", json={"id": sensor.point, "gateway": GATEWAY, "settings": settings | {"axes": "HVA"}}
        )
    stack.wait_for("the new points", lambda: all(sensor.point in stack.log("agent") for sensor in SENSORS))
    for take in range(HISTORY):
        _burst(stack, take, time.time() - (HISTORY - 1 - take) * _HOURS_APART * 3600)
    worn = {"point": SENSORS[0].point, "fault": "outer_race"}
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
    wear = min(max(take - _SOUND_UNTIL, 0) / (HISTORY - _SOUND_UNTIL - 1), 1) ** _GROWTH
    for seed, sensor in enumerate(SENSORS, 20):
        faults = {sensor.fault: wear * sensor.size} if sensor.fault else {}
        machine = SimulatedMachine(seed, _BEARING, place=sensor.place)
        recording = machine.record(faults, seconds=2.1, rpm=sensor.place.rpm or 0, take=take)
        if sensor.is_standby and take > HISTORY - 6:
            recording = replace(recording, samples=recording.samples / 100, rpm=0)
        dated = replace(recording, time=datetime.fromtimestamp(moment, UTC))
        stack.publish(samples_topic(sensor.point), to_binary(Frame(dated)))
    for sensor in SENSORS:
        stack.next_message(diagnosis_topic(sensor.point))
