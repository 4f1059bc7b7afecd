"""Notifications through Apprise. They are queued with their alarm, and sent at least once."""

import logging
from uuid import uuid4

from apprise import Apprise, NotifyFormat
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell_cloud.access.tokens import digest
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Notification

# The pause doubles from 5 s up to an hour, so the last attempt comes after about a day.
MAX_ATTEMPTS = 34
_CLAIM_SECONDS = 120
log = logging.getLogger(__name__)
logging.getLogger("apprise").disabled = True  # Its messages quote addresses, which hold passwords.


def targets(settings: Settings) -> dict[str, str]:
    """By digest, so that the database holds no address."""
    return {digest(url): url for url in settings.notify_urls.get_secret_value().split()}


def check_targets(settings: Settings) -> None:
    for number, url in enumerate(targets(settings).values(), 1):
        if not Apprise().add(url):
            raise InputError(
                f"address {number} in BRINELL_NOTIFY_URLS is not one that Apprise knows, such as mailtos:// or jsons://"
            )


def queue(session: Session, settings: Settings, title: str, body: str) -> None:
    for target in targets(settings):
        session.add(Notification(id=uuid4().hex, target=target, title=title, body=body or title, attempts=0, due=0))


def send_due(db: Database, settings: Settings, now: float) -> None:
    urls, failing = targets(settings), set()
    with db.read() as session:
        mine = Notification.due <= now, Notification.target.in_(urls)
        due = session.scalars(select(Notification).where(*mine).order_by(Notification.due).limit(100)).all()
    for note in due:
        this = Notification.id == note.id
        with db.write() as session:  # Claim it, so that no other process sends it too.
            claim = update(Notification).where(this, Notification.attempts == note.attempts).returning(Notification.id)
            if not session.scalar(claim.values(attempts=note.attempts + 1, due=now + _CLAIM_SECONDS)):
                continue
        # A dead address is tried once a round, or its timeouts would hold up the others.
        sent = note.target not in failing and Apprise(urls[note.target]).notify(
            note.body, note.title, body_format=NotifyFormat.TEXT
        )
        is_last = note.attempts + 1 >= MAX_ATTEMPTS
        if not sent:
            failing.add(note.target)
            number = list(urls).index(note.target) + 1
            log.warning(
                "Could not notify address %d of %r; %s.", number, note.title, "giving up" if is_last else "will retry"
            )
        with db.write() as session:
            retry = update(Notification).where(this).values(due=now + min(5 * 2**note.attempts, 3600))
            session.execute(delete(Notification).where(this) if sent or is_last else retry)
