"""`brinell cloud`."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Annotated

import typer
import uvicorn
from fastapi import FastAPI

from brinell.cli.main import mention, new_app, printable
from brinell.errors import InputError, validated
from brinell.logs import log_to_stderr
from brinell.storage import check_writable
from brinell_cloud.access import tokens
from brinell_cloud.api.access import TokenRequest
from brinell_cloud.app import create_app
from brinell_cloud.housekeeping import repeat
from brinell_cloud.service import Service, open_service
from brinell_cloud.settings import Settings
from brinell_cloud.store import backup as archives
from brinell_cloud.store.database import Database, open_database
from brinell_cloud.store.tables import Role

app = new_app("Run and look after the cloud service. Its settings are BRINELL_* variables; see docs/reference.md.")
token_app = new_app("Issue, list and revoke tokens.")
app.add_typer(token_app, name="token")
_ACTOR = "command line"
log = logging.getLogger(__name__)


def _service() -> Service:
    return open_service(validated(Settings))


def _existing_database() -> Database:
    return open_database(validated(Settings), may_create=False)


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


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port to listen on.")] = 8000,
    worker: Annotated[
        bool | None, typer.Option(help="Start a training worker too. By default, only with no Redis.")
    ] = None,
) -> None:
    """Serve the API and the console."""
    log_to_stderr()
    service = _service()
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
    if not tokens.listed(service.db, 1, 0).total:
        log.warning("There is no token yet. Make the first with: brinell cloud token issue <your name> --role admin")
    stopping = threading.Event()
    if not service.settings.redis_url if worker is None else worker:
        _keep_worker(stopping)
    log.info(
        "Serving on http://%s:%d, with the registry in %s.",
        host,
        port,
        "Redis" if service.settings.redis_url else "the archive",
    )
    server.run([listener])
    stopping.set()


def _keep_worker(stopping: threading.Event) -> None:
    """The child ends when its standard input does, so it cannot outlive a server that is killed."""
    command = [sys.executable, "-m", "brinell", "cloud", "worker", "--until-stdin-closes"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE)

    def revive() -> None:
        nonlocal child
        if child.poll() is not None:
            child = subprocess.Popen(command, stdin=subprocess.PIPE)

    repeat("worker", 3, revive, stopping)


@app.command()
def worker(until_stdin_closes: Annotated[bool, typer.Option(hidden=True)] = False) -> None:
    """Run training jobs, one at a time. Start as many workers as you like."""
    from brinell_cloud.jobs.worker import work  # Only here: scikit-learn would add a third to every command's start.

    log_to_stderr()
    if hasattr(os, "nice"):
        os.nice(10)  # Training can wait; requests and diagnoses on the same machine cannot.
    service, stopping = _service(), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    if until_stdin_closes:
        threading.Thread(target=lambda: (os.read(0, 1), stopping.set()), daemon=True).start()  # type: ignore[func-returns-value]
    log.info("The worker is waiting for jobs.")
    work(service, stopping)


@token_app.command()
def issue(
    name: Annotated[str, typer.Argument(help="Whose it is; for the gateway role, the gateway's id.")],
    role: Annotated[Role, typer.Option(help="What it may do.")] = "viewer",
) -> None:
    """Print a new token. It is shown only this once."""
    asked = validated(TokenRequest, name=name, role=role, gateway=name if role == "gateway" else None)
    print(tokens.issue(_service().db, asked.name, asked.role, asked.gateway, _ACTOR).secret)


@token_app.command("list")
def list_tokens() -> None:
    """Show each token's id, role and name."""
    for token in tokens.listed(_existing_database(), 100_000, 0).items:
        print(printable(f"{token.id}  {token.role:<8}  {token.name}{'  (revoked)' if token.revoked else ''}"))


@token_app.command()
def revoke(token: Annotated[str, typer.Argument(metavar="ID", help="From the list.")]) -> None:
    """End a token and its console sessions."""
    tokens.revoke(_existing_database(), token, _ACTOR)


@app.command()
def backup(out: Annotated[Path, typer.Argument(metavar="OUT.zip")]) -> None:
    """Save the records, waveforms and bundles in one file. The service may keep running."""
    settings = validated(Settings)
    check_writable(out, settings.state_dir.glob("*.db"))
    saved = archives.backup(settings, out)
    counts = ", ".join(f"{saved[name]:,} {name}" for name in ("points", "readings", "alarms", "recordings", "tokens"))
    mention(f"Saved {counts} in {out}.")


@app.command()
def restore(archive: Annotated[Path, typer.Argument(metavar="BACKUP.zip")]) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup."""
    archives.restore(validated(Settings), archive)
