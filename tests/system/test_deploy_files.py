"""The certificate, the proxy and a checkout on Windows."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from brinell_cloud.demo.stack import free_port

from servers import eventually, program, serving

ROOT = Path(__file__).parents[2]


def make_secrets(folder, name):
    for service in ("cloud", "gateway", "mosquitto", "postgres", "proxy", "redis"):
        (folder / service).mkdir(exist_ok=True)
    script = (ROOT / "deploy/make-secrets.sh").read_text().replace("/secrets", str(folder))
    subprocess.run(["sh", "-c", script], env=os.environ | {"SERVER_NAME": name}, check=True, capture_output=True)
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}


def is_valid_for(folder, name):
    check = "-verify_hostname" if name[-1].isalpha() else "-verify_ip"
    command = [program("openssl"), "verify", "-CAfile", folder / "gateway/cert.pem", check, name.strip("[]")]
    return subprocess.run([*command, folder / "mosquitto/cert.pem"], capture_output=True).returncode == 0


@pytest.mark.parametrize("name", ["192.0.2.7", "[2001:db8::7]", "plant-7.example"])
def test_the_certificate_fits_the_servers_name_even_if_that_comes_later(name, tmp_path):
    first, renamed = make_secrets(tmp_path, "localhost"), make_secrets(tmp_path, name)
    assert is_valid_for(tmp_path, name)
    assert all(file.endswith(".pem") for file in first if first[file] != renamed[file])
    assert make_secrets(tmp_path, name) == make_secrets(tmp_path, "localhost") == renamed


def test_a_certificate_of_the_users_own_is_left_alone(tmp_path):
    make_secrets(tmp_path, "localhost")
    own = [
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        "-subj",
        "/CN=ours",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
    ]
    subprocess.run([program("openssl"), *own], cwd=tmp_path / "proxy", check=True, capture_output=True)
    before = (tmp_path / "proxy/cert.pem").read_bytes()
    assert make_secrets(tmp_path, "192.0.2.7")["proxy/cert.pem"] == before


@contextmanager
def name_server(addresses):
    """Answers every question with the last of ``addresses``. Yields its port."""

    def answer():
        with suppress(OSError):
            while True:
                question, asker = server.recvfrom(512)
                head = question[:2] + bytes.fromhex("8180 0001 0001 0000 0000") + question[12:]
                server.sendto(
                    head + bytes.fromhex("c00c 0001 0001 00000258 0004") + socket.inet_aton(addresses[-1]), asker
                )

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        threading.Thread(target=answer, daemon=True).start()
        yield server.getsockname()[1]


@contextmanager
def api_at(address, port):
    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"{address} {self.path}".encode())

    with HTTPServer((address, port), Echo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


def test_the_proxy_follows_the_api_to_a_new_address(tmp_path):
    make_secrets(tmp_path, "localhost")
    addresses, api, proxy = ["127.0.0.2"], free_port(), free_port()
    web = httpx.Client(verify=ssl.create_default_context(cafile=tmp_path / "proxy/cert.pem"), trust_env=False)
    url = f"https://127.0.0.1:{proxy}/a%2Fb?c=d"
    with name_server(addresses) as names:
        local = {
            "/tmp/": f"{tmp_path}/t-",
            "/secrets": tmp_path,
            "127.0.0.11": f"127.0.0.1:{names}",
            ":8000": f":{api}",
        }
        settings = (ROOT / "deploy/proxy/nginx.conf").read_text().replace("listen 8443", f"listen 127.0.0.1:{proxy}")
        for old, new in local.items():
            settings = settings.replace(old, str(new))
        assert f"resolver 127.0.0.1:{names}" in settings  # Or nginx would ask the system's name server.
        (tmp_path / "nginx.conf").write_text(settings)
        with serving([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"], proxy):
            with api_at(addresses[-1], api):
                assert web.get(url).text == "127.0.0.2 /a%2Fb?c=d"
            assert (web.get(url).status_code, "not running" in web.get(url).json()["detail"]) == (503, True)
            addresses.append("127.0.0.3")
            with api_at(addresses[-1], api):
                assert eventually(lambda: web.get(url).text.startswith("127.0.0.3"), 15)


def test_a_checkout_on_windows_keeps_the_scripts_line_ends(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    for path in ROOT.glob(".gitattributes"):
        shutil.copy(path, tmp_path)
    for words in ("init", "add .", "checkout-index --all --prefix=windows/"):
        subprocess.run(
            ["git", "-c", "core.autocrlf=true", *words.split()], cwd=tmp_path, check=True, capture_output=True
        )
    files = [path for path in (tmp_path / "windows").rglob("*") if path.is_file()]
    assert (len(files) > 9, [path.name for path in files if b"\r" in path.read_bytes()]) == (True, [])
