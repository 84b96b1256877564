"""Two aligned runs: where something in the later one is, by the earlier one's depths and bearings."""

import math
from dataclasses import replace

import numpy as np

from pipeline.changes.alignment import Alignment
from pipeline.geology.orientation import Orientation
from pipeline.records import Array, Plane
from probe.findings.findings import Findings
from probe.findings.picks import plane_picks


class Tie:
    """The arrays have a value for each tile of the alignment. Offsets are the later run's less the earlier's."""

    def __init__(self, before: Findings, after: Findings, alignment: Alignment) -> None:
        self.before, self.after, self.alignment = before, after, alignment
        around_mm, along_mm = alignment.shifts.mean(axis=1).T
        self._raw_m, self._shifts_m = alignment.y / 1000, along_mm / 1000
        self._turns_deg = around_mm / alignment.circumference * 360
        self.depths_m = before.georeference.depth_m(self._raw_m + self._shifts_m)
        self.depth_offsets_m = after.georeference.depth_m(self._raw_m) - self.depths_m
        earlier_deg = before.georeference.offset_deg(self._raw_m + self._shifts_m) + self._turns_deg
        self.angle_offsets_deg = np.unwrap(after.georeference.offset_deg(self._raw_m) - earlier_deg, period=360)
        self.angle_offsets_deg -= 360 * round(np.median(self.angle_offsets_deg) / 360)
        self._picks = {id(pick.review.shape): pick for pick in after.planes}

    def from_after_m(self, depth_m: Array | float) -> Array:
        """A depth that the later run reports, as the earlier one would."""
        raw_m = self.after.georeference.raw_depth_m(depth_m)
        return self.before.georeference.depth_m(raw_m + np.interp(raw_m, self._raw_m, self._shifts_m))

    def offsets_at(self, depth_m: float) -> tuple[float, float]:
        """Of depth and of angle."""
        depths_m = np.maximum.accumulate(self.depths_m)
        offsets = (self.depth_offsets_m, self.angle_offsets_deg)
        return float(np.interp(depth_m, depths_m, offsets[0])), float(np.interp(depth_m, depths_m, offsets[1]))

    def reported(self, raw: Array) -> Array:
        """Rows of the later run's raw depth and angle, as the earlier run reports them."""
        raw_m, raw_deg = self._before_raw(raw[:, 0], raw[:, 1])
        where = self.before.georeference
        return np.column_stack([where.depth_m(raw_m), raw_deg + where.offset_deg(raw_m)])

    def moved(self, plane: Plane) -> Plane:
        """A plane of the later run, at the earlier run's raw depth and angle."""
        raw_m, raw_deg = self._before_raw(plane.depth_m, plane.deepest_deg)
        return replace(plane, depth_m=float(raw_m), deepest_deg=float(raw_deg))

    def orientation(self, plane: Plane) -> Orientation:
        """Of one of the later run's planes. That run's north serves if the earlier has none."""
        pick = self._picks[id(plane)]
        if not self.before.georeference.oriented:
            return pick.orientation
        review = replace(pick.review, shape=self.moved(plane))
        [moved] = plane_picks([review], self.before.georeference, self.before.hole.diameter_mm, self.before.classes)
        return moved.orientation

    def axial_strike_deg(self, depth_m: float, raw_deg: float) -> float:
        """Of a crack along the hole, at the later run's raw angle."""
        offset_m, offset_deg = self.offsets_at(depth_m)
        where = self.after.georeference
        angle_deg = float(where.angle_deg(where.raw_depth_m(depth_m + offset_m), raw_deg))
        strike_deg = self.before.georeference.axial_strike_deg(depth_m, angle_deg - offset_deg)
        return where.axial_strike_deg(depth_m + offset_m, angle_deg) if math.isnan(strike_deg) else strike_deg

    def _before_raw(self, raw_m: Array | float, raw_deg: Array | float) -> tuple[Array, Array]:
        shift_m, turn_deg = (np.interp(raw_m, self._raw_m, values) for values in (self._shifts_m, self._turns_deg))
        return np.asarray(raw_m + shift_m), np.asarray(raw_deg + turn_deg)
