"""A video's own lens, and how the travel that it shows compares with a depth log."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.geometry.lens.from_motion import (
    MIN_STEP_TRAVEL,
    TILT,
    USUAL_FOV_DEG,
    FittedLens,
    LensFamily,
    LensFit,
    StepMotion,
    motion_through,
)
from pipeline.geometry.lens.model import LensModel
from pipeline.geometry.sinusoid import MAD_TO_SD
from pipeline.records import Array
from probe.config.job import FoundLens, Job, Lens
from probe.inputs.lens import lens_model, pixel_aspect
from probe.inputs.logs import DepthLog
from probe.inputs.video.samples import VideoSamples

STATED_FOCAL_SD = 0.15  # of a rough fov_deg, as a start
MIN_COMPARED_CLIPS = 2
MIN_CLIP_TRAVEL = 0.05  # radii
HAND_HELD_ABOVE_DEG = 7.0  # between the hole's axis and the picture's middle
FOV_RANGE_DEG = (20.0, 220.0)


class TravelRatio(NamedTuple):
    """A log's travel over the picture's."""

    ratio: float
    sd: float  # as a share


class SelfCalibration:
    """It works on the picture as recorded, mirrored or not, as `probe calibrate lens` does."""

    def __init__(self, job: Job, samples: VideoSamples) -> None:
        self._job, self._samples, self._lens = job, samples, job.camera.model_copy(update={"mirrored": False})
        assert job.camera.width and job.camera.height
        self._family = LensFamily(job.camera.width, job.camera.height, pixel_aspect(job.camera))
        if job.camera.fov_deg:
            self._family = self._family._replace(fov_deg=job.camera.fov_deg, focal_sd=STATED_FOCAL_SD)
        self._fit = LensFit(self._family, samples.steps)

    @cached_property
    def _by_picture_alone(self) -> FittedLens | None:
        return self._fit.fitted()

    @cached_property
    def first_lens(self) -> LensModel:
        """The best that is known without depths."""
        if self._lens.calibrated:
            return lens_model(self._lens)
        return self._by_picture_alone.lens if self._by_picture_alone else self._family.lens(self._family.expected)

    def travel_ratio(self, log: DepthLog) -> TravelRatio | None:
        """By the first lens. None if too little of the wall could be followed."""
        return self._ratio(log)(motion_through(self.first_lens, self._samples.steps))

    def settings(self, log: DepthLog | None) -> Lens:
        """[camera], with the lens that was found if it had none. Only measured depths may be given."""
        lens = self._job.camera
        if lens.calibrated or (lens.fov_deg and log is None):
            return lens
        fitted = self._with_depths(log) if log else self._by_picture_alone
        if fitted is None or _hand_held(fitted):  # a rough lens is allowed to point anywhere
            fov_deg = lens.fov_deg or (fov_across_deg(fitted.lens) if fitted else USUAL_FOV_DEG)
            return lens.model_copy(update={"fov_deg": float(np.clip(round(fov_deg), *FOV_RANGE_DEG))})
        model = fitted.lens
        found = FoundLens(
            diameter_mm=self._job.hole.diameter_mm,
            focal_sd=round(fitted.focal_sd, 3),
            centre_sd_deg=round(fitted.centre_sd_deg, 2),
        )
        values = {name: round(getattr(model, name), 2) for name in ("fx", "fy", "cx", "cy")}
        distortion = tuple(round(term, 5) for term in model.distortion)
        return lens.model_copy(update=values | {"model": model.model, "distortion": distortion, "from_video": found})

    def _with_depths(self, log: DepthLog) -> FittedLens | None:
        compare = self._ratio(log)

        def travel_error(motion: StepMotion) -> tuple[float, float] | None:
            found = compare(motion)
            return (-math.log(found.ratio), found.sd) if found and found.ratio > 0 else None

        return self._fit.fitted(travel_error)

    def _ratio(self, log: DepthLog) -> Callable[[StepMotion], TravelRatio | None]:
        clips, hole = self._samples.clips, self._job.hole
        times_s = np.reshape([step[:2] for step in self._samples.steps], (-1, 2)) - (self._lens.delay_s or 0)
        depths_m = np.interp(times_s, log.time_s, log.depth_m, left=np.nan, right=np.nan)
        logged = np.diff(depths_m)[:, 0] * 2000 / hole.diameter_mm
        # The stated diameter is the rock's, and a wider casing is at the top.
        in_rock = np.isfinite(logged) & (depths_m[:, 0] >= (hole.casing_m or -math.inf))
        usable = in_rock if in_rock.any() else np.isfinite(logged)

        def compare(motion: StepMotion) -> TravelRatio | None:
            used = usable & motion.sound & (np.abs(motion.travel) > MIN_STEP_TRAVEL)
            along, seen, depth_m, count = (
                np.bincount(clips[used], part[used], 1)
                for part in (logged * np.sign(motion.travel), np.abs(motion.travel), depths_m[:, 0], used)
            )
            moving = (seen > MIN_CLIP_TRAVEL) & (along != 0)
            if moving.sum() < MIN_COMPARED_CLIPS:
                return None
            return _typical(along[moving] / seen[moving], (depth_m[moving] / count[moving]).argsort().argsort() + 1)

        return compare


def _typical(ratios: Array, weights: Array) -> TravelRatio:
    middle = float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))
    spread = MAD_TO_SD * float(np.median(np.abs(ratios - middle))) + abs(middle) / 100
    near = np.abs(ratios - middle) <= 2 * spread
    return TravelRatio(
        float(np.average(ratios[near], weights=weights[near])), spread / abs(middle) / math.sqrt(near.sum())
    )


def fov_across_deg(lens: LensModel) -> float:
    ray = lens.unproject(np.array(lens.cx + lens.width / 2), np.array(lens.cy))
    return 2 * math.degrees(np.nan_to_num(np.arccos(ray[2]), nan=lens.widest_rad))


def _hand_held(fitted: FittedLens) -> bool:
    lens, tilts = fitted.lens, fitted.motion.unknowns[fitted.motion.sound, TILT]
    off_middle = np.array([(lens.cy - lens.height / 2) / lens.fy, (lens.width / 2 - lens.cx) / lens.fx])
    return math.degrees(np.median(np.hypot(*(tilts + off_middle).T))) > HAND_HELD_ABOVE_DEG
