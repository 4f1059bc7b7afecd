import re
from pathlib import Path

from playwright.sync_api import expect

from browsers import button, fill, go, press, problem
from clouds import report
from machines import record, save


def test_a_spreadsheet_is_previewed_mended_imported_and_exported(cloud, visit, tmp_path):
    sheet, page = tmp_path / "plant.csv", visit("operator", "/commissioning")
    sheet.write_text("Area;Machine;Point;RPM;Bearing\nYard;Fan;f 1;1480;6205\nYard;Fan;f2;1480,5;9999\nYard;Fan;f3;;\n")
    page.locator("[type=file]").set_input_files(sheet)
    expect(page.locator("#outcome tbody tr")).to_have_text(
        [re.compile("^2point: use"), re.compile("^3bearing: unknown")]
    )
    expect(button(page, "Import")).to_be_hidden()

    sheet.write_text(sheet.read_text().replace("f 1", "f1").replace("9999", "6309"))
    page.locator("[type=file]").set_input_files([])
    page.locator("[type=file]").set_input_files(sheet)
    expect(page.locator("#outcome")).to_contain_text("3 new point(s), 0 changed and 0 unchanged; 1 new machine(s)")
    assert cloud.items("/points") == []
    press(page, "Import")
    expect(page.locator(".plant tbody tr")).to_contain_text(["No data yet"])

    go(page, "Commissioning")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    sheet.write_bytes(Path(download.value.path()).read_bytes().replace(b"6309", b"6310"))
    page.locator("[type=file]").set_input_files(sheet)
    expect(page.locator("#outcome tbody tr")).to_have_text([re.compile("bearing: 6309 → 6310")])
    fill(page, {"As it stands on the box": "SKF 6205-2RS"})
    press(page, "Search")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"6205 SKF.*3\.585")])


def test_a_machine_is_described_from_a_template_edited_by_two_copied_and_retired(cloud, visit):
    page = visit("operator", "/commissioning")
    page.get_by_role("link", name="Belt-driven fan").click()
    fill(page, {"Name": "Fan 1", "Area": "Roof", "First shaft": 1480})
    fan = page.locator(".shaft-fields").nth(1)
    fill(fan, {"Driving pulley": 160, "Driven pulley": 250, "Bearing": "nonsense", "Vanes": 6})
    button(page, "Save machine").click()
    expect(problem(page)).to_contain_text("Bearing: unknown bearing 'nonsense'")
    fill(fan, {"Bearing": "6205"})
    press(page, "Save machine")
    fill(page, {"The sensor": "f1", "Name": "Impeller", "Shaft": "fan"})
    press(page, "Add point")
    expect(page.locator(".train .shaft").nth(1)).to_contain_text(re.compile("Impeller.*947 rpm · 6205 · 6 vanes", re.S))

    [machine] = cloud.items("/machines")
    other, late = (visit("admin", f"/machines/{machine['id']}/edit") for _ in range(2))
    page.get_by_role("link", name="Edit").click()
    fill(page.locator(".shaft-fields").first, {"Shaft": "drive"})
    fill(fan, {"Shaft": "wheel"})
    press(page, "Save machine")
    fill(other, {"Criticality": "high"})
    press(other, "Save machine")
    fill(late, {"Supply": 60})
    button(late, "Save machine").click()
    expect(problem(late)).to_contain_text("has changed it since you last saw it")
    now = cloud(f"GET /machines/{machine['id']}")
    assert (now["criticality"], now["description"]["shafts"][1]["driven_by"]) == ("high", "drive")
    assert cloud("GET /points/f1")["settings"]["shaft"] == "wheel"

    page.get_by_role("link", name="Copy").click()
    fill(page, {"Name": "Fan 2"})
    press(page, "Save machine")
    assert [own["description"] for own in cloud.items("/machines", area="Roof")] == [now["description"]] * 2
    press(other, "Retire")
    assert ([own["name"] for own in cloud.items("/machines")], cloud.items("/points")) == (["Fan 2"], [])


def test_a_gateway_gets_a_new_token_with_its_file_and_is_replaced(cloud, visit):
    report(cloud, {"p": {"state": "normal"}})
    page = visit("admin", "/access")
    expect(page.get_by_label("Its role").locator("option")).to_have_text(["viewer", "operator", "admin"])
    expect(page.locator("#tokens tr").filter(has_text="gateway").filter(has_text="sec")).to_have_count(1)
    go(page, "Gateways")
    button(page.locator("tr").filter(has_text="other"), "New token").click()
    expect(page.locator("#config pre")).to_contain_text(re.compile('gateway = "other".*token = "brn_', re.S))

    fill(page, {"The old one": "gateway", "The new one": "spare 2"})
    button(page, "Replace").click()
    expect(problem(page)).to_contain_text("The new one's id: use up to 64 letters")
    expect(page.locator("#config")).to_be_hidden()
    fill(page, {"The new one": "spare"})
    button(page, "Replace").click()
    expect(page.locator("#config pre")).to_contain_text('gateway = "spare"')
    expect(page.locator("#gateways tbody td:first-child")).to_have_text(["other", "spare"])
    assert cloud("GET /points/p")["gateway"] == "spare"


def test_many_files_are_uploaded_at_once_and_one_is_corrected(cloud, visit, tmp_path):
    cloud("POST /points", json={"id": "walked", "settings": {"bearing": "6205"}})
    labels = {"2025-01-10_0930": "healthy", "2025-07-10_0930": "outer_race", "undated": "ball"}
    files = [save(tmp_path / f"{name}.csv", record(label, 0.5)) for name, label in labels.items()]
    page = visit("operator", "/recordings")
    page.locator("[type=file]").set_input_files(files)
    fill(page, {"Speed": 1500, "Point id": "walked"})
    page.get_by_label("name holds its time").check()
    button(page, "Diagnose and store").click()
    expect(page.locator("#outcome")).to_contain_text(re.compile("2 of 3 files are stored.*holds no date", re.S))
    stored = cloud.items("/recordings")
    assert [own["time"] for own in stored] == ["2025-07-10T07:30:00Z", "2025-01-10T08:30:00Z"]
    assert cloud("GET /points/walked")["fault"] != "outer_race"

    page.get_by_role("link", name="2025-07-10").click()
    fill(page, {"Speed": 1800})
    press(page, "Correct it")
    expect(page.locator(".verdict .state")).to_have_text("Fault: outer race")
    assert cloud("GET /points/walked")["fault"] == "outer_race"
