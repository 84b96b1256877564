"""Shapes in space and their colours, which the tables, the 3D model and the report share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pipeline.geology import orientation
from pipeline.records import Array
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick

if TYPE_CHECKING:
    from probe.site.site import Site

# Okabe and Ito's colours, which stay apart for colour-blind readers.
SET_COLOURS = {"J1": "#d55e00", "J2": "#0072b2", "J3": "#009e73", "J4": "#cc79a7", "J5": "#e69f00"}
UNGROUPED_COLOUR = "#4a4f57"
DISC_SIDES = 24


def set_colour(name: str | None) -> str:
    """By a set's name, such as J2. The lightest sets, past the colours, look like planes in none."""
    return SET_COLOURS.get(name or "", UNGROUPED_COLOUR)


def circle_about(axis: Array, points: int) -> Array:
    """Unit vectors at right angles to each unit `axis`, anticlockwise round it. The last repeats the first."""
    first = np.cross(axis, np.eye(3)[np.abs(axis).argmin(axis=-1)])
    first /= np.linalg.norm(first, axis=-1, keepdims=True)
    angle = np.linspace(0, 2 * np.pi, points + 1)[:, None]
    return np.asarray(np.cos(angle) * first[..., None, :] + np.sin(angle) * np.cross(axis, first)[..., None, :])


def poles_of(planes: Sequence[PlanePick]) -> Array:
    return orientation.poles_of(plane.orientation for plane in planes)


def disc_rims_m(findings: Findings, planes: Sequence[PlanePick], radius_m: float) -> Array:
    """A circle in each plane, about the hole's axis: east, north and up from the collar. Oriented runs only."""
    centres_m = findings.georeference.path.position([plane.depth_m for plane in planes]).reshape(-1, 1, 3)
    return np.asarray(centres_m + radius_m * circle_about(poles_of(planes), DISC_SIDES)[:, :-1])


def wall_from_collar_m(findings: Findings, depth_m: Array, angle_deg: Array, stretch: float = 1.0) -> Array:
    """Points on the measured wall, or on the stated cylinder where it was not measured."""
    where = findings.georeference
    points_m = where.from_collar_m(depth_m, angle_deg)
    if not findings.caliper.measured_m and stretch == 1:
        return points_m
    axis_m = where.path.position(depth_m)
    shares = stretch * findings.caliper.radius_shares(depth_m, angle_deg)
    return np.asarray(axis_m + shares[:, None] * (points_m - axis_m))


def collar_offset_m(findings: Findings, origin_m: Array) -> Array:
    """East, north and up on the ground, from a point of the map to this hole's collar."""
    return np.asarray((findings.georeference.collar - origin_m) / findings.georeference.map_per_ground)


def link_ends_m(site: "Site", *, on_map: bool = False) -> Array:
    """Both ends of each link: on the map, or on the ground from the collar of the first placed hole."""
    ends = [end.plane for link in site.links for end in (link.first, link.second)]
    ends_m = np.array([(plane.east_m, plane.north_m, plane.elevation_m) for plane in ends]).reshape(-1, 2, 3)
    if on_map or not ends:
        return ends_m
    origin = site.placed[0].georeference
    return np.asarray((ends_m - origin.collar) / origin.map_per_ground)
