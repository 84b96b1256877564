"""Find the camera's motion, and its lens, from how the wall of a round hole flows across the picture.

Lengths are in the hole's radii. The picture's flow fixes the centre and the distortion, but hardly the focal length:
a longer lens that travels further sees nearly the same. Known travel settles that.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.geometry.cylinder import meet_wall
from pipeline.geometry.lens.flow import SMALL_PIXELS, FlowStep
from pipeline.geometry.lens.model import LensModel
from pipeline.records import Array

# A step's unknowns: how the camera sits at its start, then how it moves, in its own frame.
OFFSET = slice(0, 2)
TILT = slice(2, 4)
SWAY = slice(4, 6)
TRAVEL = 6
TURN = slice(7, 10)
STEP_SD = np.array([0.25, 0.25, 0.08, 0.08, 0.015, 0.015, 1.0, 0.02, 0.02, 0.5])  # radii and radians
MAX_OFFSET = 0.6  # radii, on each axis
MAX_RANGE = 8.0  # radii; further wall is too dim and slow to follow
MATCH_SD_PX = 0.35  # of the small picture
OUTLIER_SDS = (30.0, 8.0, 4.0, 2.5, 2.0, 2.0)  # round by round
MIN_AGREEING = 25  # points
MIN_AGREEING_SHARE = 0.4
MAX_TRAVEL_SD = 0.02  # radii
NUDGE = 1e-5
STEPS_AT_ONCE = 64

# A lens's unknowns: -log of its field of view, the centre in picture widths, and flatness, which is 0 for an
# equidistant fisheye and 1 for a pinhole. The radius in the picture is tan(q × angle) / q, and flatness is q².
TAN_SERIES = (1 / 3, 2 / 15, 17 / 315, 62 / 2835)
MAX_BENT_RAD = 1.2  # past this the series runs away
USUAL_FOV_DEG = 125.0  # across the width, of borehole and drain cameras
USUAL_FOCAL_SD = 0.35
USUAL_FLATNESS = 0.15
LENS_SD = (0.05, 0.05, 0.4)  # the centre and the flatness
FLATNESS_RANGE = (-0.4, 1.3)
MAX_FOCAL_STEP = 0.3
START_SDS = (0.0, -1.2)  # a very wide lens is not reached from the usual one
LENS_ROUNDS = 8
MIN_FREE_FOCAL_SD = 0.25  # with no known travel: the spread of the misses on rendered lenses
MIN_SOUND_SHARE = 0.4  # of the steps
MIN_LENS_STEPS = 8
MIN_STEP_TRAVEL = 0.015  # radii
# Steps share their errors: the same lamp, the same way of lying in the hole. So all of them count as this many.
INDEPENDENT_STEPS = 0.6
CENTRE_STEPS = 6.0  # the probe's roll and sway change the centre's errors sooner
DIAMETER_SD = 0.02  # a drilled hole against its stated size


class StepMotion(NamedTuple):
    """For each step."""

    unknowns: Array
    sound: Array  # whether enough of the picture agrees with a round hole

    @property
    def travel(self) -> Array:
        return np.asarray(self.unknowns[:, TRAVEL])


class FittedLens(NamedTuple):
    lens: LensModel
    focal_sd: float  # as a share
    centre_sd_deg: float
    motion: StepMotion


class _Steps:
    def __init__(self, steps: Sequence[FlowStep], width: int, height: int) -> None:
        self.before, self.after, self.found = (np.stack(part) for part in list(zip(*steps, strict=True))[2:])
        self._sd_px = MATCH_SD_PX * max(1, math.sqrt(width * height / SMALL_PIXELS))

    def misses(self, lens: LensModel, rays: Array, unknowns: Array) -> Array:
        """In deviations, shape (steps, points, 2)."""
        flat = np.zeros((len(unknowns), 1))
        tilted = Rotation.from_rotvec(np.hstack([unknowns[:, TILT], flat])).as_matrix()
        origins = np.hstack([unknowns[:, OFFSET], flat])[:, None]
        ranges = np.minimum(meet_wall(origins, rays @ tilted.transpose(0, 2, 1), 1.0)[2], MAX_RANGE)
        moved = np.hstack([unknowns[:, SWAY], unknowns[:, [TRAVEL]]])[:, None] @ tilted
        points = (rays * ranges[..., None] - moved) @ Rotation.from_rotvec(unknowns[:, TURN]).as_matrix()
        return np.asarray((np.stack(lens.project(*np.moveaxis(points, -1, 0)), axis=-1) - self.after) / self._sd_px)

    def rays(self, lens: LensModel) -> Array:
        return np.nan_to_num(lens.unproject(*self.before[0].T), nan=1 / math.sqrt(3))

    def linearised(self, lenses: Sequence[LensModel], unknowns: Array, outlier_sd: float) -> tuple[Array, Array, Array]:
        """Each step's normal matrix and gradient, and which points agree. Later `lenses` are nudges of the first."""
        lens, rays = lenses[0], self.rays(lenses[0])
        misses = self.misses(lens, rays, unknowns)
        nudged = [self.misses(lens, rays, unknowns + nudge) for nudge in NUDGE * np.eye(len(STEP_SD))]
        nudged += [self.misses(other, self.rays(other), unknowns) for other in lenses[1:]]
        size = np.hypot(misses[..., 0], misses[..., 1])
        root_weights = (self.found / (1 + (size / outlier_sd) ** 2))[..., None]
        slopes = np.stack([((each - misses) * root_weights).reshape(len(misses), -1) for each in nudged], 1) / NUDGE
        normal = slopes @ slopes.transpose(0, 2, 1)
        gradient = (slopes @ (misses * root_weights).reshape(len(misses), -1, 1))[..., 0]
        own = np.arange(len(STEP_SD))
        normal[:, own, own] += STEP_SD**-2
        gradient[:, own] += unknowns * STEP_SD**-2
        return normal, gradient, self.found & (size < 2 * OUTLIER_SDS[-1])

    def solved(self, lens: LensModel) -> StepMotion:
        unknowns = np.zeros((len(self.found), len(STEP_SD)))
        for outlier_sd in OUTLIER_SDS:
            normal, gradient, agreeing = self.linearised([lens], unknowns, outlier_sd)
            unknowns = _moved(unknowns, np.linalg.solve(normal, gradient[..., None])[..., 0])
        enough = agreeing.sum(axis=1) >= np.maximum(MIN_AGREEING, MIN_AGREEING_SHARE * self.found.sum(axis=1))
        return StepMotion(unknowns, enough & (np.linalg.inv(normal)[:, TRAVEL, TRAVEL] < MAX_TRAVEL_SD**2))


