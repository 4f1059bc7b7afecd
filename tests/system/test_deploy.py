"""The commands and settings of docker-compose.yml, as local processes. Only paths, hosts and ports are changed."""

import os
import re
import ssl
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from brinell_cloud.demo.stack import free_port

import servers
from machines import brinell
from servers import eventually, is_open, program

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services():
    command = [program("docker-compose"), "--profile", "simulator", "config"]
    return yaml.safe_load(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]


def test_only_the_two_tls_ports_are_published_and_on_loopback(services):
    published = {name: str(service["ports"]) for name, service in services.items() if "ports" in service}
    assert published.keys() == {"proxy", "mosquitto"}
    assert all("127.0.0.1" in ports for ports in published.values())
    assert "cloud" not in f"{services['agent']['volumes']} {services['agent']['networks']}"


def test_the_services_run_together(services, tmp_path):
    ports = {port: free_port() for port in ("8000", "8443", "8883", "6379", "9464")}

    def local(text, name=""):
        text = re.sub(r"(?<![\w/.])/(deploy|secrets|mosquitto/data|tmp)\b", rf"{tmp_path}/\1", text)
        text = re.sub(r"(?<![\w/])/data\b", f"{tmp_path}/data-{name}", text)
        text = re.sub(r'(?<=[/@])(api|proxy|redis)(?=:\d)|(?<=host = ")mosquitto|0\.0\.0\.0', "127.0.0.1", text)
        text = text.replace("listen ", "listen 127.0.0.1:").replace(
            "listener 8883", "user root\nlistener 8883 127.0.0.1"
        )
        return re.sub(
            rf"\b({'|'.join(ports)})\b",
            lambda found: str(ports[found[1]]),
            text.replace("port 6379", "bind 127.0.0.1\nport 6379"),
        )

    def start(name, *more):
        """With ``more``, as `docker compose exec` would: without the entrypoint."""
        service = services[name]
        command = [local(word) for word in more or (*service.get("entrypoint", ()), *service.get("command", ()))]
        environment = os.environ | {key: local(value) for key, value in service.get("environment", {}).items()}
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
        process = stack.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        return process

    for file in filter(Path.is_file, (ROOT / "deploy").rglob("*")):
        (copy := tmp_path / file.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(local(file.read_text(), "agent"))
    for folder in ["mosquitto/data", "tmp", *re.findall(r"secrets/\w+", str(services["secrets"]["volumes"]))]:
        (tmp_path / folder).mkdir(parents=True)

    with ExitStack() as stack:
        assert start("secrets").wait() == 0
        database = stack.enter_context(servers.postgres((tmp_path / "secrets/postgres/password").read_text().strip()))
        variables = tmp_path / "secrets/cloud/env"
        variables.write_text(variables.read_text().replace("postgres:5432/brinell", database.partition("@")[2]))
        assert start("enrol").wait() == 0
        for name in ("redis", "mosquitto", "api", "worker", "proxy", "agent"):
            start(name)
        eventually(lambda: all(map(is_open, ports.values())), 120)
        start("simulator")
        token = start("api", "brinell", "cloud", "token", "issue", "ann").stdout.read().strip()
        certificate = tmp_path / "secrets/proxy/cert.pem"
        web = httpx.Client(
            base_url=f"https://127.0.0.1:{ports['8443']}",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=certificate),
            trust_env=False,
        )
        assert eventually(lambda: web.get("/api/v1/points/simulated").json().get("fault")) == "outer_race"
        assert (web.get("/readyz").json()["redis"], web.get("/metrics").status_code) == ("ok", 404)
        (tmp_path / "nobody.toml").write_text(f'[mqtt]\nport = {ports["8883"]}\nca_file = "{certificate}"\n')
        assert "refused" in brinell("simulate", "--config", tmp_path / "nobody.toml").stderr
        assert start("agent", "brinell", "edge", "check", "--config", "/deploy/edge/edge.toml").wait() == 0
        assert start("api", "brinell", "cloud", "backup", "/data/backup.zip").wait() == 0
        with zipfile.ZipFile(tmp_path / "data-" / "backup.zip") as backup:
            assert b"simulated" in backup.read("tables/points.jsonl")
