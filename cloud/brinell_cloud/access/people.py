"""People. One is made with the first token in their name, and stays for as long as what they did."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, page
from brinell_cloud.store.tables import Person


def enrol(session: Session, name: str) -> None:
    insert_once(session, Person, name=name, created=time.time())


def listed(db: Database, limit: int, offset: int) -> Page[Person]:
    with db.read() as session:
        return page(session, select(Person).order_by(Person.name), limit, offset)