def _moved(unknowns: Array, downhill: Array) -> Array:
    unknowns = unknowns - downhill
    unknowns[:, OFFSET] = np.clip(unknowns[:, OFFSET], -MAX_OFFSET, MAX_OFFSET)
    return unknowns


def motion_through(lens: LensModel, steps: Sequence[FlowStep]) -> StepMotion:
    parts = [StepMotion(np.zeros((0, len(STEP_SD))), np.zeros(0, bool))]
    for first in range(0, len(steps), STEPS_AT_ONCE):
        parts.append(_Steps(steps[first : first + STEPS_AT_ONCE], lens.width, lens.height).solved(lens))
    return StepMotion(*(np.concatenate(column) for column in zip(*parts, strict=True)))


class LensFamily(NamedTuple):
    """What is known of the lens beforehand."""

    width: int
    height: int
    pixel_aspect: float
    fov_deg: float = USUAL_FOV_DEG
    focal_sd: float = USUAL_FOCAL_SD

    @property
    def expected(self) -> Array:
        return np.array([-math.log(math.radians(self.fov_deg)), 0, 0, USUAL_FLATNESS])

    def lens(self, values: Array) -> LensModel:
        narrowness, across, down, flatness = values.tolist()
        distortion = tuple(term * flatness**power for power, term in enumerate(TAN_SERIES, 1))
        half_rad = math.exp(-narrowness) / 2
        bent_rad = min(half_rad, MAX_BENT_RAD)
        fx = self.width / 2 / half_rad / (1 + sum(k * bent_rad ** (2 * power) for power, k in enumerate(distortion, 1)))
        cx, cy = (self.width - 1) / 2 + across * self.width, (self.height - 1) / 2 + down * self.width
        return LensModel("fisheye", self.width, self.height, fx, fx * self.pixel_aspect, cx, cy, distortion)


