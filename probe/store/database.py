"""SQLite as the store uses it: one writer in WAL mode, and readers that never stay connected."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from probe.errors import ProbeError

BUSY_TIMEOUT_S = 30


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


@contextmanager
def reading(path: Path, *, sealed: bool) -> Iterator[sqlite3.Connection]:
    """A sealed database is read without locks, so it opens on read-only media."""
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if sealed else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise ProbeError(f"cannot read {path}: {error}. Run `probe check` on the run.") from error


def query(path: Path, sql: str, parameters: Sequence[object] = (), *, sealed: bool) -> list[Any]:
    """Connect for one query only: a long read would let the writer's WAL grow without bound."""
    with reading(path, sealed=sealed) as connection:
        return connection.execute(sql, parameters).fetchall()
