"""The hole's path when there is no survey: from the job sheet, or from the IMU where that shows better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.geometry.path import VERTICAL_WITHIN_DEG, HolePath, hole_frame
from pipeline.records import Array
from probe.config.job import Hole
from probe.findings.journey import Journey
from probe.findings.north import Sighting, Turn
from probe.findings.sheet import reported_bearing

# The IMU is specified to 0.5° at rest and 2° moving: a smaller departure from the job sheet is no measurement.
IMU_ACCURACY_DEG = 1.0
STATION_STEP_M = 0.5
MIN_LEVEL_SHARE = 0.3  # a mark that points nearly up or down has no bearing worth using


@dataclass(frozen=True)
class Course:
    path: HolePath
    source: str
    azimuth_known: bool  # if not, the path is right in level only


def typical_inclination_deg(hole: Hole, journey: Journey) -> float:
    measured = _inclinations(journey)
    return float(np.nanmedian(measured)) if np.isfinite(measured).any() else hole.inclination_deg or 0.0


def course(hole: Hole, journey: Journey, depth_m: Array, turn: Turn, sighted: Sequence[Sighting]) -> Course:
    """`depth_m` is the reported depth of each of the journey's visits."""
    typical_deg = typical_inclination_deg(hole, journey)
    given_azimuth_deg = None if hole.azimuth_deg is None else reported_bearing(hole, hole.azimuth_deg)
    if turn.reference == "north":
        azimuth_deg = np.degrees(np.angle(journey.lean())) + turn.offset_deg
        azimuth_deg = 180 - azimuth_deg if typical_deg > 90 else azimuth_deg
    elif is_inclined(typical_deg):
        if given_azimuth_deg is None:
            given_azimuth_deg = _sighted_azimuth_deg(journey, turn, sighted, typical_deg)
        change_deg = np.nan_to_num(journey.smoothed(journey.track["azimuth_change_deg"], journey.visits))
        azimuth_deg = (given_azimuth_deg or 0.0) + change_deg
    else:
        plumb = HolePath.straight(180.0 if typical_deg > 90 else 0.0, 0.0)
        return Course(plumb, "taken as vertical", azimuth_known=True)

    azimuth_known = turn.reference == "north" or given_azimuth_deg is not None
    inclination_deg = _inclinations(journey)
    planned = _planned(hole, typical_deg, given_azimuth_deg)
    known = np.flatnonzero(np.isfinite(inclination_deg + azimuth_deg))
    if not len(known):
        return Course(HolePath.straight(*planned), "the job sheet", azimuth_known)
    known = known[np.unique(np.floor(depth_m[known] / STATION_STEP_M), return_index=True)[1]]
    stations = np.column_stack([depth_m, inclination_deg, azimuth_deg])[known]
    agreement = hole_frame(*stations.T[1:]).tangent @ hole_frame(*planned).tangent
    if agreement.min() > math.cos(math.radians(IMU_ACCURACY_DEG)):
        source = f"a straight line, which the IMU confirms within {IMU_ACCURACY_DEG:g}°"
        return Course(HolePath.straight(*planned), source, azimuth_known)
    if hole.inclination_deg is not None and stations[0, 0] > STATION_STEP_M:
        stations = np.vstack([(0, *planned), stations])
    return Course(HolePath(*stations.T), "the IMU", azimuth_known)


def is_inclined(inclination_deg: float) -> bool:
    return VERTICAL_WITHIN_DEG <= inclination_deg <= 180 - VERTICAL_WITHIN_DEG


def _planned(hole: Hole, typical_deg: float, azimuth_deg: float | None) -> tuple[float, float]:
    if azimuth_deg is None and not is_inclined(typical_deg):
        return (180.0 if typical_deg > 90 else 0.0), 0.0
    return typical_deg if hole.inclination_deg is None else hole.inclination_deg, azimuth_deg or 0.0


def _inclinations(journey: Journey) -> Array:
    """At each visit. Near vertical, only the lean's vector mean is free of the probe's wobble."""
    mean_deg = journey.smoothed(journey.track["inclination_deg"], journey.visits)
    from_vertical_deg = np.abs(journey.lean())
    by_lean_deg = np.where(mean_deg > 90, 180 - from_vertical_deg, from_vertical_deg)
    return np.where(from_vertical_deg < 2 * VERTICAL_WITHIN_DEG, by_lean_deg, mean_deg)


def _sighted_azimuth_deg(
    journey: Journey, turn: Turn, sighted: Sequence[Sighting], inclination_deg: float
) -> float | None:
    """The picture's top lies at a known angle from the high side, so its bearing gives the hole's."""
    if not sighted or turn.reference != "high-side":
        return None
    first = sighted[0]
    offset_deg = np.interp(journey.at(first.time_s, "depth_m"), journey.visits["depth_m"], turn.offset_deg)
    top = math.radians(journey.at(first.time_s, "roll_deg") + offset_deg)
    right, forward = math.sin(top), math.cos(top) * math.cos(math.radians(inclination_deg))
    if math.hypot(right, forward) < MIN_LEVEL_SHARE:
        return None
    return first.bearing_deg - math.degrees(math.atan2(right, forward))
