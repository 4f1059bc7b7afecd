"""Every feature through every interface, on simulated inputs from small to large, each beside its baseline."""

import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
import psutil
import soundfile
from scipy import fft
from threadpoolctl import threadpool_limits

import brinell
from brinell.messages.samples import Frame, to_binary, to_json
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import BRINELL
from common import DATA, bundle_file, measured, run, seconds_each, table
from service import cloud

HEADER = ["Input", "ms", "Baseline", "Its ms", "Ratio", "Peak MB"]
WINDOWS = ((1, 512), (3, 4096), (3, 4099), (8, 65_536))
# Channels, rate and seconds.
RECORDINGS = ((1, 1000, 4), (3, 12_000, 1.4), (3, 25_600, 10), (8, 64_000, 4))
PUMP = brinell.Nameplate(bearing="6205", machine_class="medium_rigid")
BARE_TYPER = "import typer; app = typer.Typer(); app.command('a')(lambda: 0); app.command('b')(lambda: 0); app()"
LIBRARIES = "import numba, onnxruntime, pydantic.main, scipy.fft, scipy.io, scipy.linalg, typer"


def simulated(channels: int, rate: float, seconds: float) -> brinell.Recording:
    takes = [
        SimulatedMachine(seed).record({"inner_race": 0.6}, seconds=seconds, sample_rate=rate) for seed in (70, 71, 72)
    ]
    return brinell.Recording(np.vstack([take.samples for take in takes])[:channels], rate, unit="g", rpm=1800)


def named(recording: brinell.Recording) -> str:
    return f"{len(recording.samples)} x {recording.seconds:g} s at {recording.sample_rate / 1000:g} kHz"


def line(name: str, ours: float, baseline: str, theirs: float, megabytes: float) -> list[str]:
    return [name, f"{1000 * ours:,.2f}", baseline, f"{1000 * theirs:,.2f}", f"{ours / theirs:.2f}", f"{megabytes:.0f}"]


def timed(call: Callable[[], object]) -> float:
    return seconds_each(lambda _: call(), [None], max(3, min(200, int(0.3 / seconds_each(lambda _: call(), [None])))))


def in_process(name: str, call: Callable[[], object], baseline: str, floor: Callable[[], object]) -> list[str]:
    seconds = timed(call)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return line(name, seconds, baseline, timed(floor), peak)


def python() -> None:
    def kernels(x: np.ndarray) -> Iterator[list[str]]:
        shape, single = f"{len(x)} x {x.shape[1]:,}", x.astype(np.float32)
        yield in_process(f"`mvmd` {shape}", lambda: brinell.mvmd(x), "its 8 DCTs", lambda: fft.dct([single] * 8))
        yield in_process(
            f"`reconstruct` {shape}", lambda: brinell.reconstruct(x), "its 2 DCTs", lambda: fft.dct([single] * 2)
        )
        yield in_process(f"`mmde` {shape}", lambda: brinell.mmde(x), "a sort", lambda: np.sort(x))
        if len(x) != 3 or x.shape[1] % 2:
            yield in_process(
                f"`fmd` 1 x {x.shape[1]:,}",
                lambda: brinell.fmd(x[0]),
                "its 600 FFTs",
                lambda: [fft.rfft(single[:1].repeat(6, 0)) for _ in range(100)],
            )

    def whole(recording: brinell.Recording) -> list[str]:
        name = f"`diagnose` {named(recording)}"
        return in_process(
            name, lambda: brinell.diagnose(recording, PUMP), "one FFT", lambda: fft.rfft(recording.samples)
        )

    def predicted(method: str) -> list[str]:
        model = brinell.load_model(bundle_file("sizes10" if method == "fmd-dbn" else "faults9", method))
        x = simulated(model.extractor.channels, 12_000, 1).samples[:, :4096]
        return in_process(f"`predict`, {method}", lambda: model.predict(x), "one FFT", lambda: fft.rfft(x))

    def rows() -> Iterator[list[str]]:
        for channels, length in WINDOWS:
            samples = simulated(channels, 12_000, 6).samples[:, :length]
            yield from kernels(samples - samples.mean(axis=1, keepdims=True))
        yield from (whole(simulated(*shape)) for shape in RECORDINGS)
        yield from map(predicted, ("mvmd-svm", "fusion", "fmd-dbn"))

    with threadpool_limits(1):
        table(["Python", *HEADER[1:]], rows())


def command_line() -> None:
    def row(
        name: str, command: list[object], baseline: str, code: str, *arguments: object, rounds: int = 7
    ) -> list[str]:
        seconds, megabytes = measured(command, rounds)
        return line(name, seconds, baseline, measured([sys.executable, "-c", code, *arguments], rounds)[0], megabytes)

    def rows(folder: Path) -> Iterator[list[str]]:
        known = ["--rpm", 1797, "--bearing", 6205]
        one = [*BRINELL, "diagnose", DATA / "cwru/105.mat", "--sample-rate", 12_000, *known]
        yield row("`--help`", [*BRINELL, "--help"], "bare Typer", BARE_TYPER, "--help")
        yield row("`diagnose` a CWRU file", one, "its imports", LIBRARIES)
        yield row(
            "The same with a model", [*one, "--model", bundle_file("faults9", "mvmd-svm")], "its imports", LIBRARIES
        )
        yield row(
            "The same with `--report`", [*one, "--report", folder / "a.html"], "its imports", LIBRARIES + ", jinja2"
        )
        yield row("The same, cold", ["env", f"NUMBA_CACHE_DIR={folder}", *one], "its imports", LIBRARIES, rounds=1)
        minute = simulated(3, 25_600, 60).samples.T / 4
        with soundfile.SoundFile(folder / "hour.wav", "w", 25_600, 3, "PCM_16") as file:
            for _ in range(60):
                file.write(minute)
        capped = ["prlimit", f"--data={2**30}", *BRINELL, "diagnose", folder / "hour.wav", *known]
        read = f"import soundfile; [0 for _ in soundfile.blocks('{folder}/hour.wav', 2**18)]"
        yield row("An hour of WAV, 3 x 25.6 kHz, capped at 1 GB", capped, "reading it", read, rounds=1)

    with tempfile.TemporaryDirectory() as folder:
        table(["Command line", *HEADER[1:]], rows(Path(folder)))


