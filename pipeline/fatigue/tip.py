"""Follow a crack's faint end at full resolution, to where it stands out of the surface's own grain no more.

Each sample ahead scores for being darker than both its sides and loses for not being so. The tip is the end of the
best-scoring unbroken route, so a gap is crossed only if more crack lies beyond it than the gap is long.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.fatigue.locating import Locator
from pipeline.fatigue.picture import Frame, Layer, Picture, square, unit
from pipeline.fatigue.scratches import Scratch
from pipeline.records import Array

# The view, in samples: the network needs to see the crack that lies behind.
AHEAD = np.arange(-64, 192)
ASIDE = np.arange(-64, 64)
START = int(-AHEAD[0]), int(-ASIDE[0])
START_SLACK = 4
WIDTH_SAMPLES = 3.5  # a wider line is sampled more coarsely
SIDE_SAMPLES = 3
GRAIN_DEVIATIONS = 2.3  # a line must be this much darker than the grain
CONTRAST_SHARE = 0.15  # and keep this share of the contrast that it started with
LEAST_CONTRAST = 0.015  # in logarithms of brightness: about two grey levels
STRICTNESS = np.array([1, 0.75, 1.35], np.float32)  # the others show how much the tip depends on the threshold
SIDESTEP_COST = 0.15
TRUSTED_LEVEL = 80  # of the network's 255; below it a line counts for less, and at 0 against
DISTRUST_COST = 0.15
HIDDEN_COST = 0.1  # for passing under a pit or a marker line
HIDING_DARKNESS = 0.3
GOES_ON_WITHIN = 48  # samples from the view's far end
MOST_VIEWS = 40
MAD_TO_SD = 1.4826
LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)  # the offset keeps noise in the blacks small


@dataclass(frozen=True)
class End:
    points: Array  # from the start to the tip
    doubt_px: float
    belief: float  # the network's mean probability along it


class Follower:
    def __init__(self, picture: Picture, locator: Locator, probability: Layer) -> None:
        self._picture, self._locator, self._probability = picture, locator, probability

    def follow(self, start: Frame, width_px: float, scratches: Sequence[Scratch] = ()) -> End:
        """`width_px` is the crack's width near `start`. It may cross the scratches, but gains nothing on them."""
        step_px = max(1.0, width_px / WIDTH_SAMPLES)
        ends: list[End] = []
        for _ in range(MOST_VIEWS):
            ends.append(self._follow_in_view(start, step_px, scratches))
            points = ends[-1].points
            if len(points) < AHEAD[-1] - GOES_ON_WITHIN:
                break
            kept = points[: AHEAD[-1] - 2 * GOES_ON_WITHIN]
            ends[-1] = End(kept[:-1], ends[-1].doubt_px, ends[-1].belief)
            start = Frame(kept[-1], unit(start.ahead + unit(points[-1] - points[0])))
        return End(np.vstack([end.points for end in ends]), ends[-1].doubt_px, ends[0].belief)

    def _follow_in_view(self, start: Frame, step_px: float, scratches: Sequence[Scratch]) -> End:
        places = (start, AHEAD * step_px, ASIDE * step_px)
        view = self._picture.layer_for(step_px).view(*places, cv2.INTER_CUBIC)
        belief = cv2.dilate(np.maximum(self._locator.close_look(view), self._probability.view(*places)), square(3))
        gains = _gains(view, belief)
        for scratch in scratches:
            samples = start.to_picture(step_px * np.stack(np.meshgrid(AHEAD, ASIDE, indexing="ij"), axis=-1))
            gains = np.where(scratch.covers(samples)[:, None], np.float32(-HIDDEN_COST), gains)
        centre_line = start.to_picture(np.outer(AHEAD[START[0] :], (step_px, 0)))
        inside = int(np.append(self._picture.margin_px(centre_line) >= -START_SLACK, False)[1:].argmin()) + 1
        totals = _best_totals(gains[START[0] : START[0] + inside])
        lengths = totals.max(axis=2).argmax(axis=0)
        rows = _trace_back(totals[: lengths[0] + 1, 0])
        columns = START[0] + np.arange(len(rows))
        points = start.to_picture(step_px * np.c_[AHEAD[columns], ASIDE[rows]])
        return End(points, step_px * (1 + np.ptp(lengths) / 2), float(belief[rows, columns].mean()) / 255)


def _gains(view: Array, belief: Array) -> Array:
    """What each sample adds to a route, from -1 to 1, as (ahead, strictness, aside)."""
    light = cv2.LUT(view, LOGARITHM)
    middle = cv2.GaussianBlur(light, (5, 3), sigmaX=1.1, sigmaY=0.6)
    sides = cv2.GaussianBlur(light, (5, 5), sigmaX=1.1, sigmaY=0.9)
    ridge = np.minimum(np.roll(sides, SIDE_SAMPLES, axis=0), np.roll(sides, -SIDE_SAMPLES, axis=0)) - middle
    sparse = ridge[::2, ::4]
    usual = np.median(sparse)
    ridge -= usual
    grain = MAD_TO_SD * float(np.median(np.abs(sparse)))
    column, row = START
    behind = ridge[row - 2 * START_SLACK : row + 2 * START_SLACK, column - 8 : column + 8]
    level = max(GRAIN_DEVIATIONS * grain, CONTRAST_SHARE * float(np.median(behind.max(axis=0))), LEAST_CONTRAST)

    ceiling = np.minimum(belief / np.float32(TRUSTED_LEVEL), 1) * (1 + DISTRUST_COST) - DISTRUST_COST
    hidden = middle < np.median(light[::2, ::4]) - HIDING_DARKNESS
    floor = np.where(hidden, -HIDDEN_COST, -1).astype(np.float32)
    gains = ridge.T[:, None] / (level * STRICTNESS[:, None]) - 1
    return np.asarray(np.minimum(np.maximum(gains, floor.T[:, None]), ceiling.T[:, None]))


def _best_totals(gains: Array) -> Array:
    """The best score of a route from the start to each sample, moving at most one sample aside at each step."""
    totals = np.full(gains.shape, -np.inf, np.float32)
    totals[0, :, START[1] - START_SLACK : START[1] + START_SLACK + 1] = 0
    for before, now, gain in zip(totals, totals[1:, :, 1:-1], gains[1:, :, 1:-1], strict=False):
        np.maximum(np.maximum(before[:, :-2], before[:, 2:]) - SIDESTEP_COST, before[:, 1:-1], out=now)
        now += gain
    totals[0, :, START[1]] += 1e-3  # a route that never leaves the start ends there, not beside it
    return totals


def _trace_back(totals: Array) -> Array:
    rows, costs = [int(totals[-1].argmax())], np.array([SIDESTEP_COST, 0, SIDESTEP_COST])
    for before in totals[-2::-1]:
        rows.append(rows[-1] - 1 + int((before[rows[-1] - 1 : rows[-1] + 2] - costs).argmax()))
    return np.array(rows[::-1])
