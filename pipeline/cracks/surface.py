"""A flat image or the wrapped wall, read a block at a time and sampled at points.

Points are (x, y) from the top left corner of row 0: x across or around, y down. They are in the unit of the
pitch: millimetres, or pixels for an image with no scale.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from pipeline.cracks.classifier import CRACK_LEVEL
from pipeline.records import Array, WallGrid

BLOCK_ROWS = 1024
CACHED_BLOCKS = 12  # as much as the plane search looks at in one go, in a 76 mm hole at 0.1 mm a pixel
WALL_CELL_MM = 0.4
SPACING_CELLS = 2.5
MAP_COLUMNS = 1024  # OpenCV's maps must be under 32,768 each way

ReadRows = Callable[[int, int], Array]  # the first row, and how many


class Layers(NamedTuple):
    """Each is read only where it is needed."""

    grey: ReadRows
    crack: ReadRows  # the classifier's pixel probabilities, 0-255
    seen: ReadRows  # bool


class Surface:
    """The mask is reduced to square cells of `cell_px` pixels, a power of two; the image is kept whole."""

    def __init__(
        self,
        layers: Layers,
        rows: range,
        width_px: int,
        pitch: tuple[float, float],
        resolution: float,
        cell_px: int,
        wraps: bool,
    ) -> None:
        self.rows = rows
        self.pitch = np.array(pitch)
        self.resolution = max(resolution, *pitch)  # what the camera resolves
        self.cell_px = cell_px
        self.cell = cell_px * pitch[1]
        self.spacing = SPACING_CELLS * self.cell  # of the points along a trace
        self.width = width_px * pitch[0]
        self.top, self.bottom = rows.start * pitch[1], rows.stop * pitch[1]
        self.wraps = wraps
        # The caches must not refer back to the surface, or the blocks would outlive it.
        middles = np.s_[cell_px // 2 :: cell_px]
        self._grey = _in_blocks(layers.grey)
        self._crack_cells = _in_blocks(layers.crack, lambda crack: _any_crack(crack, cell_px))
        self._seen_cells = _in_blocks(layers.seen, lambda seen: seen[middles, middles].copy())

    @classmethod
    def of_wall(cls, grid: WallGrid, rows: range, layers: Layers) -> "Surface":
        """The layers must give unseen wall beyond the run's ends."""
        cell_px = 2 ** min(max(round(math.log2(WALL_CELL_MM / grid.mm_per_px)), 0), 3)
        pitch = (grid.around_mm_per_px, grid.mm_per_px)
        return cls(layers, rows, grid.width_px, pitch, grid.camera_mm_per_px, cell_px, wraps=True)

    @classmethod
    def of_image(cls, grey: Array, crack: Array, mm_per_px: float = 1.0, cell_px: int = 2) -> "Surface":
        """`crack` is as the classifier gives it. Leave `mm_per_px` at 1 to measure in pixels."""
        height, width = grey.shape

        def padded(layer: Array, mode: Literal["edge", "constant"]) -> ReadRows:
            def read(first_row: int, rows: int) -> Array:
                wanted = np.arange(first_row, first_row + rows)
                block = np.pad(layer.take(wanted, axis=0, mode="clip"), ((0, 0), (0, -width % cell_px)), mode)
                return block if mode == "edge" else block * ((wanted >= 0) & (wanted < height))[:, None]

            return read

        layers = Layers(padded(grey, "edge"), padded(crack, "constant"), padded(np.ones_like(grey, bool), "constant"))
        return cls(layers, range(height), width, (mm_per_px, mm_per_px), mm_per_px, cell_px, wraps=False)

    @property
    def radius(self) -> float:
        return self.width / math.tau

    def shortest(self, across: Array) -> Array:
        """Distances in x, taken the short way round a wall."""
        return (across + self.width / 2) % self.width - self.width / 2 if self.wraps else across

    def crack_cells(self, first: int, count: int) -> Array:
        """Rows of the reduced mask: 1 where a cell holds any crack."""
        per_block = BLOCK_ROWS // self.cell_px
        indices = range(first // per_block, (first + count - 1) // per_block + 1)
        cells = np.vstack([self._crack_cells(index) for index in indices])
        return cells[first % per_block :][:count]

    def grey_at(self, x: Array, y: Array) -> Array:
        columns, rows = (x / self.pitch[0] - 0.5).ravel(), (y / self.pitch[1] - 0.5).ravel()
        grey = np.empty(len(rows), np.float32)
        for index, inside in _by_block(rows + 0.5):
            block_rows = (rows[inside] - index * BLOCK_ROWS).clip(0, BLOCK_ROWS - 1)
            grey[inside] = self._interpolate(self._grey(index), columns[inside], block_rows)
        return grey.reshape(x.shape)

    def seen_at(self, points: Array) -> Array:
        return self._cells_at(points, self._seen_cells)

    def masked_at(self, points: Array) -> Array:
        return self._cells_at(points, self._crack_cells)

    def _cells_at(self, points: Array, block: Callable[[int], Array]) -> Array:
        columns, rows = np.floor(points / self.pitch).astype(int).T
        found = np.zeros(len(points), bool)
        for index, inside in _by_block(rows):
            cells = block(index)
            cell_columns = columns[inside] // self.cell_px % cells.shape[1]
            found[inside] = cells[rows[inside] % BLOCK_ROWS // self.cell_px, cell_columns]
        return found if self.wraps else found & (points[:, 0] >= 0) & (points[:, 0] < self.width)

    def _interpolate(self, image: Array, columns: Array, rows: Array) -> Array:
        maps = np.zeros((2, len(rows) + -len(rows) % MAP_COLUMNS), np.float32)
        maps[:, : len(rows)] = columns, rows
        if self.wraps:
            maps[0] -= np.floor(maps[0] / image.shape[1]) * image.shape[1]
        border = cv2.BORDER_WRAP if self.wraps else cv2.BORDER_REPLICATE
        map_x, map_y = maps.reshape(2, -1, MAP_COLUMNS)
        return cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=border).ravel()[: len(rows)]


def _by_block(rows: Array) -> list[tuple[int, Array]]:
    """Each block that these rows fall in, and which of them do."""
    if not len(rows):
        return []
    blocks = np.floor(rows / BLOCK_ROWS).astype(np.int32)
    members = ((index, np.flatnonzero(blocks == index)) for index in range(blocks.min(), blocks.max() + 1))
    return [(index, inside) for index, inside in members if len(inside)]


def _in_blocks(read: ReadRows, reduce: Callable[[Array], Array] = np.asarray) -> Callable[[int], Array]:
    return lru_cache(CACHED_BLOCKS)(lambda index: reduce(read(index * BLOCK_ROWS, BLOCK_ROWS)))


def _any_crack(crack: Array, cell_px: int) -> Array:
    _, cells = cv2.threshold(crack, CRACK_LEVEL - 1, 255, cv2.THRESH_BINARY)
    for _ in range(cell_px.bit_length() - 1):  # halving is OpenCV's fast path
        cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return (cells > 0).astype(np.uint8)
