"""Read a run's results, finished or still growing. Everything is at raw depth and raw angle."""

import json
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pipeline.records import (
    PATCH_PX,
    STRIP_ROWS,
    Array,
    AxialPair,
    Crack,
    Plane,
    TrackPoint,
    UnjudgedWall,
    WallGrid,
    Zone,
)
from probe.errors import InputError, ProbeError
from probe.store import database
from probe.store.files import crc32_of
from probe.store.migrations import current_notes
from probe.store.picks import crack_from_json, plane_from_json
from probe.store.relief import RELIEF_SCHEMA, StoredRelief
from probe.store.run import Run

CURRENT_FILE = "current"
DATABASE_FILE = "results.sqlite"
FINISHED_FILE = "finished"  # holds each file's CRC-32; in format 1 it is empty
# A JPEG decodes straight to a half or a quarter of its size, so the pyramid stores only every third level.
SMALL_LEVEL = 3
TINY_LEVEL = 6
MAX_LEVEL = 9
DECODE_FLAGS = (cv2.IMREAD_COLOR, cv2.IMREAD_REDUCED_COLOR_2, cv2.IMREAD_REDUCED_COLOR_4)
PATCH_ROWS = STRIP_ROWS // PATCH_PX
TRACK_DTYPE = np.dtype([(field.name, float) for field in fields(TrackPoint)])
PATCH_DTYPE = np.dtype([("row", int), ("col", int), ("probability", float), ("role", "U12")])
MIN_SEEN_SHARE = 0.5  # of a patch, or of the way round the hole, for it to count as seen
REBUILD = "Rebuild the results with `probe process`."
DAMAGED = f"the stored wall is damaged. {REBUILD}"
SCHEMA = f"""
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE strips (number INTEGER PRIMARY KEY, seen_cells BLOB, tiny BLOB, small BLOB, seen BLOB);
CREATE TABLE masks (number INTEGER PRIMARY KEY, probability BLOB, small BLOB, mask BLOB);
CREATE TABLE track ({", ".join(f"{field.name} REAL" for field in fields(TrackPoint))});
CREATE TABLE patches (row INTEGER, col INTEGER, probability REAL, role TEXT);
CREATE TABLE picks (kind TEXT, record TEXT);
{RELIEF_SCHEMA}
"""


class DamagedResultsError(ProbeError):
    """The stored results cannot be read. The capture may still be whole."""


def strip_path(folder: Path, index: int) -> Path:
    return folder / "wall" / f"{index}.jpg"


def checksums(folder: Path, *, pictures: bool = True) -> dict[str, int]:
    strips = strip_path(folder, 0).parent.glob("[!.]*.jpg") if pictures else ()
    return {path.name: crc32_of(path) for path in sorted([folder / DATABASE_FILE, *strips])}


def _stored_checksums(folder: Path) -> dict[str, int]:
    try:
        return dict(json.loads((folder / FINISHED_FILE).read_bytes() or b"{}"))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise DamagedResultsError(DAMAGED) from error


def is_damaged(folder: Path, *, pictures: bool = True) -> bool:
    """Whether results have changed since they were finished."""
    try:
        stored = _stored_checksums(folder)
        wanted = {name: checksum for name, checksum in stored.items() if pictures or name == DATABASE_FILE}
        return bool(stored) and checksums(folder, pictures=pictures) != wanted
    except (DamagedResultsError, FileNotFoundError):
        return True


def has_results(run: Run) -> bool:
    return (run.results_dir / CURRENT_FILE).exists()


def current_name(run: Run) -> str:
    """Of the folder in use."""
    return Path((run.results_dir / CURRENT_FILE).read_text("ascii", errors="replace").strip("\0\r\n ")).name


def finished_results(run: Run) -> "Results | None":
    """None if there are none that can be read. A power cut can tear results that were still growing."""
    try:
        results = Results.open(run) if has_results(run) else None
    except (ProbeError, KeyError):
        return None
    return results if results and results.finished else None


def _decode(data: bytes, flags: int) -> Array:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if image is None:
        raise DamagedResultsError(DAMAGED)
    return image


