import io

import openpyxl

from brinell_cloud.settings import Settings

from clouds import ON_SQLITE_ALONE, Cloud, Station, import_sheet, report
from machines import bundle, record

HEADER = "area,machine,shaft,point,name,rpm,bearing,machine_class,axes,gateway"
SHEET = f"""{HEADER}
Küche,Pump 1,motor,p1,Drive end,1480.5,6205,medium_rigid,HVA,gateway
Küche,Pump 1,pump,p2,=1+1,1480.5,6309,,,
Roof,Pump 1,,007,,,,,,other
"""


def state(cloud):
    machines = {own.pop("id"): own for own in cloud.items("/machines")}
    points = {
        own["id"]: (own["gateway"], own["settings"], machines.get(own["machine_id"])) for own in cloud.items("/points")
    }
    return points, len(machines), cloud.items("/areas")


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Points")
    sheet.append(["The plant"])
    sheet.append([*HEADER.title().replace("_", " ").split(","), "Remarks"])
    sheet.append(["Küche", "Pump 1", "motor", "p1", "Drive\nend", 1480.5, 6205, "Medium, rigid", "hva", "gateway", "x"])
    sheet.append([None, None, "pump", "p2", "'=1+1", 1480.5, 6309.0])
    sheet.append(["Roof", "Pump 1", None, "007", *[None] * 5, "other"])
    for merged in ("A3:A4", "B3:B4"):
        sheet.merge_cells(merged)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_preview_and_a_second_import_change_nothing(cloud, station):
    assert import_sheet(cloud, SHEET, preview=True).json()["points"] == {"new": 3}
    assert state(cloud) == ({}, 0, [])
    assert import_sheet(cloud, SHEET).json()["new_machines"] == 2
    station.sync()
    assert station.hear(record("ball"), point="p1").fault == "ball"
    station.hear(record(), point="p2")
    station.sync()
    cloud("PATCH /points/007", json={"bearing": "6206"})
    station.sync()
    before = state(cloud), cloud.items("/audit")
    assert import_sheet(cloud, SHEET).json()["points"] == {"unchanged": 3}
    assert ((state(cloud), cloud.items("/audit")), station.poll()) == (before, False)


@ON_SQLITE_ALONE
def test_a_sheet_as_people_save_it_gives_the_same_plant(cloud):
    import_sheet(cloud, SHEET)
    german = SHEET.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    for name, content in {
        "a.csv": german.encode("cp1252"),
        "b.txt": SHEET.replace(",", "\t").encode("utf-16"),
        "c.csv": f"\ufeffList of points\n\n{SHEET.replace('Küche,Pump 1,p', ' küche , PUMP  1,p')},,,\n",
        "d.XLSX": workbook(),
    }.items():
        assert import_sheet(cloud, content, name).json().get("points") == {"unchanged": 3}, name
    for name, words in {"e.xlsx": "damaged", "e.csv": "a header line with the columns machine and point"}.items():
        assert words in import_sheet(cloud, "a,b\n1,2\n", name).json()["detail"]


def test_every_mistake_is_named_by_its_row_and_nothing_is_imported(cloud):
    cloud("POST /machines", json={"name": "Fan", "description": {"shafts": [{"name": "wheel"}]}})
    rows = ",Good,,g\n,,,a\n,M,,b c\n,M,,d,,1.480\n,M,,g\n,Fan,motor,e\n,M,,f,,,,,,gatewya\n,M,,h,,,,,,,extra\n"
    for lines, expected in ((rows, [3, 4, 5, 6, 7, 8, 9]), (",Good,,g\n,Fan,motor,e\n", [3])):
        before, answer = state(cloud), import_sheet(cloud, f"{HEADER}\n{lines}")
        assert (answer.status_code, [own["row"] for own in answer.json()["errors"]]) == (422, expected)
        assert state(cloud) == before
    assert "row 3: the machine has no shaft motor; it has wheel" in answer.json()["detail"]


