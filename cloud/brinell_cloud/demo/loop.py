"""The loop: train, diagnose over MQTT, retrain through REST, and see the gateway take the new version."""

from dataclasses import replace
from typing import Any

from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic
from brinell.recording import span_length
from brinell.simulator import DEFAULT_BEARING, SimulatedMachine
from brinell_cloud.cli.training import progress_bar
from brinell_cloud.demo.stack import GATEWAY, Stack, StepError
from brinell_cloud.training.examples import Example
from brinell_edge.playback.player import Player

MODEL, POINT = "rig", "test-rig"
_SHOWN = 12


def simulated_examples() -> list[Example]:
    states: dict[str, dict[str, float]] = {
        "healthy": {},
        "inner_race": {"inner_race": 1},
        "outer_race": {"outer_race": 1},
        "ball": {"ball": 1},
    }
    return [
        Example(
            f"{label} {take}",
            SimulatedMachine(1).record(faults, seconds=6, rpm=rpm, take=10 * number + take),
            label,
            next(iter(faults), "none"),
            DEFAULT_BEARING,
        )
        for number, (label, faults) in enumerate(states.items())
        for take, rpm in enumerate((1780, 1800))
    ]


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
    _await_version(stack, 1)
    step("Stream samples that it did not train on through MQTT")
    _stream(stack, unseen, 1)
    step(f"Add {len(second)} more recordings, retrain and activate through REST")
    version = _train(stack, second)
    stack.call("POST", f"/models/{MODEL}/activate", json={"version": version})
    _await_version(stack, version)
    step(f"The same agent, never restarted, answers with version {version}")
    _stream(stack, unseen, version)


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def _train(stack: Stack, examples: list[Example]) -> int:
    for example in examples:
        facts = {
            name: value
            for name in ("label", "fault", "bearing", "specimen", "condition")
            if (value := getattr(example, name))
        }
        stack.call(
            "POST",
            "/recordings",
            params=facts | {"point": POINT, "model": "none"},
            content=to_binary(Frame(example.recording)),
        )
    job = stack.call("POST", "/training-jobs", json={"model": MODEL, "method": "mvmd-svm", "points": [POINT]})
    with progress_bar() as progress:

        def ended() -> dict[str, Any] | None:
            now = stack.call("GET", f"/training-jobs/{job['id']}")
            if "stage" in (now["progress"] or {}):
                progress(now["progress"]["stage"], now["progress"]["done"], now["progress"]["total"], None)
            return None if now["state"] in ("queued", "running") else now

        job = stack.wait_for("training", ended, 3600)
    if job["state"] != "succeeded":
        raise StepError(f"training {job['state']}: {job['message']}")
    score = stack.call("GET", f"/models/{MODEL}/versions/{job['version']}")["score"]
    print(f"Version {job['version']}: {score['accuracy']:.1%} on the {score['split']} split ({score['meaning']}).")
    print(job["message"])
    return job["version"]


def _await_version(stack: Stack, version: int) -> None:
    announcement = f"Running model {MODEL} version {version} "
    stack.wait_for(f"version {version} on the gateway", lambda: announcement in stack.log("agent"))
    print("Agent:", announcement + stack.log("agent").partition(announcement)[2].partition("\n")[0], flush=True)


def _stream(stack: Stack, examples: list[Example], version: int) -> None:
    print(f"{'Truth':<18}{'Model says':<18}{'Sure':<7}{'State':<14}{'Part':<12}Version")
    player, right = Player(stack.publish, POINT, pace=0), 0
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
        label, sure = found["label"] or "-", f"{found['confidence']:.0%}" if found["label"] else ""
        print(
            f"{example.label:<18.17}{label:<18.17}{sure:<7}{found['state']:<14}{found['fault'] or '-':<12}{version}",
            flush=True,
        )
    print(f"{right} of {len(examples)} labels are right.")


def _set_bearing(stack: Stack, bearing: str | None) -> None:
    if stack.call("GET", f"/points/{POINT}")["settings"]["bearing"] != bearing:
        before = stack.log("agent").count("New settings")
        stack.call("PATCH", f"/points/{POINT}", json={"bearing": bearing})
        stack.wait_for("the new settings", lambda: stack.log("agent").count("New settings") > before)
