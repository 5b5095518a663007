"""Opening an index, and transactions on it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from store.earth import metres
from store.errors import StoreError
from store.schema import APPLICATION_ID, MIGRATIONS, migrate

BUSY_SECONDS = 60
LARGEST_LOG = 32 << 20


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        causes = {
            sqlite3.SQLITE_NOTADB: "not an index made by indexer",
            sqlite3.SQLITE_BUSY: "another program keeps the index locked; what was stored is safe",
            sqlite3.SQLITE_FULL: "the disk is full; what was stored is safe, and the next run resumes",
            sqlite3.SQLITE_IOERR: "the disk is full or failing; what was stored is safe, and the next run resumes",
            sqlite3.SQLITE_CORRUPT: "the index is damaged",
            sqlite3.SQLITE_READONLY: "the index is read-only",
            sqlite3.SQLITE_CANTOPEN: "the index cannot be opened; check its folder and permissions",
        }
        if (cause := causes.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)) is None:
            raise
        raise StoreError(f"{path}: {cause}.") from error


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    connection = sqlite3.connect(uri, BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    connection.create_function("metres", 4, metres, deterministic=True)
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int:
    """The format's version, or 0 for an empty file."""
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    owner, version, tables = connection.execute(query).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path}: not an index made by indexer.")
    if version > len(MIGRATIONS):
        raise StoreError(f"{path}: this index was written by a newer version of indexer; upgrade to use it.")
    return int(version)


def _require(path: Path) -> None:
    if not path.is_file():
        raise StoreError(f"{path}: there is no index here. Make one with `indexer ingest`.")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of an existing index, which is never created or changed."""
    _require(path)
    # SQLite must create side files to read an index, unless it is told that nobody can be writing.
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    logged = Path(f"{path}-wal").exists()
    with (
        _explained(path),
        closing(_connect(path, "mode=ro" if logged else "mode=rw" if writable else "immutable=1")) as connection,
    ):
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        if not _version(connection, path):
            raise StoreError(f"{path}: this index is empty. Fill it with `indexer ingest`.")
        yield connection


@contextmanager
def writing(path: Path, create: bool = True) -> Iterator[sqlite3.Connection]:
    """An index in the current format."""
    if not create:
        _require(path)
    with _explained(path), closing(_connect(path, "mode=rwc")) as connection:
        version = _version(connection, path)
        connection.execute("PRAGMA synchronous = NORMAL")
        if version < len(MIGRATIONS):
            _use_log(connection)
            with transaction(connection):
                migrate(connection)
        connection.execute(f"PRAGMA journal_size_limit = {LARGEST_LOG}")
        yield connection


def _use_log(connection: sqlite3.Connection) -> None:
    """Changing the journal mode ignores the busy timeout, and two first ingests may start together."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """IMMEDIATE, because a transaction that reads first fails at once when another writer gets in."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield
