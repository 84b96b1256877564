"""The true wall of a simulated hole: row 0's top edge is at depth 0, column 0's left edge at the reference."""

import cv2
import numpy as np

from pipeline.records import Array
from probe.sim.hole import SimHole
from probe.sim.rock import Rock, fractal_noise
from probe.sim.traces import outlines

OVERSAMPLING = 4  # fillPoly includes a polygon's border, which would widen a crack by a whole pixel
CRACK_DARKENING = 0.78
BLANK_BGR = (150, 153, 155)
CASING_BGR = (168, 160, 154)
MUD_BGR = (26, 40, 54)
PAINT_BGR = (35, 35, 35)
RING_SPACING_MM = 100
PAINT_WIDTH_MM = 1.5


def true_wall(hole: SimHole, top_m: float, bottom_m: float) -> tuple[Array, Array]:
    """The BGR wall and its crack mask (255 on a crack) between two depths."""
    first_row, end_row = (round(depth_m / hole.grid.m_per_row) for depth_m in (top_m, bottom_m))
    return paint_rows(hole, first_row, end_row - first_row)


def paint_rows(hole: SimHole, first_row: int, rows: int) -> tuple[Array, Array]:
    grid = hole.grid
    depth_m = (np.arange(first_row, first_row + rows) + 0.5) * grid.m_per_row
    image = Rock(hole.seed, grid.width_px, grid.mm_per_px).rows(first_row, rows)
    if hole.pipe:
        _mark_pipe(hole, image, depth_m)
    image[_within(depth_m, hole.blank_m)] = BLANK_BGR

    cover = _crack_cover(hole, first_row, rows)
    image -= cv2.multiply(image, cv2.cvtColor(cover, cv2.COLOR_GRAY2BGR), scale=CRACK_DARKENING / 255)

    muddy = _within(depth_m, hole.muddy_m)
    if muddy.any():
        smears = fractal_noise((hole.seed, 4), [0, 0, 0, 0, 0, 0.03, 0.06], first_row, rows, grid.width_px)
        image[muddy] = (1 + smears[muddy, :, None]) * np.array(MUD_BGR, np.float32)
    cased = depth_m < (-np.inf if hole.cased_to_m is None else hole.cased_to_m)
    image[cased] = image[cased] // 8 + np.array(CASING_BGR, np.uint8) - 18  # faint scuffs
    cover[muddy | cased] = 0
    return image, cv2.threshold(cover, 127, 255, cv2.THRESH_BINARY)[1]


def _within(depth_m: Array, intervals: tuple[tuple[float, float], ...]) -> Array:
    inside = np.zeros(len(depth_m), bool)
    for top_m, bottom_m in intervals:
        inside |= (top_m <= depth_m) & (depth_m < bottom_m)
    return inside


def _mark_pipe(hole: SimHole, image: Array, depth_m: Array) -> None:
    image[:] = image // 2 + 100
    image[(depth_m * 1000 + PAINT_WIDTH_MM / 2) % RING_SPACING_MM < PAINT_WIDTH_MM] = PAINT_BGR
    half_line_px = max(1, round(PAINT_WIDTH_MM / 2 / hole.grid.around_mm_per_px))
    image[:, range(-half_line_px, half_line_px)] = PAINT_BGR


def _crack_cover(hole: SimHole, first_row: int, rows: int) -> Array:
    """How much of each pixel is crack, 0-255."""
    grid = hole.grid
    cover = np.zeros((rows, grid.width_px), np.uint8)
    for outline_mm in outlines(hole, first_row * grid.mm_per_px, (first_row + rows) * grid.mm_per_px):
        outline = outline_mm / [grid.around_mm_per_px, grid.mm_per_px] - [0, first_row]
        (left, top), (right, bottom) = (
            np.floor(outline.min(0)).astype(int),
            np.ceil(outline.max(0)).astype(int),
        )
        top, bottom = max(top, 0), min(bottom, rows)
        if top >= bottom:
            continue
        fine = np.zeros(((bottom - top) * OVERSAMPLING, (right - left) * OVERSAMPLING), np.uint8)
        cv2.fillPoly(fine, [np.floor((outline - [left, top]) * OVERSAMPLING).astype(np.int32)], 255)
        drawn = cv2.resize(fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        y, x = np.divmod(np.flatnonzero(drawn > 0), right - left)
        np.maximum.at(cover, (y + top, (x + left) % grid.width_px), drawn[y, x])
    return cover
