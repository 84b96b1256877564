"""Read a capture, finished or still growing. Depths are raw, and times are on one monotonic clock."""

import json
import math
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.records import Array
from probe.errors import ProbeError
from probe.store import database
from probe.store.capture_damage import (
    MANIFEST_FILE,
    TABLES,
    bridged,
    committed_counts,
    damaged_depths,
    damaged_imu,
    damaged_times,
    lost_rows,
    read_manifest,
)
from probe.store.events import DepthShifts, Event, read_mends, standing
from probe.store.locks import LOCK_FILE, is_locked
from probe.store.run import Run

INDEX_FILE = "index.sqlite"
PAGE_ROWS = 2000
NEIGHBOUR_ROWS = 4  # read on each side of a page, so that a row is judged alike wherever the page ends
MAX_FRAME_BYTES = 1 << 28  # more than the largest picture, uncompressed
SCHEMA = """
CREATE TABLE IF NOT EXISTS frames (time_s REAL, segment INTEGER, start INTEGER, length INTEGER, crc32 INTEGER);
CREATE TABLE IF NOT EXISTS depths (time_s REAL, depth_m REAL, motor_m REAL);
CREATE TABLE IF NOT EXISTS imu (time_s REAL, gx REAL, gy REAL, gz REAL, ax REAL, ay REAL, az REAL);
CREATE TABLE IF NOT EXISTS events (time_s REAL, kind TEXT, depth_m REAL, data TEXT);
"""


def segment_name(segment: int) -> str:
    return f"frames-{segment:04d}.mjpeg"


class StoredFrame(NamedTuple):
    """Where a frame's bytes are. Numbers start at 1."""

    number: int
    time_s: float
    segment: int
    start: int
    length: int
    crc32: int


class Capture:
    """The paged readers take how many rows the caller has had already, and give the next ones."""

    def __init__(self, run: Run) -> None:
        self.folder = run.capture_dir

    @property
    def closed(self) -> bool:
        return (self.folder / MANIFEST_FILE).exists()

    @property
    def growing(self) -> bool:
        """Whether a living writer holds the capture. Ask before reading, so as to miss no last rows."""
        return not self.closed and is_locked(self.folder / LOCK_FILE)

    @property
    def video(self) -> Path | None:
        """An imported video, kept as it was."""
        return next(self.folder.glob("video.*"), None)

    @property
    def wall_image(self) -> Path | None:
        """An imported image that was already unwrapped."""
        return next(self.folder.glob("wall.*"), None)

    def frames(self, after: int = 0, limit: int = PAGE_ROWS) -> list[StoredFrame]:
        times = self._sound_page("frames", ["time_s"], after, limit, lambda rows: damaged_times(rows[:, 0]))
        places = self._page("rowid, segment, start, length, crc32 FROM frames", after, len(times))
        return [
            StoredFrame(number, time_s, *place)
            for (number, *place), time_s in zip(places, times[:, 0].tolist(), strict=True)
        ]

    def all_frames(self) -> Iterator[StoredFrame]:
        after = 0
        while page := self.frames(after):
            yield from page
            after = page[-1].number

    def jpeg(self, frame: StoredFrame) -> bytes | None:
        """The camera's own bytes, or None if the disk has lost or changed them."""
        try:
            with (self.folder / segment_name(frame.segment)).open("rb") as file:
                file.seek(frame.start)
                jpeg = file.read(min(max(frame.length, 0), MAX_FRAME_BYTES))
        except (OSError, TypeError, ValueError):  # the last two come from a damaged row
            return None
        return jpeg if zlib.crc32(jpeg) == frame.crc32 else None

    def depths(self, after: int = 0, limit: int = PAGE_ROWS) -> Array:
        """Rows of time_s, depth_m, motor_m (NaN with no lift), moved by any zero that was corrected since."""
        rows = self._sound_page("depths", ["time_s", "depth_m", "motor_m"], after, limit, damaged_depths)
        if steps := self.depth_shifts().of_rows():
            from_s, shift_m = np.array([[-math.inf, 0.0], *steps]).T
            rows[:, 1] += shift_m[np.searchsorted(from_s, rows[:, 0], side="right") - 1]
        return rows

    def imu(self, after: int = 0, limit: int = PAGE_ROWS) -> Array:
        """Rows of time_s, gyro (rad/s) and specific force (m/s²), in the camera frame."""
        return self._sound_page("imu", ["time_s", "gx", "gy", "gz", "ax", "ay", "az"], after, limit, damaged_imu)

    def events(self, *kinds: str) -> list[Event]:
        """As they stand after the crew's corrections."""
        events = standing(self.recorded_events(), read_mends(self.folder.parent), self.depth_shifts())
        return [event for event in events if not kinds or event.kind in kinds]

    def recorded_events(self) -> list[Event]:
        rows = self._page("* FROM events", 0, -1)
        try:
            return [Event(time_s, kind, depth_m, json.loads(data)) for time_s, kind, depth_m, data in rows]
        except (ValueError, TypeError) as error:
            raise ProbeError(f"the events in {self.folder} are damaged. Restore the run from a copy.") from error

    def depth_shifts(self) -> DepthShifts:
        mends = read_mends(self.folder.parent)
        if not (mends or self._query("SELECT 1 FROM events WHERE kind = 'wheel-slip' LIMIT 1")):
            return DepthShifts([], {})
        first = self._page("time_s FROM depths", 0, 1)
        return DepthShifts(self.recorded_events(), mends, first[0][0] if first else math.inf)

    def counts(self) -> dict[str, int]:
        # Rows are never deleted, so the last row's number is the count.
        return {table: self._last(table, "rowid") or 0 for table in TABLES}

    def known_damage(self) -> list[str]:
        """What is known to be lost, without reading every file as `probe check` does."""
        committed = {} if self.closed else committed_counts(self.folder)  # before the rows, which may be growing
        lost = lost_rows(committed, self.counts()) if committed else []
        return [*read_manifest(self.folder)["damage"], *lost]

    @property
    def last_time_s(self) -> float | None:
        times = (self._last(table, "time_s") for table in TABLES)
        return max((time_s for time_s in times if time_s is not None), default=None)

    def _last(self, table: str, column: str) -> Any:
        rows = self._query(f"SELECT {column} FROM {table} ORDER BY rowid DESC LIMIT 1")
        return rows[0][0] if rows else None

    def _sound_page(
        self, table: str, columns: list[str], after: int, limit: int, damaged: Callable[[Array], Array]
    ) -> Array:
        lead = min(after, NEIGHBOUR_ROWS)
        selection = ", ".join(f"CAST({column} AS REAL)" for column in columns)
        wider = limit if limit < 0 else lead + limit + NEIGHBOUR_ROWS
        rows = np.array(self._page(f"{selection} FROM {table}", after - lead, wider), float).reshape(-1, len(columns))
        return bridged(rows, damaged(rows))[lead : None if limit < 0 else lead + limit]

    def _page(self, selection: str, after: int, limit: int) -> list[Any]:
        return self._query(f"SELECT {selection} WHERE rowid > ? ORDER BY rowid LIMIT ?", after, limit)

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        index, closed = self.folder / INDEX_FILE, self.closed
        if not closed and not index.exists():  # cut off before its first write
            return []
        return database.query(index, sql, parameters, sealed=closed)
