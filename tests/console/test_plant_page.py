import re

from playwright.sync_api import expect

from brinell import Nameplate, diagnose

from browsers import DESKTOP, MARKUP, PHONE, TABLET, button, fill, press
from clouds import PUMP, fall_silent, import_sheet, report
from machines import bundle, record, shaken

NORMAL = {"state": "normal"}


def judged(recording):
    return diagnose(recording, Nameplate(**PUMP))


def machines(page):
    return page.locator(".plant tbody tr td:nth-child(2) b")


def row(page, name):
    return page.locator(".plant tbody tr").filter(has_text=name)


def test_machines_rank_by_level_criticality_and_size_and_can_be_filtered(cloud, visit):
    import_sheet(
        cloud,
        "area,machine,point,criticality\nYard,A small,a,\nYard,B large,b,\nYard,C sound,c,high\n"
        "Mill,D vital,d,high\nMill,E shaking,e,low\nMill,F rough,f,low\n",
    )
    small, large = (judged(record("outer_race", size)) for size in (0.3, 1))
    zones = {"e": judged(shaken(record(), 6)), "f": judged(shaken(record(), 3.3))}
    report(cloud, {"a": small, "b": large, "c": NORMAL, "d": judged(record("inner_race", 0.4))} | zones)
    page = visit("viewer")
    expect(machines(page)).to_have_text(["E shaking", "D vital", "B large", "A small", "F rough", "C sound"])
    expect(page.locator(".areas b")).to_have_text(["Mill", "Yard"])
    for name, found in (("A small", small), ("B large", large)):
        expect(row(page, name)).to_contain_text(f"{found.findings[0].size:.3g} g")
    for name, level in (("E shaking", "Act"), ("F rough", "Plan")):
        expect(row(page, name)).to_contain_text(re.compile(f"{level}.*High vibration", re.S))

    page.locator(".areas").get_by_role("link", name="Yard").click()
    page.get_by_role("navigation", name="Filter by level").get_by_role("link", name="Plan").click()
    expect(machines(page)).to_have_text(["B large", "A small"])
    page.get_by_role("link", name="All areas").click()
    page.get_by_label("Mode").select_option("inner_race")
    press(page, "Filter")
    expect(machines(page)).to_have_text(["D vital"])
    page.goto("/points/e")
    expect(page.locator(".verdict .state")).to_have_text("High vibration")


def test_a_dead_gateway_and_a_silent_sensor_show_and_take_no_fault_away(cloud, visit):
    import_sheet(cloud, "machine,point\nSound,sound\nWorn,worn\nMute,mute\n")
    report(cloud, {"sound": NORMAL, "worn": judged(record("outer_race"))})
    report(cloud, {"mute": judged(record("ball"))}, age=4 * 3600, gateway="other")
    page = visit("viewer")
    expect(row(page, "Mute")).to_contain_text(re.compile("Ball fault.*as last heard.*Silent", re.S))
    expect(row(page, "Sound")).to_contain_text("Normal")

    fall_silent(cloud, seconds=40)
    expect(page.locator("#plant .notice")).to_contain_text("Gateway gateway is offline, so 2 point(s)")
    expect(row(page, "Worn")).to_contain_text(re.compile("Outer race fault.*Gateway offline", re.S))
    expect(page.locator(".state.normal")).to_have_count(0)
    assert (
        [point["id"] for point in cloud.items("/points", state="silent")]
        != []
        == cloud.items("/points", state="normal")
    )
    report(cloud, {})
    expect(row(page, "Sound")).to_contain_text("Normal")


def test_a_search_for_compressor_1_finds_that_one(cloud, visit):
    rows = (f"Compressor {n},c{n}-{k},Bearing {k}\n" for n in range(1, 21) for k in range(1, 6))
    import_sheet(cloud, "machine,point,name\n" + "".join(rows))
    page = visit("viewer")
    page.get_by_label("Machine or point").fill("Compressor 1")
    press(page, "Filter")
    expect(machines(page)).to_have_text(["Compressor 1"])


def test_no_page_runs_off_a_screen_and_markup_stays_text(cloud, station, visit):
    long = f"{MARKUP} of the northern cooling tower"
    shafts = [{"name": MARKUP}, {"name": "fan", "driven_by": MARKUP, "belt": {"pulleys_mm": [1, 2]}, "vanes": 6}]
    machine = cloud("POST /machines", json={"name": long, "area": long, "description": {"shafts": shafts}})["id"]
    cloud("POST /points", json={"id": "p", "machine_id": machine, "settings": PUMP | {"name": long, "shaft": MARKUP}})
    station.sync()
    station.hear(record("outer_race"), 3)
    station.sync()
    [alarm], recording = cloud.items("/alarms"), cloud.add(MARKUP, 1, "ball")["id"]
    cloud("POST /people", json={"name": long, "role": "viewer"})
    cloud(f"PATCH /alarms/{alarm['id']}", json={"owner": long, "due": "2020-01-01", "work_order": long})
    cloud(f"POST /alarms/{alarm['id']}/comments", json={"text": long})
    cloud("POST /models/m/versions", content=bundle().pack())
    paths = (
        f"/ /machines/{machine} /machines/{machine}/edit /points/p /alarms /alarms/{alarm['id']} /report /recordings "
        f"/recordings/{recording} /diagnose /models /models/m/1 /commissioning /bearings /gateways /audit /access "
        "/account /welcome /sign-in /nowhere"
    )
    too_wide = """() => [document.documentElement, ...document.querySelectorAll(".flush, .scroll")]
        .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.outerHTML.slice(0, 99))"""
    page = visit("admin")
    for path in paths.split():
        page.goto(path)
        assert page.locator("main img").count() == 0, path
        for screen in (DESKTOP, TABLET, PHONE):
            page.set_viewport_size(screen)
            assert page.evaluate(too_wide) == [], (path, screen)

    button(page, "Menu").click()
    page.get_by_role("link", name="Alarms").click()
    page.get_by_role("link", name="Outer race fault").click()
    fill(page, {"Comment": "From the yard"})
    press(page, "Add comment")
    expect(page.locator(".comment")).to_have_text([long, "From the yard"])
