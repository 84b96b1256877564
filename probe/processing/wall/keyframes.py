"""Choose a capture's keyframes by travel, and hand each over with its sensors and the right lens."""

import math
from collections.abc import Iterator

import cv2

from pipeline.records import Array
from pipeline.wall.tracking.tracker import SLOWEST_PACE_S, Keyframe
from pipeline.wall.view import CroppedFrame, View
from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.inputs.lens import fitted_lens, lens_model
from probe.inputs.video.footage import MaySkip
from probe.processing.wall.frames import Exposure, exposures
from probe.processing.wall.notes import Notes
from probe.processing.wall.sensors import Sensors, Watch
from probe.store.events import Event

DUE_STEPS = 0.9
MAX_SKIPPED_STEPS = 0.65  # of travel over frames that are not decoded; a keyframe comes at most this much late
IDLE_S = 0.4  # the longest between keyframes, since the probe can spin or slide while the counter stands
UNPACED_S = 0.03  # with no counter, every frame is offered up to about 30 a second
REPEATED_WITHIN = 0.02  # grey levels; less than any sensor's noise


class Water:
    """The job sheet's water level, or else the crew's mark. A mark counts from when it was made, as it would live."""

    def __init__(self, hole: Hole, watch: Watch, notes: Notes) -> None:
        self._watch, self._notes = watch, notes
        self.level_mm = None if hole.water_level_m is None else (hole.water_level_m - hole.datum_m) * 1000
        self._marks, self._all_read = list[Event](), False
        self._deepest_mm = -math.inf

    def holds(self, time_s: float, depth_mm: float) -> bool:
        """Whether the lens is under water."""
        if self.level_mm is None:
            if not self._marks and not self._all_read:
                self._all_read = not self._watch.more_may_come()
                self._marks = self._watch.capture.events("water")
            self._take_mark(time_s, depth_mm)
            self._deepest_mm = max(self._deepest_mm, depth_mm)
        return self.level_mm is not None and depth_mm > self.level_mm

    def _take_mark(self, time_s: float, depth_mm: float) -> None:
        for mark in self._marks[:1]:
            if mark.depth_m is not None and (mark.time_s <= time_s or depth_mm > mark.depth_m * 1000):
                self.level_mm, self._notes.water_mark_m = mark.depth_m * 1000, mark.depth_m
                if self._deepest_mm > self.level_mm:
                    self._notes.warn("The water level was marked after the wall below it. Run `probe process` again.")


class Keyframes:
    def __init__(self, job: Job, watch: Watch, notes: Notes) -> None:
        self._job, self._watch, self._notes = job, watch, notes
        self._sensors = Sensors(watch, job.camera.delay_s or 0.0)
        self.progress = 0.0

        lens = job.camera
        if lens.width is None or lens.height is None:
            images = (exposure.image() for exposure in self._exposures())
            if (first := next((image for image in images if image is not None), None)) is None:
                raise InputError("the run has no frames, so there is nothing to process. Check the camera.")
            lens = fitted_lens(lens, first.shape[1], first.shape[0], "the run's first frame")
        self._lens = lens
        radius_mm, hand_held = job.hole.diameter_mm / 2, not lens.calibrated
        self.view = self._water_view = View(lens_model(lens), radius_mm, job.mm_per_px, hand_held)
        if lens.water:
            self._water_view = View(lens_model(lens, submerged=True), radius_mm, job.mm_per_px, hand_held)
        self._water = Water(job.hole, watch, notes)

    def __iter__(self) -> Iterator[Keyframe]:
        last_s, last_mm, last_picture = -math.inf, math.nan, None
        first_s = None
        for exposure in self._exposures(self._may_skip):
            time_s, self.progress = exposure.time_s, exposure.share
            first_s = time_s if first_s is None else first_s
            counter = self._sensors.counter_mm(time_s)
            depth_mm = self._sensors.depth_mm(counter, time_s) if counter else math.nan
            moved = abs(depth_mm - last_mm) >= DUE_STEPS * self.view.step_mm
            if not moved and time_s - last_s < (IDLE_S if counter else UNPACED_S):
                continue
            picture = None
            if counter and math.isnan(depth_mm):
                self._notes.no_depth(time_s)
            elif (image := exposure.image()) is None:
                self._notes.damaged_frame()
                if last_picture:
                    continue
            else:
                picture = self._picture(image, time_s, depth_mm)
                if last_picture and _repeats(picture, last_picture) and (moved or not counter):
                    continue  # a recorder fills in for lost frames, and a frozen camera for all of them
                last_picture = picture
            since_s = max(first_s, last_s if counter else last_s - SLOWEST_PACE_S)
            yield Keyframe(self._sensors.readings(time_s, counter, since_s), picture, self._water.level_mm)
            last_s, last_mm = time_s, last_mm if math.isnan(depth_mm) else depth_mm

    def _exposures(self, may_skip: MaySkip | None = None) -> Iterator[Exposure]:
        return exposures(self._watch, self._job.camera, self._notes.warn, may_skip)

    def _may_skip(self, last_s: float, next_s: float) -> bool:
        if next_s - last_s > IDLE_S or (counter := self._sensors.counter_mm(last_s)) is None:
            return False
        last_mm, next_mm = (self._sensors.depth_mm(counter, time_s) for time_s in (last_s, next_s))
        return abs(next_mm - last_mm) < MAX_SKIPPED_STEPS * self.view.step_mm

    def _picture(self, image: Array, time_s: float, depth_mm: float) -> CroppedFrame:
        fitted_lens(self._lens, image.shape[1], image.shape[0], f"the frame at {time_s:.1f} s")
        submerged = self._water.holds(time_s, depth_mm)
        if submerged and not self._lens.water:
            self._notes.warn("The lens's calibration in air was used under water. A flat port needs [camera.water].")
        return (self._water_view if submerged else self.view).picture(image)


def _repeats(picture: CroppedFrame, last: CroppedFrame) -> bool:
    if picture.view is not last.view:
        return False
    return cv2.norm(picture.colour, last.colour, cv2.NORM_L1) < REPEATED_WITHIN * picture.colour.size
