"""The hole's measured shape as it is reported. NaN always means not measured."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pipeline.caliper.records import CALIPER_STEP_M, RELIEF_LEVEL, SECTION_ANGLES, CasingShoe, HoleShape
from pipeline.records import Array
from probe.findings.georeference import Georeference
from probe.store.results import Results

SECTION_DEG = (np.arange(SECTION_ANGLES) + 0.5) * 360 / SECTION_ANGLES


class Caliper:
    def __init__(self, results: Results, where: Georeference, stated_mm: float, top_m: float, bottom_m: float) -> None:
        self._results, self._where, self._asked = results, where, (top_m, bottom_m)
        self._stated_mm = stated_mm

    @cached_property
    def shape(self) -> HoleShape:
        """Of the whole hole, at raw depth and angle. It is too costly to keep up while a wall grows."""
        return self._results.relief.shape() if self._results.finished else HoleShape()

    @cached_property
    def log(self) -> Array:
        """Rows of CALIPER_DTYPE at whole steps of reported depth. `longest_deg` is on the reported wall."""
        raw = self.shape.caliper
        if not len(raw):
            return raw
        top_m, bottom_m = np.clip(self._where.depth_m(raw["depth_m"][[0, -1]]), *self._asked)
        depth_m = np.arange(round(top_m / CALIPER_STEP_M), round(bottom_m / CALIPER_STEP_M) + 1) * CALIPER_STEP_M
        rows: Array = raw[self._nearest(depth_m).clip(0, len(raw) - 1)]
        rows["longest_deg"] = (rows["longest_deg"] + self._where.offset_deg(rows["depth_m"])) % 180
        rows["depth_m"] = depth_m
        return rows

    @cached_property
    def usual_diameter_mm(self) -> float:
        """The median of the whole hole; NaN if none was measured."""
        diameter_mm = self.shape.caliper["diameter_mm"]
        return float(np.nanmedian(diameter_mm)) if np.isfinite(diameter_mm).any() else math.nan

    @property
    def measured_m(self) -> float:
        return float(np.isfinite(self.log["diameter_mm"]).sum() * CALIPER_STEP_M)

    @property
    def volume_l(self) -> float:
        """Of the measured length only."""
        return float(np.nansum(self.log["area_mm2"]) * CALIPER_STEP_M / 1000)

    @property
    def shoe(self) -> CasingShoe | None:
        """Where the shape suggests that the casing ends. It counts only once it is in the job sheet."""
        shoe = self.shape.shoe
        return shoe and replace(shoe, depth_m=float(self._where.depth_m(shoe.depth_m)))

    def sections_mm(self, depth_m: ArrayLike) -> Array:
        """For each depth, the radius at the reported angles SECTION_DEG."""
        depths_m, stored_mm = np.atleast_1d(depth_m), self.shape.sections_mm
        if not len(stored_mm):
            return np.full((len(depths_m), SECTION_ANGLES), np.nan)
        rows = self._nearest(depths_m)
        turns = np.round(self._where.offset_deg(self._where.raw_depth_m(depths_m)) / 360 * SECTION_ANGLES).astype(int)
        columns = (np.arange(SECTION_ANGLES) - turns[:, None]) % SECTION_ANGLES
        radius_mm = stored_mm[rows.clip(0, len(stored_mm) - 1)[:, None], columns]
        return np.where(((rows >= 0) & (rows < len(stored_mm)))[:, None], radius_mm, np.nan)

    def radius_mm(self, depth_m: ArrayLike, angle_deg: ArrayLike) -> Array:
        """At points of the reported wall, from the full radius map. All of their depth range is read at once."""
        raw_m = self._where.raw_depth_m(depth_m)
        rows = np.floor(raw_m / (self._results.grid.m_per_row * 2**RELIEF_LEVEL)).astype(int)
        if not rows.size:
            return np.empty(rows.shape)
        cells_mm = self._results.relief.radius(int(rows.min()), int(np.ptp(rows)) + 1).radius_mm
        raw_deg = np.asarray(angle_deg) - self._where.offset_deg(raw_m)
        columns = np.floor(raw_deg / 360 * cells_mm.shape[1]).astype(int) % cells_mm.shape[1]
        return np.asarray(cells_mm[rows - rows.min(), columns])

    def position(self, depth_m: Array, angle_deg: Array) -> Array:
        """East, north and elevation of points on the measured wall. With no north, of the axis beside them."""
        stated = self._where.position(depth_m, angle_deg)
        if not self.measured_m:
            return stated
        axis = self._where.axis(depth_m)
        return np.asarray(axis + self.radius_shares(depth_m, angle_deg)[:, None] * (stated - axis))

    def radius_shares(self, depth_m: Array, angle_deg: Array) -> Array:
        """The measured radius over the stated one, and 1 where it was not measured."""
        steps, rows = np.unique(np.round(depth_m / CALIPER_STEP_M), return_inverse=True)
        sectors = np.floor(angle_deg / 360 * SECTION_ANGLES).astype(int) % SECTION_ANGLES
        radius_mm = self.sections_mm(steps * CALIPER_STEP_M)[rows, sectors]
        return np.asarray(np.nan_to_num(2 * radius_mm / self._stated_mm, nan=1.0))

    def _nearest(self, depth_m: Array) -> Array:
        steps = (self._where.raw_depth_m(depth_m) - self.shape.caliper["depth_m"][0]) / CALIPER_STEP_M
        return np.asarray(np.round(steps).astype(int))
