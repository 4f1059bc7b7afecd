"""Tokens. Only a digest is stored; a secret is shown once, when it is made."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, or_, select

from brinell.errors import InputError
from brinell_cloud.access import audit
from brinell_cloud.errors import UnknownTokenError
from brinell_cloud.store.database import Database, Row, insert_once, one, page, rows
from brinell_cloud.store.tables import gateways, tokens

Role = Literal["viewer", "operator", "admin", "gateway"]
SESSION_SECONDS = 12 * 3600
_SHOWN = [column for column in tokens.c if column.name not in ("digest", "parent", "expires")]


@dataclass(frozen=True)
class Caller:
    token: str
    """The token's id."""
    name: str
    role: Role
    gateway: str | None


def issue(db: Database, name: str, role: Role, gateway: str | None, actor: str) -> Row:
    """A gateway's token also registers that gateway. The answer holds the secret, as `token`."""
    if (role == "gateway") != (gateway is not None):
        raise InputError("a gateway token, and no other, needs the gateway's id")
    with db.write() as connection:
        if gateway:
            insert_once(connection, gateways, id=gateway, created=time.time())
        made = _insert(connection, name=name, role=role, gateway=gateway)
        audit.record(connection, actor, "token.issue", made["id"], name=name, role=role)
    return made


def open_session(db: Database, caller: Caller) -> str:
    """A short-lived secret for a browser's cookie, which dies with the token that opened it."""
    with db.write() as connection:
        connection.execute(tokens.delete().where(tokens.c.expires < time.time()))
        own = one(connection, tokens, "token", id=caller.token)
        expires = own["expires"] or time.time() + SESSION_SECONDS
        return _insert(
            connection, name=caller.name, role=caller.role, parent=own["parent"] or own["id"], expires=expires
        )["token"]


def close_session(db: Database, secret: str) -> None:
    with db.write() as connection:
        connection.execute(tokens.delete().where(tokens.c.digest == digest(secret), tokens.c.parent.is_not(None)))


def identify(db: Database, secret: str) -> Caller:
    return _live(db, tokens.c.digest == digest(secret))


def confirm(db: Database, caller: Caller) -> None:
    """For a request that has waited since its caller was identified."""
    _live(db, tokens.c.id == caller.token)


def _live(db: Database, which: ColumnElement[bool]) -> Caller:
    live = tokens.c.revoked.is_(None), or_(tokens.c.expires.is_(None), tokens.c.expires > time.time())
    with db.read() as connection:
        found = rows(connection, select(tokens).where(which, *live))
    if not found:
        raise UnknownTokenError("the token is unknown or revoked; an admin can issue a new one")
    return Caller(found[0]["id"], found[0]["name"], found[0]["role"], found[0]["gateway"])


def revoke(db: Database, token: str, actor: str) -> None:
    with db.write() as connection:
        name = one(connection, tokens, "token", id=token)["name"]
        affected = or_(tokens.c.id == token, tokens.c.parent == token)
        connection.execute(tokens.update().where(affected, tokens.c.revoked.is_(None)).values(revoked=time.time()))
        audit.record(connection, actor, "token.revoke", token, name=name)


def listed(db: Database, limit: int, offset: int) -> Row:
    with db.read() as connection:
        return page(
            connection,
            select(*_SHOWN).where(tokens.c.parent.is_(None)).order_by(tokens.c.created.desc()),
            limit,
            offset,
        )


def digest(secret: str) -> str:
    """A secret is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _insert(connection: Connection, **values: object) -> Row:
    secret, row = f"brn_{secrets.token_urlsafe(32)}", {"id": uuid4().hex, "created": time.time(), **values}
    connection.execute(tokens.insert().values(row | {"digest": digest(secret)}))
    return row | {"token": secret}
