"""Copy a run, as to a USB stick, and prove the copy."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from probe.errors import InputError, ProbeError
from probe.store import database
from probe.store.capture import Capture
from probe.store.check import check
from probe.store.files import sha256, sync
from probe.store.locks import LOCK_FILE, is_locked
from probe.store.run import Run, require_unused

SIDE_FILES = (".lock", "-wal", "-shm")


def copy_run(run: Run, destination: Path) -> None:
    """The copy takes its name only once every file has been read back from the disk and found equal."""
    require_unused(destination)
    if Capture(run).growing:
        raise InputError(f"{run.path.name} is still being recorded. Close the run, then copy it.")
    if is_locked(run.results_dir / LOCK_FILE):
        raise InputError(f"{run.path.name} is still being processed. Wait for that to finish, then copy it.")
    files = [path for path in sorted(run.path.rglob("*")) if path.is_file() and not path.name.endswith(SIDE_FILES)]
    needed, free = sum(path.stat().st_size for path in files), shutil.disk_usage(destination.parent).free
    if needed > free:
        raise InputError(f"the run needs {needed / 1e9:.2f} GB and {free / 1e9:.2f} GB is free. Use a larger stick.")
    partial = destination.with_name(f"{destination.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        for source in files:
            _copy_file(source, partial / source.relative_to(run.path))
        problems = check(Run.open(partial)).problems
        if problems and not check(run).problems:
            raise ProbeError(f"the copy does not verify: {problems[0]}. Try another stick.")
        partial.replace(destination)
        sync(destination.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if database.has_wal(source):
        with database.reading(source, sealed=False) as live, closing(sqlite3.connect(target)) as copy:
            live.backup(copy)
        sync(target)
    else:
        shutil.copyfile(source, target)
        sync(target)
        _forget_cached(target)
        if sha256(target) != sha256(source):
            raise ProbeError(f"{source.name} read back differently from the copy. Try another stick.")
    sync(target.parent)


def _forget_cached(path: Path) -> None:
    """Make the next read come from the stick, not from memory."""
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
