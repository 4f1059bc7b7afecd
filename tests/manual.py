"""Following a page of the manual in a clean folder. Only the ports are changed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from brinell_cloud.demo.stack import free_port

from servers import program, serving

WRAPPERS = {
    "sh": "{}",
    "python": "python - <<'EOF'\n{}EOF\n",
    "toml": "cat >edge.toml <<'EOF'\n{}EOF\nbrinell edge check --seconds 0\n",
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)


def follow(page, folder):
    """Returns the lines that the page shows as output, and that did not come."""
    broker, web = free_port(), free_port()
    script = "".join(WRAPPERS[kind].format(code) for kind, code in blocks(page) if kind in WRAPPERS)
    script = script.replace("1883", str(broker)).replace("8000", str(web))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with serving([program("mosquitto"), "-p", str(broker)], broker), (folder / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", script], cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True
        )
        try:
            shell.wait(300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "output").read_text()
    assert shell.returncode == 0, printed
    return [line for kind, code in blocks(page) if kind == "text" for line in code.splitlines() if line not in printed]
