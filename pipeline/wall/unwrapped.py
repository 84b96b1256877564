"""Lay an image that is already unwrapped, such as a televiewer's, onto the wall's grid."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from pipeline.errors import UnusableInputError
from pipeline.records import STRIP_ROWS, Array, WallGrid, WallStrip
from pipeline.wall.drawn import BLACK, NO_DATA_MM, SAMPLES, blank_rows
from pipeline.wall.illumination import MID_GREY

MAX_UNEVEN = 20  # the ratio of a pixel's two sides past which depths or diameter must be wrong
MAX_ENLARGED = 4
FINEST_MM_PER_PX = 0.02
SHRINKS_ABOVE = 1.3
CUBIC_PX = 3
PAD_GAP_DIAMETERS = 1.5  # pure black that runs this far along the hole is a gap between a tool's pads
MIN_VOID_SHARE = 0.9  # of a row; pads show more of the wall than this leaves
WHITE = 252  # grey levels
DARK = 12  # added before a logarithm, so that noise in the dark does not count as light
LIGHT_COLUMNS = 24
LIGHT_DIAMETERS = 6  # along the hole: longer than any one trace, so that only the lamp's side is evened


def grid_for(size: tuple[int, ...], length_m: float, diameter_mm: float, mm_per_px: float | None) -> WallGrid:
    """For an image of (rows, columns). Its pitch is the finer of the image's own two, unless one is given."""
    along_mm, around_mm = length_m * 1000 / size[0], math.pi * diameter_mm / size[1]
    finer_mm, coarser_mm = sorted([along_mm, around_mm])
    if coarser_mm > MAX_UNEVEN * finer_mm:
        raise UnusableInputError(
            f"the image's pixels would be {along_mm:.3g} mm along the hole and {around_mm:.3g} mm around it. "
            "Check --top and --bottom (metres) and [hole] diameter_mm, and that depth runs along the image's height."
        )
    pitch_mm = max(mm_per_px or finer_mm, coarser_mm / MAX_ENLARGED, FINEST_MM_PER_PX)
    return WallGrid.for_hole(diameter_mm, pitch_mm, coarser_mm)


class UnwrappedWall:
    def __init__(self, image: Array, top_m: float, bottom_m: float, grid: WallGrid, missing: Array | None = None):
        """`missing` marks the pixels that the file says hold no data."""
        rows, columns = image.shape[:2]
        self.grid, mm_per_row = grid, (bottom_m - top_m) * 1000 / rows
        self._top_row, self._end_row = top_m / grid.m_per_row, bottom_m / grid.m_per_row
        self.indexes = range(round(self._top_row) // STRIP_ROWS, (round(self._end_row) - 1) // STRIP_ROWS + 1)
        self._blank = blank_rows(image, mm_per_row)
        if missing is not None:
            image = _with_gaps_filled(image, missing)
        self._side_light = _side_light(image, self._blank, max(1, round(grid.diameter_mm / mm_per_row)))
        wanted = grid.width_px, max(1, round(self._end_row - self._top_row))
        size = [new if old > SHRINKS_ABOVE * new else old for old, new in zip((columns, rows), wanted, strict=True)]
        self._image = image if size == [columns, rows] else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        self._missing = None
        if missing is not None:
            self._missing = cv2.resize(missing.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA)

    def strips(self) -> Iterator[WallStrip]:
        side, gap_rows = (
            2 * round(length_mm / self.grid.mm_per_px / 2) + 1
            for length_mm in (NO_DATA_MM, PAD_GAP_DIAMETERS * self.grid.diameter_mm)
        )
        margin = max(side, gap_rows)  # so that no data is told from a fracture at the strip's edges too
        for index in self.indexes:
            rows = np.arange(index * STRIP_ROWS - margin, (index + 1) * STRIP_ROWS + margin) + 0.5
            image, own = self._resampled(self._image, rows), np.s_[margin:-margin]
            grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            seen = ~(_opened(grey >= WHITE, side, side) | _pad_gaps(grey <= BLACK, gap_rows, side // 2 | 1))[own]
            if self._missing is not None:
                seen &= self._resampled(self._missing, rows[own]) < MID_GREY
            down = (rows[own] - self._top_row) / (self._end_row - self._top_row)
            image = self._evenly_lit(image[own], down)
            blank = self._blank.take((down * len(self._blank)).astype(int), mode="clip") | (down < 0) | (down > 1)
            image[blank], seen[blank] = MID_GREY, False
            yield WallStrip(index, image, seen)

    def _evenly_lit(self, image: Array, down: Array) -> Array:
        steps = len(self._side_light)
        light = np.interp(down, (np.arange(steps) + 0.5) / steps, self._side_light).astype(np.complex64)
        turn = np.exp(-1j * math.tau * (np.arange(self.grid.width_px) + 0.5) / self.grid.width_px).astype(np.complex64)
        return cv2.multiply(image, cv2.merge([np.exp(-np.outer(light, turn).real)] * 3), dtype=cv2.CV_8U)

    def _resampled(self, image: Array, rows: Array) -> Array:
        height, width = image.shape[:2]
        down, across = height / (self._end_row - self._top_row), width / self.grid.width_px
        first, last = (rows[[0, -1]] - self._top_row) * down - 0.5
        start = math.floor(first) - CUBIC_PX
        source = image.take(np.arange(start, math.ceil(last) + CUBIC_PX), axis=0, mode="clip")
        to_source = np.array([[across, 0, (across - 1) / 2], [0, down, first - start]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, to_source, (self.grid.width_px, len(rows)), None, flags, cv2.BORDER_WRAP)


def _with_gaps_filled(image: Array, missing: Array) -> Array:
    """In the wall's own colour, so that a gap is taken neither for a trace nor for light from one side."""
    sampled = np.s_[:: max(1, len(image) // SAMPLES)]
    wall = image[sampled][~missing[sampled]]
    return np.where(missing[..., None], np.median(wall, axis=0).astype(np.uint8) if len(wall) else MID_GREY, image)


def _pad_gaps(black: Array, rows: int, columns: int) -> Array:
    """Black that goes all the way round is a void, and neither makes a gap nor breaks one."""
    gaps, beside_wall = np.zeros_like(black), black.mean(axis=1) < MIN_VOID_SHARE
    gaps[beside_wall] = _opened(black[beside_wall], rows, columns)
    return gaps


def _opened(mask: Array, rows: int, columns: int) -> Array:
    if not mask.any():
        return mask
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((rows, columns), np.uint8)) > 0


def _side_light(image: Array, blank: Array, rows_per_diameter: int) -> Array:
    """For each diameter of length, the once-round wave in log brightness that a probe off the axis gives.

    Breakouts, which come twice round, are left as they are.
    """
    steps = max(1, round(len(image) / rows_per_diameter))
    coarse = cv2.cvtColor(cv2.resize(image, (LIGHT_COLUMNS, steps), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY)
    turn = np.exp(1j * math.tau * (np.arange(LIGHT_COLUMNS) + 0.5) / LIGHT_COLUMNS)
    waves = 2 * np.log(coarse + float(DARK)) @ turn / LIGHT_COLUMNS
    shown = np.flatnonzero([part.mean() < 0.5 for part in np.array_split(blank, steps)])
    if not len(shown):
        return np.zeros(steps, complex)
    waves = np.interp(np.arange(steps), shown, waves[shown])
    real, imaginary = (ndimage.median_filter(part, LIGHT_DIAMETERS + 1) for part in (waves.real, waves.imag))
    return np.asarray(real + 1j * imaginary)
