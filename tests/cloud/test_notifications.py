import time
from datetime import datetime

import pytest
from pydantic import SecretStr

from brinell.errors import InputError
from brinell.fields import DAY
from brinell_cloud.plant import announcements, notifications, weekly_sending
from brinell_cloud.settings import Settings
from brinell_cloud.store import site
from brinell_cloud.store.documents import Schedule

import receivers
from clouds import ON_SQLITE_ALONE, fall_silent, import_sheet, report
from machines import record


def configure(cloud, **addresses):
    cloud.open(cloud.service.settings.model_copy(update={name: SecretStr(url) for name, url in addresses.items()}))


def deliver(cloud, later=0):
    db, settings = cloud.service.db, cloud.service.settings
    announcements.feed_webhooks(db, settings)
    for target in notifications.targets(settings):
        notifications.send_due(db, settings, target, time.time() + later)


def raise_alarm(cloud, station, label="ball"):
    import_sheet(cloud, "area,machine,point,name,rpm,bearing\nRoof,Lüfter <1>,p,Drive end,1800,6205\n")
    station.sync()
    station.hear(record(label), 3)
    station.sync()
    return cloud.items("/alarms")[0]["id"]


@ON_SQLITE_ALONE
def test_a_mail_names_the_machine_and_has_a_link_and_a_slow_webhook_gets_it_once(cloud, station, tmp_path, monkeypatch):
    tls = receivers.certificate(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tls[0]))
    with receivers.mailbox() as box, receivers.webhook(tls) as hook:
        configure(cloud, notify_urls=f"{box.url} jsons://{hook.address}")
        for address, is_guess in (("http://host:8000", True), ("https://plant/", False), ("http://127.0.0.1", False)):
            site.note_address(cloud.service.db, address, is_guess=is_guess)
        alarm, hook.delay = raise_alarm(cloud, station), 4.5  # Apprise by itself gives up after 4 s.
        deliver(cloud)
        deliver(cloud, DAY)
    [(subject, text)], [(body, _)] = box.mails, hook.calls
    assert subject == body["title"] == "Ball fault: Lüfter <1>, Drive end"
    assert "Area: Roof" in text and text.strip().endswith(f"https://plant/alarms/{alarm}")
    assert (body["alarm"]["machine"], body["alarm"]["fault"]) == ("Lüfter <1>", "ball")


def test_a_webhook_hears_of_each_change_in_order_and_only_over_a_trusted_link(cloud, station, tmp_path, monkeypatch):
    tls = receivers.certificate(tmp_path)
    with receivers.webhook(tls) as hook:
        configure(cloud, webhook_urls=f"https://{hook.address}", webhook_token="secret")
        path = f"/alarms/{raise_alarm(cloud, station)}"
        deliver(cloud)
        assert hook.calls == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tls[0]))
        hook.statuses = [500]
        for _ in range(2):  # The second changes nothing, so a system that answers a call with this starts no loop.
            cloud(f"PATCH {path}", json={"owner": "viewer", "due": "2030-01-31", "work_order": "WO-1"})
            deliver(cloud, 6)
        cloud(f"POST {path}/close", json={"finding": "ball"})
        station.sync()
        for _ in range(4):
            deliver(cloud, DAY)
    told = [(body["event"], body["alarm"]["due"], body["alarm"]["finding"]) for body, _ in hook.calls]
    assert told == [*[("raised", None, None)] * 2, ("changed", "2030-01-31", None), ("closed", "2030-01-31", "ball")]
    assert len({headers["Idempotency-Key"] for _, headers in hook.calls}) == 3
    assert {headers["Authorization"] for _, headers in hook.calls} == {"Bearer secret"}
    assert cloud.ask(f"PATCH {path}", json={"owner": None}).status_code == 409


def test_a_webhook_in_the_clear_is_refused_without_showing_its_address():
    with pytest.raises(InputError, match=r"^address 1 in BRINELL_WEBHOOK_URLS must start with https://$"):
        notifications.check_targets(Settings(webhook_urls="http://user:secret@example.com/"))


def test_work_goes_to_someone_with_access_and_undoes_nobodys_edit(cloud, station):
    path = f"/alarms/{raise_alarm(cloud, station)}"
    assert "nobody named ghost" in cloud.ask(f"PATCH {path}", json={"owner": "ghost"}).json()["detail"]
    cloud(f"PATCH {path}", json={"owner": "operator", "was": {"owner": None}})
    assert cloud.ask(f"PATCH {path}", json={"owner": "admin", "was": {"owner": None}}).status_code == 409
    assert len(cloud.items("/alarms", owner="operator")) == 1
    for role in ("admin", "admin", "operator"):
        cloud(f"POST {path}/comments", role, json={"text": "Seen"})
    cloud("DELETE /people?name=operator")
    assert (cloud(f"GET {path}")["owner"], len(cloud(f"GET {path}")["comments"])) == (None, 2)


def test_the_report_has_its_four_parts(cloud, station):
    mended = raise_alarm(cloud, station)
    cloud(f"POST /alarms/{mended}/close", json={"finding": "ball", "note": "Pitted"})
    cloud("POST /points/p/repairs", json={"note": "New bearing"})
    station.hear(record("inner_race"), 3, point="worn")
    station.sync()
    report(cloud, {"mute": {"state": "normal"}}, age=DAY)
    report(cloud, {name: {"state": "normal"} for name in "ab"}, gateway="other")
    fall_silent(cloud, "other")
    said = [
        {(entry["where"], entry["what"], entry["detail"]) for entry in section["entries"]}
        for section in cloud("GET /report", "viewer")["sections"]
    ]
    place = "Roof · Lüfter <1> · Drive end"
    assert said == [
        {("worn", "Inner race fault", "Act at the next stop. No owner.")},
        {(place, "Repaired by admin", "New bearing")},
        {(place, "Ball fault; admin found ball", "Pitted")},
        {
            ("Gateway other", "Offline", "2 point(s) on 2 machine(s)."),
            ("mute", "Silent", ""),
            (place, "No data since its repair", ""),
        },
    ]


def test_the_report_is_sent_once_a_week_by_the_plants_clock(cloud):
    def sent_by(moment):
        for _ in range(2):
            weekly_sending.send_if_due(
                cloud.service.db, cloud.service.settings, datetime.fromisoformat(moment).timestamp()
            )
        deliver(cloud)
        return len(box.mails)

    assert "BRINELL_REPORT_URLS" in cloud.ask("PUT /report/schedule", json={}).json()["detail"]
    with receivers.mailbox() as box:
        configure(cloud, report_urls=box.url)
        assert cloud("GET /report/schedule") == Schedule().model_dump()
        assert cloud.ask("PUT /report/schedule", json={"zone": "../../etc"}).status_code == 422
        cloud("PUT /report/schedule", json={"zone": "Europe/Berlin"})
        assert sent_by(datetime.now().astimezone().isoformat()) == 0
        # Weeks were missed. Then summer time begins, on Sunday the 26th.
        moments = ("03-20T06:00", "03-26T12:00", "03-27T04:59", "03-27T05:00", "03-28T05:00")
        assert [sent_by(f"2090-{moment}Z") for moment in moments] == [1, 1, 1, 2, 2]
        cloud("PUT /report/schedule", json={"enabled": False})
        assert sent_by("2091-01-01T00:00Z") == 2
    assert box.mails[1][0] == "Brinell: the week to 2090-03-27"
