"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Select, Table, create_engine, event, func, inspect, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError

from brinell.errors import InputError
from brinell_cloud.errors import NotFoundError
from brinell_cloud.settings import Settings
from brinell_cloud.store import tables

Row = dict[str, Any]
_MIGRATION_LOCK = 0xB121
# In the state folder. It keeps a command that lacks the database's address from starting a second store there.
_EXTERNAL_MARKER = "uses-database-url"
log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        # Writers in one process queue here; SQLite's own waiting is a sleep and a retry.
        self._writing: AbstractContextManager = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)
            event.listen(self.engine, "connect", _set_up_sqlite)
        else:
            self.engine = create_engine(
                address.set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 5},
                pool_size=8,
                max_overflow=8,
                pool_pre_ping=True,
                hide_parameters=True,
            )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """All reads inside see one moment."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writing, self.engine.begin() as connection:
            if self.is_sqlite:  # Taking the lock at the first write instead could fail without waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def migrate(self, target: str = "head") -> None:
        with self.write() as connection:
            if not self.is_sqlite:  # Several processes may start at once.
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            try:
                command.upgrade(alembic_config(connection), target)
            except CommandError as error:
                raise InputError(f"the data was written by a newer Brinell; upgrade this one ({error})") from error


def connect(settings: Settings, *, may_create: bool = True) -> Database:
    """Without ``may_create``, the store must be there already, and nothing is made."""
    url, embedded = settings.database_url, settings.state_dir.absolute() / "brinell.db"
    marker = embedded.with_name(_EXTERNAL_MARKER)
    if not url and marker.exists():
        raise InputError(
            f"the records of {settings.state_dir} are in a database of their own; set BRINELL_DATABASE_URL as for the "
            f"server, or remove {marker} to use SQLite instead"
        )
    no_store = (
        f"there is no store in {settings.state_dir}; set BRINELL_STATE_DIR and BRINELL_DATABASE_URL as for the server"
    )
    if not may_create and not (settings.state_dir if url else embedded).exists():
        raise InputError(no_store)
    settings.state_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        db = Database(url.get_secret_value() if url else f"sqlite:///{embedded}")
        is_new = not inspect(db.engine).has_table("alembic_version")
    except (ArgumentError, ValueError) as error:
        raise InputError("BRINELL_DATABASE_URL must look like postgresql://user:password@host/name") from error
    except DatabaseError as error:
        raise InputError(f"cannot open the database: {str(error.orig).splitlines()[0]}") from error
    if is_new and not may_create:
        raise InputError(no_store)
    if is_new:
        log.warning("Starting a new, empty store in %s.", f"database {db.engine.url.database}" if url else embedded)
    if url and may_create and not marker.exists():
        marker.touch()
    return db


def open_database(settings: Settings, *, may_create: bool = True) -> Database:
    db = connect(settings, may_create=may_create)
    db.migrate()
    return db


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "brinell_cloud.store:migrations")
    return config


def rows(connection: Connection, query: Any) -> list[Row]:
    result = connection.execute(query)
    keys = list(result.keys())
    return [dict(zip(keys, row, strict=True)) for row in result.all()]


def one(connection: Connection, table: Table, what: str, *, lock: bool = False, **key: Any) -> Row:
    query = select(table).filter_by(**key)
    if not (found := rows(connection, query.with_for_update() if lock else query)):
        raise NotFoundError(f"there is no {what} {' '.join(map(str, key.values()))}")
    return found[0]


def page(connection: Connection, query: Select, limit: int, offset: int) -> Row:
    total = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    return {"items": rows(connection, query.limit(limit).offset(offset)), "total": total}


def matching(table: Table, **wanted: Any) -> list[Any]:
    """Conditions for the filters that were given."""
    return [table.c[name] == value for name, value in wanted.items() if value is not None]


def insert_missing(connection: Connection, table: Table) -> Any:
    """An INSERT that leaves a row alone if it is there already."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table).on_conflict_do_nothing()


def insert_once(connection: Connection, table: Table, **values: Any) -> bool:
    """Whether the row is new."""
    return (
        connection.execute(insert_missing(connection, table).values(values).returning(*table.primary_key)).first()
        is not None
    )


def next_revision(connection: Connection) -> None:
    """The row stays locked until the commit, so transactions that start with this run one after another."""
    connection.execute(tables.revision.update().values(value=tables.revision.c.value + 1))


def _set_up_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # `read` and `write` say when a transaction begins.
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 8000")