def routes() -> None:
    """A fault grows through the second half of the visits."""

    def visits(count: int) -> Iterator[tuple[datetime, brinell.Recording]]:
        for number in range(count):
            faults = {"inner_race": max(2 * number / count - 1, 0)}
            recording = SimulatedMachine(70).record(faults, seconds=1.4, take=number)
            yield datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=4 * number), recording

    def trends(folder: Path, count: int) -> Iterator[list[str]]:
        folder.mkdir()
        for time, recording in visits(count):
            np.save(folder / f"{time:%Y%m%d_%H%M}.npy", recording.samples.astype(np.float32))
        known = [folder, "--sample-rate", 12_000, "--unit", "g", "--rpm", 1800, "--bearing", 6205, "--json"]
        alone = measured([*BRINELL, "diagnose", *known])[0]
        for name, more in (("", []), (" with `--report`", ["--report", folder.with_suffix(".html")])):
            seconds, megabytes = measured([*BRINELL, "trend", *known, *more])
            yield line(f"`trend` of {count:,} bursts{name}", seconds, "`diagnose`", alone, megabytes)

    def uploads() -> Iterator[list[str]]:
        with cloud() as stack:
            stack.call("POST", "/points", json={"id": "p", "settings": {"bearing": "6205"}})
            server = psutil.Process(stack.processes["server"].pid)

            def upload(visit: tuple[datetime, brinell.Recording], **dated: str) -> None:
                stack.call("POST", "/recordings", params={"point": "p"} | dated, content=to_binary(Frame(visit[1])))

            first, *later = visits(100)
            plain = seconds_each(upload, list(visits(41))[1::2])
            for name, some in (("A dated upload", later), ("One that comes before 99 others", [first])):
                began = perf_counter()
                for visit in some:
                    upload(visit, time=visit[0].isoformat())
                seconds = (perf_counter() - began) / len(some)
                yield line(name, seconds, "an undated one", plain, server.memory_info().rss / 2**20)

    with tempfile.TemporaryDirectory() as folder:
        rows = [row for count in (20, 2000) for row in trends(Path(folder, str(count)), count)]
    table(["Routes", *HEADER[1:]], [*rows, *uploads()])


def files() -> None:
    def row(path: Path, rows: int) -> list[str]:
        samples = np.random.default_rng(0).standard_normal((rows, 3))
        pl.DataFrame(np.c_[np.arange(rows) / 25_600, samples], schema=["time", *"xyz"]).write_csv(
            path, float_precision=7
        )
        name = f"CSV of {path.stat().st_size / 1e6:.0f} MB"
        return in_process(name, lambda: brinell.read_recording(path), "`polars.read_csv`", lambda: pl.read_csv(path))

    with tempfile.TemporaryDirectory() as folder:
        table(["`read_recording`", *HEADER[1:]], (row(Path(folder, "a.csv"), rows) for rows in (25_600, 2_400_000)))


def served() -> None:
    with cloud(agent='[defaults]\nbearing = "6205"\nmachine_class = "medium_rigid"\n') as stack:

        def over_mqtt(payload: bytes) -> None:
            stack.client.publish(samples_topic("p"), payload)
            stack.messages[diagnosis_topic("p")].get(timeout=30)

        def rows(recording: brinell.Recording) -> Iterator[list[str]]:
            own, binary, known = (
                timed(lambda: brinell.diagnose(recording, PUMP)),
                to_binary(Frame(recording)),
                {"bearing": "6205"},
            )
            key = stack.call("POST", "/recordings", params=known, content=binary)["id"]
            calls = {
                "REST, binary": ("server", lambda: stack.call("POST", "/diagnose", params=known, content=binary)),
                "MQTT, binary": ("agent", lambda: over_mqtt(binary)),
                "Console, evidence": (
                    "server",
                    lambda: stack.api.get(f"{stack.url}/recordings/{key}").raise_for_status(),
                ),
            }
            if len(recording.samples) <= 3:
                text = to_json(
                    Frame(brinell.Recording(recording.samples.round(4), recording.sample_rate, unit="g", rpm=1800))
                )
                calls["REST, JSON"] = ("server", lambda: stack.call("POST", "/diagnose", params=known, content=text))
                calls["MQTT, JSON"] = ("agent", lambda: over_mqtt(text))
            for name, (part, call) in sorted(calls.items()):
                seconds, process = timed(call), psutil.Process(stack.processes[part].pid)
                yield line(f"{name}, {named(recording)}", seconds, "`diagnose`", own, process.memory_info().rss / 2**20)

        table(["Served", *HEADER[1:-1], "Process MB"], (row for shape in RECORDINGS for row in rows(simulated(*shape))))


if __name__ == "__main__":
    run(python, command_line, routes, files, served)
