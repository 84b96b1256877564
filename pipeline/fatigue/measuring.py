"""Measure the crack in one picture, in pixels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.width import DARK, measure_across
from pipeline.fatigue.centreline import centre_line
from pipeline.fatigue.locating import GAP_PX, Box, Candidate, Locator, find_candidates
from pipeline.fatigue.notch import Notch, find_notches
from pipeline.fatigue.picture import Frame, Layer, Picture, main_direction, unit
from pipeline.fatigue.tip import End, follow
from pipeline.records import Array

LEAST_SCORE = 0.45  # for a crack that starts at no notch
LEAST_SCORE_BESIDE_NOTCH = 0.7
LEAST_BELIEF = 0.5  # in a crack too short for the overview to show
LEAST_LENGTH_PX = 12
LEAST_FORWARD = 0.5  # the cosine of the angle between a notch's axis and a crack that belongs to it
GIVEN_REACH = 0.1  # of the picture: a point that is given may lie some way behind the crack
# In pixels of the layer that the network saw:
RESTART_PX = 16  # this much of a rough line's end is followed again at full resolution
HEADING_PX = 40
EDGE_PX = 4
PROFILE_SPACING_PX = 4
MOST_PROFILE_POINTS = 400
BLURRED_PX = 1.5  # what the optics add to a hairline's width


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


@dataclass(frozen=True)
class Sighting:
    boxes: list[Box]
    notch: Notch | None  # that the crack starts from, or that has no crack yet
    crack: Crack | None


def measure_crack(
    picture: Picture, locator: Locator, notch_tip: Array | None = None, axis: Array | None = None
) -> Sighting:
    """`notch_tip` and `axis` take the place of what would be found."""
    for layer in picture.layers[:-3:-1]:  # a hairline may be lost on the overview
        sighting = _Search(picture, locator, layer).run(notch_tip, axis)
        if sighting.crack or sighting.notch:
            break
    return sighting


class _Search:
    def __init__(self, picture: Picture, locator: Locator, layer: Layer) -> None:
        self._picture, self._locator, self._factor = picture, locator, layer.factor
        self._probability = locator.probability(layer)
        self._candidates = find_candidates(layer, self._probability.image)

    def run(self, notch_tip: Array | None, axis: Array | None) -> Sighting:
        uncracked = None
        for notch in self._notches(notch_tip, axis):
            if crack := self._from_notch(notch):
                return Sighting([candidate.box for candidate in self._candidates], notch, crack)
            if notch.open_ended:
                uncracked = uncracked or notch
        boxes = [candidate.box for candidate in self._candidates]
        least = LEAST_SCORE_BESIDE_NOTCH if uncracked else LEAST_SCORE
        if notch_tip is None and boxes and boxes[0].score >= least and (crack := self._free(self._candidates[0], axis)):
            return Sighting(boxes, None, crack)
        return Sighting(boxes, uncracked, None)

    def _notches(self, tip: Array | None, axis: Array | None) -> Iterator[Notch]:
        if tip is not None:
            yield from self._given_notch(tip, axis)
            return
        for notch in find_notches(
            self._picture, self._candidates[0].points() if self._candidates else np.empty((0, 2))
        ):
            yield (
                notch
                if axis is None
                else replace(notch, frame=Frame(notch.frame.origin, _facing(axis, notch.frame.ahead)))
            )

    def _given_notch(self, tip: Array, axis: Array | None) -> Iterator[Notch]:
        """Without an axis it takes that of a notch seen there, or else the crack's own."""
        if axis is None:
            seen = (
                n.frame
                for n in find_notches(self._picture, tip[None])
                if math.dist(n.frame.origin, tip) < n.half_width_px + EDGE_PX * self._factor
            )
            axis = next((frame.ahead for frame in seen), None)
        if candidate := self._candidate_at(tip, math.inf):
            points = candidate.points()
            toward = points.mean(axis=0) - tip
            axis = main_direction(np.r_[points, [tip]], toward) if axis is None else _facing(axis, toward)
        if axis is not None:
            yield Notch(
                Frame(tip, axis), half_width_px=max(self._picture.size) * GIVEN_REACH, doubt_px=0, open_ended=True
            )

    def _candidate_at(self, point: Array, reach_px: float, ahead: Array | None = None) -> Candidate | None:
        """The best of those that come close to the point, or else the closest within reach."""
        ranked = []
        for candidate in self._candidates:
            offsets = candidate.points() - point
            distance_px = float(np.hypot(*offsets.T).min())
            if distance_px <= reach_px and (ahead is None or unit(offsets.mean(axis=0)) @ ahead > LEAST_FORWARD):
                ranked.append((max(distance_px, GAP_PX * self._factor) / candidate.box.score, candidate))
        return min(ranked, key=lambda rank: rank[0])[1] if ranked else None

    def _from_notch(self, notch: Notch) -> Crack | None:
        root = notch.frame
        candidate = self._candidate_at(root.origin, GAP_PX * self._factor + notch.half_width_px / 2, root.ahead)
        line = centre_line(candidate, root) if candidate else None
        if candidate and line is not None and len(line := line[root.from_picture(line[:, :2])[:, 0] > 0]) > 1:
            line, end = self._extended(np.r_[[[*root.origin, line[0, 2]]], line], root.ahead)
            score = candidate.box.score
        else:
            end = follow(self._picture, self._locator, self._probability, root, BLURRED_PX)
            line, score = np.c_[end.points, np.full(len(end.points), BLURRED_PX)], end.belief
            line[0, :2] = root.origin
            if score < LEAST_BELIEF:
                return None
        return self._crack(line, root.ahead, math.hypot(end.doubt_px, notch.doubt_px), score, free=False)

    def _free(self, candidate: Candidate, axis: Array | None) -> Crack | None:
        line = centre_line(candidate, None)
        if line is None:
            return None
        line, last = self._extended(line)
        line, first = self._extended(line[::-1])
        chord = unit(line[-1, :2] - line[0, :2])
        axis = chord if axis is None else _facing(axis, chord)
        crack = self._crack(line, axis, math.hypot(first.doubt_px, last.doubt_px), candidate.box.score, free=True)
        return crack and self._tip_last(crack)

    def _tip_last(self, crack: Crack) -> Crack:
        """The tip is the end that lies inside the picture, or else the finer one."""
        inside = self._picture.margin_px(crack.path[[0, -1]]) > EDGE_PX * self._factor
        first_px, _, last_px = (part.mean() for part in np.array_split(crack.widths_px, 3))
        if (inside[0], -first_px) <= (inside[1], -last_px):
            return crack
        return replace(crack, path=crack.path[::-1], widths_px=crack.widths_px[::-1], axis=-crack.axis)

    def _extended(self, line: Array, bias: Array | float = 0) -> tuple[Array, End]:
        """The line with its last stretch followed again, on to the tip."""
        along_px = polylines.distances_along(line)
        restart_px = max(along_px[-1] - RESTART_PX * self._factor, along_px[-1] / 2)
        kept = line[: max(int(np.searchsorted(along_px, restart_px)), 1)]
        last = line[along_px >= restart_px - HEADING_PX * self._factor / 2]
        sections = measure_across(self._picture, last[:, :2], polylines.tangents(last, 2), last[:, 2], polarity=DARK)
        start = Frame(
            sections.centres[len(last) - len(line) + len(kept) - 1], unit(unit(last[-1, :2] - last[0, :2]) + bias)
        )
        width_px = float(np.median(sections.widths[len(last) // 2 :]))
        end = follow(self._picture, self._locator, self._probability, start, width_px)
        added = np.c_[end.points, np.full(len(end.points), max(width_px, BLURRED_PX))]
        return np.r_[kept[: max(len(kept) - 1, 1)], added], end

    def _crack(self, line: Array, axis: Array, doubt_px: float, score: float, free: bool) -> Crack | None:
        """Centre the line on the full picture and measure its widths."""
        if (line[-1, :2] - line[0, :2]) @ axis < LEAST_LENGTH_PX:
            return None
        path_px = float(polylines.distances_along(line)[-1])
        line = polylines.resample(line, max(PROFILE_SPACING_PX, path_px / MOST_PROFILE_POINTS))
        directions = polylines.tangents(line, 2)
        sections = measure_across(self._picture, line[:, :2], directions, line[:, 2], polarity=DARK)
        normals = polylines.normals(directions)
        shifts_px = polylines.running_median(((sections.centres - line[:, :2]) * normals).sum(axis=1), 1)
        shifts_px[[0, -1]] = 0
        path = polylines.smooth(line[:, :2] + shifts_px[:, None] * normals)
        ends = path[[0, -1]] if free else path[-1:]
        leaves_picture = bool((self._picture.margin_px(ends) <= EDGE_PX * self._factor).any())
        return Crack(path, polylines.running_median(sections.widths, 2), axis, doubt_px, score, leaves_picture)


def _facing(axis: Array, toward: Array) -> Array:
    return axis if axis @ toward >= 0 else -axis
