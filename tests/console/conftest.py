import pytest
from playwright.sync_api import sync_playwright

from brinell_cloud.settings import Settings

from browsers import served, visitors
from clouds import Cloud, Station
from servers import program


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])


@pytest.fixture
def cloud(tmp_path):
    with Cloud(Settings(state_dir=tmp_path / "cloud")) as running:
        yield running


@pytest.fixture
def station(cloud, tmp_path):
    return Station(tmp_path, cloud)


@pytest.fixture
def visit(cloud, browser):
    """Opens a page as the person of a role, or as nobody, by default in Berlin."""
    with served(cloud) as url, visitors(browser, url) as visitor:
        cloud.client.base_url = url  # So that the links in its answers lead there.
        yield lambda role=None, path="/", **how: visitor(role and cloud.tokens[role], path, **how)
