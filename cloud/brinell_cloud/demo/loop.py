"""The loop on given recordings: train, diagnose over MQTT, retrain, and see the gateway take the new version."""

from dataclasses import replace

from brinell.diagnosis.schema import Diagnosis
from brinell.messages.topics import diagnosis_topic
from brinell.recording import span_length
from brinell_cloud.demo.stack import GATEWAY, Stack, StepError
from brinell_cloud.demo.steps import MODEL, retrain, step, upload
from brinell_cloud.training.examples import Example
from brinell_cloud.training.verdicts import Outcome, outcome
from brinell_edge.playback.player import Player

POINT = "test-rig"
_SHOWN = 12
# Real recordings are allowed this share of wrong verdicts, and the second of wrong labels.
_WRONG_VERDICTS, _WRONG_LABELS = 0.1, 0.5


def run_loop(stack: Stack, examples: list[Example]) -> None:
    """Each recording's last span is only ever streamed. Version 1 sees half of the rest, and version 2 all of it."""
    first: list[Example] = []
    second: list[Example] = []
    unseen: list[Example] = []
    for example in examples:
        recording = example.recording
        end = len(recording) - min(span_length(recording.sample_rate, recording.rpm) + 4096, len(recording) // 3)
        for parts, cut in ((first, (0, end // 2)), (second, (end // 2, end)), (unseen, (end, len(recording)))):
            parts.append(replace(example, recording=recording.cut(*cut)))
    unseen = list({example.label: example for example in unseen}.values())
    unseen = unseen[:: 1 + (len(unseen) - 1) // _SHOWN]
    settings = {"name": "Drive end", "machine": "Test rig", "model": MODEL}
    stack.call("POST", "/points", json={"id": POINT, "gateway": GATEWAY, "settings": settings})

    step(f"Upload {len(first)} labelled recordings and train version 1")
    _train(stack, first)
    step("Stream samples that it did not train on through MQTT")
    _stream(stack, unseen, 1)
    step(f"Add {len(second)} more recordings, retrain and activate through REST")
    version = _train(stack, second)
    step(f"The same agent, never restarted, answers with version {version}")
    _stream(stack, unseen, version)


def _train(stack: Stack, examples: list[Example]) -> int:
    for example in examples:
        upload(stack, example, POINT)
    return retrain(stack, [POINT])


def _stream(stack: Stack, examples: list[Example], version: int) -> None:
    print(f"{'Truth':<18}{'Model says':<18}{'Sure':<7}{'State':<14}{'Part':<12}Version")
    player, right, wrong = Player(stack.publish, POINT, pace=0), 0, 0
    for example in examples:
        recording = example.recording
        span = span_length(recording.sample_rate, recording.rpm)
        player.bursts = len(recording) < span or recording.sample_rate != min(e.recording.sample_rate for e in examples)
        _set_bearing(stack, example.bearing)
        player.restart()
        player.play(recording.cut(max(len(recording) - span, 0), len(recording)))
        found = stack.next_message(diagnosis_topic(POINT))
        if (found["model"] or {}).get("version") != version or not found["windows"]:
            raise StepError(f"the agent did not answer with version {version}: {' '.join(found['reasons'])}")
        right += found["label"] == example.label
        wrong += bool(example.fault and outcome(example.fault, Diagnosis.model_validate(found)) == Outcome.WRONG)
        label, sure = found["label"] or "-", f"{found['confidence']:.0%}" if found["label"] else ""
        print(
            f"{example.label:<18.17}{label:<18.17}{sure:<7}{found['state']:<14}{found['fault'] or '-':<12}{version}",
            flush=True,
        )
    print(f"{right} of {len(examples)} labels are right, and {wrong} verdict(s) are wrong.")
    if wrong > _WRONG_VERDICTS * len(examples) or len(examples) - right > _WRONG_LABELS * len(examples):
        raise StepError(f"too many diagnoses of version {version} are wrong")


def _set_bearing(stack: Stack, bearing: str | None) -> None:
    if stack.call("GET", f"/points/{POINT}")["settings"]["bearing"] != bearing:
        before = stack.log("agent").count("New settings")
        stack.call("PATCH", f"/points/{POINT}", json={"bearing": bearing})
        stack.wait_for("the new settings", lambda: stack.log("agent").count("New settings") > before)
