"""What the demo does as an operator would, through REST."""

from typing import Any

from brinell.messages.samples import Frame, to_binary
from brinell_cloud.cli.training import progress_bar
from brinell_cloud.demo.stack import Stack, StepError
from brinell_cloud.training.examples import Example

MODEL = "rig"


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def upload(stack: Stack, example: Example, point: str) -> None:
    named = ("label", "fault", "bearing", "specimen", "condition")
    facts = {name: value for name in named if (value := getattr(example, name))} | {"point": point, "model": "none"}
    stack.call("POST", "/recordings", params=facts, content=to_binary(Frame(example.recording)))


def retrain(stack: Stack, points: list[str]) -> int:
    """Train, activate, and wait until the gateway runs the version. Returns its number."""
    job = stack.call("POST", "/training-jobs", json={"model": MODEL, "method": "mvmd-svm", "points": points})
    with progress_bar() as progress:

        def ended() -> dict[str, Any] | None:
            now = stack.call("GET", f"/training-jobs/{job['id']}")
            if "stage" in (now["progress"] or {}):
                progress(now["progress"]["stage"], now["progress"]["done"], now["progress"]["total"], None)
            return None if now["state"] in ("queued", "running") else now

        job = stack.wait_for("training", ended, 3600)
    if job["state"] != "succeeded":
        raise StepError(f"training {job['state']}: {job['message']}")
    number = job["version"]
    version = stack.call("GET", f"/models/{MODEL}/versions/{number}")
    print("Version {}: {accuracy:.1%} on the {split} split ({meaning}).".format(number, **version["score"]))
    print(job["message"])
    if not version["active"]:
        stack.call("POST", f"/models/{MODEL}/activate", json={"version": number})
        print("The operator activates it.")
    announcement = f"Running model {MODEL} version {number} "
    stack.wait_for(f"version {number} on the gateway", lambda: announcement in stack.log("agent"))
    print("Agent:", announcement + stack.log("agent").partition(announcement)[2].partition("\n")[0], flush=True)
    return number
