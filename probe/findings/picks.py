"""The picks as they are reported. What is unknown is NaN."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np

from pipeline.caliper.records import Breakout
from pipeline.geology import orientation
from pipeline.geology.intervals import Interval
from pipeline.geology.orientation import Orientation
from pipeline.geology.sets import terzaghi_weight
from pipeline.geometry.path import VERTICAL_WITHIN_DEG
from pipeline.geometry.sinusoid import trace_offset
from pipeline.records import Array, AxialPair, Crack, Plane, Zone
from probe.config.classes import BROKEN_ZONE, StructureClass
from probe.findings.course import IMU_ACCURACY_DEG
from probe.findings.georeference import Georeference
from probe.findings.review import Reviewed
from probe.findings.trajectory import from_vertical_deg

OBSCURED = "obscured"
WIDE_FRACTURE = "wide-fracture"
ZONE_KINDS = {
    "broken": "Broken zone",
    "cavity": "Cavity",
    WIDE_FRACTURE: "Wide fracture",
    "washout": "Washout",
    OBSCURED: "Cannot be judged",
}
UNSOUND_ZONES = ("broken", "cavity", WIDE_FRACTURE)  # a washout is rated by the fractures on its wall
_GEOMETRY = attrgetter("depth_m", "amplitude_mm", "deepest_deg", "amplitude_sd_mm", "deepest_sd_deg", "diameter_mm")


@dataclass(frozen=True)
class PlanePick:
    id: int  # counts down the hole; 0 if rejected or in the queue
    review: Reviewed[Plane]
    structure_class: StructureClass
    depth_m: float  # where it cuts the axis
    top_m: float
    bottom_m: float
    amplitude_mm: float
    deepest_deg: float  # on the reported wall: the apparent dip direction
    apparent_dip_deg: float
    traced_deg: list[tuple[float, float]]
    dip_deg: float
    dip_direction_deg: float
    alpha_deg: float
    beta_deg: float  # from the bottom line of an inclined hole
    aperture_mm: float
    coverage: float
    weight: float  # Terzaghi's
    depth_sd_mm: float
    alpha_sd_deg: float
    beta_sd_deg: float
    dip_sd_deg: float
    dip_direction_sd_deg: float
    aperture_sd_mm: float
    east_m: float
    north_m: float
    elevation_m: float
    diameter_mm: float  # of the hole here: measured, or else the job sheet's
    score: float  # the detector's, 0-1
    jrc: float
    opening: str  # "open", "sealed" or empty

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.dip_deg, self.dip_direction_deg)

    @property
    def natural_break(self) -> bool:
        return self.structure_class.is_break

    @property
    def filling_m(self) -> Interval:
        """The length of the hole's axis that lies between the plane's two faces."""
        half_m = self.aperture_mm / 2000 / math.cos(math.radians(self.apparent_dip_deg))
        return self.depth_m - half_m, self.depth_m + half_m

    def trace_m(self, angle_deg: Array) -> Array:
        """The sinusoid's depth at angles on the reported wall."""
        return self.depth_m + trace_offset(
            self.amplitude_mm / 1000, math.radians(self.deepest_deg), np.radians(angle_deg)
        )


@dataclass(frozen=True)
class CrackPick:
    id: int
    review: Reviewed[Crack]
    top_m: float
    bottom_m: float
    branches: list[Array]  # polylines of reported (depth_m, angle_deg); angles may run past 0 and 360

    @property
    def measures(self) -> Crack:
        """Length, width, direction on the wall, ends and junctions."""
        return self.review.shape


@dataclass(frozen=True)
class ZonePick:
    id: int
    review: Reviewed[Zone] | Reviewed[Plane]  # a thick plane is a zone too
    top_m: float
    bottom_m: float
    score: float

    @property
    def kind(self) -> str:
        if isinstance(self.review.shape, Zone):
            return self.review.kind
        return "broken" if self.review.kind == BROKEN_ZONE else WIDE_FRACTURE


@dataclass(frozen=True)
class PairPick:
    id: int
    review: Reviewed[AxialPair]
    top_m: float
    bottom_m: float
    angle_deg: float  # of one wing on the reported wall, 0-180
    strike_deg: float  # 0-180
    strike_sd_deg: float
    width_mm: float
    inclination_deg: float


