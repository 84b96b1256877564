"""From a capture of unwrapped images to strips of wall."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pipeline.records import TrackPoint, WallStrip
from pipeline.wall.unwrapped import UnwrappedWall, grid_for
from probe.inputs.wall_images import WallImages
from probe.store.run import Run

TRACK_STEP_M = 0.01


class WallFromImages:
    """One file is in memory at a time, and the first sets the grid."""

    def __init__(self, run: Run) -> None:
        kept, job = WallImages.kept_in(run), run.job
        self._files = kept.files
        first, (top_m, bottom_m) = kept.files[0].read(), kept.files[0].span_m
        self.grid = grid_for(first[0].shape, bottom_m - top_m, job.hole.diameter_mm, job.processing.mm_per_px)
        self._read, self.progress = [first], 0.0
        self.notes: dict[str, Any] = {"depth": "measured", "raw_angle": "image", "roll_breaks_s": [], "warnings": []}
        if not kept.handed:
            self.notes["disputed"] = "an up-hole's image was imported without --handedness"

    def __iter__(self) -> Iterator[WallStrip | TrackPoint]:
        top_m, bottom_m = self._files[0].span_m[0], max(file.span_m[1] for file in self._files)
        for step in range(math.ceil((bottom_m - top_m) / TRACK_STEP_M) + 1):  # as if a camera had passed
            yield TrackPoint(float(step), min(top_m + step * TRACK_STEP_M, bottom_m), 0.0, 0.0)
        shared: dict[int, WallStrip] = {}  # strips that a later file may add to
        for number, file in enumerate(self._files):
            image, missing = self._read.pop() if self._read else file.read()
            wall = UnwrappedWall(image, *file.span_m, self.grid, missing)
            del image, missing  # the wall keeps its own, which may be far smaller
            next_m = self._files[number + 1].span_m[0] if number + 1 < len(self._files) else math.inf
            for done, own in enumerate(wall.strips(), 1):
                self.progress = (number + done / len(wall.indexes)) / len(self._files)
                shared[own.index] = _joined(shared[own.index], own) if own.index in shared else own
                for index in sorted(shared):
                    if index <= own.index and (index + 1) * len(own.seen) * self.grid.m_per_row <= next_m:
                        yield shared.pop(index)
        yield from (shared[index] for index in sorted(shared))


def _joined(upper: WallStrip, lower: WallStrip) -> WallStrip:
    image = np.where((upper.seen | ~lower.seen)[..., None], upper.image, lower.image)
    return WallStrip(upper.index, image, upper.seen | lower.seen)
