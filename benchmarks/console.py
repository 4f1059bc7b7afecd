"""The console: a plant of 10,000 points on 2,500 machines, and a spectrum of a million lines."""

import io
import json
import time
from collections.abc import Iterator
from itertools import batched

import numpy as np
from playwright.sync_api import sync_playwright

from brinell import Nameplate, diagnose
from brinell.fields import DAY, derived_id
from brinell.messages.desired import PROTOCOL
from brinell.monitor.conditions import Condition
from brinell.simulator import SimulatedMachine
from brinell_cloud.demo.stack import Stack
from brinell_cloud.plant.trends import summarise
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database, connect
from common import run, table
from service import COLUMNS, DATABASES, DOCUMENTS, READING, cloud

from browsers import chart, visitors
from servers import program

POINTS = [f"p{n}" for n in range(10_000)]
ON_A_MACHINE, ON_A_GATEWAY, WITH_A_FAULT = 4, 1000, 10
YEAR = 365 * DAY


def sheet() -> str:
    rows = (
        f"Area {n // 400},Pump {n // ON_A_MACHINE},{point},Bearing {n % ON_A_MACHINE},1800,6205,g{n // ON_A_GATEWAY}"
        for n, point in enumerate(POINTS)
    )
    return "\n".join(["area,machine,point,name,rpm,bearing,gateway", *rows])


def report(stack: Stack, tokens: list[str]) -> None:
    """Every tenth point has a fault, and its alarm."""
    machine, pump = SimulatedMachine(1, "6205"), Nameplate(rpm=1800, bearing="6205")
    sound, worn = (diagnose(machine.record(faults), pump).model_dump(mode="json") for faults in ({}, {"ball": 1}))
    alarm = {"condition": Condition.of("ball").model_dump(), "level": "plan", "since": time.time(), "reason": "Ball"}
    for token, own in zip(tokens, batched(POINTS, ON_A_GATEWAY, strict=True), strict=True):
        faulty = own[::WITH_A_FAULT]
        batch = {
            "protocol": PROTOCOL,
            "latest": {p: {"diagnosis": worn if p in faulty else sound, "age": 0, "every": 9999} for p in own},
            "standing": {p: {"alarms": [{"alarm": alarm | {"id": derived_id(p)}}]} for p in faulty},
        }
        stack.call("POST", "/gateways/self/events", json=batch, headers={"Authorization": f"Bearer {token}"})


def add_readings(db: Database, which: str, count: int, seconds_apart: int) -> None:
    values = ", ".join(map(repr, [*COLUMNS.values(), *(json.dumps(d, separators=",:") for d in DOCUMENTS.values())]))
    with db.engine.begin() as connection:
        connection.exec_driver_sql(
            f"WITH RECURSIVE steps(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM steps WHERE n < {count}) "
            f"INSERT INTO readings (point, time, id, diagnoses, {', '.join(READING)}) "
            f"SELECT points.id, {time.time()} - {seconds_apart} * n, n, 1, {values} FROM points, steps WHERE {which}"
        )
        connection.exec_driver_sql("ANALYZE")


