"""A plant's other software, on free loopback ports: Eclipse Tahu's Sparkplug client, and asyncua's OPC UA server."""

import asyncio
import hashlib
import json
import queue
import subprocess
import threading
from base64 import b64decode, b64encode
from contextlib import contextmanager
from pathlib import Path

from asyncua import Server, ua
from asyncua.crypto import cert_gen
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.x509.oid import ExtendedKeyUsageOID

from brinell_cloud.demo.stack import free_port
from brinell_edge.config import load_config

from servers import eventually, program, serving

PEERS = Path(__file__).parent / "peers"
NAMESPACE = "urn:plant:line1"
REBIRTH = "Node Control/Rebirth"


def settings(folder, text):
    (folder / "edge.toml").write_text(text)
    return load_config(folder / "edge.toml")


def mosquitto(port):
    return serving([program("mosquitto"), "-p", str(port)], port)


def metric(key, kind, value, **more):
    """``key`` is a name, or an alias that stands alone."""
    return {"name" if isinstance(key, str) else "alias": key, "type": kind, "value": value, **more}


def values_of(payload):
    return {one["name"]: one["value"] for one in payload.get("metrics", [])}


class Tahu:
    """The commands are those of peers/tahu.mjs."""

    def __init__(self, process):
        self.process, self.events, self._answers = process, [], queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def __call__(self, *command):
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return self._answers.get(timeout=30)

    def encode(self, **payload):
        return b64decode(self("encode", payload))

    def decode(self, content):
        return self("decode", b64encode(content).decode())

    def heard(self, event):
        return [line.get("payload") for line in list(self.events) if line["event"] == event]

    def await_event(self, event, number=1):
        """Returns the payload of that one of them."""
        eventually(lambda: len(self.heard(event)) >= number, 30)
        return self.heard(event)[number - 1]

    def _read(self):
        for line in map(json.loads, self.process.stdout):
            self.events.append(line) if "event" in line else self._answers.put(line["answer"])


@contextmanager
def tahu(*port_group_node):
    assert (PEERS / "node_modules").is_dir(), "Tahu is not installed; run `npm ci` in tests/peers"
    command = [program("node"), "--no-deprecation", PEERS / "tahu.mjs", *map(str, port_group_node)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        yield Tahu(process)
    finally:
        process.kill()
        process.wait()


class Plc:
    """It has Speed and Load. It lets ann in with her password, and anyone who gives no name."""

    def __init__(self, folder):
        self.folder, self.port, self.server = folder, free_port(), None
        self.url = f"opc.tcp://127.0.0.1:{self.port}"
        self.logins = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.cert_file, self._key_file = folder / "plc.der", folder / "plc.pem"
        uses = [ExtendedKeyUsageOID.SERVER_AUTH]
        self.run(cert_gen.setup_self_signed_certificate(self._key_file, self.cert_file, "urn:plc", "plc", uses, {}))
        self.fingerprint = hashlib.sha256(self.cert_file.read_bytes()).hexdigest()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    def start(self, speed=1800.0, namespaces=(NAMESPACE,)):
        self.run(self._start(speed, namespaces))

    def stop(self):
        server, self.server = self.server, None
        if server:
            self.run(server.stop())

    def add(self, name, value):
        self.run(self._add(name, value))

    def write(self, name, value, status="Good", **more):
        data = ua.DataValue(ua.Variant.from_python(value), ua.StatusCode(getattr(ua.StatusCodes, status)), **more)
        self.run(self.server.write_attribute_value(ua.NodeId(name, self.index), data))

    def get_user(self, _server, username=None, password=None, certificate=None):
        self.logins.append(username)
        return User(UserRole.User) if (username, password) in ((None, None), ("ann", "hush")) else None

    async def _add(self, name, value):
        names = ua.NodeId(name, self.index), ua.QualifiedName(name, self.index)
        await self.server.nodes.objects.add_variable_with_id(*names, ua.Variant.from_python(value))

    async def _start(self, speed, namespaces):
        server = self.server = Server(user_manager=self)
        await server.init()
        server.set_endpoint(self.url)
        await server.set_application_uri("urn:plc")
        await server.load_certificate(self.cert_file)
        await server.load_private_key(self._key_file)
        kinds = ("NoSecurity", "Basic256Sha256_Sign", "Basic256Sha256_SignAndEncrypt")
        server.set_security_policy([ua.SecurityPolicyType[kind] for kind in kinds])
        for namespace in namespaces:
            await server.register_namespace(namespace)
        self.index = await server.get_namespace_index(NAMESPACE)
        for name, value in {"Speed": speed, "Load": 75}.items():
            await self._add(name, value)
        await server.start()


@contextmanager
def plc(folder):
    own = Plc(folder)
    try:
        own.start()
        yield own
    finally:
        own.stop()


def opcua_tag(name, more=""):
    return f'{{ opcua = "plc", node = "nsu={NAMESPACE};s={name}"{more} }}'
