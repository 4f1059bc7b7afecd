"""The process of `brinell cloud serve`."""

import gc
import logging
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from types import FrameType

import uvicorn
from fastapi import FastAPI
from sqlalchemy.exc import OperationalError

from brinell.errors import InputError
from brinell_cloud.access import accounts
from brinell_cloud.app import create_app
from brinell_cloud.housekeeping import repeat
from brinell_cloud.service import Service
from brinell_cloud.store import site

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    """Ends the long polls first, or stopping would wait for them."""

    def __init__(self, web: FastAPI, trusted_proxies: str) -> None:
        options = {"log_config": None, "access_log": False, "server_header": False, "timeout_graceful_shutdown": 10}
        super().__init__(uvicorn.Config(web, forwarded_allow_ips=trusted_proxies, timeout_keep_alive=75, **options))  # type: ignore[arg-type]
        self._web = web

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if watcher := getattr(self._web.state, "watcher", None):
            watcher.close()
        self.should_exit = True


def run(service: Service, host: str, port: int, *, has_worker: bool) -> None:
    server = _Server(create_app(service), service.settings.trusted_proxies)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); choose another --host or --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _introduce(service, host, port)
    stopping = threading.Event()
    if has_worker:
        _keep_worker(stopping)
    log.info(
        "Serving on http://%s:%d, with the registry in %s.",
        host,
        port,
        "Redis" if service.settings.redis_url else "the archive",
    )
    gc.freeze()  # The libraries' objects live for ever, and collecting among them would stall requests.
    server.run([listener])
    stopping.set()


def _introduce(service: Service, host: str, port: int) -> None:
    """Note where it is likely to be reached, for links; and say how to get in, if nobody can."""
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    with suppress(OperationalError):  # With a full disk it must still start.
        site.note_address(service.db, f"http://{name}:{port}", is_guess=True)
        if link := accounts.link_for_the_first_admin(service.db):
            log.warning(
                "There is no admin yet. To become the first, open %s",
                link.at(site.address(service.db, service.settings)),
            )


def _keep_worker(stopping: threading.Event) -> None:
    """The child ends when its standard input does, so it cannot outlive a server that is killed."""
    command = [sys.executable, "-m", "brinell", "cloud", "worker", "--until-stdin-closes"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE)

    def revive() -> None:
        nonlocal child
        if child.poll() is not None:
            child = subprocess.Popen(command, stdin=subprocess.PIPE)

    repeat("worker", 3, revive, stopping)
