"""Tokens. Only a digest is stored; a secret is shown once, when it is made."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from uuid import uuid4

from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell_cloud.access import audit, people
from brinell_cloud.errors import UnknownTokenError
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, one, page
from brinell_cloud.store.tables import Gateway, Pin, Point, Role, Token

SESSION_SECONDS = 12 * 3600
_LIVE = select(Token.id, Token.name, Token.role, Token.gateway, Token.parent).where(
    Token.revoked.is_(None), or_(Token.expires.is_(None), Token.expires > bindparam("now"))
)
BY_PASSWORD = Token.expires.is_not(None), Token.parent.is_(None)
# Built once, since every request runs one.
_BY_DIGEST, _BY_ID = (_LIVE.where(column == bindparam("key")) for column in (Token.digest, Token.id))


@dataclass(frozen=True)
class Caller:
    token: str
    """The token's id."""
    name: str
    role: Role
    gateway: str | None
    parent: str | None
    """Of a session: the token that opened it."""


@dataclass(frozen=True)
class Issued:
    token: Token
    secret: str


def issue(db: Database, name: str, role: Role, gateway: str | None, actor: str) -> Issued:
    with db.change() as session:
        return add(session, name, role, gateway, actor)


def add(session: Session, name: str, role: Role, gateway: str | None, actor: str) -> Issued:
    """A gateway's token also registers that gateway, or brings it back from retirement."""
    if (role == "gateway") != (gateway is not None):
        raise InputError("a gateway token, and no other, needs the gateway's id")
    if not gateway:
        people.enrol(session, name)
    elif not insert_once(session, Gateway, id=gateway, created=time.time()):
        retired = update(Gateway).where(Gateway.id == gateway, Gateway.retired.is_not(None))
        session.execute(retired.values(retired=None, last_seen=None))  # It is not offline until it has started.
    issued = _with_a_secret(session, Token(name=name, role=role, gateway=gateway, person=None if gateway else name))
    audit.record(session, actor, "token.issue", issued.token.id, name=name, role=role)
    return issued


def open_session(db: Database, caller: Caller) -> Issued:
    """For a browser's cookie. It dies with the token that opened it, and outlasts no session that did."""
    with db.write() as session:
        own = one(session, Token, caller.token)
        parent = own.parent if own.expires else own.id
        return begin_session(
            session, Token(name=own.name, role=own.role, person=own.person, parent=parent, expires=own.expires)
        )


def begin_session(session: Session, token: Token) -> Issued:
    session.execute(delete(Token).where(Token.expires < time.time()))
    token.expires = token.expires or time.time() + SESSION_SECONDS
    audit.record(session, token.name, "session.sign_in", token.name, by="token" if token.parent else "password")
    return _with_a_secret(session, token)


def close_session(db: Database, secret: str) -> None:
    with db.write() as session:
        ended = delete(Token).where(Token.digest == digest(secret), Token.expires.is_not(None)).returning(Token.name)
        if name := session.scalar(ended):
            audit.record(session, name, "session.sign_out", name)


def identify(db: Database, secret: str) -> Caller:
    return _caller(db, _BY_DIGEST, digest(secret))


def confirm(db: Database, caller: Caller) -> None:
    """For a request that has waited since its caller was identified."""
    _caller(db, _BY_ID, caller.token)


def revoke(db: Database, token: str, actor: str, *, may_be_the_last: bool = False) -> None:
    """The last admin's may go only by the hand of someone who can make another without it."""
    with db.change() as session:
        if (row := one(session, Token, token)).revoked:
            return
        revoke_all(session, or_(Token.id == token, Token.parent == token))
        if not may_be_the_last:
            people.require_an_admin(session)
        if row.gateway:
            _retire_if_never_used(session, row.gateway)
        audit.record(session, actor, "token.revoke", token, name=row.name)


def _retire_if_never_used(session: Session, gateway: str) -> None:
    """Such as one whose id was mistyped for its only token."""
    has_a_token = exists().where(Token.gateway == gateway, Token.revoked.is_(None))
    is_named = exists().where(Point.gateway == gateway) | exists().where(Pin.gateway == gateway)
    unused = (
        update(Gateway)
        .filter_by(id=gateway, last_seen=None, followed=None, retired=None)
        .where(~has_a_token, ~is_named)
    )
    session.execute(unused.values(retired=time.time()))


def note_uses(db: Database, uses: dict[str, float]) -> None:
    """It empties ``uses``, which other threads may be adding to."""
    if taken := [{"key": token, "at": at} for token in list(uses) if (at := uses.pop(token, None))]:
        with db.change() as session:
            noted = update(Token).where(Token.id == bindparam("key")).values(last_used=bindparam("at"))
            session.connection().execute(noted, taken)


def revoke_all(session: Session, which: ColumnElement[bool]) -> None:
    session.execute(update(Token).where(which, Token.revoked.is_(None)).values(revoked=time.time()))


def listed(db: Database, limit: int, offset: int) -> Page[Token]:
    with db.read() as session:
        return page(session, select(Token).where(Token.expires.is_(None)).order_by(Token.created.desc()), limit, offset)


def digest(secret: str) -> str:
    """A secret is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _caller(db: Database, query: Select, key: str) -> Caller:
    with db.engine.connect() as connection:
        found = connection.execute(query, {"key": key, "now": time.time()}).first()
    if not found:
        raise UnknownTokenError("the token is unknown or revoked; an admin can issue a new one")
    return Caller(*found)


def _with_a_secret(session: Session, token: Token) -> Issued:
    secret = f"brn_{secrets.token_urlsafe(32)}"
    token.id, token.created, token.digest, token.revoked = uuid4().hex, time.time(), digest(secret), None
    session.add(token)
    return Issued(token, secret)
