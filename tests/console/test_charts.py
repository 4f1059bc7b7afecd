import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from brinell.units import GRAVITY

from browsers import button, chart, curves, fill, press, visitors
from machines import brinell, examples, frame, record, save, shaken, usual


def place(card, share_across, share_down=0.5):
    box = card.locator(".nsewdrag").first.bounding_box()
    return box["x"] + share_across * box["width"], box["y"] + share_down * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def test_a_trend_is_in_local_time_and_a_click_on_it_opens_that_moment(cloud, visit):
    cloud("POST /points", json={"id": "p", "settings": {"rpm": 1800, "bearing": "6205", "machine_class": "small"}})
    for take, day in enumerate(("01-10", "04-10", "07-10")):
        cloud("POST /recordings", params={"point": "p", "time": f"2025-{day}T01:50Z"}, content=frame(take=take))
    page = visit("viewer", "/points/p", draws=True)
    drawn = curves(card := chart(page, "Severity"))
    assert [moment[:16] for moment in drawn["x"]["x"]] == ["2025-01-10T02:50", "2025-04-10T03:50", "2025-07-10T03:50"]
    assert {"x", "y", "z", "Zone D"} <= drawn.keys()
    expect(page.get_by_label("Waveform, of").locator(":checked")).to_contain_text("10 Jul 2025, 03:50")

    top = card.locator(".chart").evaluate("chart => chart.layout.yaxis.range[1]")
    page.mouse.move(*place(card, 0.6, 1 - drawn["Zone D"]["y"][0] / top), steps=3)
    expect(card.locator(".hovertext").first).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_label("Waveform, of").locator(":checked")).to_contain_text("10 Apr 2025, 03:50")
    assert "This is the nearest, 3 days earlier" in cloud.page("/points/p/evidence?at=1744509000")

    page.get_by_role("tab", name="Waterfall").click()
    rows = chart(page, "Waterfall of the velocity").locator(".chart").evaluate("chart => chart.data[0].y")
    assert [moment[:16] for moment in rows] == [moment[:16] for moment in drawn["x"]["x"]]


def test_a_captured_waveform_appears_and_a_baseline_in_another_unit_is_drawn_to_scale(cloud, station, visit):
    for take in range(22):
        station.hear(usual(take))
    station.sync()
    page = visit("operator", "/points/p?days=10000", draws=True)
    press(page, "Capture a waveform")
    expect(page.get_by_text("A waveform was asked for")).to_be_visible()
    station.sync()
    station.hear(replace(usual(30), samples=usual(30).samples * GRAVITY, unit="m/s2"))
    station.sync()
    expect(page.get_by_label("Waveform, of").locator(":checked")).to_contain_text("request")
    expect(page.get_by_text("A waveform was asked for")).to_be_hidden()
    expect(page.locator("#evidence .state")).to_have_count(0)  # The verdict stands once, above.

    for title in ("Acceleration spectrum", "Velocity spectrum", "Envelope spectrum"):
        drawn = curves(chart(page, title))
        [behind] = [name for name in drawn if name.endswith(", baseline")]
        assert sum(drawn[behind]["y"]) == pytest.approx(sum(drawn[behind[0]]["y"]), rel=0.25), title
    page.get_by_label("Lay over it").select_option(index=3)
    expect(page.get_by_label("laid over").first).to_be_attached()
    page.reload()
    drawn = curves(chart(page, "Overall level"))
    assert drawn["Baseline"]["y"][0] == pytest.approx(max(drawn[axis]["y"][0] for axis in "xyz"), rel=0.2)


def test_a_reports_spectra_resolve_every_line_with_cursors_and_no_network(browser, tmp_path):
    recording = shaken(shaken(record("inner_race", seconds=8), 3, hz=100), 2, hz=100.5)
    path = save(tmp_path / "a.csv", recording)
    path.write_text(path.read_text().replace("x (g)", "<b>x</b> (g)"))
    known = ("--rpm", 1800, "--bearing", 6205)
    brinell("diagnose", path, *known, "--baseline", save(tmp_path / "b.csv", record()), "--report", tmp_path / "d.html")
    with visitors(browser) as visitor:
        (page := visitor(draws=True)).goto((tmp_path / "d.html").as_uri())
        expect(chart(page, "Envelope spectrum").get_by_label("Sidebands, 30.0 Hz")).to_be_checked()
        card = chart(page, "Velocity spectrum")
        expect(card.get_by_label("<b>x</b>")).to_be_attached()
        drag(page, place(card, 0.25), place(card, 0.28))
        expect(card.get_by_label("From")).to_have_value(re.compile(r"^9\d\."))
        lines = dict(zip(*(curves(card)["y"][axis] for axis in "xy"), strict=True))
        assert [lines[hz] for hz in (100, 100.25, 100.5)] == pytest.approx([3, 0, 2], abs=0.1)

        fill(card, {"From": 90, "To": 110})
        card.get_by_label("To", exact=True).blur()
        page.mouse.move(*place(card, 0.499), steps=3)
        expect(card.locator(".hovertext").first).to_be_visible()
        page.mouse.down()
        page.mouse.up()
        expect(card.locator("output")).to_have_text(re.compile(r"100\.00 Hz, 3\.3\d\d X: 3\.0"))
        assert curves(card)["Cursor"]["x"][:4:3] == pytest.approx([100, 200], abs=0.02)
        card.get_by_label("Cursor").select_option("sidebands")
        drag(page, place(card, 0.5), place(card, 0.75))
        expect(card.get_by_label("At", exact=True)).to_have_value(re.compile(r"^10[45]"))
        card.get_by_label("Axis").select_option("orders")
        expect(card.get_by_label("Apart")).to_have_value("1")
        assert curves(card)["Cursor"]["x"][12:19:3] == pytest.approx([2.5, 3.5, 4.5], abs=0.03)
        button(card, "All").click()
        expect(card.get_by_label("To", exact=True)).to_have_value(re.compile(r"^(199|200)"))

        expect(page.get_by_text("MVMD modes of")).to_be_hidden()
        page.get_by_role("tab", name="MVMD modes").click()
        assert len(curves(chart(page, "MVMD modes of"))) == 7


@pytest.mark.long
def test_the_reports_of_a_trend_and_of_a_score_draw(browser, tmp_path):
    for example in examples(takes=1, seconds=3):
        save(tmp_path / "data" / example.label / "a.csv", example.recording)
    known = ("--rpm", 1800, "--bearing", 6205)
    brinell("trend", "data/healthy", "data/inner_race", "--every", "7d", *known, "--report", "t.html", cwd=tmp_path)
    brinell("data", "index", "data", *known, cwd=tmp_path)
    quick = ("--option", "tune=no", "--option", "longest_filter=12")
    brinell("evaluate", "data/manifest.csv", "--method", "fmd-dbn", *quick, "--report", "e.html", cwd=tmp_path)
    with visitors(browser) as visitor:
        (page := visitor(draws=True)).goto((tmp_path / "t.html").as_uri())
        assert {"x", "y", "z"} <= curves(chart(page, "Overall level")).keys()
        expect(chart(page, "Waterfall of the acceleration").locator(".heatmaplayer image")).to_be_visible()
        assert any(re.match(r"\w, \d{4}-", name) for name in curves(chart(page, "Velocity spectrum")))
        page.goto((tmp_path / "e.html").as_uri())
        expect(page.locator("figcaption").filter(has_text="t-SNE")).to_have_count(4)
        expect(page.locator("main")).to_contain_text(re.compile("RMS alone.*Fault-frequency ratio", re.S))
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
