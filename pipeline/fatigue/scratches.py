"""Notice when a crack has been followed onto a scratch that passes its tip."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import Polynomial

from pipeline.cracks import polylines
from pipeline.fatigue.crack import DEEPEST_SCRATCH, Profile
from pipeline.fatigue.picture import Frame, Picture, main_direction, unit
from pipeline.records import Array

RAGGED_END_PX = 10  # the last of a path is too unsteady to judge by
LEAST_TAIL_PX = 20
GROWING_ROUNDS = 10
MOST_BOW = 6e-4  # pixels aside for each pixel along, squared
STRAIGHT_WITHIN_PX = 1.2
BEYOND_PX = np.arange(8, 56)  # where a scratch is looked for past either end of the tail
TURNS_RAD = np.radians(np.arange(-4, 5))
LEAST_KINK_PX = 14
LEAST_DEPTH = 0.08
LIKENESS = 0.6  # it must be at least this share as dark there
LONG_TAIL_PX = 90
EVEN_WIDTH = 0.9
OFF_AXIS = math.cos(math.radians(25))
WIDENING = 1.3  # a crack narrows toward its tip, so a long straight tail this much wider is no part of it
CLEARANCE_PX = 2.5


@dataclass(frozen=True)
class Scratch:
    """A straight or gently bowed line: a parabola on `frame`."""

    frame: Frame
    bow: Polynomial
    half_width_px: float = 0

    def aside_px(self, points: Array) -> Array:
        places = self.frame.from_picture(points)
        return np.asarray(np.abs(places[..., 1] - self.bow(places[..., 0])))

    def covers(self, points: Array) -> Array:
        return self.aside_px(points) < self.half_width_px + CLEARANCE_PX

    def leaving(self, point: Array, sign: int) -> Frame:
        """Along it from beside the point, onward or back."""
        ahead_px = float(self.frame.from_picture(point)[0])
        origin = self.frame.to_picture(np.array([ahead_px, self.bow(ahead_px)]))
        return Frame(origin, sign * unit(np.array([1, self.bow.deriv()(ahead_px)]) @ self.frame.axes))


def scratch_at_end(picture: Picture, profile: Profile, axis: Array) -> tuple[int, Scratch] | None:
    """How many of the path's points come before the scratch, and the scratch.

    The path's end is on one if it is smooth and pale, and either that line goes on where the path does not, or it
    is long and unlike the crack before it.
    """
    along_px = polylines.distances_along(profile.path)
    path = profile.path[along_px <= along_px[-1] - RAGGED_END_PX]
    if along_px[-1] < 2 * (LEAST_TAIL_PX + RAGGED_END_PX):
        return None
    first, scratch = _smooth_tail(path, along_px[: len(path)])
    length_px, widths_px = along_px[len(path) - 1] - along_px[first], profile.widths_px[: len(path)]
    if first < 2 or length_px < LEAST_TAIL_PX:
        return None
    scratch = replace(scratch, half_width_px=float(np.median(widths_px[first:])) / 2)
    depth = _depth(picture, scratch.leaving(path[-1], -1), np.arange(min(length_px, BEYOND_PX[-1])), scratch)
    if not LEAST_DEPTH < depth < DEEPEST_SCRATCH:
        return None
    before = slice(int(np.searchsorted(along_px, along_px[first] - BEYOND_PX[-1])), first)
    beyond = [scratch.leaving(profile.path[-1], 1)]
    if scratch.aside_px(path[before.start]) > LEAST_KINK_PX:  # or the crack itself lies back there
        beyond.append(scratch.leaving(path[first], -1))
    goes_on = any(_depth(picture, way, BEYOND_PX, scratch) > LIKENESS * depth for way in beyond)
    early_px, _, late_px = (np.median(part) for part in np.array_split(widths_px[first:], 3))
    even = length_px > LONG_TAIL_PX and late_px > EVEN_WIDTH * early_px
    unlike = scratch.frame.ahead @ axis < OFF_AXIS or late_px > WIDENING * np.quantile(widths_px[before], 0.25)
    return (first, scratch) if goes_on or (even and unlike) else None


def _smooth_tail(path: Array, along_px: Array) -> tuple[int, Scratch]:
    """Where the smooth stretch that ends the path begins, and its line."""
    latest = len(path) - 3
    first = min(int(np.searchsorted(along_px, along_px[-1] - LEAST_TAIL_PX)), latest)
    for _ in range(GROWING_ROUNDS):
        tail = path[first:]
        frame = Frame(tail.mean(axis=0), main_direction(tail, tail[-1] - tail[0]))
        ahead_px, aside_px = frame.from_picture(tail).T
        bend = (ahead_px**2 - np.mean(ahead_px**2))[:, None]
        curvature = np.clip(np.linalg.lstsq(bend, aside_px)[0][0], -MOST_BOW, MOST_BOW)
        scratch = Scratch(frame, Polynomial([-curvature * np.mean(ahead_px**2), 0, curvature]))
        off_line = np.flatnonzero(scratch.aside_px(path) > STRAIGHT_WITHIN_PX)
        first, previous = min(int(off_line.max(initial=-1)) + 1, latest), first
        if first == previous:
            break
    return first, scratch


def _depth(picture: Picture, start: Frame, ahead_px: Array, scratch: Scratch) -> float:
    """The share of the light that a straight line takes along both halves of this stretch, at its best heading."""
    reach = round(scratch.half_width_px + 2 * CLEARANCE_PX)
    depths = []
    for turn_rad in TURNS_RAD:
        turned = Frame(start.origin, unit(np.array([1, turn_rad]) @ start.axes))
        view = picture.full.view(turned, ahead_px, np.arange(-reach, reach + 1))
        halves = np.array([half.mean(axis=1) for half in np.array_split(view, 2, axis=1)])
        sides = halves[:, [0, -1]].min(axis=1)
        depths.append((1 - halves[:, reach - 1 : reach + 2].min(axis=1) / (sides + 1)).min())
    return float(max(depths))
