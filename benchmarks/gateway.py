"""How many triaxial 12 kHz streams one agent keeps up with. Broker, publisher and cloud share the machine with it.

python benchmarks/gateway.py [METHOD FORMAT damaged|healthy STREAMS SECONDS]
"""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np
import psutil
from paho.mqtt.client import MQTTMessage

from brinell.messages.samples import Frame, to_binary, to_json
from brinell.messages.topics import samples_topic
from brinell.recording import Recording, span_length
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import Stack
from common import bundle_file, examples, need_data, table

from servers import installation

MESSAGE, RATE = 4096, 12_000
RUNS = (
    ("mvmd-svm", "binary", "healthy", 50, 600),
    ("mvmd-svm", "binary", "damaged", 60, 60),
    ("fusion", "binary", "healthy", 60, 60),
    ("mvmd-svm", "json", "healthy", 30, 60),
)
SETTINGS = '[defaults]\nbearing = "6205"\nmachine_class = "medium_rigid"\n'
_MARK = 7_777_777_777


def signals(bearings: str) -> Iterator[Recording]:
    """A healthy one costs more, as every view of its envelope is searched."""
    for seed, example in enumerate(examples("faults9")):
        real = example.recording
        healthy = SimulatedMachine(seed, "6205", disturbed=True).record(seconds=real.seconds, rpm=real.rpm)
        yield real if bearings == "damaged" else healthy


def templates(kind: str, bearings: str) -> list[list[tuple[bytes, bytes]]]:
    """For each recording, its messages cut where the counter goes, so that publishing costs little."""
    encode, mark = (to_binary, _MARK.to_bytes(8, "little")) if kind == "binary" else (to_json, b"%d" % _MARK)
    recordings = (replace(r, samples=r.samples.astype(float).round(4), unit="g") for r in signals(bearings))
    return [
        [
            encode(Frame(recording.cut(at, at + MESSAGE), _MARK)).partition(mark)[::2]
            for at in range(0, 20 * MESSAGE, MESSAGE)
        ]
        for recording in recordings
    ]


def stream(stack: Stack, kind: str, bearings: str, streams: int, seconds: float) -> list[object]:
    sent, answered, memory = defaultdict(list), defaultdict(list), []
    messages, agent = templates(kind, bearings), psutil.Process(stack.processes["agent"].pid)

    def note(client: object, data: object, message: MQTTMessage) -> None:
        answered[message.topic.split("/")[3]].append(
            time.perf_counter() if b'"windows":[{' in message.payload else np.inf
        )

    stack.client.message_callback_add("brinell/v1/points/+/diagnosis", note)
    lengths = [span_length(RATE, example.recording.rpm) // MESSAGE for example in examples("faults9")]
    began, cpu = time.perf_counter(), sum(agent.cpu_times()[:2])
    for turn in count():
        step, number = divmod(turn, streams)
        due = turn * MESSAGE / RATE / streams
        if due > seconds:
            break
        time.sleep(max(began + due - time.perf_counter(), 0))
        per_span = lengths[number % len(lengths)]
        if (step := step - number // 4 % per_span) < 0:  # Real sensors do not all end their spans together.
            continue
        own = messages[number % len(messages)]
        head, tail = own[step % len(own)]
        place = (step * MESSAGE).to_bytes(8, "little") if kind == "binary" else b"%d" % (step * MESSAGE)
        stack.client.publish(samples_topic(f"p{number}"), head + place + tail)
        if step % per_span == per_span - 1:
            sent[f"p{number}"].append(began + due)
        if not number:
            memory.append(agent.memory_info().rss / 2**20)
    load = (sum(agent.cpu_times()[:2]) - cpu) / seconds
    time.sleep(3)
    waits = 1000 * np.array([b - a for point in sent for a, b in zip(sent[point], answered[point], strict=False)])
    spans = sum(map(len, sent.values()))
    fifths = " / ".join(f"{part.max():.0f}" for part in np.array_split(np.array(memory), 5))
    return [
        f"{spans - np.isfinite(waits).sum()} of {spans:,}",
        f"{np.median(waits):.0f}",
        f"{np.quantile(waits, 0.99):.0f}",
        f"{load:.2f}",
        fifths,
    ]


def row(method: str, kind: str, bearings: str, streams: int, seconds: float) -> list[object]:
    content = bundle_file("faults9", method).read_bytes()
    with tempfile.TemporaryDirectory() as folder, installation(folder, SETTINGS) as stack:
        stack.call("POST", "/models/default/versions", content=content)
        stack.wait_for("the model", lambda: "Running model" in stack.log("agent"))
        return [method, kind, bearings, streams, seconds, *stream(stack, kind, bearings, streams, seconds)]


if __name__ == "__main__":
    need_data()
    runs = [(*sys.argv[1:4], *map(int, sys.argv[4:]))] if sys.argv[1:] else RUNS
    header = [
        "Method",
        "Frames",
        "Bearings",
        "Streams",
        "s",
        "Spans lost",
        "Median ms",
        "p99 ms",
        "Agent's cores",
        "MB, by fifths",
    ]
    table(header, (row(*one) for one in runs))
