"""The wall as it is reported: row 0 at the collar, column 0 at the run's reference."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pipeline.records import Array
from probe.findings.georeference import Georeference
from probe.store.results import MAX_LEVEL, Results

Layer = Callable[[int, int, int], Array]


class OrientedWall:
    """Rows at pyramid level L are 2**L rows of the wall. Pixels are moved whole, so nothing is blurred."""

    def __init__(self, results: Results, georeference: Georeference) -> None:
        self._results = results
        self._georeference = georeference
        self.grid = results.grid
        self.width_px = results.width_px

    def m_per_row(self, level: int = 0) -> float:
        return float(self.grid.m_per_row * 2**level)

    def rows(self, top_m: float, bottom_m: float, level: int = 0) -> range:
        """The rows nearest to an interval."""
        return range(round(top_m / self.m_per_row(level)), round(bottom_m / self.m_per_row(level)))

    def level_for(self, mm_per_px: float) -> int:
        """The coarsest level that is at least this fine."""
        return min(max(math.floor(math.log2(mm_per_px / self.grid.mm_per_px)), 0), MAX_LEVEL)

    def image(self, first_row: int, rows: int, level: int = 0) -> Array:
        """BGR; black where nothing was stored."""
        return self._oriented(self._results.image, first_row, rows, level)

    def crack(self, first_row: int, rows: int, level: int = 0) -> Array:
        return self._oriented(self._results.crack, first_row, rows, level)

    def seen(self, first_row: int, rows: int, level: int = 0) -> Array:
        return self._oriented(self._results.seen, first_row, rows, level)

    def _oriented(self, layer: Layer, first_row: int, rows: int, level: int) -> Array:
        pitch_m, width = self.m_per_row(level), self.width_px(level)
        raw_m = self._georeference.raw_depth_m((first_row + 0.5 + np.arange(rows)) * pitch_m)
        raw_rows = np.floor(raw_m / pitch_m).astype(int)
        shifts = np.round(self._georeference.offset_deg(raw_m) / 360 * width).astype(int) % width
        first_raw = int(raw_rows.min())
        raw = layer(first_raw, int(raw_rows.max()) - first_raw + 1, level)
        oriented = np.empty((rows, *raw.shape[1:]), raw.dtype)
        # Long runs of rows move alike, and are copied as one block.
        breaks = np.flatnonzero((np.diff(shifts) != 0) | (np.diff(raw_rows) != 1)) + 1
        for start, stop in pairwise([0, *breaks, rows]):
            block, shift = raw[raw_rows[start] - first_raw :][: stop - start], shifts[start]
            oriented[start:stop, shift:] = block[:, : width - shift]
            oriented[start:stop, :shift] = block[:, width - shift :]
        return oriented
