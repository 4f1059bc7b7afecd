"""The one row of what holds for the whole installation."""

from sqlalchemy.orm import Session

from brinell_cloud.settings import Settings, is_loopback_url
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import insert_once, one
from brinell_cloud.store.tables import Site

_ONLY = 1


def as_it_is(session: Session) -> Site:
    return session.get(Site, _ONLY) or Site()


def to_change(session: Session) -> Site:
    insert_once(session, Site, id=_ONLY)
    return one(session, Site, _ONLY)


def link(session: Session, settings: Settings, path: str) -> str | None:
    """To a page of the console, for a message."""
    address = settings.public_url or as_it_is(session).address
    return address.rstrip("/") + path if address else None


def address(db: Database, settings: Settings) -> str:
    """For a service that has never run, the one that it has by default."""
    with db.read() as session:
        return link(session, settings, "") or "http://127.0.0.1:8000"


def note_address(db: Database, address: str, *, is_guess: bool) -> None:
    """One that reaches beyond this machine gives way only to another by which an admin has signed in."""
    with db.write() as session:
        site = to_change(session)
        if not site.address or is_loopback_url(site.address) or not (is_guess or is_loopback_url(address)):
            site.address = address
