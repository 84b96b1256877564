"""The wall reduced until its whole circumference is in view, and what the structure network sees on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from models.runner import Model
from pipeline.errors import UnusableInputError
from pipeline.records import Array, WallGrid

WIDTH_PX = 192  # round the hole, whatever its diameter; pixels are square
RADIUS_PX = WIDTH_PX / math.tau
LAYERS = ("fracture", "vein", "open", "broken", "banded", "smeared", "obscured")  # the network's outputs, in order
BLOCK_ROWS = 384  # that the network judges at once
CONTEXT_ROWS = 64
CONTEXT_COLUMNS = 32
STRIDE_PX = 32  # the sides of what the network is given are multiples of this
SECOND_LOOK_SCALE = 0.875
CACHED_BLOCKS = 4
MAX_LEVEL = 5  # of the wall's pyramid

# (first row, rows, pyramid level) to the wall in BGR and whether it was seen. Rows never stored are black and unseen.
ReadLevel = Callable[[int, int, int], tuple[Array, Array]]


class StructureNetwork:
    """The shipped net, or one made by `probe train`. Not thread-safe: give each thread its own."""

    def __init__(self, path: Path | None = None) -> None:
        try:
            # One for each size of picture, since a change of size costs as much as a look.
            self._models = [Model.shipped("detector") if path is None else Model(path) for _ in range(2)]
            if self._models[0](np.zeros((STRIDE_PX, STRIDE_PX, 3), np.uint8))[0].shape[-1] != len(LAYERS):
                raise ValueError("it has other outputs")
        except (ValueError, RuntimeError, ZeroDivisionError) as error:
            raise UnusableInputError(f"{path} is not a structure detector. Name one made by `probe train`.") from error

    def __call__(self, picture: Array) -> Array:
        """Probabilities of 0-255 at the picture's size, a channel for each of LAYERS.

        They are the mean of two looks, the second smaller and upside down, which make different mistakes.
        """
        wrapped = cv2.copyMakeBorder(picture, 0, 0, CONTEXT_COLUMNS, CONTEXT_COLUMNS, cv2.BORDER_WRAP)
        first = _look(self._models[0], wrapped, 1)
        second = cv2.flip(_look(self._models[1], cv2.flip(wrapped, -1), SECOND_LOOK_SCALE), -1)
        return cv2.addWeighted(first, 0.5, second, 0.5, 0)[:, CONTEXT_COLUMNS:-CONTEXT_COLUMNS]


def _look(model: Model, picture: Array, scale: float) -> Array:
    size = picture.shape[1::-1]
    scaled = [round(side * scale / STRIDE_PX) * STRIDE_PX for side in size]
    resized: Array = cv2.resize(picture, scaled, interpolation=cv2.INTER_AREA)
    [(codes, logits)] = model.quantised(resized)
    return cv2.resize(cv2.LUT(codes, np.round(255 / (1 + np.exp(-logits))).astype(np.uint8)), size)


@dataclass(frozen=True)
class OverviewWindow:
    """Rows of the overview, all the way round."""

    first_row: int
    picture: Array  # BGR
    seen: Array  # bool
    layers: Array

    def layer(self, name: str) -> Array:
        """Probabilities of 0-1."""
        return np.asarray(self.layers[..., LAYERS.index(name)] / np.float32(255))


class WallOverview:
    """Row 0's top edge is at raw depth 0, as on the wall."""

    def __init__(self, grid: WallGrid, wall_rows: range, read: ReadLevel, network: StructureNetwork) -> None:
        self.mm_per_px = math.pi * grid.diameter_mm / WIDTH_PX
        scale = grid.mm_per_px / self.mm_per_px
        self.rows = range(math.floor(wall_rows.start * scale), math.ceil(wall_rows.stop * scale))
        self._block = lru_cache(CACHED_BLOCKS)(lambda index: _judged(grid, read, network, index * BLOCK_ROWS))

    def window(self, first_row: int, rows: int) -> OverviewWindow:
        indexes = range(first_row // BLOCK_ROWS, (first_row + rows - 1) // BLOCK_ROWS + 1)
        parts = zip(*(self._block(index) for index in indexes), strict=True)
        return OverviewWindow(first_row, *(np.vstack(part)[first_row % BLOCK_ROWS :][:rows] for part in parts))


def reduced(grid: WallGrid, read: ReadLevel, first_row: int, rows: int) -> tuple[Array, Array]:
    """Rows of the overview's picture, and whether they were seen."""
    level = min(max(math.floor(math.log2(grid.width_px / WIDTH_PX)), 0), MAX_LEVEL)
    step = math.pi * grid.diameter_mm / WIDTH_PX / (grid.mm_per_px * 2**level)  # the level's rows in one of ours
    start = math.floor(first_row * step) - 2
    image, seen = read(start, math.ceil(rows * step) + 5, level)
    stored = np.flatnonzero(image.reshape(len(image), -1).any(axis=1) | seen.any(axis=1))
    if len(stored):  # mirrored past its ends, which would look like a cavity if black, or a splice if plain
        above, below = int(stored[0]), len(image) - 1 - int(stored[-1])
        image = cv2.copyMakeBorder(image[above : len(image) - below], above, below, 0, 0, cv2.BORDER_REFLECT)
    image = cv2.resize(
        image, (WIDTH_PX, len(image)), interpolation=cv2.INTER_AREA if image.shape[1] > WIDTH_PX else cv2.INTER_CUBIC
    )
    if step > 1:
        image = cv2.GaussianBlur(image, (1, 0), 0.01, sigmaY=0.4 * math.sqrt(step**2 - 1) + 0.01)
    places = ((first_row + np.arange(rows) + 0.5) * step - 0.5 - start).astype(np.float32)
    columns = np.arange(WIDTH_PX, dtype=np.float32)
    map_x, map_y = np.meshgrid(columns, places)
    picture = cv2.remap(image, map_x, map_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    seen_columns = ((columns + 0.5) * seen.shape[1] / WIDTH_PX).astype(int)
    return picture, seen[np.round(places).astype(int)][:, seen_columns]


def _judged(grid: WallGrid, read: ReadLevel, network: StructureNetwork, first_row: int) -> tuple[Array, Array, Array]:
    picture, seen = reduced(grid, read, first_row - CONTEXT_ROWS, BLOCK_ROWS + 2 * CONTEXT_ROWS)
    own = np.s_[CONTEXT_ROWS:-CONTEXT_ROWS]
    layers = np.zeros((*seen.shape, len(LAYERS)), np.uint8)
    if seen[own].any():
        first, last = np.flatnonzero(seen.any(axis=1))[[0, -1]]
        layers[first : last + 1] = network(picture)[first : last + 1]
    return picture[own], seen[own], layers[own]
