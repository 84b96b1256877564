"""Paint frames onto the wall, each counting most where it sees finest.

Brightness is gathered at the mosaic's pitch. Colour, weights and the lens's geometry change slowly, and are
worked on cells of several pixels.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.geometry.cylinder import wall_to_pixels
from pipeline.geometry.pose_state import OFFSET, SCALE
from pipeline.records import STRIP_ROWS, Array, WallGrid, WallStrip
from pipeline.wall.canvas import CELL_PX, MARGIN_CELLS, Canvas, Enlarger, Stroke, enlarged
from pipeline.wall.follower import DIM_GREY
from pipeline.wall.odometry import Fix
from pipeline.wall.tracking import SECTORS
from pipeline.wall.view import Picture, sample

LARGEST_FACTOR = 8
REACH_STEPS = 3.0  # how much of the wall each frame paints, past where all of it is in view
LONGEST_REACH_RANGES = 1.0
FAR_SIDE_RANGES = 0.8  # how much later than the rest the far side may come into view, and still be waited for
FADE_STEPS = 1.5
SHARPNESS_EXPONENT = 3
SURE_RADII, LEAST_SURENESS = 0.01, 0.1  # a frame whose offset is less sure than this counts for less
SATURATED_GREY = 247
GLARE_MM = 3.0  # anything bright and narrower is a vein
SPOILT_WEIGHT, SPOILT_FADE_CELLS = 0.02, (9, 9)
RESTS_AFTER_S = 1.5
REPLACES_ABOVE = 0.05  # the share of a strip that a later pass must add


@dataclass(frozen=True)
class _Painted:
    time_s: float
    depth_mm: float
    spoilt: bool


class Mosaic:
    """Takes fixes in order of time, and gives each strip once the camera has left it."""

    def __init__(self, grid: WallGrid, use_upsampler: bool) -> None:
        coarseness = max(1.0, 1.1 * grid.camera_mm_per_px / grid.mm_per_px)
        self.factor = min(2 ** math.floor(math.log2(coarseness)), LARGEST_FACTOR)
        self._enlarger = Enlarger(self.factor, use_upsampler)
        self._cell_mm = grid.mm_per_px * self.factor * CELL_PX
        self._strip_cells = STRIP_ROWS // self.factor // CELL_PX
        around = grid.width_px // self.factor // CELL_PX
        columns = np.arange(-MARGIN_CELLS, around + MARGIN_CELLS, dtype=np.float32)
        self._angles_rad = (columns + 0.5) * (math.tau / around)
        self._sectors = np.floor(self._angles_rad / math.tau * SECTORS).astype(int) % SECTORS
        self._open: dict[int, Canvas] = {}
        self._seen_shares: dict[int, float] = {}  # of the strips that have been closed
        self._last: _Painted | None = None

    def add(self, fix: Fix) -> Iterator[WallStrip]:
        picture, depth_mm, last = fix.sighting.shot.picture, fix.pose.z_mm, self._last
        if picture is None:
            return
        step_mm = picture.view.step_mm
        spoilt = bool(fix.sighting.obscured.any())
        moved = last is None or abs(depth_mm - last.depth_mm) >= step_mm / 2 or fix.gap_mm > 2 * step_mm
        if last and not moved and (spoilt or not last.spoilt):
            if fix.time_s - last.time_s > RESTS_AFTER_S:  # show a waiting crew what there is
                yield from self._show([index for index, canvas in self._open.items() if canvas.changed])
            return
        self._last = _Painted(fix.time_s, depth_mm, spoilt)
        first, end, fade = self._extent(fix, picture)
        touched = range((first - MARGIN_CELLS) // self._strip_cells, (end + MARGIN_CELLS) // self._strip_cells + 1)
        if wanted := [index for index in touched if self._seen_shares.get(index, 0) < 1 - REPLACES_ABOVE]:
            stroke = self._stroke(fix, picture, first, fade)
            for index in wanted:
                if index not in self._open:
                    self._open[index] = Canvas(index * self._strip_cells, self._strip_cells, len(self._angles_rad))
                self._open[index].add(stroke)
        yield from self._close([index for index in self._open if not touched.start - 1 <= index <= touched.stop])

    def finish(self) -> Iterator[WallStrip]:
        yield from self._close(list(self._open))

    def _extent(self, fix: Fix, picture: Picture) -> tuple[int, int, Array]:
        """The rows of cells to paint, and a weight for each that fades out at both ends."""
        view = picture.view
        nearest_mm = view.nearest_mm(fix.pose, view.radius_mm * fix.state[SCALE], fix.sighting.lit_rad)
        longest_mm = LONGEST_REACH_RANGES * view.range_mm
        whole_mm = min(nearest_mm.max(), np.median(nearest_mm) + FAR_SIDE_RANGES * view.range_mm)
        reach_mm = min(max(REACH_STEPS * view.step_mm, fix.gap_mm + FADE_STEPS * view.step_mm), longest_mm)
        first, end = math.floor(nearest_mm.min() / self._cell_mm), math.ceil((whole_mm + reach_mm) / self._cell_mm)
        fade = np.minimum(np.arange(end - first, dtype=np.float32)[::-1] * self._cell_mm / FADE_STEPS / view.step_mm, 1)
        fade[0] = 0
        return first, end, fade[:, None]

    def _stroke(self, fix: Fix, picture: Picture, first: int, fade: Array) -> Stroke:
        view, pose, sighting = picture.view, fix.pose, fix.sighting
        assert sighting.usable is not None and fix.gain is not None
        ahead_mm = ((first + np.arange(len(fade)) + 0.5) * self._cell_mm - pose.z_mm).astype(np.float32)[:, None]
        radius_mm = float(view.radius_mm * fix.state[SCALE])
        u, v = wall_to_pixels(view.lens, pose._replace(z_mm=0), radius_mm, self._angles_rad, ahead_mm)
        colour = cv2.cvtColor(sample(picture.colour, view.lens, u, v), cv2.COLOR_BGR2YCrCb)

        level = cv2.blur(colour[..., 0], (3, 3))
        spoilt = self._glare(level) | sighting.obscured[self._sectors]
        spoilt |= fix.near_obscured[self._sectors] & (level < DIM_GREY)
        water_mm = sighting.shot.water_mm
        if water_mm is not None and pose.z_mm < water_mm:  # through its surface, the wall is seen out of place
            spoilt |= ahead_mm > water_mm - pose.z_mm

        sureness = max(LEAST_SURENESS, 1 / (1 + float(fix.sd[OFFSET].mean() / radius_mm / SURE_RADII) ** 2))
        px_per_cell = np.hypot(np.gradient(u, axis=0), np.gradient(v, axis=0))
        sharpness = np.minimum(px_per_cell * (view.sampled_mm_per_px / self._cell_mm), 2) ** SHARPNESS_EXPONENT
        weight = sharpness * (fade * sureness) * sample(sighting.usable, view.lens, u, v)
        if spoilt.any():
            weight *= np.where(spoilt, SPOILT_WEIGHT, 1 - cv2.blur(spoilt.astype(np.float32), SPOILT_FADE_CELLS))
        lit = weight * sample(fix.gain, view.lens, u, v)

        grey = cv2.remap(picture.grey, enlarged(u), enlarged(v), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        red, blue = (lit * (colour[..., channel].astype(np.float32) - 128) for channel in (1, 2))
        brightness = cv2.multiply(grey, enlarged(lit), dtype=cv2.CV_32F)
        return Stroke(first, brightness, np.stack([weight, weight * ~spoilt, red, blue]))

    def _glare(self, grey: Array) -> Array:
        side = 2 * round(GLARE_MM / self._cell_mm / 2) + 1
        saturated = (grey >= SATURATED_GREY).astype(np.uint8)
        return cv2.morphologyEx(saturated, cv2.MORPH_OPEN, np.ones((side, side), np.uint8)) > 0

    def _show(self, indexes: list[int]) -> Iterator[WallStrip]:
        for index in sorted(indexes):
            canvas = self._open[index]
            # The first pass over a stretch stands, unless a later one sees clearly more of it.
            earlier = self._seen_shares.get(index)
            if canvas.changed and canvas.painted and (earlier is None or canvas.seen_share > earlier + REPLACES_ABOVE):
                yield WallStrip(index, *canvas.develop(self._enlarger))
            canvas.changed = False

    def _close(self, indexes: list[int]) -> Iterator[WallStrip]:
        yield from self._show(indexes)
        for index in indexes:
            canvas, earlier = self._open.pop(index), self._seen_shares.get(index)
            if canvas.painted and (earlier is None or canvas.seen_share > earlier + REPLACES_ABOVE):
                self._seen_shares[index] = canvas.seen_share
