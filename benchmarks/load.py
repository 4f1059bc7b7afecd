"""Triaxial 12 kHz streams for a live agent, and what became of them."""

import os
import socket
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np
import psutil
from paho.mqtt.client import MQTTMessage
from scipy import fft

from brinell.messages.samples import Frame, to_binary, to_json
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.recording import Recording, span_length
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import Stack
from common import examples

MESSAGE, RATE = 4096, 12_000
# Each recording is played in a loop of so many messages.
LOOP = 29
SLOWEST_P99_MS = 250
# Streams join one by one over so many seconds, or a shorter run's. The first spans of each cost twice as much.
RAMP_SECONDS = 60
# The publisher sleeps no less than this, since waking for each message would take the time from the agent.
_LEAST_SLEEP = 0.005
_MARK = 7_777_777_777
_MEMORY_SECONDS = 5


@dataclass(frozen=True)
class Result:
    seconds: float
    spans: int
    lost: int
    median_ms: float
    p99_ms: float
    cores: float
    ffts: float
    """The CPU time of the agent's processes for a span, in transforms of that span."""
    megabytes: list[float]
    fft_ms: float
    """Of the shortest span. It shows how fast the host was during the run."""

    @property
    def is_held(self) -> bool:
        return not self.lost and self.p99_ms < SLOWEST_P99_MS


def signals(bearings: str) -> Iterator[Recording]:
    """CWRU's damaged bearings, simulated healthy ones at the same speeds, or for `mixed` both in turn."""
    for seed, example in enumerate(examples("faults9")):
        real = example.recording
        if bearings == "damaged" or (bearings == "mixed" and (seed + seed // 4) % 2):
            yield real
        else:
            yield SimulatedMachine(seed, "6205", disturbed=True).record(seconds=real.seconds, rpm=real.rpm)


@cache
def templates(kind: str, bearings: str) -> list[list[tuple[bytes, bytes]]]:
    """For each recording, its messages cut where the counter goes, so that publishing costs little."""
    encode, mark = (to_binary, _MARK.to_bytes(8, "little")) if kind == "binary" else (to_json, b"%d" % _MARK)
    recordings = (replace(r, samples=r.samples.astype(float).round(4), unit="g") for r in signals(bearings))
    return [
        [encode(Frame(own.cut(at * MESSAGE, (at + 1) * MESSAGE), _MARK)).partition(mark)[::2] for at in range(LOOP)]
        for own in recordings
    ]


def family(stack: Stack) -> list[psutil.Process]:
    agent = psutil.Process(stack.processes["agent"].pid)
    return [agent, *agent.children(recursive=True)]


def sideline_the_cloud(stack: Stack) -> None:
    """A plant runs it on another machine. Here it gets the time that is left."""
    for name in ("server", "worker"):
        for thread in psutil.Process(stack.processes[name].pid).threads():
            os.setpriority(os.PRIO_PROCESS, thread.id, 19)


def megabytes(processes: list[psutil.Process]) -> float:
    """Their summed PSS."""
    return sum(process.memory_full_info().pss for process in processes) / 2**20


def fft_seconds(length: int) -> float:
    """The CPU time of one transform of a span, with warm caches."""
    span, times = np.ones((3, length), np.float32), []
    for _ in range(4):
        began = time.thread_time()
        fft.rfft(span)
        times.append(time.thread_time() - began)
    return min(times)


def connect(port: int) -> socket.socket:
    """As an MQTT client that only publishes. With paho it would take a tenth of the machine from the agent."""
    link = socket.create_connection(("127.0.0.1", port))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
    assert link.recv(4) == b"\x20\x02\x00\x00"
    return link


def publish(link: socket.socket, topic: str, *parts: bytes) -> None:
    """For a packet of 16 kB to 2 MB, whose length takes three bytes of seven bits."""
    size = 2 + len(topic) + sum(map(len, parts))
    header = bytes([0x30, size & 127 | 128, size >> 7 & 127 | 128, size >> 14, 0, len(topic)])
    link.sendall(b"".join([header, topic.encode(), *parts]))


class Answers:
    """How long each span waited, from its last message to its diagnosis."""

    def __init__(self) -> None:
        self._awaited: defaultdict[str, deque[float | None]] = defaultdict(deque)
        self.waits_ms: list[float] = []
        self.late = 0

    def expect(self, point: str, since: float | None) -> None:
        """None for a span that does not count."""
        self._awaited[point].append(since)

    def note(self, client: object, data: object, message: MQTTMessage) -> None:
        awaited, has_model = self._awaited[message.topic.split("/")[3]], b'"windows":[{' in message.payload
        if awaited and (since := awaited.popleft()) and has_model:
            self.waits_ms.append(1000 * (time.perf_counter() - since))
            self.late += self.waits_ms[-1] >= SLOWEST_P99_MS


def stream(stack: Stack, kind: str, bearings: str, streams: int, seconds: float) -> Result:
    """Spans count for ``seconds`` after the ramp. It ends early once too many are late for the p99 to be met."""
    messages, processes, answers = templates(kind, bearings), family(stack), Answers()
    lengths = [span_length(RATE, example.recording.rpm) for example in examples("faults9")]
    yardsticks, spans_of, memory = defaultdict(list), Counter(), []
    ramp, most_late = min(RAMP_SECONDS, seconds), 0.01 * streams * seconds * RATE / min(lengths)

    def cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    sideline_the_cloud(stack)
    stack.client.message_callback_add(diagnosis_topic("+"), answers.note)
    link, began, cpu_before = connect(stack.mqtt.port), time.perf_counter(), 0.0
    for turn in count():
        step, number = divmod(turn, streams)
        if (due := turn * MESSAGE / RATE / streams) > ramp + seconds or answers.late > most_late:
            break
        if (early := began + due - time.perf_counter()) > 0:
            time.sleep(max(early, _LEAST_SLEEP))
        length = lengths[number % len(lengths)]
        per_span = length // MESSAGE
        if (step := step - int(ramp * RATE / MESSAGE * number / streams)) < 0:
            continue
        if step % per_span == per_span - 1:
            answers.expect(f"p{number}", began + due if due >= ramp else None)
            spans_of[length] += due >= ramp
        head, tail = messages[number % len(messages)][step % LOOP]
        place = (step * MESSAGE).to_bytes(8, "little") if kind == "binary" else b"%d" % (step * MESSAGE)
        publish(link, samples_topic(f"p{number}"), head, place, tail)
        if due < ramp:
            continue
        cpu_before = cpu_before or cpu_seconds()
        if due - ramp >= _MEMORY_SECONDS * len(memory):
            memory.append(megabytes(processes))
        if not number:  # All through the run, since a shared host's speed wanders.
            timed = lengths[step % len(lengths)]
            yardsticks[timed].append(fft_seconds(timed))
    cpu, lasted = cpu_seconds() - cpu_before, due - ramp
    time.sleep(3)
    link.close()
    ffts = sum(np.median(yardsticks[length] or fft_seconds(length)) * spans for length, spans in spans_of.items())
    spans, waits = spans_of.total(), answers.waits_ms
    fifths = [part.max() for part in np.array_split(np.array(memory), min(len(memory), 5))]
    median, p99 = np.quantile(waits, [0.5, 0.99]) if waits else (np.inf, np.inf)
    fft_ms = 1000 * np.median(yardsticks[min(lengths)] or fft_seconds(min(lengths)))
    return Result(lasted, spans, spans - len(waits), median, p99, cpu / lasted, cpu / ffts, fifths, fft_ms)
