"""SQLite as the store uses it: one writer in WAL mode, and readers that never stay connected."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from probe.errors import InputError, ProbeError

BUSY_TIMEOUT_S = 30
CHECK_THE_RUN = "Run `probe check` on the run."


def open_for_writing(path: Path, schema: str, *, durable: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, check_same_thread=False)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    connection.executescript(f"BEGIN; {schema} COMMIT;")
    return connection


def seal(connection: sqlite3.Connection) -> None:
    """Fold the WAL into the database and close it, so that the one file holds everything."""
    with closing(connection):
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise ProbeError("another program is holding the run's database open. Close it and try again.")


def has_wal(path: Path) -> bool:
    """Whether the file alone may lack committed rows."""
    try:
        return path.with_name(f"{path.name}-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


@contextmanager
def reading(path: Path, *, sealed: bool, remedy: str = CHECK_THE_RUN) -> Iterator[sqlite3.Connection]:
    """A sealed database is read without locks, so it opens on read-only media. So does one that left no WAL."""
    if not sealed and path.exists() and not os.access(path.parent, os.W_OK):
        sealed = not has_wal(path)
        if not sealed and not path.with_name(f"{path.name}-shm").exists():
            raise InputError(f"{path} was not closed, and its folder is read-only. Copy the run to a writable disk.")
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if sealed else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise ProbeError(f"cannot read {path}: {error}. {remedy}") from error


def query(path: Path, sql: str, parameters: Sequence[object] = (), *, sealed: bool) -> list[Any]:
    """Connect for one query only: a long read would let the writer's WAL grow without bound."""
    with reading(path, sealed=sealed) as connection:
        return connection.execute(sql, parameters).fetchall()
