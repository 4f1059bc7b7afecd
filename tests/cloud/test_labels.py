"""Labels, as several people give, correct and take them off."""

from brinell_cloud.store.database import connect

from clouds import ON_SQLITE_ALONE
from machines import bundle, frame, record


def labelled(cloud):
    return {row["label"]: (row["fault"], row["recordings"]) for row in cloud("GET /recordings/classes")}


def save(cloud, *keys, **changes):
    return cloud.ask("POST /recordings/labels", json={"recordings": keys} | changes)


def noisy(cloud, take):
    return cloud("POST /recordings", params={"label": "Noisy", "fault": "gear"}, content=frame(take=take))["id"]


@ON_SQLITE_ALONE
def test_a_specimen_alone_leaves_the_label_and_who_gave_it(cloud):
    key = noisy(cloud, 1)
    cloud("POST /recordings/labels", "operator", json={"recordings": [key], "specimen": "spare"})
    row = cloud(f"GET /recordings/{key}")
    assert [row[name] for name in ("label", "fault", "labelled_by", "specimen")] == ["Noisy", "gear", "admin", "spare"]
    assert [save(cloud, key, **changes).status_code for changes in ({}, {"fault": "belt"})] == [422, 422]
    save(cloud, key, label=None).raise_for_status()
    assert labelled(cloud) == {}


def test_what_a_label_stands_for_survives_saving_and_can_be_corrected(cloud):
    first = noisy(cloud, 1)
    save(cloud, first, label="Noisy").raise_for_status()
    assert labelled(cloud) == {"Noisy": ("gear", 1)}
    assert "Gear" in cloud.page("/recordings").partition('id="classes"')[2].partition("</summary>")[0]
    second = noisy(cloud, 2)
    assert "stands for gear, not belt" in save(cloud, first, label="Noisy", fault="belt").text
    save(cloud, first, second, label="Noisy", fault="belt").raise_for_status()
    cloud("PATCH /recordings/classes", "operator", json={"label": "noisy", "fault": "other"})
    assert (labelled(cloud), cloud(f"GET /recordings/{first}")["labelled_by"]) == ({"Noisy": ("other", 2)}, "admin")
    cloud.add("healthy", 3)
    assert cloud.ask("PATCH /recordings/classes", json={"label": "Noisy", "name": "healthy"}).status_code == 422
    cloud("PATCH /recordings/classes", json={"label": "Noisy", "name": "HEALTHY", "fault": "none"})
    assert labelled(cloud) == {"healthy": ("none", 3)}


@ON_SQLITE_ALONE
def test_one_label_in_several_spellings_is_one_class(cloud):
    for take, label in enumerate(["Healthy", "healthy", "Outer race", "outer_race", "OUTER-RACE"]):
        cloud.add(label, take, "healthy")
    cloud.add("HEALTHY", 0, "healthy")  # The same samples again.
    assert labelled(cloud) == {"Healthy": ("none", 2), "Outer race": ("outer_race", 3)}
    assert len(cloud.items("/recordings", label="healthy")) == 2


def test_the_spellings_that_release_0_1_0_stored_are_joined(settings):
    db = connect(settings)
    db.migrate("0001")
    stored = ["'Worn', NULL"] * 3 + ["'worn', 'ball'"] * 2 + ["'WORN', 'cage'", "'alone', NULL"]
    with db.engine.begin() as connection:
        for number, label in enumerate(stored):
            connection.exec_driver_sql(
                "INSERT INTO recordings (id, label, fault, time, received, cause, sample_rate, channels, samples) "
                f"VALUES ('{number}', {label}, 0, 0, 'upload', 1, '[]', 1)"
            )
    db.migrate()
    with db.engine.begin() as connection:
        found = set(map(tuple, connection.exec_driver_sql("SELECT label, fault FROM recordings")))
    assert found == {("Worn", "ball"), ("Worn (cage)", "cage"), ("alone", None)}


@ON_SQLITE_ALONE
def test_a_stale_page_changes_nothing(cloud):
    first, second = noisy(cloud, 1), noisy(cloud, 2)
    seen = {first: "Noisy", second: "Noisy"}
    save(cloud, first, label="ball", was=seen).raise_for_status()
    for stale in ({"label": "Noisy", "specimen": "spare"}, {"label": None}):
        answer = save(cloud, first, second, was=seen, **stale)
        assert (answer.status_code, "labelled 'ball' since" in answer.text) == (409, True)
    assert {(row["label"], row["specimen"]) for row in cloud.items("/recordings")} == {("ball", None), ("Noisy", None)}
    assert save(cloud, first, label="ball", was=seen).is_success


@ON_SQLITE_ALONE
def test_an_alarm_can_be_closed_with_a_mode_whose_name_people_use_for_something_else(cloud, station):
    cloud("POST /recordings", params={"label": "imbalance", "fault": "none"}, content=frame())
    station.hear(record("imbalance"), 3)
    station.sync()
    [alarm] = cloud.open_alarms(fault="imbalance")
    cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": "imbalance"})
    assert {label: fault for label, (fault, _) in labelled(cloud).items()} == {
        "imbalance": "none",
        "imbalance fault": "imbalance",
    }


def test_the_recordings_that_would_teach_the_most_are_offered(cloud):
    def offered():
        return [(own["recording"]["specimen"], own["why"]) for own in cloud("GET /recordings/suggestions")]

    uploads = [
        ("sound", frame()),
        ("worn", frame("ball")),
        ("worn", frame("ball", take=1)),
        ("cut", frame(seconds=0.01)),
    ]
    for specimen, content in uploads:
        cloud("POST /recordings", params={"specimen": specimen, "bearing": "6205"}, content=content)
    assert [specimen for specimen, _ in offered()] == ["worn", "sound"]
    cloud("POST /models/default/versions", content=bundle("fusion").pack())  # It knows no ball fault.
    [(specimen, why)] = offered()
    assert (specimen, why in cloud.page("/recordings")) == ("worn", True)
    save(cloud, *(row["id"] for row in cloud.items("/recordings") if row["specimen"] == "worn"), label="ball")
    assert offered() == []
