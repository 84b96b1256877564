"""Thin a mask to lines one cell wide, and walk those lines from node to node.

The thinning is Guo and Hall's. It is done here, on the mask's own cells alone, because library versions visit
every cell of the wall on every pass, and a wall is nearly all background.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from pipeline.records import Array

MAX_HALF_WIDTH_CELLS = 24  # anything wider is a void, not a trace
CONTEXT_CELLS = 2 * MAX_HALF_WIDTH_CELLS  # how far away a cell can affect the thinning
NEIGHBOURS = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]  # anticlockwise from east


def _removable(turn: int) -> Array:
    """For each pattern of neighbours, whether the cell can go. The two passes differ by half a turn."""
    around = np.roll((np.arange(256)[:, None] >> np.arange(8)) & 1, turn, axis=1).astype(bool)
    sides, corners, next_sides = around[:, ::2], around[:, 1::2], np.roll(around[:, ::2], -1, axis=1)
    crossings = (~sides & (corners | next_sides)).sum(axis=1)
    filled = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    sheltered = (around[:, 1] | around[:, 2] | ~around[:, 7]) & around[:, 0]
    return np.asarray((crossings == 1) & (filled >= 2) & (filled <= 3) & ~sheltered)


PASSES = (_removable(0), _removable(4))


def thin(mask: Array) -> tuple[Array, Array]:
    """The skeleton of a 0/1 mask, and each cell's distance from the mask's edge."""
    cells = np.pad(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), 1)
    depth = cv2.distanceTransform(cells, cv2.DIST_L2, cv2.DIST_MASK_3)
    if depth.max() > MAX_HALF_WIDTH_CELLS:
        from_void = cv2.distanceTransform((depth <= MAX_HALF_WIDTH_CELLS).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
        cells[from_void <= 1.5 * MAX_HALF_WIDTH_CELLS] = 0  # with its corners
    flat, steps = cells.ravel(), np.array(NEIGHBOURS) @ (cells.shape[1], 1)
    left, count = np.flatnonzero(flat.view(bool)), -1
    while len(left) != count:
        count = len(left)
        for removable in PASSES:
            goes = removable[np.packbits(flat[left[:, None] + steps], bitorder="little")]
            flat[left[goes]] = 0
            left = left[~goes]
    return cells[1:-1, 1:-1].view(bool), depth[1:-1, 1:-1]


def links(skeleton: Array, wraps: bool) -> Array:
    """Pairs of neighbouring cells as flat indices, the upper or left one first.

    A diagonal that only cuts a corner is left out, so that a bend is not taken for a junction.
    """
    width = skeleton.shape[1]
    padded = np.pad(skeleton, ((0, 1), (1, 1)))
    if wraps:
        padded[:, 0], padded[:, -1] = padded[:, -2], padded[:, 1]
    rows, columns = np.divmod(np.flatnonzero(skeleton), width)

    def has(down: int, right: int) -> Array:
        return np.asarray(padded[rows + down, columns + 1 + right])

    linked = {(0, 1): has(0, 1), (1, 0): has(1, 0)}
    linked |= {(1, side): has(1, side) & ~has(0, side) & ~has(1, 0) for side in (-1, 1)}
    return np.vstack(
        [
            np.column_stack([rows * width + columns, (rows + down) * width + (columns + right) % width])[found]
            for (down, right), found in linked.items()
        ]
    )


def paths(pairs: Array, stops: set[int]) -> Iterator[list[int]]:
    """Chains of cells between ends, junctions and `stops`. A ring starts and ends at the same cell."""
    neighbours: dict[int, list[int]] = {}
    for first, second in pairs.tolist():
        neighbours.setdefault(first, []).append(second)
        neighbours.setdefault(second, []).append(first)
    nodes = {cell for cell, around in neighbours.items() if len(around) != 2 or cell in stops}
    for start in [*sorted(nodes), *neighbours]:
        while neighbours[start]:
            path = [start]
            while len(path) == 1 or (path[-1] not in nodes and path[-1] != start):
                step = neighbours[path[-1]].pop()
                neighbours[step].remove(path[-1])
                path.append(step)
            yield path