def timed_pages(stack: Stack) -> Iterator[tuple[str, float]]:
    tokens = [
        stack.call("POST", "/gateways", json={"id": f"g{n}"})["token"] for n in range(len(POINTS) // ON_A_GATEWAY)
    ]

    def median_ms(path: str, rounds: int = 11) -> float:
        for token in tokens:  # Or they would count as offline by now.
            stack.call("POST", "/gateways/self/events", json={}, headers={"Authorization": f"Bearer {token}"})
        answers = (stack.api.get(stack.url + path).raise_for_status() for _ in range(rounds))
        return 1000 * float(np.median([answer.elapsed.total_seconds() for answer in answers]))

    for name in ("Importing the spreadsheet", "The same again"):
        answer = stack.api.post("/machines/import", files={"file": ("plant.csv", sheet())}).raise_for_status()
        yield name, 1000 * answer.elapsed.total_seconds()
    report(stack, tokens)
    db = connect(
        Settings(state_dir=stack.folder / "cloud", database_url=stack.environment["BRINELL_DATABASE_URL"] or None)
    )
    add_readings(db, "points.id NOT IN ('p0', 'p1')", 40, 3600)
    add_readings(db, "points.id = 'p1'", YEAR // 3600, 3600)
    add_readings(db, "points.id = 'p0'", YEAR // 60, 60)
    yield "A year of a reading a minute, before it has summaries", median_ms("/points/p0?days=365", 1)
    summarise(db, time.time())
    paths = {
        "A year of a reading a minute": "/points/p0?days=365",
        "A month of the same": "/points/p0?days=30",
        "A week of the same": "/points/p0?days=7",
        "A year of a reading an hour": "/points/p1?days=365",
        "Plant": "/",
        "Plant, with a search": "/?search=Pump+1",
        "A machine": f"/machines/{stack.call('GET', '/points/p0')['machine_id']}",
        "Alarms": "/alarms",
        "The weekly report": "/report",
    }
    yield from ((name, median_ms(path)) for name, path in paths.items())


def pages() -> None:
    columns = []
    for database in DATABASES:
        with cloud(database) as stack:
            columns.append(dict(timed_pages(stack)))
    table(["Median ms", *DATABASES], ([name, *(f"{own[name]:,.0f}" for own in columns)] for name in columns[0]))


# Each step ends when the browser has painted its result.
ZOOMS = """async (chart, isThinned) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const { data, spectrum } = JSON.parse(chart.querySelector("script").textContent);
  if (!isThinned) {
    const whole = data.filter((trace) => trace.lines).map((trace) => new Lines(trace.lines)).map((lines) => ({
      x: Float64Array.from(lines.codes, (_, index) => lines.hz(index)),
      y: Float64Array.from(lines.codes, (_, index) => lines.size(index)),
    }));
    const beside = document.body.appendChild(document.createElement("div"));
    chart = await Plotly.newPlot(beside, whole, { yaxis: { type: "log" } });
  }
  const times = [];
  for (const share of [0.5, 0.1, 0.001, 0.00005, 0.9, 0.3, 0.01]) {
    const [began, low] = [performance.now(), 100];
    await Plotly.relayout(chart, { "xaxis.range[0]": low, "xaxis.range[1]": low + share * spectrum.top_hz });
    await painted();
    times.push(performance.now() - began);
  }
  return times;
}"""


def spectrum() -> None:
    recording = SimulatedMachine(1, "6205").record({"ball": 1}, seconds=2**21 / 12_000)
    with cloud() as stack, sync_playwright() as playwright:
        np.save(content := io.BytesIO(), recording.samples.T.astype(np.float32))
        facts = {"bearing": "6205", "rpm": 1800, "unit": "g", "sample_rate": recording.sample_rate}
        key = stack.call("POST", "/recordings", params=facts, files={"file": ("long.npy", content.getvalue())})["id"]
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])
        with visitors(browser, stack.url) as visitor:
            page, began = visitor(stack.token, draws=True), time.perf_counter()
            page.goto(f"/recordings/{key}?whole=true")
            card = chart(page, "Acceleration spectrum")
            print(
                f"\n{card.locator('figcaption').inner_text()}, on 3 axes: drawn in {time.perf_counter() - began:.1f} s"
            )
            ways = {"The console": True, "Plotly with every line": False}
            times = {name: card.locator(".chart").evaluate(ZOOMS, is_thinned) for name, is_thinned in ways.items()}
    rows = ([name, f"{np.median(own):,.0f}", f"{max(own):,.0f}"] for name, own in times.items())
    table(["Seven zooms", "Median ms", "Slowest"], rows)


if __name__ == "__main__":
    run(pages, spectrum)
