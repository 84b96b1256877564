"""What a run shows of its hole, before any pick or review: the wall's extent, the crew's marks, and what was seen."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.geology.intervals import Interval
from pipeline.records import PATCH_PX, Array, UnjudgedWall
from probe.errors import InputError
from probe.findings.caliper import Caliper
from probe.findings.georeference import Georeference
from probe.findings.wall import OrientedWall
from probe.store.capture import Capture
from probe.store.events import MARK_KINDS
from probe.store.results import MIN_SEEN_SHARE, Results
from probe.store.run import Run

LOOKS_AHEAD_DIAMETERS = 2  # the camera never sees the wall beside its shallowest place


@dataclass(frozen=True)
class Mark:
    kind: str
    depth_m: float
    text: str


class Coverage:
    def __init__(self, run: Run, top_m: float = -math.inf, bottom_m: float = math.inf) -> None:
        self.run = run
        self.hole = run.job.hole
        self.results = Results.open(run)
        self.notes = self.results.notes
        self.events = Capture(run).events()
        self.georeference = Georeference(run, self.results.track(), self.events, self.notes)
        self.wall = OrientedWall(self.results, self.georeference)
        self.caliper = Caliper(self.results, self.georeference, self.hole.diameter_mm, top_m, bottom_m)
        self._asked = top_m, bottom_m

    @cached_property
    def _cell_rows(self) -> tuple[Array, Array]:
        """The reported edges of each row of patches, and its seen share.

        They span all that was seen and all that the camera passed, so mud at either end is reported as not seen.
        """
        grid, stored = self.results.grid, self.results.rows
        cell_m = PATCH_PX * grid.m_per_row
        shares = self.results.cell_seen(stored).mean(axis=1)
        filled = stored.start // PATCH_PX + np.flatnonzero(shares)
        cells = [*filled[:1], *filled[-1:]]
        passed_m = self.georeference.trajectory.visits["depth_m"]
        in_view_m = passed_m[0] + LOOKS_AHEAD_DIAMETERS * grid.diameter_mm / 1000
        if self.results.finished and in_view_m < passed_m[-1]:
            cells += [math.floor(in_view_m / cell_m), math.floor(passed_m[-1] / cell_m) - 1]
        first, stop = min(cells, default=0), max(cells, default=-1) + 1
        spanned = np.zeros(stop - first)
        spanned[filled - first] = shares[shares > 0]
        edges_m = np.arange(first, stop + 1) * cell_m
        if image := next((event.data for event in self.events if event.kind == "image"), None):
            edges_m = np.clip(edges_m, image["top_m"], image["bottom_m"])  # it ends where the user said
            spanned = np.minimum(spanned * cell_m / np.maximum(np.diff(edges_m), grid.m_per_row), 1)
        return self.georeference.depth_m(edges_m), spanned

    @property
    def wall_m(self) -> Interval:
        """Of the whole run, whatever range was asked for."""
        return float(self._cell_rows[0][0]), float(self._cell_rows[0][-1])

    @property
    def top_m(self) -> float:
        return max(self.wall_m[0], self._asked[0])

    @property
    def bottom_m(self) -> float:
        return min(self.wall_m[1], self._asked[1])

    @property
    def final_depth_m(self) -> float:
        """Of the hole, whatever range was asked for."""
        return max(self.hole.depth_m or 0.0, self.wall_m[1])

    @cached_property
    def marks(self) -> list[Mark]:
        return [
            Mark(event.kind, float(self.georeference.depth_m(event.depth_m)), event.data.get("text", ""))
            for event in self.events
            if event.kind in MARK_KINDS and event.depth_m is not None
        ]

    @cached_property
    def casing_m(self) -> float | None:
        return next(reversed(self._marked("casing")), None) if self.hole.casing_m is None else self.hole.casing_m

    @cached_property
    def water_level_m(self) -> float | None:
        """The first mark, since that is where the wall changed lens."""
        level_m = self.hole.water_level_m
        return next(iter(self._marked("water")), None) if level_m is None else level_m

    @cached_property
    def rock_top_m(self) -> float:
        """Nothing above this is picked as rock."""
        return self.top_m if self.casing_m is None else max(self.top_m, self.casing_m)

    @cached_property
    def seen(self) -> list[Interval]:
        """The intervals of open rock that were imaged."""
        return self._intervals(self._cell_rows[1] >= MIN_SEEN_SHARE, self.rock_top_m)

    @cached_property
    def unseen(self) -> list[Interval]:
        """Dark, glaring, muddy or missed intervals. Every wall has ragged ends; they are neither seen nor listed."""
        edges_m, shares = self._cell_rows
        ragged_m = self.hole.diameter_mm / 2000
        return [
            (top_m, bottom_m)
            for top_m, bottom_m in self._intervals(shares < MIN_SEEN_SHARE, self.top_m)
            if not (top_m == edges_m[0] or bottom_m == edges_m[-1]) or bottom_m - top_m > ragged_m
        ]

    @cached_property
    def poor_wall(self) -> list[UnjudgedWall]:
        """Where the detector could miss a fracture, and why."""
        stored = self.results.unjudged()
        depths_m = self.georeference.depth_m([(wall.top_m, wall.bottom_m) for wall in stored]).tolist()
        return [
            UnjudgedWall(top_m, bottom_m, wall.cause) for wall, (top_m, bottom_m) in zip(stored, depths_m, strict=True)
        ]

    def require_finished(self) -> None:
        if not self.results.finished:
            raise InputError(f"{self.run.path} is not fully processed. Wait for the processor, or run `probe process`.")

    def in_casing(self, top_m: float, bottom_m: float) -> bool:
        return self.casing_m is not None and (top_m + bottom_m) / 2 <= self.casing_m

    def in_range(self, top_m: float, bottom_m: float) -> bool:
        """Whether it reaches into the depths that were asked for."""
        return bottom_m >= self._asked[0] and top_m <= self._asked[1]

    def _marked(self, kind: str) -> list[float]:
        return [mark.depth_m for mark in self.marks if mark.kind == kind]

    def _intervals(self, chosen: Array, top_m: float) -> list[Interval]:
        edges = self._cell_rows[0][np.flatnonzero(np.diff(chosen, prepend=False, append=False))]
        clipped = np.clip(edges, top_m, self.bottom_m).reshape(-1, 2).tolist()
        return [(top, bottom) for top, bottom in clipped if bottom > top]
