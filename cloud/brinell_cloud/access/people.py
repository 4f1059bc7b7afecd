"""People. One is made with the first token or invitation in their name, and stays for as long as what they did."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell_cloud.errors import ConflictError
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, page
from brinell_cloud.store.tables import Person, Token

_LASTING = Token.revoked.is_(None), Token.expires.is_(None)


def enrol(session: Session, name: str) -> None:
    insert_once(session, Person, name=name, created=time.time())


def listed(db: Database, limit: int, offset: int) -> Page[Person]:
    with db.read() as session:
        return page(session, select(Person).order_by(Person.name), limit, offset)


def named(session: Session, name: str) -> Person | None:
    """In any case, as a phone's keyboard changes it. One with an account comes first."""
    alike = [person for person in session.scalars(select(Person)) if person.name.casefold() == name.casefold()]
    return max(alike, key=lambda person: (bool(person.role), person.name == name), default=None)


def with_access(session: Session) -> list[str]:
    """The names of those who have an account or a token."""
    has_access = Person.role.is_not(None) | Person.name.in_(select(Token.person).where(*_LASTING))
    return list(session.scalars(select(Person.name).where(has_access).order_by(Person.name)))


def has_an_admin(session: Session) -> bool:
    """One who can sign in now."""
    by_token = select(Token.id).where(Token.role == "admin", *_LASTING)
    by_password = select(Person.name).where(Person.role == "admin", Person.password.is_not(None))
    return bool(session.scalar(by_token.limit(1)) or session.scalar(by_password.limit(1)))


def require_an_admin(session: Session) -> None:
    """After a change, which this takes back."""
    if not has_an_admin(session):
        raise ConflictError("that would leave no admin who can sign in; first invite another, or issue another token")
