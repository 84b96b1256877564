"""The lock that gives each part of a run one writer."""

from pathlib import Path

from filelock import FileLock, Timeout

LOCK_FILE = "writer.lock"
LOCK_WAIT_S = 1  # readers take the lock for an instant, to see whether the writer is alive


def is_locked(lock: Path) -> bool:
    """Whether a living process holds it. One that cannot be taken, as on read-only media, counts as free."""
    if not lock.parent.is_dir():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)
