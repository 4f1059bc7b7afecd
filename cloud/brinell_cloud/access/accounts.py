"""Accounts with passwords, and the links by which a password is first set or set anew."""

import secrets
import time
from dataclasses import dataclass
from urllib.parse import quote

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.fields import DAY
from brinell_cloud.access import audit, passwords, people, tokens
from brinell_cloud.errors import ConflictError, NotFoundError, UnknownTokenError
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import PERSON_ROLES, Alarm, Invitation, Person, PersonRole, Token

LINK_DAYS = 3
_WRONG = "the name or the password is wrong"


@dataclass(frozen=True)
class Link:
    secret: str
    name: str | None
    """None for the first admin, who chooses one."""

    def at(self, address: str) -> str:
        """The secret rides in the fragment, which reaches no proxy and no log."""
        query = f"?name={quote(self.name, safe='')}" if self.name else ""
        return f"{address.rstrip('/')}/welcome{query}#{self.secret}"


def link_for_the_first_admin(db: Database) -> Link | None:
    """None if there is an admin."""
    with db.read() as session:
        if people.has_an_admin(session):
            return None
    with db.change() as session:
        return _link(session, None, None)


def invite(db: Database, name: str, role: PersonRole, actor: str, *, may_exist: bool = False) -> Link:
    """Someone who has only had tokens keeps their name, and what they did."""
    with db.change() as session:
        if (person := people.named(session, name)) and person.password and not may_exist:
            raise ConflictError(f"{person.name} has an account already; give them a reset link")
        person = person or _enrolled(session, name)
        _give_role(session, person, role)
        audit.record(session, actor, "person.invite", person.name, role=role)
        return _link(session, person.name, actor)


def reset(db: Database, name: str, actor: str) -> Link:
    """The old password holds until the link is used."""
    with db.change() as session:
        person = _with_an_account(session, name)
        audit.record(session, actor, "person.reset", person.name)
        return _link(session, person.name, actor)


def accept(db: Database, secret: str, name: str | None, password: str) -> tokens.Issued:
    """Set the password, and sign in. A link works once."""
    with db.read() as session:  # Hashing is costly, and not for anyone who asks.
        _invitation(session, secret)
    stored = passwords.hashed(password)
    with db.change() as session:
        invitation = _invitation(session, secret)
        if invitation.person:
            person = one(session, Person, invitation.person)
        elif name:
            person = people.named(session, name) or _enrolled(session, name)
            person.role = "admin"
        else:
            raise InputError("name: it must be given")
        session.execute(delete(Invitation).where(Invitation.person == invitation.person))
        return _set_password(session, person, stored)


def sign_in(db: Database, name: str, password: str, address: str) -> tokens.Issued:
    checked = _checked(db, name, password, address)
    with db.change() as session:
        return _signed_in(session, _still(session, checked))


def change_password(db: Database, name: str, old: str, new: str, address: str) -> tokens.Issued:
    try:
        checked = _checked(db, name, old, address)
    except UnknownTokenError:
        raise InputError("old: it is not your present password") from None
    stored = passwords.hashed(new)
    with db.change() as session:
        session.execute(delete(Invitation).filter_by(person=checked.name))
        return _set_password(session, _still(session, checked), stored)


def change_role(db: Database, name: str, role: PersonRole, actor: str) -> Person:
    with db.change() as session:
        person = _with_an_account(session, name)
        if person.role != role:
            audit.record(session, actor, "person.change", person.name, role=role, before={"role": person.role})
            _give_role(session, person, role)
            people.require_an_admin(session)
    return person


def remove(db: Database, name: str, actor: str) -> None:
    """Their password, links, sessions and tokens end, and their open alarms want a new owner."""
    with db.change() as session:
        person = one(session, Person, name)
        person.role = person.password = None
        tokens.revoke_all(session, Token.person == name)
        session.execute(delete(Invitation).where((Invitation.person == name) | (Invitation.created_by == name)))
        session.execute(update(Alarm).filter_by(owner=name, closed=None).values(owner=None))
        people.require_an_admin(session)
        audit.record(session, actor, "person.remove", name)


def _enrolled(session: Session, name: str) -> Person:
    people.enrol(session, name)
    return one(session, Person, name)


def _with_an_account(session: Session, name: str) -> Person:
    if not (person := people.named(session, name)) or not person.role:
        raise NotFoundError(f"{name} has no account; invite them")
    return person


def _give_role(session: Session, person: Person, role: PersonRole) -> None:
    """When it is lowered, nothing that they hold may keep the higher one."""
    own = update(Token).where(Token.person == person.name).values(role=role)
    if person.role and PERSON_ROLES.index(role) < PERSON_ROLES.index(person.role):
        session.execute(own.where(Token.role.in_(PERSON_ROLES[PERSON_ROLES.index(role) :])))
        session.execute(delete(Invitation).filter_by(created_by=person.name))
    session.execute(own.where(*tokens.BY_PASSWORD))
    person.role = role


def _link(session: Session, name: str | None, actor: str | None) -> Link:
    """It takes the place of the person's earlier one."""
    secret, now = secrets.token_urlsafe(32), time.time()
    session.execute(delete(Invitation).where(Invitation.expires < now))
    if name:
        session.execute(delete(Invitation).filter_by(person=name))
    session.add(Invitation(digest=tokens.digest(secret), person=name, created_by=actor, expires=now + LINK_DAYS * DAY))
    return Link(secret, name)


def _invitation(session: Session, secret: str) -> Invitation:
    found = session.get(Invitation, tokens.digest(secret))
    if not found or found.expires < time.time() or (not found.person and people.has_an_admin(session)):
        raise NotFoundError(
            "this link has been used, has expired or is incomplete; sign in, or ask an admin for another"
        )
    return found


def _checked(db: Database, name: str, password: str, address: str) -> Person:
    passwords.count_attempt(db, name, address)
    with db.read() as session:
        person = people.named(session, name)
    if passwords.matches(person.password if person else None, password) and person:
        return person
    if person and person.password:
        with db.write() as session:
            audit.record(session, person.name, "session.wrong_password", person.name, address=address)
    raise UnknownTokenError(_WRONG)


def _still(session: Session, checked: Person) -> Person:
    """Their access may have ended while the password was being checked."""
    if (person := one(session, Person, checked.name)).password != checked.password:
        raise UnknownTokenError(_WRONG)
    return person


def _set_password(session: Session, person: Person, stored: str) -> tokens.Issued:
    """Whoever signed in with the old one is signed out."""
    person.password = stored
    session.execute(delete(Token).where(Token.person == person.name, *tokens.BY_PASSWORD))
    audit.record(session, person.name, "person.set_password", person.name)
    return _signed_in(session, person)


def _signed_in(session: Session, person: Person) -> tokens.Issued:
    passwords.forget_attempts(session, person.name)
    return tokens.begin_session(session, Token(name=person.name, role=person.role, person=person.name))
