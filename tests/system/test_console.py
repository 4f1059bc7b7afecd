"""The console and the reports in Chromium."""

import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from brinell_cloud.demo.plant import build_plant

from machines import brinell, examples, frame, record, save
from servers import installation, program

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with installation(tmp_path_factory.mktemp("console")) as stack:
        build_plant(stack)
        yield stack


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """It fails the test on a script error, an unasked dialog or a request to anywhere else."""
    page, troubles = browser.new_page(timezone_id="Asia/Tokyo"), []
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else troubles.append(dialog))
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or troubles.append(request.url))
    yield page
    page.close()
    assert not troubles


def sign_in(page, stack, token=None):
    page.goto(stack.url)
    page.get_by_label("Token").fill(token or stack.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Plant")).to_be_visible()


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    expect(page.get_by_role("heading", name=section, exact=True)).to_be_visible()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def test_from_an_alarm_to_a_new_model_and_back(stack, page):
    sign_in(page, stack)
    expect(page.locator("tbody tr").nth(1)).to_contain_text("Fault: ")
    go(page, "Alarms")
    for title in ("Imbalance on fan", "Misalignment on pump", "Lubrication fault"):
        expect(page.get_by_role("link", name=title)).to_have_count(1)
    page.get_by_role("link", name="Outer race fault").click()
    expect(page.locator(".legendtext").filter(has_text="BPFO")).to_be_visible()
    press(page, "Acknowledge")
    page.get_by_label("What was found").select_option("outer_race")
    press(page, "Close alarm")
    go(page, "Recordings")
    expect(page.get_by_role("link", name="outer_race")).to_be_visible()

    go(page, "Models")
    for version in (1, 2):
        press(page, "Retrain")
        expect(page.locator("#models").get_by_role("link", name=f"Version {version}")).to_be_visible(timeout=200_000)
    page.locator("#models").get_by_role("link", name="Version 2").click()
    expect(page.get_by_text("Confusion matrix")).to_be_visible()
    press(page, "Promote")
    go(page, "Gateways")
    expect(page.get_by_text("default, version 2")).to_be_visible()
    go(page, "Models")
    press(page, "Roll back to version 1")
    go(page, "Gateways")
    expect(page.get_by_text("default, version 1")).to_be_visible()
    go(page, "Models")
    press(page, "Switch off")
    go(page, "Gateways")
    expect(page.get_by_text("No model")).to_be_visible()


def test_the_label_forms_undo_nothing_by_accident(stack, page, browser):
    def stored():
        row = stack.call("GET", f"/recordings/{key}")
        return row["label"], row["fault"], row["specimen"]

    key = stack.call("POST", "/recordings", params={"label": "Rumble", "fault": "gear"}, content=frame())["id"]
    sign_in(page, stack)
    page.goto(f"{stack.url}/recordings?label=Rumble")
    page.get_by_label("Select this recording").check()
    page.get_by_label("Specimen").fill("spare")
    press(page, "Save label")
    assert stored() == ("Rumble", "gear", "spare")
    row = page.locator("#classes tr").filter(has_text="Rumble")
    row.locator("summary").first.click()
    row.get_by_label("Should stand for").select_option("other")
    with page.expect_navigation():
        row.get_by_role("button", name="Correct").click()
    assert stored() == ("Rumble", "other", "spare")

    stale = browser.new_page()
    sign_in(stale, stack)
    stale.goto(f"{stack.url}/recordings/{key}")
    page.get_by_label("Select this recording").check()
    press(page, "Take label off")
    stale.get_by_label("Label", exact=True).fill("Rumble")
    stale.keyboard.press("Enter")
    expect(stale.get_by_role("alert").filter(has_text="since you last saw it")).to_be_visible()
    stale.close()
    assert stored() == (None, None, "spare")


def test_a_route_is_uploaded_and_its_alarm_shelved_in_local_time(stack, page, tmp_path):
    stack.call("POST", "/points", json={"id": "walked", "settings": {"rpm": 1800, "bearing": "6205"}})
    sign_in(page, stack)
    for month, label in ((1, "healthy"), (2, "outer_race")):
        go(page, "Recordings")
        page.locator("input[type=file]").set_input_files(save(tmp_path / f"{month}.csv", record(label, 0.3, seed=7)))
        page.get_by_label("Point id").first.fill("walked")
        page.get_by_label("Measured at").fill(f"2025-0{month}-10T09:30")
        press(page, "Diagnose")
    [alarm] = stack.call("GET", "/alarms", params={"point": "walked"})["items"]
    assert alarm["raised"] == "2025-02-10T00:30:00Z"

    page.goto(f"{stack.url}/points/walked")
    expect(page.locator("#trends .js-plotly-plot").first).to_be_visible()
    assert page.locator("#trends .chart").first.evaluate("chart => chart.data[0].x[0]").startswith("2025-01-10T09:30")
    page.get_by_label("Plan: velocity").fill("3")
    page.get_by_label("Act: velocity").fill("6.5")
    press(page, "Save settings")
    for button, is_accepted in (("Accept as normal", True), ("Undo acceptance", False)):
        press(page, button)
        point = stack.call("GET", "/points/walked")
        assert (bool(point["accepted"]), point["settings"]["velocity_limits"]) == (is_accepted, [3, 6.5])

    page.locator("#alarms a").first.click()
    day = date.today() + timedelta(days=9)
    page.get_by_label("Shelve until").fill(day.isoformat())
    press(page, "Shelve")
    assert stack.call("GET", f"/alarms/{alarm['id']}")["shelved_until"] == f"{day - timedelta(days=1)}T15:00:00Z"
    press(page, "Take it off the shelf")
    assert stack.call("GET", "/alarms", params={"shelved": True})["items"] == []
    stack.call("DELETE", "/points/walked")


def test_markup_stays_text(stack, page, tmp_path):
    sign_in(page, stack)
    page.goto(f"{stack.url}/points/pump-1-de")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    press(page, "Save settings")
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    page.locator("#alarms a").first.click()
    page.get_by_label("Comment").fill(MARKUP)
    press(page, "Add comment")
    expect(page.locator(".comment").last).to_have_text(MARKUP)
    go(page, "Recordings")
    path = save(tmp_path / "a.csv", record("ball"))
    path.write_text(path.read_text().replace("x (g)", "<b>x</b> (g)"))
    page.locator("input[type=file]").set_input_files(path)
    page.get_by_label("Speed (rpm)").fill("1800")
    page.get_by_label("Bearing", exact=True).fill("6205")
    press(page, "Diagnose")
    expect(page.get_by_text("Fault: ball")).to_be_visible()
    expect(page.locator(".legendtext").filter(has_text="<b>x</b>").first).to_be_visible()
    page.get_by_label("Label", exact=True).fill(MARKUP)
    press(page, "Save label")
    for section in ("Recordings", "Plant", "Access"):
        go(page, section)
        expect(page.locator("main")).to_contain_text(MARKUP[:20])
        expect(page.locator("main img")).to_have_count(0)


def test_a_viewer_is_offered_no_change_and_can_open_a_moment(stack, page):
    sign_in(page, stack, stack.call("POST", "/tokens", json={"name": "vi", "role": "viewer"})["token"])
    for path in ("/alarms", "/recordings", "/models", "/gateways", "/points/pump-1-de"):
        page.goto(stack.url + path)
        expect(page.locator("main form[data-api] button")).to_have_count(0)
    expect(page.locator("#evidence")).to_contain_text("Fault: outer race")
    page.locator("#trends .nsewdrag").first.click(position={"x": 120, "y": 60}, force=True)
    expect(page.locator("#evidence .state")).to_have_text("Normal")


def test_the_reports_draw_with_no_network(page, tmp_path):
    for example in examples(takes=1, seconds=3):
        save(tmp_path / "data" / example.label / "a.csv", example.recording)
    known = ("--rpm", 1800, "--bearing", 6205)
    brinell("data", "index", "data", *known, cwd=tmp_path)
    brinell("diagnose", "data/inner_race", *known, "--report", "d.html", cwd=tmp_path)
    brinell(
        "evaluate",
        "data/manifest.csv",
        "--method",
        "fmd-dbn",
        "--option",
        "tune=no",
        "--option",
        "longest_filter=12",
        "--report",
        "e.html",
        cwd=tmp_path,
    )
    page.goto((tmp_path / "d.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(5)
    expect(page.locator(".legendtext").filter(has_text="Sidebands")).to_be_visible()
    brinell("trend", "data/healthy", "data/inner_race", "--every", "7d", *known, "--report", "t.html", cwd=tmp_path)
    page.goto((tmp_path / "t.html").as_uri())
    expect(page.locator(".heatmaplayer image")).to_have_count(2)
    page.goto((tmp_path / "e.html").as_uri())
    expect(page.locator("figcaption").filter(has_text="t-SNE")).to_have_count(4)
    expect(page.locator("main")).to_contain_text(re.compile("RMS alone.*Fault-frequency ratio", re.S))
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
