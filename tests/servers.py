"""Real servers on free loopback ports. A missing program fails the test; it never skips it."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psycopg

from brinell_cloud.demo.stack import find_program, free_port, running_stack


def program(name):
    found = find_program(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"{name} is not installed; run tests/install-servers.sh"
    return str(found)


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return found


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            eventually(lambda: is_open(port))
            yield process
        finally:
            process.terminate()


@contextmanager
def redis():
    port = free_port()
    with serving([program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def postgres(password="test"):
    """Yields the address of the database `brinell`."""
    port, user = free_port(), {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, **user)

        def run(name, *arguments):
            subprocess.run([program(name), "-D", "db", *arguments], cwd=folder, check=True, capture_output=True, **user)

        run("initdb", "-U", "brinell", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k ''", "start")
        try:
            yield new_database(f"postgresql://brinell:{password}@127.0.0.1:{port}/postgres", "brinell")
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def new_database(url, name=None, template="template1"):
    name = name or f"test_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{url.rpartition('/')[0]}/{name}"


@contextmanager
def installation(folder, agent="", **environment):
    """Mosquitto, Redis, server, worker and, unless ``agent`` is None, an agent. `token` is an admin's."""
    with running_stack(Path(folder)) as stack:
        stack.environment |= environment
        assert (stack.start_broker(), stack.start_redis()) == ("Mosquitto", "Redis")
        stack.token = stack.start_cloud()
        if agent is not None:
            stack.start_agent(agent)
        yield stack


def kill(stack, name):
    process = stack.processes.pop(name)
    process.kill()
    process.wait()


class Relay:
    """A link to a local port that can be cut."""

    def __init__(self):
        self.listener, self.target, self.is_cut, self.links = socket.create_server(("127.0.0.1", 0)), None, False, []
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        while self.links:
            self._close(self.links.pop())

    def _accept(self):
        while True:
            near, far = self.listener.accept()[0], socket.socket()
            if self.is_cut or not self.target or far.connect_ex(("127.0.0.1", self.target)):
                near.close()
                far.close()
                continue
            self.links += [near, far]
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while part := source.recv(2**16):
                sink.sendall(part)
        self._close(sink)

    def _close(self, link):
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
