"""Why retraining pays: a fault that no detector knows is labelled on one pump, and then found on its sister."""

import time
from itertools import count

from brinell.diagnosis.advice import headline
from brinell.diagnosis.schema import Diagnosis
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.modes import NO_FAULT, OTHER
from brinell.recording import Recording
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import GATEWAY, Stack, StepError
from brinell_cloud.demo.steps import MODEL, retrain, step, upload
from brinell_cloud.training.examples import Example

# Each is built a little differently. The last one is never trained on.
FIRST, SISTER, *HEALTHY = PUMPS = ["pump-a", "pump-b", "pump-c", "pump-d"]
LABEL = "cavitation"
_BEARING = "6205"
# So many open an alarm, and are enough for a label.
_BURSTS = 3
_ROUND_TRIP_SECONDS = 0.3
_takes = count()


def tell_story(stack: Stack) -> None:
    for pump in PUMPS:
        settings = {"name": "Drive end", "machine": f"Process {pump}", "bearing": _BEARING, "model": MODEL}
        stack.call("POST", "/points", json={"id": pump, "gateway": GATEWAY, "settings": settings})
    step("Train version 1 on what the plant knows: three healthy pumps, and one worn bearing")
    for _ in range(_BURSTS):
        for pump in PUMPS[:-1]:
            upload(stack, Example(pump, _record(pump), "healthy", NO_FAULT, specimen=f"{pump}#1"), pump)
        worn = _record(SISTER, faults={"outer_race": 1})
        upload(stack, Example(SISTER, worn, "outer_race", specimen="a former bearing"), SISTER)
    retrain(stack, PUMPS)

    step(f"{FIRST} begins to cavitate. No detector knows that, so no alarm opens")
    recordings = _captured(stack, FIRST)
    _expect(not _alarms(stack), "an alarm opened before the fault was labelled")

    step(f"A technician hears it and labels {len(recordings)} waveforms. The operator retrains")
    stack.call("POST", "/recordings/labels", json={"recordings": recordings, "label": LABEL, "fault": OTHER})
    version = retrain(stack, PUMPS)

    step(f"{SISTER} cavitates too. The same agent, never restarted, answers with version {version}")
    for _ in range(_BURSTS):
        for pump in HEALTHY:
            _expect(_hear(stack, pump, is_cavitating=False).state == "normal", f"healthy {pump} is not normal")
        _expect(_hear(stack, SISTER, is_cavitating=True).faults == [OTHER], f"the fault of {SISTER} was missed")
    alarms = stack.wait_for("the alarm", lambda: _alarms(stack))
    _expect([(own["point"], own["fault"]) for own in alarms] == [(SISTER, OTHER)], "the alarms are not the sister's")
    print("Alarm on {point}, level {level}: {reason}".format(**alarms[0]), flush=True)


def _record(pump: str, *, is_cavitating: bool = False, faults: dict[str, float] | None = None) -> Recording:
    machine = SimulatedMachine(1 + PUMPS.index(pump), _BEARING, traits=["cavitation"] if is_cavitating else [])
    return machine.record(faults, seconds=2.1, take=next(_takes))


def _hear(stack: Stack, pump: str, *, is_cavitating: bool) -> Diagnosis:
    stack.publish(samples_topic(pump), to_binary(Frame(_record(pump, is_cavitating=is_cavitating))))
    found = Diagnosis.model_validate(stack.next_message(diagnosis_topic(pump)))
    print(f"{pump}  is {'cavitating' if is_cavitating else 'healthy':<12}{headline(found)}", flush=True)
    return found


def _captured(stack: Stack, pump: str) -> list[str]:
    """Ask for waveforms until there are enough for a label. Returns their ids."""

    def enough() -> list[str] | None:
        stack.call("POST", f"/points/{pump}/capture")
        time.sleep(_ROUND_TRIP_SECONDS)
        _expect(not _hear(stack, pump, is_cavitating=True).faults, f"{pump} was given a fault that it does not have")
        time.sleep(_ROUND_TRIP_SECONDS)
        found = stack.call("GET", "/recordings", params={"point": pump, "labelled": False})["items"]
        return [recording["id"] for recording in found] if len(found) >= _BURSTS else None

    return stack.wait_for("the waveforms", enough)


def _alarms(stack: Stack) -> list[dict[str, str]]:
    """Sensors that pause while a model trains are no trouble of the pumps."""
    found = stack.call("GET", "/alarms")["items"]
    return [alarm for alarm in found if alarm["point"] in PUMPS and alarm["kind"] != "silence"]


def _expect(is_so: bool, otherwise: str) -> None:
    if not is_so:
        raise StepError(otherwise)
