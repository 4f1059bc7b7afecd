"""`brinell trend`."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from brinell.cli.trend import app
from brinell.errors import InputError
from brinell.files.dates import date_in_name

from machines import brinell, record, usual, whining

PUMP = ["--sample-rate", "12000", "--unit", "g", "--rpm", "1800", "--bearing", "6205"]


def written(path, recording):
    path.parent.mkdir(exist_ok=True)
    np.save(path, recording.samples)
    return str(path)


@pytest.fixture(scope="module")
def route(tmp_path_factory):
    """Every two weeks: six visits in health, and then a fault that grows by a quarter each time."""
    folder = tmp_path_factory.mktemp("route")
    for visit in range(14):
        recording = record("outer_race", 0.13 * 1.25 ** (visit - 6) * (visit >= 6), take=visit, seconds=1.4)
        written(folder / f"<b>pump {date(2025, 1, 6) + timedelta(weeks=2 * visit)}.npy", recording)
    return folder


def trend(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), *PUMP, "--json"], catch_exceptions=False)
    return done.exit_code, [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("2004.02.12.10.32.39", "2004-02-12T10:32:39Z"),
        ("pump_6205_20250331_1430.csv", "2025-03-31T14:30Z"),
        ("20250331143005.wav", "2025-03-31T14:30:05Z"),
        ("P-101 2025-03-31.csv", "2025-03-31T00:00Z"),
        ("2025-03-31T14-30-05+0200.csv", "2025-03-31T12:30:05Z"),
        ("2025-03-31_1480rpm.csv", "2025-03-31T00:00Z"),
        ("2025-03-31_1450rpm.csv", "2025-03-31T00:00Z"),
        ("route/2025-03-31/pump.csv", "2025-03-31T00:00Z"),
        ("burst_1743431405123.npy", "2025-03-31T14:30:05Z"),
        ("31-03-2025.csv", None),
        ("serial 20251399.csv", None),
        ("acc_00012.csv", None),
    ],
)
def test_dates_in_names(name, moment):
    assert date_in_name(Path("/") / name) == (moment and datetime.fromisoformat(moment))


def test_a_route_gives_its_alarm_a_time_to_act_and_a_report(route, tmp_path):
    done = brinell("trend", route, *PUMP, "--report", tmp_path / "trend.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Outer race fault: opened 2025-03-31 00:00, still open" in done.stdout
    assert "it will be time to act" in done.stdout
    page = (tmp_path / "trend.html").read_text()
    assert all(words in page for words in ("Size of each finding", "Waterfall of the envelope", "&lt;b&gt;pump"))
    assert "<b>pump" not in page


def test_the_order_of_the_files_does_not_matter_and_a_bad_one_costs_only_itself(route, tmp_path):
    files = sorted(route.iterdir())
    (tmp_path / "2025-02-01.npy").write_text("spoilt")
    written(tmp_path / "undated.npy", usual(0))
    clean, untidy = (
        trend(*files),
        trend(*reversed(files), files[0], tmp_path / "2025-02-01.npy", tmp_path / "undated.npy"),
    )
    assert (clean[0], untidy[0], untidy[1]) == (0, 2, clean[1])
    assert [alarm["fault"] for alarm in clean[1][-1]["alarms"]] == ["outer_race"]


def test_a_list_gives_times_loads_and_temperatures(tmp_path):
    written(tmp_path / "a.npy", usual(0))
    rows = [
        "File;Time;Temperature (°C);Load",
        *(f"a.npy;2025-03-0{day} 08:00+01:00;{84 + day},5;40" for day in (3, 1, 2)),
    ]
    (tmp_path / "list.csv").write_text("\n".join(rows), "utf-8-sig")
    _, lines = trend("--dates", tmp_path / "list.csv")
    assert [(line["temperature"], line["load"]) for line in lines] == [(85.5, 40), (86.5, 40), (87.5, 40)]
    assert (lines[-1]["time"], lines[-1]["alarms"][0]["component"]) == ("2025-03-03T08:00:00+01:00", "temperature")


def test_a_time_column_dates_a_file(tmp_path):
    began, samples = datetime(2025, 3, 31, tzinfo=UTC), usual(0).samples[0]
    np.savetxt(
        tmp_path / "a.csv",
        np.c_[began.timestamp() + np.arange(len(samples)) / 12_000, samples],
        "%.6f",
        ",",
        header="time,x",
        comments="",
    )
    assert datetime.fromisoformat(trend(tmp_path / "a.csv")[1][0]["time"]) == began


def test_files_with_no_dates_need_their_interval_and_a_state_can_be_accepted(tmp_path):
    files = [written(tmp_path / f"{n:02}.npy", whining(usual(n)) if n > 4 else usual(n)) for n in range(9)]
    with pytest.raises(InputError, match="--every"):
        trend(*files)
    ends = [trend(*files, "--every", "7d", *more)[1][-1] for more in ([], ["--accept", "2000-02-15"])]
    assert [len(end["alarms"]) for end in ends] == [1, 0]
