"""A backup is one zip: each table as lines of JSON, and the waveforms and bundles. It restores into either database."""

import json
import shutil
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

from sqlalchemy import JSON, Connection, MetaData, func, select

from brinell.errors import InputError
from brinell.storage import atomic_file, write_atomically
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import connect
from brinell_cloud.store.tables import Row

# Each with the table whose rows its files belong to.
_FOLDERS = {"waveforms": "recordings", "bundles": "versions"}
_SCHEMA = "schema.txt"
_ROWS_AT_ONCE = 5000
# Of earlier schemas, which are backed up as they are.
_RETIRED_TABLES = ("revision",)
# A service that has only been started has rows in these, and is still empty.
_OF_ANY_START = ("alembic_version", "site", "invitations", "attempts")


def backup(settings: Settings, path: Path) -> Counter[str]:
    """Returns the rows of each table. The store is not changed, not even to this release's schema.

    The service may keep running: the tables are read at one moment, and a file is written before its row.
    """
    db, root, reflected, saved = connect(settings, may_create=False), settings.state_dir, MetaData(), Counter[str]()
    with (
        atomic_file(path, private=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with db.read() as session:
            connection = session.connection()
            archive.writestr(
                _SCHEMA, connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
            )
            reflected.reflect(connection, only=lambda name, _: name in Row.metadata.tables or name in _RETIRED_TABLES)
            for table in reflected.sorted_tables:
                found = connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).mappings()
                with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as lines:
                    for part in found.partitions():
                        lines.write("".join(json.dumps(dict(row)) + "\n" for row in part).encode())
                        saved[table.name] += len(part)
        for folder, owner in _FOLDERS.items():
            if saved[owner] and not (root / folder).is_dir():
                raise InputError(f"the {folder} are not in {root}; set BRINELL_STATE_DIR as for the server")
        for stored in (stored for folder in _FOLDERS for stored in (root / folder).rglob("[!.]*.*")):
            try:
                source = stored.open("rb")
            except FileNotFoundError:  # Retention has just removed it.
                continue
            with source, archive.open(stored.relative_to(root).as_posix(), "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return saved


def restore(settings: Settings, path: Path) -> None:
    """Into an empty store only, and all or nothing."""
    db, reflected = connect(settings), MetaData()
    with db.read() as session:
        reflected.reflect(session.connection())
        kept = [table for name, table in reflected.tables.items() if name not in (*_OF_ANY_START, *_RETIRED_TABLES)]
        if any(session.scalar(select(func.count()).select_from(table)) for table in kept):
            raise InputError("the database is not empty; restore into a new BRINELL_STATE_DIR and database")
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            schema = archive.read(_SCHEMA).decode()
            with db.write() as session:
                reflected.drop_all(session.connection())
            db.migrate(schema)  # The backup's own schema first; later migrations then run on its rows.
            for file in map(Path, archive.namelist()):
                if file.parts[0] in _FOLDERS and ".." not in file.parts:
                    write_atomically(settings.state_dir / file, archive.read(file.as_posix()))
            with db.write() as session:
                _fill(session.connection(), archive)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a whole Brinell backup: {error}") from error
    db.migrate()


def _fill(connection: Connection, archive: zipfile.ZipFile) -> None:
    """Each table after those that it refers to."""
    reflected = MetaData()
    reflected.reflect(connection, only=lambda name, _: name != "alembic_version")
    for table in reflected.sorted_tables:
        for column in table.columns:
            column.type = JSON(none_as_null=True) if isinstance(column.type, JSON) else column.type
        connection.execute(table.delete())
        with archive.open(f"tables/{table.name}.jsonl") as lines:
            while part := [json.loads(line) for line in islice(lines, _ROWS_AT_ONCE)]:
                connection.execute(table.insert(), part)
