"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Select, create_engine, event, func, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell_cloud.settings import Settings

# Set in a session's `info` by whatever changes a gateway's orders.
NEW_ORDERS = "new orders"
# PostgreSQL's advisory locks. SQLite has one writer at a time anyway.
_MIGRATION_LOCK, _PLANT_LOCK = 0xB121, 0xB122
_ALONE, _TOGETHER = (
    select(func.pg_advisory_xact_lock(_PLANT_LOCK)),
    select(func.pg_advisory_xact_lock_shared(_PLANT_LOCK)),
)
# Compiling a trend's query takes longer than running it.
_POSTGRES_READ = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off"
# In the state folder. It keeps a command that lacks the database's address from starting a second store there.
_EXTERNAL_MARKER = "uses-database-url"
log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self.on_new_orders: Callable[[], None] = lambda: None
        """Called once they are committed."""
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
    def read(self) -> Iterator[Session]:
        """All reads inside see one moment. Rows stay readable afterwards, as far as they were loaded."""
        with self.engine.connect() as connection, Session(connection) as session:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else _POSTGRES_READ)
            yield session

    def write(self) -> AbstractContextManager[Session]:
        """For what has no bearing on gateways."""
        return self._transaction(None)

    def report(self) -> AbstractContextManager[Session]:
        """For what one gateway sends. It runs beside those of the others, but beside no `change`."""
        return self._transaction(_TOGETHER)

    def change(self) -> AbstractContextManager[Session]:
        """For what people do to the plant, its alarms and its models. It runs alone."""
        return self._transaction(_ALONE)

    def migrate(self, target: str = "head") -> None:
        """All or nothing."""
        with self._writing, self.engine.connect() as connection:
            if self.is_sqlite:  # It can change a table only by building it anew, which no foreign key would allow.
                connection.detach()
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            self._begin(connection, select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            try:
                command.upgrade(alembic_config(connection), target)
            except CommandError as error:
                raise InputError(f"the data was written by a newer Brinell; upgrade this one ({error})") from error
            connection.commit()

    @contextmanager
    def _transaction(self, lock: Select | None) -> Iterator[Session]:
        with self._writing, self.engine.begin() as connection, Session(connection) as session:
            self._begin(connection, lock)
            yield session
            session.flush()
        if session.info.get(NEW_ORDERS):
            self.on_new_orders()

    def _begin(self, connection: Connection, lock: Select | None) -> None:
        if self.is_sqlite:  # Taking the lock at the first write instead could fail without waiting.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        elif lock is not None:
            connection.execute(lock)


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


def _set_up_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # `read` and `write` say when a transaction begins.
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 8000")
    connection.execute("PRAGMA foreign_keys = ON")
