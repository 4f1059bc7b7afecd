"""Tokens. Only a digest is stored; a secret is shown once, when it is made."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from uuid import uuid4

from sqlalchemy import ColumnElement, Select, bindparam, delete, or_, select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell_cloud.access import audit, people
from brinell_cloud.errors import UnknownTokenError
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, one, page
from brinell_cloud.store.tables import Gateway, Role, Token

SESSION_SECONDS = 12 * 3600
_LIVE = select(Token.id, Token.name, Token.role, Token.gateway).where(
    Token.revoked.is_(None), or_(Token.expires.is_(None), Token.expires > bindparam("now"))
)
# Built once, since every request runs one.
_BY_DIGEST, _BY_ID = (_LIVE.where(column == bindparam("key")) for column in (Token.digest, Token.id))


@dataclass(frozen=True)
class Caller:
    token: str
    """The token's id."""
    name: str
    role: Role
    gateway: str | None


@dataclass(frozen=True)
class Issued:
    token: Token
    secret: str


def issue(db: Database, name: str, role: Role, gateway: str | None, actor: str) -> Issued:
    """A gateway's token also registers that gateway, or brings it back from retirement."""
    if (role == "gateway") != (gateway is not None):
        raise InputError("a gateway token, and no other, needs the gateway's id")
    with db.change() as session:
        if not gateway:
            people.enrol(session, name)
        elif not insert_once(session, Gateway, id=gateway, created=time.time()):
            retired = update(Gateway).where(Gateway.id == gateway, Gateway.retired.is_not(None))
            session.execute(retired.values(retired=None, last_seen=None))  # It is not offline until it has started.
        issued = _add(session, Token(name=name, role=role, gateway=gateway, person=None if gateway else name))
        audit.record(session, actor, "token.issue", issued.token.id, name=name, role=role)
    return issued


def open_session(db: Database, caller: Caller) -> str:
    """A short-lived secret for a browser's cookie, which dies with the token that opened it."""
    with db.write() as session:
        session.execute(delete(Token).where(Token.expires < time.time()))
        own = one(session, Token, caller.token)
        expires = own.expires or time.time() + SESSION_SECONDS
        token = Token(name=own.name, role=own.role, person=own.person, parent=own.parent or own.id, expires=expires)
        return _add(session, token).secret


def close_session(db: Database, secret: str) -> None:
    with db.write() as session:
        session.execute(delete(Token).where(Token.digest == digest(secret), Token.parent.is_not(None)))


def identify(db: Database, secret: str) -> Caller:
    return _caller(db, _BY_DIGEST, digest(secret))


def confirm(db: Database, caller: Caller) -> None:
    """For a request that has waited since its caller was identified."""
    _caller(db, _BY_ID, caller.token)


def revoke(db: Database, token: str, actor: str) -> None:
    with db.write() as session:
        name = one(session, Token, token).name
        revoke_all(session, or_(Token.id == token, Token.parent == token))
        audit.record(session, actor, "token.revoke", token, name=name)


def revoke_all(session: Session, which: ColumnElement[bool]) -> None:
    session.execute(update(Token).where(which, Token.revoked.is_(None)).values(revoked=time.time()))


def listed(db: Database, limit: int, offset: int) -> Page[Token]:
    with db.read() as session:
        return page(session, select(Token).where(Token.parent.is_(None)).order_by(Token.created.desc()), limit, offset)


def digest(secret: str) -> str:
    """A secret is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _caller(db: Database, query: Select, key: str) -> Caller:
    with db.engine.connect() as connection:
        found = connection.execute(query, {"key": key, "now": time.time()}).first()
    if not found:
        raise UnknownTokenError("the token is unknown or revoked; an admin can issue a new one")
    return Caller(*found)


def _add(session: Session, token: Token) -> Issued:
    secret = f"brn_{secrets.token_urlsafe(32)}"
    token.id, token.created, token.digest, token.revoked = uuid4().hex, time.time(), digest(secret), None
    session.add(token)
    return Issued(token, secret)