@dataclass(frozen=True)
class BreakoutPick:
    id: int
    review: Reviewed[Breakout]
    top_m: float
    bottom_m: float
    angle_deg: float  # of one band on the reported wall, 0-180
    strike_deg: float  # the bearing of the line through both bands, 0-180: that of the least horizontal stress
    strike_sd_deg: float
    width_deg: float
    depth_mm: float
    score: float
    inclination_deg: float


Pick = PlanePick | CrackPick | ZonePick | PairPick | BreakoutPick


def plane_picks(
    reviews: Sequence[Reviewed[Plane]],
    where: Georeference,
    diameter_mm: float,
    classes: Mapping[str, StructureClass],
    length_sd: float = 0.0,
    tilt_sd_deg: float = 0.0,
) -> list[PlanePick]:
    """Worked out for all planes at once, since a site opens many thousands.

    An uncertain lens stretches the wall by the share `length_sd`, and tilts it by `tilt_sd_deg`.
    """
    if not reviews:
        return []
    planes = [review.shape for review in reviews]
    raw_m, amplitude_mm, raw_deg, amplitude_sd_mm, raw_sd_deg, measured_mm = np.array(list(map(_GEOMETRY, planes))).T
    radius_mm = np.where(np.isnan(measured_mm), diameter_mm, measured_mm) / 2
    depth_m, offset_deg = where.depth_m(raw_m), where.offset_deg(raw_m)
    deepest_deg = (raw_deg + offset_deg) % 360
    inclination_deg, azimuth_deg = where.direction(depth_m)
    apparent_deg = np.degrees(np.arctan2(amplitude_mm, radius_mm))
    from_high_side_deg = where.from_high_side_deg(depth_m, deepest_deg)
    dip_deg, direction_deg = orientation.true_angles_deg(
        apparent_deg, from_high_side_deg, inclination_deg, azimuth_deg if where.oriented else math.nan
    )
    unplaced_lean_deg = np.zeros(len(planes))
    if where.reference == "unoriented":
        dip_deg, unplaced_lean_deg = _without_north(raw_m, raw_deg, apparent_deg, where, inclination_deg)
    amplitude_sd_mm = np.hypot(amplitude_sd_mm, amplitude_mm * length_sd)
    alpha_sd_deg = np.hypot(orientation.apparent_dip_sd_deg(amplitude_mm, amplitude_sd_mm, radius_mm), tilt_sd_deg)
    deepest_sd_deg = np.hypot(raw_sd_deg, np.nan_to_num(where.angle_sd_deg(depth_m)))
    inclined = where.reference == "high-side"
    dip_sd_deg, direction_sd_deg = orientation.true_sd_deg(
        *(apparent_deg, from_high_side_deg, inclination_deg, alpha_sd_deg, deepest_sd_deg),
        inclination_sd_deg=IMU_ACCURACY_DEG / 2,
        azimuth_sd_deg=where.bearing_sd_deg if inclined else 0.0,
    )
    with_bottom_line = 0.0 if inclined else math.nan
    columns = {
        "depth_m": depth_m,
        "top_m": depth_m - amplitude_mm / 1000,
        "bottom_m": depth_m + amplitude_mm / 1000,
        "amplitude_mm": amplitude_mm,
        "deepest_deg": deepest_deg,
        "diameter_mm": 2 * radius_mm,
        "apparent_dip_deg": apparent_deg,
        "dip_deg": dip_deg,
        "dip_direction_deg": direction_deg,
        "alpha_deg": 90 - apparent_deg,
        "beta_deg": (from_high_side_deg + 180) % 360 + with_bottom_line,
        "alpha_sd_deg": alpha_sd_deg,
        "beta_sd_deg": deepest_sd_deg + with_bottom_line,
        "dip_sd_deg": np.where(np.isnan(dip_deg), np.nan, np.hypot(dip_sd_deg, unplaced_lean_deg)),
        "dip_direction_sd_deg": np.where(np.isnan(direction_deg), np.nan, direction_sd_deg),
        **dict(zip(("east_m", "north_m", "elevation_m"), where.axis(depth_m).T, strict=True)),
    }
    rows: list[dict[str, Any]] = [
        dict(zip(columns, row, strict=True)) for row in np.array(list(columns.values())).T.tolist()
    ]
    return [
        PlanePick(
            id=number,
            review=review,
            structure_class=classes.get(review.kind)
            or StructureClass(name=review.kind, label=review.kind, is_break=True),
            traced_deg=[_turned(arc, turn_deg) for arc in plane.traced_deg],
            aperture_mm=plane.aperture_mm,
            aperture_sd_mm=plane.aperture_sd_mm,
            coverage=plane.coverage,
            depth_sd_mm=plane.depth_sd_mm,
            score=plane.score,
            jrc=plane.jrc,
            opening=review.opening or plane.opening,
            weight=terzaghi_weight(row["alpha_deg"]),
            **row,
        )
        for number, review, plane, turn_deg, row in zip(
            numbers(reviews), reviews, planes, offset_deg.tolist(), rows, strict=True
        )
    ]


