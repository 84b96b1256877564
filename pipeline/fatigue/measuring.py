"""Measure the crack in one picture, in pixels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.width import DARK, measure_across
from pipeline.fatigue.centreline import centre_line
from pipeline.fatigue.compact_tension import MOST_DEVIATION_DEG
from pipeline.fatigue.crack import DEEPEST_SCRATCH, Crack, Profile, profile_of
from pipeline.fatigue.locating import GAP_PX, Box, Candidate, Locator, find_candidates
from pipeline.fatigue.notch import Notch, find_notches
from pipeline.fatigue.picture import Frame, Layer, Picture, main_direction, unit
from pipeline.fatigue.scratches import Scratch, scratch_at_end
from pipeline.fatigue.tip import End, Follower
from pipeline.records import Array

LEAST_SCORE = 0.45  # for a crack that starts at no notch
LEAST_SCORE_BESIDE_NOTCH = 0.7
LEAST_BELIEF = 0.5  # in a crack too short for the overview to show
SPAN_TOLERANCE = 0.3
MOST_TRIED = 3
MOST_SCRATCHES = 5
MOST_RETREATS = 3
LEAST_LENGTH_PX = 12
LEAST_FORWARD = 0.5  # the cosine of the angle between a notch's axis and a crack that belongs to it
GIVEN_REACH = 0.1  # of the picture: a point that is given may lie some way behind the crack
# In pixels of the layer that the network saw:
RESTART_PX = 16  # this much of a rough line's end is followed again at full resolution
HEADING_PX = 20  # and this much before it also sets the direction
EDGE_PX = 4
BLURRED_PX = 1.5  # what the optics add to a hairline's width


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
        self._picture, self._factor = picture, layer.factor
        probability = locator.probability(layer)
        self._follower = Follower(picture, locator, probability)
        self._candidates = find_candidates(layer, probability.image)

    def run(self, notch_tip: Array | None, axis: Array | None) -> Sighting:
        """A ruler's tick or a pen's stroke can look like a notch, so the one with the likeliest crack counts."""
        cracked, doubtful, uncracked = [], [], None
        for notch in self._notches(notch_tip, axis):
            if notch_tip is None and self._within_the_best(notch):
                continue
            crack = self._from_notch(notch)
            if crack and notch.unmistakable:
                cracked.append((notch, crack))
            elif crack and self._explains_the_best(notch, crack):
                doubtful.append((notch, crack))
            elif notch.unmistakable:
                uncracked = uncracked or notch
        if uncracked:
            broad_px = uncracked.half_width_px
            doubtful = [(notch, crack) for notch, crack in doubtful if notch.half_width_px > broad_px]
            cracked = [
                (notch, crack)
                for notch, crack in cracked
                if notch.half_width_px > broad_px / 2 or abs(crack.deviation_deg) < MOST_DEVIATION_DEG
            ]
        if cracked or doubtful:
            return self._sighting(*max(cracked or doubtful, key=lambda pair: pair[1].score))
        for candidate in self._candidates[:MOST_TRIED] if notch_tip is None else []:
            if not (uncracked and _lies_in(uncracked, candidate)) and (crack := self._free(candidate, axis, uncracked)):
                return self._sighting(None, crack)
        return self._sighting(uncracked, None)

    def _sighting(self, notch: Notch | None, crack: Crack | None) -> Sighting:
        return Sighting([one.box for one in self._candidates if not (notch and _lies_in(notch, one))], notch, crack)

    def _within_the_best(self, notch: Notch) -> bool:
        """Whether the opening is only the wide part of the crack that the network is surest of."""
        best = self._candidates[0] if self._candidates else None
        if not best or best.box.score < LEAST_SCORE_BESIDE_NOTCH or _lies_in(notch, best):
            return False
        ahead_px, aside_px = notch.frame.from_picture(best.points()).T
        inside = (np.abs(ahead_px / notch.half_width_px + 3) < 1) & (np.abs(aside_px) < notch.half_width_px)
        return bool(inside.sum() * self._factor**2 > 2 * notch.half_width_px**2)

    def _explains_the_best(self, notch: Notch, crack: Crack) -> bool:
        """A doubtful notch counts only if a finer crack runs straight out of it, and is the picture's main one."""
        if not self._candidates:
            return False
        best = self._candidates[0].box
        span_px = math.hypot(best.right - best.left, best.bottom - best.top)
        return (
            abs(crack.length_px / span_px - 1) < SPAN_TOLERANCE
            and abs(crack.deviation_deg) < 2 * MOST_DEVIATION_DEG
            and float(np.median(crack.widths_px)) < notch.half_width_px / 2
        )

    def _notches(self, tip: Array | None, axis: Array | None) -> Iterator[Notch]:
        if tip is not None:
            yield from self._given_notch(tip, axis)
            return
        best_points = self._candidates[0].points() if self._candidates else np.empty((0, 2))
        for notch in find_notches(self._picture, best_points):
            found = notch.frame
            yield notch if axis is None else replace(notch, frame=Frame(found.origin, _facing(axis, found.ahead)))

    def _given_notch(self, tip: Array, axis: Array | None) -> Iterator[Notch]:
        """Without an axis it takes that of a notch seen there, or else the crack's own."""
        reach_px = GIVEN_REACH * float(self._picture.size.max())
        if axis is None:
            seen = (notch.frame for notch in find_notches(self._picture, tip[None]))
            axis = next((frame.ahead for frame in seen if math.dist(frame.origin, tip) < reach_px), None)
        if candidate := self._candidate_at(tip, reach_px):
            points = candidate.points()
            toward = points.mean(axis=0) - tip
            axis = main_direction(np.r_[points, [tip]], toward) if axis is None else _facing(axis, toward)
        if axis is not None:
            yield Notch(Frame(tip, axis), half_width_px=0, doubt_px=0, unmistakable=True, slack_px=reach_px)

    def _candidate_at(self, point: Array, reach_px: float, ahead: Array | None = None) -> Candidate | None:
        """Of those within reach, the closest for its score. With `ahead`, only what lies that way counts."""
        ranked = []
        for candidate in self._candidates:
            offsets = candidate.points() - point
            distances_px = np.hypot(*offsets.T)
            if ahead is not None:
                distances_px = distances_px[offsets @ ahead > LEAST_FORWARD * distances_px]
            if (distance_px := distances_px.min(initial=math.inf)) <= reach_px:
                ranked.append((max(distance_px, GAP_PX * self._factor) / candidate.box.score, candidate))
        return min(ranked, key=lambda rank: rank[0])[1] if ranked else None

    def _from_notch(self, notch: Notch) -> Crack | None:
        root = notch.frame
        candidate = self._candidate_at(root.origin, GAP_PX * self._factor + notch.slack_px, root.ahead)
        line = centre_line(candidate, root) if candidate else None
        if candidate and line is not None and len(line := line[root.from_picture(line[:, :2])[:, 0] > 0]) > 1:
            line, end = self._extended(np.r_[[[*root.origin, line[0, 2]]], line], root.ahead)
            score = candidate.box.score
        else:
            end = self._follower.follow(root, BLURRED_PX)
            line, score = np.c_[end.points, np.full(len(end.points), BLURRED_PX)], end.belief
            line[0, :2] = root.origin
            if score < LEAST_BELIEF:
                return None
        profile, end = self._off_scratches(line, end, root.ahead)
        doubt_px = math.hypot(end.doubt_px, notch.doubt_px)
        crack = Crack(profile.path, profile.widths_px, root.ahead, doubt_px, score, not self._inside(profile.path[-1]))
        strays = abs(crack.deviation_deg) > MOST_DEVIATION_DEG or not notch.unmistakable
        return None if crack.length_px < LEAST_LENGTH_PX or (strays and profile.is_mark) else crack

    def _off_scratches(self, line: Array, end: End, axis: Array) -> tuple[Profile, End]:
        """While the line ends on a scratch, follow it again from just before."""
        profile = profile_of(self._picture, line)
        scratches: list[Scratch] = []
        while len(scratches) < MOST_SCRATCHES and (found := scratch_at_end(self._picture, profile, axis)):
            count, scratch = found
            scratches.append(scratch)
            before = np.c_[profile.path, profile.widths_px / 2 + BLURRED_PX][:count]
            line, end = self._extended(before, axis, scratches)
            for _ in range(MOST_RETREATS):  # the way onto the scratch may have crossed bare metal
                if len(end.points) < LEAST_LENGTH_PX / 2 and len(line) > len(end.points) + 2:
                    line, end = self._extended(line, axis, scratches)
            profile = profile_of(self._picture, line)
        return profile, end

    def _free(self, candidate: Candidate, axis: Array | None, uncracked: Notch | None) -> Crack | None:
        """Its tip is the end that lies inside the picture, or else the finer one.

        Beside a notch with no crack, only a sure one counts: that notch may be the end of a pen's stroke.
        """
        if candidate.box.score < (LEAST_SCORE_BESIDE_NOTCH if uncracked else LEAST_SCORE):
            return None
        line = centre_line(candidate, None)
        if line is None:
            return None
        line, last = self._extended(line)
        line, first = self._extended(line[::-1])
        if math.dist(line[0, :2], line[-1, :2]) < LEAST_LENGTH_PX:
            return None
        profile = profile_of(self._picture, line)
        if profile.is_mark:
            return None
        faint_or_ruled = profile.depth < DEEPEST_SCRATCH or profile.is_ruled
        if uncracked and (faint_or_ruled or np.median(profile.widths_px) > uncracked.half_width_px / 2):
            return None
        inside = [self._inside(end) for end in profile.path[[0, -1]]]
        first_px, _, last_px = (part.mean() for part in np.array_split(profile.widths_px, 3))
        if (inside[0], -first_px) > (inside[1], -last_px):
            profile = profile.reversed()
        chord = unit(profile.path[-1] - profile.path[0])
        axis, doubt_px = chord if axis is None else _facing(axis, chord), math.hypot(first.doubt_px, last.doubt_px)
        return Crack(profile.path, profile.widths_px, axis, doubt_px, candidate.box.score, not all(inside))

    def _inside(self, point: Array) -> bool:
        return bool(self._picture.margin_px(point) > EDGE_PX * self._factor)

    def _extended(self, line: Array, bias: Array | float = 0, scratches: Sequence[Scratch] = ()) -> tuple[Array, End]:
        """The line with its last stretch followed again, on to the tip. `bias` pulls the search toward an axis."""
        along_px = polylines.distances_along(line)
        restart_px = max(along_px[-1] - RESTART_PX * self._factor, along_px[-1] / 2)
        first, restart = np.searchsorted(along_px, [restart_px - HEADING_PX * self._factor, restart_px])
        last = line[min(first, len(line) - 2) :]
        sections = measure_across(self._picture, last[:, :2], polylines.tangents(last, 2), last[:, 2], polarity=DARK)
        start = Frame(sections.centres[restart - len(line)], unit(unit(last[-1, :2] - last[0, :2]) + bias))
        width_px = float(np.median(sections.widths[len(last) // 2 :]))
        end = self._follower.follow(start, width_px, scratches)
        added = np.c_[end.points, np.full(len(end.points), max(width_px, BLURRED_PX))]
        return np.r_[line[: max(restart, 1)], added], end


def _lies_in(notch: Notch, candidate: Candidate) -> bool:
    """The network may take a slot's black body for a wide crack, but then stops short of its tip."""
    ahead_px, aside_px = notch.frame.from_picture(candidate.points()).T
    within = np.median(np.abs(aside_px)) < notch.half_width_px
    return bool(notch.unmistakable and within and ahead_px.max() < -notch.half_width_px / 2)


def _facing(axis: Array, toward: Array) -> Array:
    return axis if axis @ toward >= 0 else -axis
