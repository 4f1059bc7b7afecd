"""Passwords: how they are kept, and how many guesses anyone gets."""

import threading
import time
from functools import cache
from typing import Annotated
from uuid import uuid4

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import StringConstraints
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from brinell_cloud.access.tokens import digest
from brinell_cloud.errors import TooManyError
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Attempt

SHORTEST, LONGEST = 10, 200
NewPassword = Annotated[str, StringConstraints(min_length=SHORTEST, max_length=LONGEST)]
Password = Annotated[str, StringConstraints(max_length=LONGEST)]

# Wrong guesses in so many minutes: for a name from one address, for a name from anywhere, and from one address.
# The first is the lowest, so that one guesser cannot lock a person out everywhere.
WINDOW_MINUTES, MOST_FOR_BOTH, MOST_FOR_A_NAME, MOST_FOR_AN_ADDRESS = 15, 5, 20, 50
_HASHER = PasswordHasher()
# Each hash takes 64 MB.
_AT_ONCE = threading.Semaphore(2)


def hashed(password: str) -> str:
    with _AT_ONCE:
        return _HASHER.hash(password)


def matches(stored: str | None, password: str) -> bool:
    """It takes as long with no password stored, so that the time does not tell who has an account."""
    against = stored or _nobodys()
    try:
        with _AT_ONCE:
            return _HASHER.verify(against, password)
    except VerificationError:
        return False


def count_attempt(db: Database, name: str, address: str) -> None:
    """Before the password is looked at, so that guesses that come at once count too."""
    key, since = _key(name), time.time() - 60 * WINDOW_MINUTES
    with db.read() as session:  # A flood of guesses must not keep gateways waiting.
        _require_a_try_left(session, key, address, since)
    with db.change() as session:
        _require_a_try_left(session, key, address, since)
        session.execute(delete(Attempt).where(Attempt.time < since))
        session.add(Attempt(id=uuid4().hex, name=key, address=address, time=time.time()))


def _require_a_try_left(session: Session, key: str, address: str, since: float) -> None:
    either = (Attempt.name == key) | (Attempt.address == address)
    recent = session.scalars(select(Attempt).where(either, Attempt.time >= since)).all()
    for_the_name = [attempt.address for attempt in recent if attempt.name == key]
    if (
        for_the_name.count(address) >= MOST_FOR_BOTH
        or len(for_the_name) >= MOST_FOR_A_NAME
        or sum(attempt.address == address for attempt in recent) >= MOST_FOR_AN_ADDRESS
    ):
        raise TooManyError(f"there were too many wrong passwords; try again in {WINDOW_MINUTES} minutes")


def forget_attempts(session: Session, name: str) -> None:
    session.execute(delete(Attempt).filter_by(name=_key(name)))


def _key(name: str) -> str:
    """People type their password into the field for the name, so that is not kept as it is."""
    return digest(name.casefold())


@cache
def _nobodys() -> str:
    return hashed(uuid4().hex)
