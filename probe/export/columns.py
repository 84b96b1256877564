"""The findings as named columns, which the tables, the GeoPackage and the other formats pick from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.records import Array
from probe.export.conventions import width_flag
from probe.export.table import Values
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick
from probe.findings.review import Reviewed

Table = dict[str, Values]

STATION_STEP_M = 0.5
PLUMB_WITHIN_DEG = 0.005
DEPTH_DECIMALS, ANGLE_DECIMALS = 4, 2
REMARK_TITLES = {
    "not-seen": "Not seen",
    "casing": "Casing shoe",
    "water": "Water level",
    "inflow": "Inflow",
    "note": "Note",
}
PLANE_NUMBERS = (
    *("id", "depth_m", "dip_deg", "dip_direction_deg", "aperture_mm", "coverage", "alpha_deg", "beta_deg"),
    *("top_m", "bottom_m", "east_m", "north_m", "elevation_m", "apparent_dip_deg"),
    *("depth_sd_mm", "dip_sd_deg", "dip_direction_sd_deg", "alpha_sd_deg", "beta_sd_deg", "aperture_sd_mm"),
)


@dataclass(frozen=True, order=True)
class Remark:
    top_m: float
    bottom_m: float
    kind: str
    text: str = ""

    @property
    def words(self) -> str:
        title = REMARK_TITLES[self.kind]
        return f"{title}: {self.text}" if self.text else title


def remarks(findings: Findings) -> list[Remark]:
    """The intervals not seen and the crew's marks, in order of depth. The job sheet overrides shoe and water."""
    levels = {"casing": findings.casing_m, "water": findings.water_level_m}
    texts = {mark.kind: mark.text for mark in findings.marks}
    marked = [Remark(at, at, kind, texts.get(kind, "")) for kind, at in levels.items() if at is not None]
    marked += [
        Remark(mark.depth_m, mark.depth_m, mark.kind, mark.text) for mark in findings.marks if mark.kind not in levels
    ]
    return sorted([*marked, *(Remark(top_m, bottom_m, "not-seen") for top_m, bottom_m in findings.unseen)])


def fields(records: Sequence[Any], *names: str) -> Table:
    return {name: np.array([getattr(record, name) for record in records]) for name in names}


def bearings(angle_deg: Values | float) -> Array:
    """Rounded first, so that none is written as 360."""
    return np.asarray(np.round(np.asarray(angle_deg, float), ANGLE_DECIMALS) % 360)


def position_columns(position_m: Array) -> Table:
    return dict(zip(("east_m", "north_m", "elevation_m"), position_m.T, strict=True))


def wall_angles(findings: Findings, angle_deg: Values) -> Array:
    """Of picks: on an unoriented wall they would pass for directions, so are left out."""
    return bearings(angle_deg) + (math.nan if findings.georeference.reference == "unoriented" else 0.0)


def axial_opening_mm(plane: PlanePick) -> float:
    """The aperture as it looks on the wall, along the hole."""
    return plane.aperture_mm / math.cos(math.radians(plane.apparent_dip_deg))


def plane_columns(findings: Findings) -> Table:
    planes = findings.planes
    numbers = fields(planes, *PLANE_NUMBERS)
    return numbers | {
        "dip_direction_deg": bearings(numbers["dip_direction_deg"]),
        "beta_deg": bearings(numbers["beta_deg"]),
        "apparent_direction_deg": wall_angles(findings, [plane.deepest_deg for plane in planes]),
        "terzaghi_weight": np.array([plane.weight for plane in planes]),
        "aperture_flag": [width_flag(findings, plane.aperture_mm) for plane in planes],
        "beta_line": ["" if math.isnan(plane.beta_deg) else "bottom" for plane in planes],
        "set": [findings.set_names.get(plane.id, "") for plane in planes],
        **_review_columns([plane.review for plane in planes]),
    }


def crack_columns(findings: Findings) -> Table:
    cracks = findings.cracks
    measures = [crack.measures for crack in cracks]
    return {
        **fields(cracks, "id", "top_m", "bottom_m"),
        **fields(measures, "length_mm", "width_mm", "max_width_mm", "ends", "junctions"),
        "angle_to_axis_deg": np.array([measure.direction_deg for measure in measures]),
        "width_flag": [width_flag(findings, measure.width_mm) for measure in measures],
        **_review_columns([crack.review for crack in cracks]),
    }


def pair_columns(findings: Findings) -> Table:
    pairs = findings.pairs
    return {
        "id": np.arange(1, len(pairs) + 1),
        **fields(pairs, "top_m", "bottom_m", "strike_deg", "strike_sd_deg", "width_mm"),
        "wall_angle_deg": wall_angles(findings, [pair.angle_deg for pair in pairs]),
        "width_flag": [width_flag(findings, pair.width_mm) for pair in pairs],
    }


def interval_columns(findings: Findings) -> Table:
    names = ("top_m", "bottom_m", "seen_m", "count", "frequency_per_m", "weighted_frequency_per_m", "rqd_percent")
    return fields(findings.quality_log(), *names)


def stations_m(findings: Findings, top_m: float = -math.inf, bottom_m: float = math.inf) -> Array:
    """Depths at a round step, and both ends, from the collar to the toe or over part of that."""
    first_m, last_m = max(top_m, 0.0), min(bottom_m, findings.final_depth_m)
    steps = np.arange(math.ceil(first_m / STATION_STEP_M), math.ceil(last_m / STATION_STEP_M)) * STATION_STEP_M
    return np.unique(np.round(np.r_[first_m, steps, last_m], DEPTH_DECIMALS))


def path_columns(findings: Findings, depth_m: Array) -> dict[str, Array]:
    """A plumb hole has no azimuth."""
    where = findings.georeference
    inclination_deg, azimuth_deg = where.direction(depth_m)
    plumb = np.minimum(inclination_deg, 180 - inclination_deg) < PLUMB_WITHIN_DEG
    east_m, north_m, elevation_m = where.axis(depth_m).T
    on_wall = (depth_m >= findings.top_m) & (depth_m <= findings.bottom_m)
    return {
        "depth_m": depth_m,
        "inclination_deg": inclination_deg,
        "azimuth_deg": np.where(plumb, np.nan, bearings(azimuth_deg)),
        "east_m": east_m,
        "north_m": north_m,
        "elevation_m": elevation_m,
        "tvd_m": where.collar[2] - elevation_m,
        "heading_sd_deg": np.where(on_wall, where.angle_sd_deg(depth_m), np.nan),
    }


def _review_columns(reviews: Sequence[Reviewed[Any]]) -> Table:
    sources = {"type": "kind", "status": "status", "reviewer": "reviewer", "note": "note"}
    return {name: [getattr(review, source) for review in reviews] for name, source in sources.items()}
