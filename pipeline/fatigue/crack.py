"""A measured crack, and the centring and width profile that make one from a rough line."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.width import DARK, Sections, measure_across
from pipeline.fatigue.picture import Frame, Picture
from pipeline.records import Array

PROFILE_SPACING_PX = 4
MOST_PROFILE_POINTS = 400
WANDER_SPAN_PX = 24
LEAST_WANDER_PX = 0.3
THINNEST_PEN_PX = 12
PEN_UNEVENNESS = 0.12
DEEPEST_SCRATCH = 0.6  # of the metal's brightness


@dataclass(frozen=True)
class Profile:
    path: Array
    widths_px: Array  # at each point of the path
    depth: float  # the usual share of the metal's brightness that the line takes away

    def reversed(self) -> "Profile":
        return Profile(self.path[::-1], self.widths_px[::-1], self.depth)

    @property
    def is_mark(self) -> bool:
        return self.is_scratch or self.is_pen_stroke

    @property
    def is_scratch(self) -> bool:
        """A crack wanders, or else is open and black."""
        return self.depth < DEEPEST_SCRATCH and self.is_ruled

    @property
    def is_pen_stroke(self) -> bool:
        """Broad and of one width, as no crack is."""
        narrow_px, usual_px, wide_px = np.quantile(self.widths_px, [0.25, 0.5, 0.75])
        return bool(usual_px > THINNEST_PEN_PX and wide_px - narrow_px < PEN_UNEVENNESS * usual_px)

    @property
    def is_ruled(self) -> bool:
        span = max(1, round(WANDER_SPAN_PX / max(math.dist(*self.path[:2]), 1)))
        if len(self.path) <= 3 * span:
            return False
        before, after = self.path[: -2 * span], self.path[2 * span :]
        aside = polylines.normals(polylines.tangents(self.path, span))[span:-span]
        wander_px = ((self.path[span:-span] - (before + after) / 2) * aside).sum(axis=1)
        return bool(np.median(np.abs(wander_px)) < LEAST_WANDER_PX)


def cut_across(picture: Picture, line: Array) -> tuple[Sections, Array]:
    """The sections along rows of x, y and half width, and the share of the metal's brightness that each takes away."""
    sections = measure_across(picture, line[:, :2], polylines.tangents(line, 2), line[:, 2], polarity=DARK)
    return sections, sections.contrasts / (sections.contrasts + picture.grey_at(*sections.centres.T) + 1)


def profile_of(picture: Picture, line: Array) -> Profile:
    """`line` has rows of x, y and half width. Its ends stay where they are."""
    path_px = float(polylines.distances_along(line)[-1])
    line = polylines.resample(line, max(PROFILE_SPACING_PX, path_px / MOST_PROFILE_POINTS))
    sections, depths = cut_across(picture, line)
    points, normals = line[:, :2], polylines.normals(polylines.tangents(line, 2))
    shifts_px = polylines.running_median(((sections.centres - points) * normals).sum(axis=1), 1)
    shifts_px[[0, -1]] = 0
    path = polylines.smooth(points + shifts_px[:, None] * normals)
    return Profile(path, polylines.running_median(sections.widths, 2), float(np.median(depths)))


@dataclass(frozen=True)
class Crack:
    """`path` runs from the notch's tip, or from the crack's other end if there is no notch, to its tip."""

    path: Array
    widths_px: Array  # at each point of the path
    axis: Array  # the direction along which its length is taken
    doubt_px: float
    score: float
    leaves_picture: bool

    @property
    def tip(self) -> Array:
        return np.asarray(self.path[-1])

    @property
    def places_px(self) -> Array:
        """Each point's distance along the axis and aside from it."""
        return Frame(self.path[0], self.axis).from_picture(self.path)

    @property
    def length_px(self) -> float:
        return float(self.places_px[-1, 0])

    @property
    def path_px(self) -> float:
        return float(polylines.distances_along(self.path)[-1])

    @property
    def deviation_deg(self) -> float:
        """Of the line from start to tip, clockwise from the axis."""
        ahead_px, aside_px = self.places_px[-1]
        return math.degrees(math.atan2(aside_px, ahead_px))
