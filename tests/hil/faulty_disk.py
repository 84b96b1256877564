"""A disk under the capture that fails, stalls or loses power on cue."""

import errno
import os
import shutil
import sqlite3
import threading
from io import FileIO
from pathlib import Path

from probe.store import capture_writer, database


class FaultyDisk:
    """Counts every write and sync of frames, index and manifest. The `fail_from`th, and `failures` in all, fail."""

    def __init__(self, monkeypatch):
        self.writes = 0
        self.fail_from, self.failures = None, 0
        self.flowing = threading.Event()
        self.flowing.set()
        self._synced_bytes = {}
        self._busy = threading.RLock()
        disk, real_fsync, real_open = self, os.fsync, database.open_for_writing

        class Frames(FileIO):
            def write(self, data):
                if disk.fails():
                    raise OSError(errno.ENOSPC, "No space left on device")
                return super().write(data[: max(len(data) * 2 // 3, 2000)])  # short writes, so a failure tears

        class Index:
            def __init__(self, connection):
                self._connection = connection

            def __getattr__(self, name):
                return getattr(self._connection, name)

            def __enter__(self):
                disk._busy.acquire()

            def __exit__(self, error_type, *_):
                try:
                    if error_type is None and not disk.fails():
                        return self._connection.commit()
                    self._connection.rollback()
                    raise sqlite3.OperationalError("disk I/O error")
                finally:
                    disk._busy.release()

        def fsync(descriptor):
            path = Path(f"/proc/self/fd/{descriptor}").readlink()
            if "capture" in path.parts:
                disk.flowing.wait()
                if disk.fails():
                    raise OSError(errno.EIO, "Input/output error")
                disk._synced_bytes[path] = os.fstat(descriptor).st_size
            real_fsync(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        monkeypatch.setattr(capture_writer, "FileIO", Frames)
        monkeypatch.setattr(database, "open_for_writing", lambda *a, **k: Index(real_open(*a, **k)))

    def fails(self):
        self.writes += 1
        return self.fail_from is not None and 0 <= self.writes - 1 - self.fail_from < self.failures

    def cut_power(self, run_path, copy_path, rng):
        """Make what a reboot would find: synced bytes, then rubbish, and a commit that was only half written."""
        with self._busy:
            synced_bytes = dict(self._synced_bytes)
            shutil.copytree(run_path, copy_path, ignore=shutil.ignore_patterns("*-shm"))
        for segment in (copy_path / "capture").glob("frames-*"):
            os.truncate(segment, synced_bytes.get(run_path.resolve() / "capture" / segment.name, 0))
        for torn in (*(copy_path / "capture").glob("frames-*"), *(copy_path / "capture").glob("*-wal")):
            with torn.open("ab") as file:
                file.write(rng.bytes(rng.integers(1, 9000)))