def test_an_export_sets_up_another_installation(cloud, tmp_path):
    import_sheet(cloud, SHEET)
    shafts = [{"name": "motor"}, {"name": "pump", "driven_by": "motor", "gear": [20, 41], "bearings": ["9:7.9:39"]}]
    machine = cloud("GET /points/p1")["machine_id"]
    cloud(f"PATCH /machines/{machine}", json={"criticality": "high", "description": {"rpm": 990, "shafts": shafts}})
    cloud("POST /points", json={"id": "loose", "settings": {"rpm": 12.125}})
    exported = cloud.ask("GET /machines/export", "viewer").content
    assert b'"\'=1+1"' in exported
    assert import_sheet(cloud, exported).json()["points"] == {"unchanged": 4}
    with Cloud(Settings(state_dir=tmp_path / "second")) as second:
        import_sheet(second, exported).raise_for_status()
        assert state(second) == state(cloud)


def test_a_sheet_places_moves_and_clears_but_brings_nothing_back(cloud):
    for point in ("a", "b", "gone"):
        cloud("POST /points", json={"id": point, "settings": {"machine": "Mill", "bearing": "6205"}})
    cloud("DELETE /points/gone")
    [mill] = cloud.items("/machines")
    outcome = import_sheet(cloud, "area,machine,point,bearing\nEast,Mill,a,-\nEast,Mill,gone,\n").json()
    assert outcome["points"] == {"changed": 1, "retired": 1}
    assert [own["settings"]["bearing"] for own in cloud.items("/points", area="East")] == [None, "6205"]
    import_sheet(cloud, "area,machine,point\nWest,Mill,a\nWest,Mill,b\n")
    assert (cloud.items("/machines"), cloud.items("/areas")[0]["name"]) == ([mill | {"area": "West"}], "West")
    import_sheet(cloud, "area,machine,point\nNorth,Mill,b\n")
    assert [own["area"] for own in cloud.items("/machines")] == ["North", "West"]
    assert "2 machines are named Mill" in import_sheet(cloud, "machine,point\nMill,c\n").json()["detail"]


def test_a_search_takes_numbers_whole_and_the_closest_match(cloud):
    names = {"Compressor 1": "a", "Compressor 12": "b", "Compressor 3": "c", "Fan (50%) 01": "d"}
    import_sheet(cloud, "machine,point,name\n" + "".join(f"{name},{key},Bearing 1\n" for name, key in names.items()))
    expected = {"compressor 1": "a", "COMPRESSOR": "abc", "3 bearing": "c", "press": "abc", "(50%) 1": "d", "_": ""}
    found = {text: "".join(own["id"] for own in cloud.items("/points", search=text)) for text in expected}
    assert found == expected
    assert [own["name"] for own in cloud.items("/machines", search="Compressor 1")] == ["Compressor 1"]


def test_a_replacement_takes_the_points_their_alarms_and_the_pins_once_the_spool_is_empty(cloud, station, tmp_path):
    station.hear(record("ball"), 3)
    station.sync()
    [alarm] = cloud.open_alarms()
    cloud("POST /models/m/versions", content=bundle().pack())
    cloud("PUT /models/m/pins/gateway", json={"version": 1})
    report(cloud, {}, status={"backlog": 3})
    assert "3 item(s) to deliver" in cloud.ask("POST /gateways/gateway/replace", json={"id": "new"}).json()["detail"]
    report(cloud, {}, status={"backlog": 0})
    cloud.tokens["new"] = cloud("POST /gateways/gateway/replace", json={"id": "new"})["token"]
    assert cloud.ask("POST /gateways/gateway/replace", json={"id": "newer"}).status_code == 409
    assert (cloud("GET /models/m")["pins"], station.get("/gateways/self/desired").status_code) == ({"new": 1}, 401)
    (successor := Station(tmp_path, cloud, "new")).sync()
    successor.hear(record("ball"), 3)
    successor.sync()
    assert [own["id"] for own in cloud.open_alarms()] == [successor.open_alarms()[0].id] == [alarm["id"]]
