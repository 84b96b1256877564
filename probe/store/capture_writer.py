"""Append to a capture. Everything added before a `flush` survives a power cut."""

import hashlib
import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from io import FileIO
from pathlib import Path

from filelock import FileLock, Timeout

from probe.errors import InputError, ProbeError
from probe.store import database
from probe.store.capture import INDEX_FILE, SCHEMA, Capture, segment_name
from probe.store.capture_damage import COUNTS, COUNTS_FILE, MANIFEST_FILE, REOPENED_FILE, TABLES, read_manifest
from probe.store.check import changed_files, damaged_frames
from probe.store.events import Event
from probe.store.files import replacing, sha256, sync, write_text
from probe.store.locks import LOCK_FILE, LOCK_WAIT_S
from probe.store.run import Run

SEGMENT_BYTES = 1_000_000_000  # FAT32 stops at 4 GB


class Segment:
    """A file of JPEG frames end to end, hashed as it grows so that closing a long run is quick."""

    def __init__(self, folder: Path) -> None:
        self.number = 1 + max((int(path.stem[-4:]) for path in folder.glob("frames-*.mjpeg")), default=-1)
        self.name = segment_name(self.number)
        self.size = 0
        self.digest = hashlib.sha256()
        self.file = FileIO(folder / self.name, "x")
        sync(folder)

    def append(self, jpeg: bytes) -> int:
        start, rest = self.size, memoryview(jpeg)
        while rest:
            written = self.file.write(rest)
            self.digest.update(rest[:written])
            self.size += written
            rest = rest[written:]
        return start


class CaptureWriter:
    """For one thread at a time. Opening a capture that has rows resumes it, in a new segment.

    Every failure to write is an OSError. After one, `flush` may be tried again: no row is dropped.
    """

    def __init__(self, run: Run) -> None:
        self._capture = Capture(run)
        self._folder = run.capture_dir
        self._lock = FileLock(self._folder / LOCK_FILE, timeout=LOCK_WAIT_S, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise InputError(f"another process is recording {run.path}. Stop it first.") from error
        self._pending: dict[str, list[Sequence[object]]] = {table: [] for table in TABLES}
        self._segments: list[Segment] = []
        try:
            self._index = self._open_index()
            self._counts = self._capture.counts()
        except (sqlite3.Error, OSError, ProbeError) as error:
            self._lock.release()
            raise OSError(f"cannot write the capture's index: {error}") from error

    def _open_index(self) -> sqlite3.Connection:
        index = self._folder / INDEX_FILE
        if index.exists():
            self._remember_damage()
        else:
            with replacing(index) as temporary:  # a reader must never meet it without its tables
                database.seal(database.open_for_writing(temporary, SCHEMA, durable=True))
        (self._folder / MANIFEST_FILE).unlink(missing_ok=True)
        sync(self._folder)
        return database.open_for_writing(index, SCHEMA, durable=True)

    def _remember_damage(self) -> None:
        """Earlier files keep their hashes. The index is about to change, so its own is checked for the last time."""
        hashes = read_manifest(self._folder)["sha256"]
        damage = self._capture.known_damage()
        if INDEX_FILE in hashes:
            damage += changed_files(self._folder, {INDEX_FILE: hashes.pop(INDEX_FILE)})
        write_text(self._folder / REOPENED_FILE, json.dumps({"sha256": hashes, "damage": damage}, indent=1))
        (self._folder / COUNTS_FILE).unlink(missing_ok=True)

    def __enter__(self) -> "CaptureWriter":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            self.abandon()

    def add_frame(self, time_s: float, jpeg: bytes) -> None:
        if not self._segments or self._segments[-1].size + len(jpeg) > SEGMENT_BYTES:
            self._sync_frames()
            self._segments.append(Segment(self._folder))
        segment = self._segments[-1]
        start = segment.append(jpeg)
        self._pending["frames"].append((time_s, segment.number, start, len(jpeg), zlib.crc32(jpeg)))

    def add_depth(self, time_s: float, depth_m: float, motor_m: float | None = None) -> None:
        self._pending["depths"].append((time_s, depth_m, motor_m))

    def add_imu(self, time_s: float, gyro_rad_s: Sequence[float], accel_m_s2: Sequence[float]) -> None:
        self._pending["imu"].append((time_s, *map(float, gyro_rad_s), *map(float, accel_m_s2)))

    def add_event(self, event: Event) -> None:
        self._pending["events"].append((event.time_s, event.kind, event.depth_m, json.dumps(event.data)))

    def keep_file(self, source: Path, stem: str, number: int = 1) -> str:
        """Keep one of the files of an imported `video` or `wall` as it is. Returns its name in the capture."""
        name = (stem if number == 1 else f"{stem}-{number}") + (source.suffix.lower() or ".bin")
        with replacing(self._folder / name) as temporary:
            shutil.copyfile(source, temporary)
        return name

    def flush(self) -> None:
        # Frames reach the disk before the rows that point to them, so the index never runs ahead.
        if self._pending["frames"]:
            self._sync_frames()
        try:
            with self._index:
                for table, rows in self._pending.items():
                    if rows:
                        places = ", ".join("?" * len(rows[0]))
                        self._index.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        except sqlite3.Error as error:
            raise OSError(f"cannot write the capture's index: {error}") from error
        self._counts = {table: self._counts[table] + len(self._pending[table]) for table in TABLES}
        self._pending = {table: [] for table in TABLES}
        self._note_counts()

    def close(self) -> None:
        """Finish the capture with its manifest of counts and hashes."""
        try:
            self.flush()
            earlier = read_manifest(self._folder)
            hashed = earlier["sha256"] | {segment.name: segment.digest.hexdigest() for segment in self._segments}
            files = [INDEX_FILE, *(path.name for path in self._folder.glob("frames-*.mjpeg"))]
            files += [path.name for stem in ("video", "wall") for path in self._folder.glob(f"{stem}[.-]*")]
            # A segment that a power cut left has no hash yet, and one made now would vouch for its damage.
            unhashed = {name for name in files if name.endswith(".mjpeg") and name not in hashed}
            damage = damaged_frames(self._capture, unhashed) if unhashed else []
            database.seal(self._index)
            manifest = {
                "closed": datetime.now(timezone.utc).isoformat(timespec="seconds"),
                "counts": self._counts,
                "sha256": {name: hashed.get(name) or sha256(self._folder / name) for name in sorted({*files, *hashed})},
                "damage": earlier["damage"] + damage,
            }
            write_text(self._folder / MANIFEST_FILE, json.dumps(manifest, indent=1))
            for name in (REOPENED_FILE, COUNTS_FILE):
                (self._folder / name).unlink(missing_ok=True)
        except sqlite3.Error as error:
            raise OSError(f"cannot close the capture's index: {error}") from error
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go without a manifest. What was flushed stays, as an interrupted run."""
        self._index.close()
        for segment in self._segments:
            segment.file.close()
        self._lock.release()

    def _note_counts(self) -> None:
        """So that a copy that lacks the last rows can tell. The rows are safe already, so a failure does no harm."""
        path = self._folder / COUNTS_FILE
        with suppress(OSError), path.open("r+b" if path.exists() else "wb") as file:
            file.write(COUNTS.pack(*(self._counts[table] for table in TABLES)))

    def _sync_frames(self) -> None:
        if self._segments:
            os.fsync(self._segments[-1].file.fileno())
