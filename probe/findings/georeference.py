"""From raw depth and angle to reported depth, angle and world position. No image is touched."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline.geometry.bearings import wrap_bearing
from pipeline.records import Array
from probe.findings import north
from probe.findings.closing import depth_correction
from probe.findings.course import Course, course, inclinations, is_inclined, typical_inclination_deg
from probe.findings.sheet import Inclinations, map_grid, reported_north, surveyed_path
from probe.findings.trajectory import FIRM_LEAN_DEG, Trajectory
from probe.store.events import Event
from probe.store.run import Run

SURPRISING_LEAN_DEG = 10.0


class Georeference:
    """Reported angles run from `reference`; where that is `unoriented` they are the raw ones."""

    def __init__(self, run: Run, track: Array, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        self._hole = hole = run.job.hole
        if disputed := notes.get("disputed"):  # no direction is taken from sensors that contradict each other
            track = track.copy()
            track[["inclination_deg", "high_side_deg", "azimuth_change_deg"]] = (np.nan,) * 3
        self.trajectory = trajectory = Trajectory(track, notes.get("roll_breaks_s", ()))
        self._raw_m = trajectory.visits["depth_m"].copy()  # np.interp would copy the strided field at every call
        closing = depth_correction(hole, trajectory, events)
        self.depth_misclosure_m, self.depth_misclosure_applied = closing.misclosure_m, closing.applied
        self._shift_m = hole.datum_m + closing.shift_m
        self._depth_m = self._raw_m + self._shift_m

        self.measured_inclinations = measured = Inclinations(self._depth_m, inclinations(trajectory))
        survey, self.warnings = (
            surveyed_path(hole, run.attachment(hole.survey), measured) if hole.survey else (None, [])
        )
        inclination_deg = (
            float(np.median(survey.direction(self._depth_m)[0]))
            if survey
            else typical_inclination_deg(hole, trajectory)
        )
        if hole.inclination_deg is not None and abs(inclination_deg - hole.inclination_deg) > SURPRISING_LEAN_DEG:
            self.warnings.append(
                f"The job sheet has the hole inclined {hole.inclination_deg:g}°, but it was measured at "
                f"{inclination_deg:.0f}°, which is used. Check the sheet and the IMU's mounting."
            )
        self.upward = inclination_deg > 90
        sighted = north.sightings(hole, trajectory, events)
        self._turn = self._find_turn(notes.get("raw_angle", "camera"), sighted, is_inclined(inclination_deg))
        if disputed:
            self._turn = north.unoriented(trajectory, disputed)
        found = (
            Course(survey, "the survey", True)
            if survey
            else course(hole, trajectory, self._depth_m, self._turn, sighted)
        )

        self.path, self.path_source, self.azimuth_known = found.path, found.source, found.azimuth_known
        self._tilt_deg = found.tilt_deg
        self._by_north, self._to_north_deg = self._tie_vertical_stretches(sighted)
        self.reference, self.reference_source = self._turn.reference, self._turn.source
        self.heading_misclosure_deg = self._turn.misclosure_deg
        self.heading_misclosure_applied = self._turn.misclosure_applied
        self.warnings += [*closing.warnings, *self._turn.warnings]
        self.bearing_sd_deg = hole.bearing_sd_deg
        self.north = reported_north(hole)
        self.collar = np.array(hole.collar or (0.0, 0.0, 0.0))
        self.map_per_ground = map_grid(hole).map_per_ground

    @property
    def oriented(self) -> bool:
        """Whether directions in the world are known."""
        return self.reference != "unoriented" and self.azimuth_known

    def depth_m(self, raw_m: ArrayLike) -> Array:
        raw = np.asarray(raw_m, float)
        return np.asarray(raw + np.interp(raw, self._raw_m, self._shift_m))

    def raw_depth_m(self, depth_m: ArrayLike) -> Array:
        depth = np.asarray(depth_m, float)
        return np.asarray(depth - np.interp(depth, self._depth_m, self._shift_m))

    def offset_deg(self, raw_m: ArrayLike) -> Array:
        """Add this to a raw angle at that raw depth."""
        return np.asarray(np.interp(np.asarray(raw_m, float), self._raw_m, self._turn.offset_deg))

    def angle_deg(self, raw_m: ArrayLike, raw_deg: ArrayLike) -> Array:
        return wrap_bearing(np.asarray(self.offset_deg(raw_m) + raw_deg))

    def angle_sd_deg(self, depth_m: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(depth_m, float), self._depth_m, self._turn.sd_deg))

    def direction(self, depth_m: ArrayLike) -> tuple[Array, Array]:
        """The hole's inclination and azimuth; the azimuth is NaN if unknown."""
        inclination_deg, azimuth_deg = self.path.direction(depth_m)
        if self._tilt_deg is not None:
            inclination_deg = np.interp(np.asarray(depth_m, float), self._depth_m, self._tilt_deg)
        known = self.oriented or self._hole.survey
        return inclination_deg, azimuth_deg if known else np.full_like(azimuth_deg, np.nan)

    def from_high_side_deg(self, depth_m: ArrayLike, angle_deg: ArrayLike) -> Array:
        """A reported angle, measured instead from the high side of the path's frame."""
        depth, angle = np.asarray(depth_m, float), np.asarray(angle_deg, float)
        by_north = np.interp(depth, self._depth_m, self._by_north) >= 0.5
        if not by_north.any():
            return angle
        from_north_deg = angle + np.interp(depth, self._depth_m, self._to_north_deg)
        return np.where(by_north, wrap_bearing(from_north_deg - self._high_side_from_north_deg(depth)), angle)

    def felt_high_side_deg(self, raw_m: float) -> float:
        """The raw angle of the high side by gravity, which needs no north. NaN with no IMU."""
        nearest = min(int(np.searchsorted(self._raw_m, raw_m)), len(self._raw_m) - 1)
        return float(np.angle(self.trajectory.lean[nearest], deg=True))

    def axis(self, depth_m: ArrayLike) -> Array:
        """East, north and elevation of the hole's axis. East and north are NaN if its azimuth is unknown."""
        return self._in_world(self.path.position(depth_m))

    def position(self, depth_m: ArrayLike, angle_deg: ArrayLike) -> Array:
        """East, north and elevation of a point on the wall; in an unoriented run, of the axis beside it."""
        if self.reference == "unoriented":
            return self.axis(np.broadcast_arrays(depth_m, angle_deg)[0])
        return self._in_world(self.from_collar_m(depth_m, angle_deg))

    def from_collar_m(self, depth_m: ArrayLike, angle_deg: ArrayLike) -> Array:
        """The wall's shape, for drawing. Unless the run is `oriented`, it is turned arbitrarily."""
        _, high_side, right = self.path.frame(depth_m)
        angle = np.radians(self.from_high_side_deg(depth_m, angle_deg))[..., None]
        radius_m = self._hole.diameter_mm / 2000
        return np.asarray(self.path.position(depth_m) + radius_m * (np.cos(angle) * high_side + np.sin(angle) * right))

    def axial_strike_deg(self, depth_m: float, angle_deg: float) -> float:
        """The strike, 0-180, of the plane that holds the hole's axis and meets the wall at this angle."""
        if not self.oriented:
            return math.nan
        outward = self.from_collar_m(depth_m, angle_deg) - self.path.position(depth_m)
        east, north_part, _ = np.cross(self.path.frame(depth_m).tangent, outward)
        return (math.degrees(math.atan2(east, north_part)) + 90) % 180

    def _in_world(self, from_collar_m: Array) -> Array:
        return np.asarray(
            self.collar + from_collar_m * self.map_per_ground + (0.0 if self.azimuth_known else (np.nan, np.nan, 0.0))
        )

    def _high_side_from_north_deg(self, depth_m: Array) -> Array:
        """On the wall of a hole near vertical."""
        inclination_deg, azimuth_deg = self.path.direction(depth_m)
        return np.where(inclination_deg > 90, 180 - azimuth_deg, azimuth_deg)

    def _tie_vertical_stretches(self, sighted: Sequence[north.Bearing]) -> tuple[Array, Array]:
        """Which visits are placed by north, and what turns their reported angles to it.

        Where an inclined hole is vertical, its path's azimuth says nothing of the wall. North is then the
        bearing's, or else is carried from where the hole leans.
        """
        trajectory, turn = self.trajectory, self._turn
        lean_deg = np.abs(trajectory.lean)
        vertical = lean_deg < FIRM_LEAN_DEG
        if turn.reference != "high-side" or not vertical.any():
            return np.full(len(vertical), float(turn.reference == "north")), np.zeros(len(vertical))
        upward = bool(np.median(self.path.direction(self._depth_m[vertical])[0]) > 90)
        by_bearing = north.from_bearings(self._hole, trajectory, sighted, upward=upward)
        offset_deg = by_bearing.offset_deg
        if by_bearing.reference != "north":
            leaning_deg = turn.offset_deg + self._high_side_from_north_deg(self._depth_m)
            offset_deg = trajectory.carried_deg(leaning_deg, lean_deg >= FIRM_LEAN_DEG)
        return vertical.astype(float), np.unwrap(offset_deg - turn.offset_deg, period=360)

    def _find_turn(self, raw_angle: str, sighted: Sequence[north.Bearing], inclined: bool) -> north.AngleOffset:
        if raw_angle == "unknown":
            return north.unoriented(self.trajectory, "the recording has no IMU log")
        if raw_angle == "image":
            if self._hole.heading_deg is not None:  # the sheet has then said what the left edge is; no survey moves it
                inclined = is_inclined(self._hole.inclination_deg or 0.0)
            return north.from_image(self.trajectory, sighted, self._hole, inclined=inclined, upward=self.upward)
        if inclined:
            return north.from_high_side(self.trajectory)
        return north.from_bearings(self._hole, self.trajectory, sighted, upward=self.upward)
