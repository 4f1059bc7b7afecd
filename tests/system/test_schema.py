import subprocess
import sys
from pathlib import Path

import pytest

from brinell_cloud.demo.stack import running_stack

import servers
from machines import bundle, frame


@pytest.mark.parametrize("phases", ["fuzzing", pytest.param("coverage", marks=pytest.mark.long)])
def test_schemathesis_finds_no_server_error(tmp_path, postgres, phases):
    with running_stack(tmp_path) as stack:
        stack.environment["BRINELL_DATABASE_URL"] = servers.new_database(postgres)
        admin = stack.start_cloud()
        gateway = stack.call("POST", "/gateways", json={"id": "0"})["token"]
        stack.call("POST", "/points", json={"id": "0"})
        stack.call("POST", "/models/0/versions", content=bundle().pack())
        stack.call("POST", "/recordings", content=frame())
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/openapi.json"]
        command += ["--checks", "not_a_server_error", "--phases", phases, "--seed", "0", "-n", "8"]
        # Left out: revoking the token in use, and the long poll's wait.
        for token, chosen in (
            (admin, ["--exclude-path-regex", "self|tokens/"]),
            (gateway, ["--include-path-regex", "self/(events|waveforms)"]),
        ):
            done = subprocess.run(
                [*command, *chosen, "-H", f"Authorization: Bearer {token}"],
                capture_output=True,
                text=True,
                cwd=tmp_path,
            )
            assert done.returncode == 0, done.stdout[-6000:] + stack.log("server")[-3000:]
        assert "Traceback" not in stack.log("server")
