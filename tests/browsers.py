"""People at the console, in Chromium."""

import re
import threading
from contextlib import contextmanager
from unittest.mock import patch

import uvicorn
from playwright.sync_api import expect

from brinell_cloud.app import create_app
from brinell_cloud.demo.stack import free_port

from servers import eventually

MARKUP = "<img src=x onerror=alert(1)>"
PHONE, TABLET, DESKTOP = ({"width": width, "height": 800} for width in (360, 768, 1360))
# Pages refresh every 4 s, which the tests need not wait for.
_HURRY = "{const later = setTimeout; setTimeout = (task, ms, ...rest) => later(task, ms === 4000 ? 700 : ms, ...rest)}"
expect.set_options(timeout=30_000)


@contextmanager
def served(cloud):
    """The service of a `Cloud` on a port, with no timed tasks. Yields its address."""
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(create_app(cloud.service), port=port, log_config=None))
    with patch.multiple("brinell_cloud.app", start_housekeeping=lambda *_: [], warm_up=lambda **_: None):
        (thread := threading.Thread(target=server.run)).start()
        eventually(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def visitors(browser, url=None):
    """Yields what opens a page for one more person. A script's error, an unasked dialog, a failure of the service or a
    request to anywhere else fails the test.
    """
    contexts, troubles = [], []
    local = ("http://127.0.0.1:", "https://127.0.0.1:", "file:", "data:", "blob:")

    def visitor(token=None, path="/", zone="Europe/Berlin", *, draws=False, **options):
        contexts.append(context := browser.new_context(base_url=url, timezone_id=zone, locale="en-GB", **options))
        context.add_init_script(_HURRY)
        if not draws:  # Loading Plotly takes a second on every page.
            context.route(
                re.compile(r"/(plotly|charts)\.js"), lambda route: route.fulfill(content_type="text/javascript")
            )
        page = context.new_page()
        page.on(
            "console",
            lambda said: said.type == "error" and "Failed to load" not in said.text and troubles.append(said.text),
        )
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else troubles.append(dialog))
        page.on("request", lambda request: request.url.startswith(local) or troubles.append(request.url))
        page.on("response", lambda response: response.status != 500 or troubles.append(response.url))
        if token:
            assert context.request.post("/api/v1/session", headers={"Authorization": f"Bearer {token}"}).ok
            page.goto(path)
        return page

    try:
        yield visitor
    finally:
        for context in contexts:
            context.close()
    assert not troubles


def button(within, name):
    return within.get_by_role("button", name=name, exact=True).first


def press(within, name):
    """A button after which the page loads anew."""
    page = getattr(within, "page", within)
    with page.expect_navigation():
        button(within, name).click()


def fill(within, values):
    """By the start of each field's label."""
    for label, value in values.items():
        field = within.locator(
            f'xpath=.//label[starts-with(normalize-space(), "{label}")]/*[self::input or self::select]'
        ).first
        field.select_option(value) if field.evaluate("field => field.options") else field.fill(str(value))


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    expect(page.locator("nav [aria-current=page]")).to_have_text(section)


def problem(page):
    return page.locator(".problem[role=alert], #toast[role=alert]")


def chart(page, title):
    """Its card, once it is drawn."""
    card = page.locator("figure").filter(has=page.locator("figcaption", has_text=title)).first
    card.scroll_into_view_if_needed()
    expect(card.locator(".main-svg").first).to_be_visible()
    return card


def curves(card):
    """As they are drawn, by name."""
    return card.locator(".chart").evaluate("chart => Object.fromEntries(chart.data.map((own) => [own.name, own]))")
