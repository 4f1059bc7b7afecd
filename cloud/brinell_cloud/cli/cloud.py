"""`brinell cloud`."""

import logging
import os
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import mention, new_app, printable
from brinell.errors import validated
from brinell.logs import log_to_stderr
from brinell.storage import check_writable
from brinell_cloud.access import accounts, tokens
from brinell_cloud.access.requests import Account, TokenRequest
from brinell_cloud.service import Service, open_service
from brinell_cloud.settings import Settings
from brinell_cloud.store import backup as archives
from brinell_cloud.store import site
from brinell_cloud.store.database import Database, open_database
from brinell_cloud.store.tables import PersonRole, Role

app = new_app("Run and look after the cloud service. Its settings are BRINELL_* variables; see docs/reference.md.")
token_app = new_app("Issue, list and revoke tokens.")
app.add_typer(token_app, name="token")
_ACTOR = "command line"
log = logging.getLogger(__name__)


def _service() -> Service:
    return open_service(validated(Settings))


def _existing_database() -> Database:
    return open_database(validated(Settings), may_create=False)


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port to listen on.")] = 8000,
    worker: Annotated[
        bool | None, typer.Option(help="Start a training worker too. By default, only with no Redis.")
    ] = None,
) -> None:
    """Serve the API and the console."""
    from brinell_cloud.cli import server  # Only here: the web's libraries would add half to every command's start.

    log_to_stderr()
    service = _service()
    server.run(service, host, port, has_worker=not service.settings.redis_url if worker is None else worker)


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


@app.command()
def invite(
    name: Annotated[str, typer.Argument(help="What they sign in with.")],
    role: Annotated[PersonRole, typer.Option(help="What they may do.")],
) -> None:
    """Print a link by which someone sets their password, also if they have forgotten it."""
    asked, service = validated(Account, name=name, role=role), _service()
    print(
        accounts.invite(service.db, asked.name, asked.role, _ACTOR, may_exist=True).at(
            site.address(service.db, service.settings)
        )
    )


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
    tokens.revoke(_existing_database(), token, _ACTOR, may_be_the_last=True)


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
