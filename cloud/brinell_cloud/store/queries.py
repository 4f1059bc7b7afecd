"""Queries that every table needs."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, func, inspect
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption

from brinell_cloud.errors import NotFoundError
from brinell_cloud.store.tables import Row


class Page[Item]:
    def __init__(self, items: Sequence[Item], total: int) -> None:
        self.items, self.total = items, total


def one[Kept: Row](session: Session, table: type[Kept], *key: object, options: Sequence[ORMOption] = ()) -> Kept:
    if not (row := session.get(table, key, options=options)):
        raise NotFoundError(f"there is no {table.__name__.lower()} {' '.join(map(str, key))}")
    return row


def count(session: Session, query: Select) -> int:
    rows = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    return session.execute(rows).scalar_one()


def page(session: Session, query: Select, limit: int, offset: int) -> Page:
    return Page(session.scalars(query.limit(limit).offset(offset)).all(), count(session, query))


def matching(table: type[Row], **wanted: object) -> list[ColumnElement[bool]]:
    """Conditions for the filters that were given."""
    return [getattr(table, name) == value for name, value in wanted.items() if value is not None]


def is_set(column: Any, wanted: bool | None) -> list[ColumnElement[bool]]:
    """The condition that a column is not null, or that it is; none if that is left open."""
    return [] if wanted is None else [column.is_not(None) if wanted else column.is_(None)]


def insert_missing(session: Session, table: type[Row]) -> Any:
    """An INSERT that leaves a row alone if it is there already."""
    return (
        (sqlite if session.get_bind().dialect.name == "sqlite" else postgresql).insert(table).on_conflict_do_nothing()
    )


def insert_once(session: Session, table: type[Row], /, **values: Any) -> bool:
    """Whether the row is new."""
    insert = insert_missing(session, table).values(values).returning(*inspect(table).primary_key)
    return session.execute(insert).first() is not None
