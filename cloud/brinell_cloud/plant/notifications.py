"""Messages that wait in the database until an address has taken them: through Apprise, or as JSON to a webhook."""

import logging
import time
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

import httpx
from apprise import Apprise, NotifyFormat
from apprise.plugins.custom_json import NotifyJSON
from pydantic import JsonValue
from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session, aliased

from brinell.errors import InputError
from brinell_cloud.access.tokens import digest
from brinell_cloud.settings import Settings, is_loopback_url
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Notification

# The setting that holds the addresses.
Channel = Literal["notify_urls", "report_urls", "webhook_urls"]
CHANNELS: tuple[Channel, ...] = ("notify_urls", "report_urls", "webhook_urls")
# The pause doubles from 5 s up to an hour, so the last attempt comes after about a day.
MAX_ATTEMPTS = 34
# A maintenance system may take long to make its work order. Giving up sooner would make it a second one.
ANSWER_SECONDS = 60
_CLAIM_SECONDS = 5 * ANSWER_SECONDS
log = logging.getLogger(__name__)
logging.getLogger("apprise").disabled = True  # Its messages quote addresses, which hold passwords.
logging.getLogger("httpx").setLevel(logging.WARNING)  # And so do its.


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    alarm: str | None = None
    """The messages about one alarm reach an address in their order."""
    fields: dict[str, JsonValue] | None = None
    """For an address that takes JSON."""


@dataclass(frozen=True)
class Target:
    url: str
    channel: Channel
    number: int

    @property
    def key(self) -> str:
        """So that the database holds no address."""
        return digest(self.url)

    def __repr__(self) -> str:
        return f"address {self.number} in BRINELL_{self.channel.upper()}"


def targets(settings: Settings, *channels: Channel) -> list[Target]:
    """Each address once. By default, those of every channel."""
    found = [
        Target(url, channel, number)
        for channel in channels or CHANNELS
        for number, url in enumerate(getattr(settings, channel).get_secret_value().split(), 1)
    ]
    return list({target.url: target for target in found}.values())


def check_targets(settings: Settings) -> None:
    for target in targets(settings):
        if target.channel != "webhook_urls" and not Apprise().add(target.url):
            raise InputError(f"{target} is not one that Apprise knows, such as mailtos:// or jsons://")
        if target.channel == "webhook_urls" and not _is_safe(target.url, settings):
            raise InputError(f"{target} must start with https://")


def _is_safe(url: str, settings: Settings) -> bool:
    may_be_plain = settings.allow_plain_http or is_loopback_url(url)
    return url.startswith(("https://", "http://") if may_be_plain else "https://")


def queue(session: Session, to: list[Target], message: Message) -> None:
    for target in to:
        session.add(
            Notification(id=uuid4().hex, target=target.key, attempts=0, due=0, created=time.time(), **vars(message))
        )


def send_due(db: Database, settings: Settings, target: Target, now: float) -> None:
    """One address's, up to the first that fails. Each address has its own thread, so none holds up another."""
    began, earlier = time.monotonic(), aliased(Notification)
    is_next = ~exists().where(
        earlier.target == target.key, earlier.alarm == Notification.alarm, earlier.created < Notification.created
    )
    due = select(Notification).where(Notification.target == target.key, Notification.due <= now, is_next)
    with db.read() as session:
        notes = session.scalars(due.order_by(Notification.due, Notification.created).limit(100)).all()
    for note in notes:
        this = update(Notification).where(Notification.id == note.id)
        with db.write() as session:  # Claim it, so that no other process sends it too.
            claim = this.values(attempts=note.attempts + 1, due=now + time.monotonic() - began + _CLAIM_SECONDS)
            if not session.scalar(claim.where(Notification.attempts == note.attempts).returning(Notification.id)):
                continue
        is_sent = _post(target, note, settings) if target.channel == "webhook_urls" else _notify(target, note)
        is_last = note.attempts + 1 >= MAX_ATTEMPTS
        with db.write() as session:
            retry = this.values(due=now + time.monotonic() - began + min(5 * 2**note.attempts, 3600))
            session.execute(delete(Notification).filter_by(id=note.id) if is_sent or is_last else retry)
        if not is_sent:
            log.warning("Could not send %r to %s; %s.", note.title, target, "giving up" if is_last else "will retry")
            return


def _notify(target: Target, note: Notification) -> bool:
    sender = Apprise(target.url)
    for service in sender:
        service.socket_read_timeout = max(service.socket_read_timeout, ANSWER_SECONDS)
        if isinstance(service, NotifyJSON):
            service.payload_extras |= note.fields or {}
    return bool(sender.notify(note.body or note.title, note.title, body_format=NotifyFormat.TEXT))


def _post(target: Target, note: Notification, settings: Settings) -> bool:
    headers = {"Idempotency-Key": note.id}
    if settings.webhook_token:
        headers["Authorization"] = f"Bearer {settings.webhook_token.get_secret_value()}"
    try:
        answer = httpx.post(target.url, json=note.fields, headers=headers, timeout=ANSWER_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("No answer from %s: %s.", target, type(error).__name__)
        return False
    if not answer.is_success:
        log.warning("Status %d from %s.", answer.status_code, target)
    return answer.is_success
