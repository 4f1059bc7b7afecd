"""The demo's plant on PostgreSQL behind nginx, with a real gateway, a mail server and a TLS webhook."""

import re
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from brinell_cloud.demo.plant import MACHINES, build_plant
from brinell_cloud.demo.stack import BRINELL, free_port, running_stack

import receivers
import servers
from browsers import PHONE, button, fill, go, press, visitors
from machines import SMALL, brinell
from servers import eventually

ROOT = Path(__file__).parents[2]


def proxy(folder, upstream):
    """With the configuration of `deploy`, in which only paths, hosts and ports are changed."""
    port, text = free_port(), (ROOT / "deploy/proxy/nginx.conf").read_text()
    text = re.sub("/tmp|/secrets/proxy", str(folder), text).replace("api:8000", f"127.0.0.1:{upstream}")
    (folder / "nginx.conf").write_text(text.replace("listen 8443", f"listen 127.0.0.1:{port}"))
    return port, servers.serving([servers.program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"], port)


@pytest.fixture
def site(tmp_path, postgres, browser):
    with ExitStack() as parts:
        tls, stack = receivers.certificate(tmp_path), parts.enter_context(running_stack(tmp_path))
        hook, box = parts.enter_context(receivers.webhook(tls)), parts.enter_context(receivers.mailbox())
        stack.environment |= {
            "BRINELL_DATABASE_URL": servers.new_database(postgres),
            "BRINELL_NOTIFY_URLS": box.url,
            "BRINELL_WEBHOOK_URLS": f"https://{hook.address}",
            "SSL_CERT_FILE": str(tls[0]),
        }
        stack.start_broker()
        stack.start("server", [*BRINELL, "cloud", "serve", "--port", str(stack.port)])
        port, nginx = proxy(tmp_path, stack.port)
        parts.enter_context(nginx)
        url = f"https://127.0.0.1:{port}"
        page = parts.enter_context(visitors(browser, url))(ignore_https_errors=True)
        yield SimpleNamespace(stack=stack, hook=hook, mails=box.mails, page=page, url=url)


@pytest.mark.long
def test_from_the_first_admin_by_an_alarm_to_a_new_model_and_back(site):
    stack, page = site.stack, site.page
    link = stack.wait_for("the link", lambda: re.search(r"open http://\S+?(/welcome#\S+)", stack.log("server")))[1]
    stack.wait_for("the service", lambda: page.request.get("/healthz").ok)
    page.goto(link)
    fill(page, {"Name": "ann", "Password": "a long enough one"})
    press(page, "Save, and sign in")
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    go(page, "Access")
    fill(page, {"Whose it is": "script", "Its role": "admin"})
    button(page, "Issue token").click()
    expect(page.locator("#secret pre")).to_contain_text("brn_")
    stack.api.headers["Authorization"] = f"Bearer {page.locator('#secret pre').inner_text()}"
    stack.start_agent()
    stack.call("POST", "/points", json={"id": "rig", "settings": {"machine": "Test rig"}})  # As the loop leaves it.
    build_plant(stack)

    go(page, "Plant")
    expect(page.locator(".plant tbody tr")).to_have_count(len(MACHINES))
    expect(page.locator(".state.silent")).to_have_count(0)
    for title in ("Imbalance on fan", "Misalignment on pump", "Lubrication fault"):
        expect(page.get_by_role("link", name=title)).to_have_count(1)
    subject = "Outer race fault: Cooling water pump 1, Drive end"
    text = eventually(lambda: dict(site.mails).get(subject))
    page.goto(address := re.search(rf"{site.url}/alarms/\w+", text)[0])
    fill(page, {"Owner": "ann", "Work order": "WO-1"})
    press(page, "Save work")
    fill(page, {"What was found": "outer_race"})
    press(page, "Close alarm")
    [closed] = eventually(lambda: [body["alarm"] for body, _ in site.hook.calls if body["event"] == "closed"])
    assert (closed["area"], closed["work_order"], closed["url"]) == ("Utilities", "WO-1", address)

    go(page, "Report")
    press(page, "Save schedule")
    expect(page.get_by_text("each Monday at 07:00, Europe/Berlin")).to_be_visible()
    press(page, "Send it now")
    [weekly] = eventually(lambda: [text for subject, text in site.mails if "the week to" in subject])
    assert re.search(r"NEEDS ACTION.*Feed pump.*WAS FOUND.*ann found outer race", weekly, re.S)

    go(page, "Models")
    stack.call("POST", "/training-jobs", json={"method": "mvmd-svm", "options": SMALL})
    expect(page.locator("#models").get_by_role("link", name="Version 1")).to_be_visible(timeout=200_000)
    press(page, "Retrain")
    expect(page.locator("#models").get_by_role("link", name="Version 2")).to_be_visible(timeout=200_000)
    page.locator("#models").get_by_role("link", name="Version 2").click()
    expect(page.get_by_text("Confusion matrix")).to_be_visible()
    for name, runs in (("Promote", "version 2"), ("Roll back to version 1", "version 1"), ("Switch off", "No model")):
        press(page, name)
        go(page, "Gateways")
        expect(page.locator("#gateways")).to_contain_text(runs)
        go(page, "Models")

    invited = brinell("cloud", "invite", "ann", "--role", "admin", env=stack.environment).stdout
    assert invited.startswith(f"{site.url}/welcome?name=ann#")
    servers.kill(stack, "server")
    page.set_viewport_size(PHONE)
    assert page.goto("/alarms").status == 503
    expect(page.get_by_role("heading")).to_have_text("Brinell is not running")
    assert page.request.get("/api/v1/points").json()["detail"].startswith("the service is not running")
