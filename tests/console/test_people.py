import re

from playwright.sync_api import expect
from sqlalchemy import update

from brinell_cloud.store.tables import Token

from browsers import PHONE, button, fill, go, press, problem
from clouds import import_sheet
from machines import bundle, record, save

PASSWORD = "a long enough one"


def shown_link(page, whose):
    expect(page.locator("#link b")).to_have_text(whose)
    expect(page.locator("#link")).to_be_visible()
    return page.locator("#link pre").inner_text()


def sign_in(page, name, password):
    fill(page, {"Name": name, "Password": password})
    button(page, "Sign in").click()


def test_someone_is_invited_forgets_their_password_and_is_removed(cloud, visit):
    admin, ann = visit("admin", "/access"), visit()
    fill(admin, {"Name to sign in": "Ann / QA", "Role": "operator"})
    button(admin, "Invite").click()
    ann.goto(link := shown_link(admin, "Ann / QA"))
    fill(ann, {"Password": PASSWORD})
    press(ann, "Save, and sign in")
    expect(ann.locator(".top form")).to_contain_text("Ann / QA · operator")
    press(ann, "Sign out")
    ann.goto(link)
    fill(ann, {"Password": "someone else's try"})
    button(ann, "Save, and sign in").click()
    expect(problem(ann)).to_contain_text("This link has been used")

    ann.goto("/alarms?closed=true")
    sign_in(ann, "Ann / QA", "someone else's try")
    expect(problem(ann)).to_have_text("The name or the password is wrong.")
    sign_in(ann, "ann / qa", PASSWORD)
    expect(ann).to_have_url(re.compile(r"/alarms\?closed=true$"))

    button(admin, "Reset link").click()
    expect(admin.locator("#link pre")).not_to_have_text(link)
    (phone := visit()).goto(shown_link(admin, "Ann / QA"))
    fill(phone, {"Password": PASSWORD + "!"})
    press(phone, "Save, and sign in")
    expect(ann).to_have_url(re.compile("/sign-in"))
    phone.goto("/account")
    fill(phone, {"Present password": PASSWORD + "!", "New password": PASSWORD})
    press(phone, "Change password")
    press(admin, "Remove")
    expect(phone).to_have_url(re.compile("/sign-in"))
    sign_in(phone, "Ann / QA", PASSWORD)
    expect(problem(phone)).to_be_visible()


def test_the_only_admin_cannot_revoke_their_own_token_and_no_secret_is_shown_under_another_name(visit):
    page = visit("admin", "/access")
    button(page.locator("#tokens tr").filter(has_text="admin"), "Revoke").click()
    expect(problem(page)).to_contain_text("no admin who can sign in")
    fill(page, {"Whose it is": "first"})
    button(page, "Issue token").click()
    expect(page.locator("#secret")).to_contain_text(re.compile("first.*brn_", re.S))
    fill(page, {"Whose it is": "  "})
    button(page, "Issue token").click()
    expect(page.locator(".problem")).to_have_text("Whose it is: it cannot be empty.")
    expect(page.locator("#secret")).to_be_hidden()


def test_a_session_that_has_ended_loses_no_words_and_can_be_left(cloud, station, visit):
    def expire():
        with cloud.service.db.write() as session:
            session.execute(update(Token).where(Token.expires.is_not(None)).values(expires=1))

    station.hear(record("ball"), 3)
    station.sync()
    path = f"/alarms/{cloud.items('/alarms')[0]['id']}"
    page = visit("operator", path)
    fill(page, {"Comment": "Half a thought"})
    expire()
    expect(page).to_have_url(re.compile("/sign-in"))
    page.get_by_label("Token").fill(cloud.tokens["operator"])
    page.keyboard.press("Enter")
    expect(page.get_by_label("Comment")).to_have_value("Half a thought")

    page.route("**" + path, lambda route: route.abort())  # So that it does not notice by itself.
    expire()
    press(page, "Sign out")
    page.unroute("**" + path)
    page.goto(f"/sign-in#{cloud.tokens['operator']}")
    expect(page.get_by_role("heading", name="Plant")).to_be_visible()

    page.goto(path)
    [token] = [own for own in cloud.items("/tokens") if own["name"] == "operator"]
    cloud(f"DELETE /tokens/{token['id']}")
    expect(page).to_have_url(re.compile("/sign-in"))


def test_a_viewer_diagnoses_a_file_and_reads_who_did_what_but_changes_nothing(cloud, station, visit, tmp_path):
    import_sheet(cloud, "machine,point,name,rpm,bearing\nPump 1,p,Drive end,1800,6205\n")
    station.sync()
    station.hear(record("ball"), 3)
    station.sync()
    [alarm] = cloud.items("/alarms")
    cloud(f"POST /alarms/{alarm['id']}/comments", "operator", json={"text": "It rumbles"})
    cloud("POST /points/p/capture", "operator")
    cloud("PATCH /points/p", "operator", json={"rpm": 1790, "bearing": "6205"})
    cloud("POST /models/m/versions", content=bundle().pack())
    cloud("PUT /models/m/pins/gateway", json={"version": 1})
    cloud("DELETE /models/m/pins/gateway")
    page = visit("viewer")
    go(page, "Audit")
    expect(page.locator("tbody td:last-child")).to_contain_text(
        [
            "Signed in as viewer",
            "Unpinned model m",
            "Pinned model m",
            re.compile(r"Changed point Pump 1 · Drive end\s+rpm: 1800 → 1790\s*$"),
            "Asked for a waveform of Pump 1 · Drive end",
            "Commented on Ball fault at Pump 1 · Drive end text: It rumbles",
        ]
    )
    for path in (f"/alarms/{alarm['id']}", "/points/p", "/models", "/gateways", "/commissioning", "/recordings"):
        page.goto(path)
        expect(page.locator("main form[data-api] button")).to_have_count(0)

    stored = cloud("GET /recordings")["total"]
    go(page, "Recordings")
    page.context.unroute_all()
    page.get_by_role("link", name="Diagnose a file").click()
    page.locator("[type=file]").set_input_files(save(tmp_path / "a.csv", record("inner_race")))
    fill(page, {"Speed": 1800, "Bearing": "6205"})
    button(page, "Diagnose").click()
    expect(page.locator(".verdict .state")).to_have_text("Fault: inner race")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    assert cloud("GET /recordings")["total"] == stored


def test_a_mistake_a_wrong_address_and_a_cut_network_are_said_in_words_and_in_view(cloud, visit):
    cloud("POST /points", json={"id": "p"})
    page = visit("admin", "/points/p", viewport=PHONE)
    for values, words in (
        ({"Axes": "XYZ"}, "Axes (H, V, A): give a letter for each channel"),
        ({"Axes": "", "Plan: velocity": 3}, "Plan: velocity (mm/s): it must be given"),
    ):
        fill(page, values)
        button(page, "Save settings").click()
        expect(problem(page)).to_contain_text(words)
        expect(problem(page)).to_be_in_viewport()

    page.context.set_offline(True)
    button(page, "Save settings").click()
    expect(problem(page)).to_contain_text("The service cannot be reached")
    expect(page.locator("#stale")).to_be_in_viewport()
    page.context.set_offline(False)
    expect(page.locator("#stale")).to_be_hidden()

    for path in ("/nowhere", "/alarms/12", "/points/a%20b", "/points/q", "/?offset=x", "/?level=x"):
        assert page.goto(path).status in (404, 422)
        expect(page.locator("main .card")).to_contain_text(re.compile(r"^Not available[^{^\[]+Back to the plant$"))