class Results:
    """Rows at pyramid level L are 2**L rows of the wall. Rows that were never stored read as zeros."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.grid = WallGrid(**self.notes["grid"])

    @classmethod
    def open(cls, run: Run) -> "Results":
        if not has_results(run):
            raise InputError(f"{run.path} has no results yet. Make them with `probe process {run.path}`.")
        folder = run.results_dir / current_name(run)
        if not (folder / DATABASE_FILE).is_file():
            raise ProbeError(f"the results of {run.path} are missing. {REBUILD}")
        return cls(folder)

    @property
    def finished(self) -> bool:
        return (self.folder / FINISHED_FILE).exists()

    def verify(self, *, pictures: bool = True) -> None:
        """Read finished results through. A changed JPEG or number would otherwise pass for a true one."""
        if is_damaged(self.folder, pictures=pictures):
            raise DamagedResultsError(DAMAGED)

    @property
    def notes(self) -> dict[str, Any]:
        """What the stages say of their work; `time_s` is how far into the capture they have got."""
        return current_notes({name: json.loads(value) for name, value in self._query("SELECT name, value FROM notes")})

    @property
    def strip_indexes(self) -> list[int]:
        return [number for (number,) in self._query("SELECT number FROM strips ORDER BY number")]

    @property
    def rows(self) -> range:
        """From the first stored strip to the last."""
        [(first, last)] = self._query("SELECT (SELECT min(number) FROM strips), (SELECT max(number) FROM strips)")
        return range(0) if first is None else range(first * STRIP_ROWS, (last + 1) * STRIP_ROWS)

    @cached_property
    def relief(self) -> StoredRelief:
        """The radius map, and the hole's shape."""
        return StoredRelief(self.grid, self._query, lambda: self.notes)

    def width_px(self, level: int) -> int:
        return max(1, round(self.grid.width_px / 2**level))

    def image(self, first_row: int, rows: int, level: int = 0) -> Array:
        """The wall in BGR."""
        if level >= TINY_LEVEL:
            shape = (-1, self.width_px(TINY_LEVEL), 3)
            return self._stack("strips", "tiny", first_row, rows, level, lambda _, tiny: _raw(tiny, shape), 3)
        if level >= SMALL_LEVEL:
            flags = DECODE_FLAGS[level - SMALL_LEVEL]
            return self._stack("strips", "small", first_row, rows, level, lambda _, jpeg: _decode(jpeg, flags), 3)
        flags = DECODE_FLAGS[level]
        return self._stack("strips", "0", first_row, rows, level, lambda number, _: self._strip(number, flags), 3)

    def crack(self, first_row: int, rows: int, level: int = 0) -> Array:
        """The classifier's pixel probabilities, 0-255. Reduced levels keep the highest of each block."""
        column, stored_level = ("mask", 0) if level < SMALL_LEVEL else ("small", SMALL_LEVEL)
        shape, block = (-1, self.width_px(stored_level)), 2 ** (level - stored_level)

        def unpack(_: int, packed: bytes) -> Array:
            return block_max(_raw(zlib.decompress(packed), shape), block)

        return self._stack("masks", column, first_row, rows, level, unpack)

    def seen(self, first_row: int, rows: int, level: int = 0) -> Array:
        if level >= SMALL_LEVEL:
            shares = self._stack("strips", "seen_cells", first_row, rows, level, self._seen_cells)
            return shares > 127
        return self._stack("strips", "seen", first_row, rows, level, self._seen_pixels).view(bool)

    def grey(self, first_row: int, rows: int) -> Array:
        return self._stack("strips", "0", first_row, rows, 0, lambda n, _: self._strip(n, cv2.IMREAD_GRAYSCALE))

    def cell_probability(self, rows: range) -> Array:
        """For each 64x64 cell of `rows`, which are whole strips; NaN where not classified."""
        return self._cells("masks", "probability", rows, np.float32, np.nan)

    def cell_seen(self, rows: range) -> Array:
        """The share of each 64x64 cell that was seen."""
        return self._cells("strips", "seen_cells", rows, np.uint8, 0) / np.float32(255)

    def patches(self) -> Array:
        """The cells over the threshold, suppressed ones included, as PATCH_DTYPE."""
        return np.array(self._query("SELECT * FROM patches ORDER BY row, col"), PATCH_DTYPE)

    def track(self) -> Array:
        """TrackPoints in time order, as a structured array."""
        with self._reading() as connection:
            return np.fromiter(connection.execute("SELECT * FROM track ORDER BY time_s"), TRACK_DTYPE)

    def cracks(self) -> list[Crack]:
        return [crack_from_json(record) for record in self._picks("Crack")]

    def planes(self) -> list[Plane]:
        return [plane_from_json(record) for record in self._picks("Plane")]

    def pairs(self) -> list[AxialPair]:
        return [AxialPair(**record) for record in self._picks("AxialPair")]

    def zones(self) -> list[Zone]:
        return [Zone(**record) for record in self._picks("Zone")]

    def unjudged(self) -> list[UnjudgedWall]:
        return [UnjudgedWall(**record) for record in self._picks("UnjudgedWall")]

    def _picks(self, kind: str) -> list[dict[str, Any]]:
        return [json.loads(record) for (record,) in self._query("SELECT record FROM picks WHERE kind = ?", kind)]

    def _strip(self, number: int, flags: int) -> Array:
        path = strip_path(self.folder, number)
        jpeg = path.read_bytes()
        if self.finished and self._checksums.get(path.name, crc32 := zlib.crc32(jpeg)) != crc32:
            raise DamagedResultsError(DAMAGED)
        return _decode(jpeg, flags)

    @cached_property
    def _checksums(self) -> dict[str, int]:
        return _stored_checksums(self.folder)

    def _seen_pixels(self, _: int, packed: bytes) -> Array:
        return np.unpackbits(_raw(zlib.decompress(packed), (STRIP_ROWS, -1)), axis=1)

    def _seen_cells(self, _: int, shares: bytes) -> Array:
        return _raw(shares, (PATCH_ROWS, -1))

    def _stack(
        self,
        table: str,
        column: str,
        first_row: int,
        rows: int,
        level: int,
        unpack: Callable[[int, bytes], Array],
        *channels: int,
    ) -> Array:
        strip_rows, width = STRIP_ROWS >> level, self.width_px(level)
        stacked = np.zeros((rows, width, *channels), np.uint8)
        span = first_row // strip_rows, (first_row + rows - 1) // strip_rows
        for number, stored in self._query(f"SELECT number, {column} FROM {table} WHERE number BETWEEN ? AND ?", *span):
            try:
                strip = unpack(number, stored)
            except (zlib.error, ValueError, FileNotFoundError) as error:
                raise DamagedResultsError(DAMAGED) from error
            if strip.shape[:2] != (strip_rows, width):
                strip = cv2.resize(strip, (width, strip_rows), interpolation=cv2.INTER_AREA)
            _paste(stacked, strip, number * strip_rows - first_row)
        return stacked

    def _cells(self, table: str, column: str, rows: range, kind: type[np.generic], fill: float) -> Array:
        first, stop = rows.start // STRIP_ROWS, rows.stop // STRIP_ROWS
        cells = np.full((stop - first, PATCH_ROWS, self.grid.width_px // PATCH_PX), fill, kind)
        sql = f"SELECT number, {column} FROM {table} WHERE number >= ? AND number < ?"
        for number, stored in self._query(sql, first, stop):
            cells[number - first] = np.frombuffer(stored, kind).reshape(PATCH_ROWS, -1)
        return cells.reshape(-1, cells.shape[2])

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        with self._reading() as connection:
            return connection.execute(sql, parameters).fetchall()

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.reading(self.folder / DATABASE_FILE, sealed=self.finished, remedy=REBUILD)


def block_max(image: Array, block: int) -> Array:
    """Shrink without losing thin lines."""
    if block == 1:
        return image
    rows = image.reshape(-1, block, image.shape[1]).max(axis=1)
    return np.ascontiguousarray(cv2.dilate(rows, np.ones((1, block), np.uint8), anchor=(0, 0))[:, ::block])


def _raw(data: bytes, shape: tuple[int, ...]) -> Array:
    return np.frombuffer(data, np.uint8).reshape(shape)


def _paste(target: Array, strip: Array, top: int) -> None:
    start, stop = max(top, 0), min(top + len(strip), len(target))
    target[start:stop] = strip[start - top : stop - top]
