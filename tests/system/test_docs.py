"""Each page of the manual, followed in a clean folder. Only the ports are changed."""

import re
from pathlib import Path

import pytest

from brinell_edge.config import Config, load_config

from manual import blocks, follow

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    ["diagnose", "bearings", "machines", "modes", "sensors", "alarms", "routes", "train", "operate", "commissioning"],
)
def test_a_page_works_as_written(page, tmp_path):
    assert follow(ROOT / "docs" / f"{page}.md", tmp_path) == []


def test_the_examples_of_the_protocols_are_valid_settings(tmp_path, monkeypatch):
    """They name servers of a plant, so nothing is connected to."""
    monkeypatch.setenv("BRINELL_OPCUA_PASSWORD", "hush")
    points = set()
    for kind, code in blocks(ROOT / "docs" / "protocols.md"):
        if kind == "toml":
            (tmp_path / "edge.toml").write_text(code)
            points |= load_config(tmp_path / "edge.toml").points.keys()
    assert points == {"pump-1", "fan"}


def test_the_documented_defaults_are_the_defaults(tmp_path):
    (tmp_path / "edge.toml").write_text(dict(blocks(ROOT / "docs" / "reference.md"))["toml"])
    assert load_config(tmp_path / "edge.toml") == Config.model_validate({}, context=tmp_path)


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / (path or page.name)).exists(), (page.name, path)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower(), (page.name, anchor)
