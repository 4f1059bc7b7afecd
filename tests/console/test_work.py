import re
import time
from datetime import date, timedelta

from playwright.sync_api import expect

from brinell_cloud.plant.silence import watch_silence

from browsers import button, chart, curves, fill, go, press, problem
from clouds import Station, fall_silent, report
from machines import frame, record


def alarm_path(cloud, station, label="outer_race"):
    station.hear(record(label), 3)
    station.sync()
    return f"/alarms/{cloud.items('/alarms')[0]['id']}"


def test_two_people_handle_one_alarm(cloud, station, visit):
    path = alarm_path(cloud, station)
    ann, bob = visit("operator", path, zone="Pacific/Auckland"), visit("admin", path, zone="America/Los_Angeles")
    fill(ann, {"Comment": "Once"})
    with ann.expect_navigation():
        button(ann, "Add comment").dblclick()
    fill(ann, {"Comment": "Not yet sent"})
    press(ann, "Acknowledge")
    expect(ann.get_by_label("Comment")).to_have_value("Not yet sent")
    expect(bob.locator(".comment")).to_have_text(["Once"])

    fill(bob, {"Work order": "WO-7"})
    fill(ann, {"Owner": "admin", "Due": "2020-03-01"})
    press(ann, "Save work")
    expect(bob.get_by_label("Due")).to_have_value("2020-03-01")
    press(bob, "Save work")
    go(bob, "Alarms")
    bob.get_by_role("link", name="Mine").click()
    expect(bob.locator("tbody tr")).to_contain_text(["owner admin · due 1 Mar 2020 · WO-7"])
    go(bob, "Report")
    expect(bob.get_by_label("What needs action")).to_contain_text("OVERDUE since 2020-03-01, work order WO-7")
    bob.emulate_media(media="print")
    expect(bob.locator(".top")).to_be_hidden()

    day = date.today() + timedelta(days=9)
    bob.goto(path)
    fill(bob, {"Shelve until": day.isoformat()})
    press(bob, "Shelve")
    assert cloud(f"GET {path}")["shelved_until"] in (f"{day}T07:00:00Z", f"{day}T08:00:00Z")
    fill(bob, {"What was found": "outer_race"})
    press(bob, "Close alarm")
    expect(ann.locator("#handling")).to_contain_text("Closed by admin")
    expect(button(ann, "Close alarm")).to_be_hidden()
    expect(ann.get_by_label("Comment")).to_have_value("Not yet sent")


def test_two_people_edit_one_point_while_its_gateway_is_dead(cloud, station, visit):
    station.hear(record())
    station.sync()
    fall_silent(cloud)
    ann, bob, late = (visit(role, "/points/p") for role in ("operator", "admin", "admin"))
    waiting = ann.get_by_text("Changes are waiting for gateway")
    expect(waiting).to_be_hidden()
    fill(ann, {"Bearing": "6309", "Plan: velocity": 3, "Act: velocity": 6.5})
    press(ann, "Save settings")
    expect(waiting).to_be_visible()
    expect(ann.locator("#toast")).to_have_text("The settings are saved.")
    fill(bob, {"Speed": 1490.5})
    press(bob, "Save settings")
    fill(late, {"Bearing": "6206"})
    button(late, "Save settings").click()
    expect(problem(late)).to_contain_text("Bearing: someone has changed it to 6309")
    settings = cloud("GET /points/p")["settings"]
    assert (settings["rpm"], settings["bearing"], settings["velocity_limits"]) == (1490.5, "6309", [3, 6.5])

    station.sync()
    expect(waiting).to_be_hidden()
    assert cloud("GET /gateways/gateway")["is_up_to_date"]
    for name, is_accepted in (("Accept as normal", True), ("Undo acceptance", False)):
        press(ann, name)
        assert bool(cloud("GET /points/p")["accepted"]) == is_accepted


def test_a_repair_takes_a_note_and_ends_the_advice_to_replace(cloud, station, visit):
    path = alarm_path(cloud, station)
    page, other = visit("operator", "/points/p?days=10000"), visit("admin", "/points/p")
    expect(page.locator("main")).to_contain_text("plan a replacement")
    fill(page, {"What was done": "New SKF bearing"})
    press(page, "Record the repair")
    expect(page.locator("#evidence")).to_contain_text("from before the repair")
    expect(page.locator("#repairs")).to_contain_text("New SKF bearing")
    expect(page.locator("main")).not_to_contain_text("plan a replacement")
    assert "Repair" in curves(chart(visit("viewer", "/points/p?days=10000", draws=True), "Overall level"))
    button(other, "Record the repair").click()
    expect(problem(other)).to_contain_text("A repair has been recorded since")

    report(cloud, {"p": {"state": "fault", "fault": "ball", "faults": ["ball"]}}, age=60)  # It was on its way.
    assert (cloud("GET /points/p")["fault"], cloud("GET /points/p")["repairs"]) == (None, 1)
    page.goto(path)
    expect(page.locator("#why")).to_contain_text("by operator: New SKF bearing")
    expect(page.get_by_text("plan a replacement")).to_be_hidden()


def test_an_alarms_evidence_follows_a_new_bearing_and_offers_each_recording(cloud, visit, tmp_path):
    station = Station(tmp_path, cloud, defaults={"rpm": 1800})
    for take in range(6):
        station.hear(record("outer_race", take=take))
    station.sync()
    page = visit("operator", f"/alarms/{cloud.items('/alarms')[0]['id']}")
    expect(page.locator("#evidence")).not_to_contain_text("Fault: outer race")
    cloud("PATCH /points/p", json={"bearing": "6205"})
    page.reload()
    expect(page.locator("#evidence")).to_contain_text(re.compile("Fault: outer race.*present settings.*BPFI", re.S))
    choices = page.get_by_label("Waveform, of")
    assert choices.locator("option").count() > 2
    [oldest] = choices.select_option(index=choices.locator("option").count() - 1)
    page.locator(f"#evidence a[href$='{oldest}']").click()
    expect(page.locator(".verdict .state")).to_have_text("Fault: outer race")


def test_a_silence_alarm_has_only_local_times(cloud, visit):
    report(cloud, {"p": {"state": "normal"}}, age=4 * 3600)
    watch_silence(cloud.service.db, cloud.service.settings, time.time())
    page = visit("viewer", f"/alarms/{cloud.items('/alarms')[0]['id']}")
    expect(page.locator("#why")).to_contain_text("heard for 4 hours")
    expect(page.locator("main")).not_to_contain_text("UTC")


def test_the_label_forms_undo_nothing_by_accident(cloud, visit):
    def stored():
        row = cloud(f"GET /recordings/{key}")
        return row["label"], row["fault"], row["specimen"]

    key = cloud("POST /recordings", params={"label": "Rumble", "fault": "gear"}, content=frame())["id"]
    page = visit("operator", "/recordings?label=Rumble")
    page.get_by_label("Select this recording").check()
    page.get_by_label("Specimen").fill("spare")
    press(page, "Save label")
    assert stored() == ("Rumble", "gear", "spare")
    row = page.locator("#classes tr").filter(has_text="Rumble")
    row.locator("summary").first.click()
    row.get_by_label("Should stand for").select_option("other")
    press(row, "Correct")
    assert stored() == ("Rumble", "other", "spare")

    stale = visit("admin", f"/recordings/{key}")
    page.get_by_label("Select this recording").check()
    press(page, "Take label off")
    stale.get_by_label("Label", exact=True).fill("Rumble")
    stale.keyboard.press("Enter")
    expect(problem(stale)).to_contain_text("since you last saw it")
    assert stored() == (None, None, "spare")