def real_trace(pick: PlanePick, where: Georeference) -> Array:
    """Rows of reported depth and angle along the trace that was followed, from 0°. Empty for a drawn plane."""
    raw_m, raw_deg = np.reshape(pick.review.shape.trace, (-1, 2)).T
    points = np.column_stack([where.depth_m(raw_m), where.angle_deg(raw_m, raw_deg)])
    return points[points[:, 1].argsort()]


def numbers(reviews: Sequence[Reviewed[Any]]) -> list[int]:
    """Ids count down the hole. A pick that is rejected or in the queue has 0."""
    counter = count(1)
    return [next(counter) if review.counted else 0 for review in reviews]


def _without_north(
    raw_m: Array, raw_deg: Array, apparent_deg: Array, where: Georeference, inclination_deg: Array
) -> tuple[Array, Array]:
    """The dips, which need only gravity, and the lean of the hole that could not be taken out of them."""
    lean_deg = from_vertical_deg(inclination_deg)
    high_side_deg = np.array([where.felt_high_side_deg(depth_m) for depth_m in raw_m.tolist()])
    felt = (lean_deg >= IMU_ACCURACY_DEG) & np.isfinite(high_side_deg)
    felt_dip_deg, _ = orientation.true_angles_deg(apparent_deg, raw_deg - high_side_deg, inclination_deg, math.nan)
    plain_dip_deg = np.where(lean_deg >= VERTICAL_WITHIN_DEG, np.nan, apparent_deg)
    return np.where(felt, felt_dip_deg, plain_dip_deg), np.where(felt, 0.0, lean_deg)


def _turned(arc_deg: tuple[float, float], offset_deg: float) -> tuple[float, float]:
    """An arc that starts within 0-360 and ends after its start, past 360 if need be."""
    start, end = arc_deg
    span = (end - start) % 360 or 360.0
    first = 0.0 if span == 360 else (start + offset_deg) % 360
    return first, first + span


def crack_pick(number: int, review: Reviewed[Crack], where: Georeference) -> CrackPick:
    raw_m, raw_deg = np.concatenate(review.shape.branches).T
    angle_deg = raw_deg + where.offset_deg(raw_m)
    points = np.column_stack([where.depth_m(raw_m), angle_deg - angle_deg[0] // 360 * 360])
    branches = np.split(points, np.cumsum([len(branch) for branch in review.shape.branches])[:-1])
    return CrackPick(number, review, float(points[:, 0].min()), float(points[:, 0].max()), branches)


def zone_pick(number: int, review: Reviewed[Zone], where: Georeference) -> ZonePick:
    top_m, bottom_m = where.depth_m([review.shape.top_m, review.shape.bottom_m]).tolist()
    return ZonePick(number, review, top_m, bottom_m, review.shape.score)


def pair_pick(number: int, review: Reviewed[AxialPair], where: Georeference) -> PairPick:
    return PairPick(number, review, width_mm=review.shape.width_mm, **_opposite_sides(review.shape, where))


def breakout_pick(number: int, review: Reviewed[Breakout], where: Georeference) -> BreakoutPick:
    shape = review.shape
    measures = {"width_deg": shape.width_deg, "depth_mm": shape.depth_mm, "score": shape.score}
    return BreakoutPick(number, review, **measures, **_opposite_sides(shape, where))


def _opposite_sides(shape: AxialPair | Breakout, where: Georeference) -> dict[str, float]:
    middle_raw_m = (shape.top_m + shape.bottom_m) / 2
    middle_m, angle_deg = where.depth_m(middle_raw_m), where.angle_deg(middle_raw_m, shape.angle_deg)
    return {
        "top_m": float(where.depth_m(shape.top_m)),
        "bottom_m": float(where.depth_m(shape.bottom_m)),
        "angle_deg": float(angle_deg % 180),
        "strike_deg": where.axial_strike_deg(float(middle_m), float(angle_deg)),
        "strike_sd_deg": math.hypot(shape.angle_sd_deg, where.angle_sd_deg(middle_m)),
        "inclination_deg": float(where.direction(middle_m)[0]),
    }
