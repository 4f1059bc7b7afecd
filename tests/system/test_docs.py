"""Each page of the manual, followed in a clean folder. Only the ports are changed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from brinell_cloud.demo.stack import free_port
from brinell_edge.config import Config, load_config

from servers import program, serving

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / f"{page}.md").read_text(), re.S | re.M)


@pytest.mark.parametrize("page", ["diagnose", "sensors", "train", "operate"])
def test_a_page_works_as_written(page, tmp_path):
    broker, web = free_port(), free_port()
    wrappers = {
        "sh": "{}",
        "python": "python - <<'EOF'\n{}EOF\n",
        "toml": "cat >edge.toml <<'EOF'\n{}EOF\nbrinell edge check\n",
    }
    script = "".join(wrappers[kind].format(code) for kind, code in blocks(page) if kind in wrappers)
    script = script.replace("1883", str(broker)).replace("8000", str(web))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with serving([program("mosquitto"), "-p", str(broker)], broker), (tmp_path / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, stdout=output, stderr=output, start_new_session=True
        )
        try:
            shell.wait(300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (tmp_path / "output").read_text()
    assert shell.returncode == 0, printed
    assert [
        line for kind, code in blocks(page) if kind == "text" for line in code.splitlines() if line not in printed
    ] == []


def test_the_documented_defaults_are_the_defaults(tmp_path):
    (tmp_path / "edge.toml").write_text(dict(blocks("reference"))["toml"])
    assert load_config(tmp_path / "edge.toml") == Config.model_validate({}, context=tmp_path)


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / (path or page.name)).exists(), (page.name, path)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower(), (page.name, anchor)
