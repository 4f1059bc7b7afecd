"""What one agent keeps up with, beside release 0.1.0. Broker, publisher and cloud share the machine with it.

python benchmarks/gateway.py [cost|capacity|bursts|naming|onset]
python benchmarks/gateway.py METHOD binary|json damaged|healthy|mixed STREAMS SECONDS
"""

import math
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

from brinell.diagnosis import stream as cadence
from brinell.machine.bearing import STRUCK_PARTS
from brinell.machine.place import Place
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.simulator import SimulatedMachine
from brinell_edge.job import Job
from brinell_edge.spool.spool import Spool
from common import DATA, need_data, run, table
from load import Result, family, megabytes, stream

import releases
import rigs
import trains
from clouds import Station
from servers import installation

SETTINGS = '[defaults]\nbearing = "6205"\nmachine_class = "medium_rigid"\n'
# What release 0.1.0 does not have.
NEW_SETTINGS = '[sparkplug]\npublish_as = "Brinell/benchmark"\n'
HEADER = ["Release", "Method", "Frames", "Bearings", "Streams", "s", "Spans lost", "Median ms", "p99 ms"]
HEADER += ["Cores", "FFTs a span", "MB, by fifths", "FFT ms"]
# For each kind of load: the streams that release 0.1.0 is first tried with, and the multiple that is sought.
LOADS = {("fusion", "binary"): (68, 3), ("mvmd-svm", "binary"): (54, 3), ("fusion", "json"): (42, 2)}
# Each trial has this many times the streams of the next smaller one.
STEP = 1.1
SHORT_SECONDS, LONG_SECONDS = 30, 600
POINTS, MATURE_BURSTS = 2000, 130


@cache
def first_release() -> releases.Release:
    folder = Path(tempfile.gettempdir()) / f"brinell-benchmark-{releases.FIRST}"
    folder.mkdir(exist_ok=True)
    return releases.check_out(folder)


def bundle(method: str) -> bytes:
    """Both releases run the same one, so the first trains it."""
    path = first_release().folder / f"{method}.brinell"
    if not path.exists():
        manifest = DATA / "cwru" / "faults9.csv"
        first_release().brinell("train", manifest, "--method", method, "--split", "time", "--out", path)
    return path.read_bytes()


def trial(method: str, kind: str, bearings: str, streams: int, seconds: int, *, is_old: bool = False) -> Result:
    settings, variables = (SETTINGS, first_release().variables) if is_old else (SETTINGS + NEW_SETTINGS, {})
    content = bundle(method)
    with tempfile.TemporaryDirectory() as folder, installation(folder, settings, **variables) as stack:
        stack.call("POST", "/models/default/versions", content=content)
        stack.wait_for("the model", lambda: "Running model" in stack.log("agent"), 300)
        return stream(stack, kind, bearings, streams, seconds)


def row(load: tuple[object, ...], result: Result, *, is_old: bool = False) -> list[object]:
    times = [f"{result.median_ms:.0f}", f"{result.p99_ms:.0f}", f"{result.cores:.2f}", f"{result.ffts:.1f}"]
    memory = " / ".join(f"{fifth:.0f}" for fifth in result.megabytes)
    return [
        "0.1.0" if is_old else "this",
        *load[:4],
        f"{result.seconds:.0f}",
        f"{result.lost:,} of {result.spans:,}",
        *times,
        memory,
        f"{result.fft_ms:.2f}",
    ]


def cost() -> None:
    loads = [(method, "binary", "mixed", 60, 60) for method in ("fusion", "mvmd-svm")]
    table(HEADER, (row(load, trial(*load)) for load in loads))


def capacity() -> None:
    """Release 0.1.0 has short trials, to save time. This one starts from the multiple, and steps down."""

    def tried(method: str, kind: str, streams: int, *, is_old: bool) -> Generator[list[object], None, bool]:
        load = method, kind, "mixed", streams, SHORT_SECONDS if is_old else LONG_SECONDS
        result = trial(*load, is_old=is_old)
        yield row(load, result, is_old=is_old)
        return result.is_held

    def rows() -> Iterator[list[object]]:
        for (method, kind), (streams, multiple) in LOADS.items():
            if (yield from tried(method, kind, streams, is_old=True)):
                while (yield from tried(method, kind, more := round(streams * STEP), is_old=True)):
                    streams = more
            else:
                while not (yield from tried(method, kind, streams := round(streams / STEP), is_old=True)):
                    pass
            streams *= multiple
            while not (yield from tried(method, kind, streams, is_old=False)):
                streams = round(streams / STEP)

    table(HEADER, rows())