# Given the motion: the log of the picture's travel over the true travel, and its deviation. None if not known.
TravelError = Callable[[StepMotion], tuple[float, float] | None]


class LensFit:
    """Of one video's steps. Its fits share their start."""

    def __init__(self, family: LensFamily, steps: Sequence[FlowStep]) -> None:
        self._family, self._steps = family, steps

    @cached_property
    def _start(self) -> tuple[Array, StepMotion]:
        starts = [self._family.expected + np.array([sds * self._family.focal_sd, 0, 0, 0]) for sds in START_SDS]
        return max(((start, self._motion(start)) for start in starts), key=lambda tried: tried[1].sound.sum())

    def _motion(self, values: Array) -> StepMotion:
        return motion_through(self._family.lens(values), self._steps)

    def fitted(self, travel_error: TravelError = lambda _: None) -> FittedLens | None:
        """None if too little of the video is of a round hole that can be followed."""
        refined = _refined(self._family, *self._start, self._steps, travel_error)
        if refined:  # again, with the steps that this lens finds sound
            refined = _refined(self._family, refined[0], self._motion(refined[0]), self._steps, travel_error)
        return refined[1] if refined and refined[1].motion.sound.mean() >= MIN_SOUND_SHARE else None


def _refined(
    family: LensFamily, values: Array, motion: StepMotion, steps: Sequence[FlowStep], travel_error: TravelError
) -> tuple[Array, FittedLens] | None:
    prior = np.diag(np.array([family.focal_sd, *LENS_SD]) ** -2)
    motion = motion._replace(unknowns=motion.unknowns.copy())
    used = motion.sound & (np.abs(motion.travel) > MIN_STEP_TRAVEL)
    if used.sum() < MIN_LENS_STEPS:
        return None
    moving, own = _Steps([steps[i] for i in np.flatnonzero(used).tolist()], family.width, family.height), len(STEP_SD)
    for _ in range(LENS_ROUNDS):
        lenses = [family.lens(values + nudge) for nudge in NUDGE * np.eye(len(values) + 1, len(values), -1)]
        normal, gradient, _ = moving.linearised(lenses, motion.unknowns[used], OUTLIER_SDS[-1])
        # Each step's own unknowns are solved for, and leave their share of what is known of the lens.
        following = np.linalg.solve(normal[:, :own, :own], np.dstack([normal[:, :own, own:], gradient[:, :own]]))
        left = np.dstack([normal[:, own:, own:], gradient[:, own:]]) - normal[:, own:, :own] @ following
        known = INDEPENDENT_STEPS * left.mean(axis=0) + np.column_stack([prior, prior @ (values - family.expected)])
        travel = motion.travel[used]
        slopes = -(np.sign(travel) @ following[:, TRAVEL]) / np.abs(travel).sum()  # of the log of the travel
        if error := travel_error(motion):
            known += np.outer(slopes[:-1], [*slopes[:-1], error[0] + slopes[-1]]) / (error[1] ** 2 + DIAMETER_SD**2)
        change = -np.linalg.solve(known[:, :-1], known[:, -1])
        change *= min(1, MAX_FOCAL_STEP / max(abs(change[0]), NUDGE))
        change[-1] = np.clip(values[-1] + change[-1], *FLATNESS_RANGE) - values[-1]
        values = values + change
        motion.unknowns[used] = _moved(motion.unknowns[used], following @ np.append(change, 1))
        if np.abs(change).max() < DIAMETER_SD / 10:
            break
    covariance, lens = np.linalg.inv(known[:, :-1]), family.lens(values)
    focal_sd = max(math.sqrt(slopes[:-1] @ covariance @ slopes[:-1]), 0 if error else MIN_FREE_FOCAL_SD)
    centre_sd_rad = np.sqrt(np.diag(covariance) * INDEPENDENT_STEPS / CENTRE_STEPS)[1:3].mean() * lens.width / lens.fx
    return values, FittedLens(lens, focal_sd, math.degrees(centre_sd_rad), motion)