def bursts() -> None:
    """Every point has a full baseline, and all send at the same moment, twice."""
    machine, began = SimulatedMachine(0, "6205", disturbed=True), time.time() - 40 * 86_400

    def burst(hours: int) -> Frame:
        recording = machine.record(seconds=1.4, rpm=1797)
        return Frame(replace(recording, time=datetime.fromtimestamp(began + 3600 * hours, UTC)))

    limits = f"[limits]\npoints = {POINTS}\nworkers = 2\n"
    with tempfile.TemporaryDirectory() as folder, installation(folder, None) as stack:
        station = Station(Path(folder), defaults={"bearing": "6205"})
        for number in range(MATURE_BURSTS):
            station.judge("p", Job(recording := burst(4 * number).recording, True, recording.time.timestamp()))
        spool = Spool(Path(folder, "brinell-data", "edge"), 2**30, Counter())
        spool.write(memory={f"point/p{number}": station.spool.recall_one("point/p") for number in range(POINTS)})
        spool.close()
        stack.call("POST", "/models/default/versions", content=bundle("fusion"))
        stack.start_agent(SETTINGS + NEW_SETTINGS + limits)
        stack.wait_for("the model", lambda: "Running model" in stack.log("agent"), 300)
        processes, rows = family(stack), []
        for hour in (1, 2):
            payload, peak, start = to_binary(burst(4 * MATURE_BURSTS + hour)), 0.0, time.perf_counter()
            for number in range(POINTS + 500):  # Mosquitto would queue no more than 1,000.
                if number < POINTS:
                    stack.publish(samples_topic(f"p{number}"), payload)
                if number >= 500:
                    found = stack.next_message(diagnosis_topic(f"p{number - 500}"), 300)
                if number % 100 == 0:
                    peak = max(peak, megabytes(processes))
            assert found["baseline"]["change"] is not None
            rows.append([f"{POINTS:,}", hour, f"{time.perf_counter() - start:.0f}", f"{peak:.0f}"])
        table(["Points", "Round", "s", "Peak MB"], rows)


def naming() -> None:
    """A stream counts by its last diagnosis."""
    drive_end = rigs.faulty(DATA, "cwru/drive_end")
    others = [
        case for name in ("harbin/recordings", "mfpt/recordings", "mfpt/field") for case in rigs.faulty(DATA, name)
    ]
    sets = {
        "CWRU, drive end": drive_end,
        "The same from the two far sensors": rigs.faulty(DATA, "cwru/drive_end", "FE_time", "BA_time"),
        "Its race faults, with no bearing given": rigs.races_without_bearing(drive_end),
        "CWRU, fan end": rigs.faulty(DATA, "cwru_fan/recordings"),
        "Harbin and MFPT": others,
    }
    ways = (rigs.Case.diagnosis, rigs.as_its_whole_spans, rigs.as_a_stream)
    counts = ([name, *(rigs.tally(listed, way)["named"] for way in ways)] for name, listed in sets.items())
    table(["Named", "As files", "Cut to whole spans", "As streams"], counts)


def onset() -> None:
    """A simulated fault of the size that is called plain begins in mid-stream."""

    def delays(mode: str) -> list[object]:
        def delay(seed: int) -> float:
            case = trains.case(trains.UNSEEN + seed, mode if mode in trains.MODES else None, "outer_race")
            machine, place = case.simulated, Place(nameplate=case.nameplate, machine=case.simulated.place.machine)
            before = machine.record(seconds=5 + seed / 7, rpm=machine.place.rpm)
            after = machine.record({mode: 1}, seconds=16, rpm=machine.place.rpm, take=1)
            with patch.object(cadence, "LOOK_SECONDS", 0):
                at_best = rigs.seconds_to_name(mode, before, after, place)
            return rigs.seconds_to_name(mode, before, after, place) if at_best < 10 else math.nan

        seconds = np.array([own for own in map(delay, range(20)) if not math.isnan(own)])
        return [mode, len(seconds), np.sum(seconds < 10), f"{np.median(seconds):.1f}", f"{seconds.max():.1f}"]

    modes = [*STRUCK_PARTS, *(mode for mode in trains.MODES if mode != "lubrication")]
    header = ["Mode", "Of 20, clear in 10 s if every span is searched", "As it runs", "Median s", "Longest s"]
    table(header, map(delays, modes))


if __name__ == "__main__":
    if len(sys.argv) == 6:
        need_data()
        table(HEADER, [row(given := (*sys.argv[1:4], *map(int, sys.argv[4:])), trial(*given))])
    else:
        run(cost, capacity, bursts, naming, onset)
