"""Choose a capture's keyframes by travel, and hand each over with its sensors and the right lens."""

import math
from collections.abc import Iterator

import cv2

from pipeline.records import Array
from pipeline.wall.follower import SLOWEST_PACE_S, Shot
from pipeline.wall.view import Picture, View
from probe.config.job import Job
from probe.errors import InputError
from probe.inputs.lens import lens_model
from probe.inputs.recording import fitted_lens
from probe.processing.wall_frames import Exposure, jpeg_exposures, video_exposures
from probe.processing.wall_notes import Notes
from probe.processing.wall_sensors import Sensors, Watch

DUE_STEPS = 0.9
IDLE_S = 0.4  # the longest between keyframes, since the probe can spin or slide while the counter stands
UNPACED_S = 0.03  # with no counter, every frame is offered up to about 30 a second
REPEATED_WITHIN = 0.02  # grey levels; less than any sensor's noise


class Shots:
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
        self._water_mm: float | None = None

    def __iter__(self) -> Iterator[Shot]:
        last_s, last_mm, last_picture = -math.inf, math.nan, None
        first_s = None
        for exposure in self._exposures():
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
            yield Shot(self._sensors.readings(time_s, counter, since_s), picture, self._water_mm)
            last_s, last_mm = time_s, depth_mm

    def _exposures(self) -> Iterator[Exposure]:
        video = self._watch.capture.video
        return video_exposures(video, self._notes.warn) if video else jpeg_exposures(self._watch)

    def _picture(self, image: Array, time_s: float, depth_mm: float) -> Picture:
        fitted_lens(self._lens, image.shape[1], image.shape[0], f"the frame at {time_s:.1f} s")
        self._look_for_water(time_s, depth_mm)
        submerged = self._water_mm is not None and depth_mm > self._water_mm
        if submerged and not self._lens.water:
            self._notes.warn("The lens's calibration in air was used under water. A flat port needs [camera.water].")
        return (self._water_view if submerged else self.view).picture(image)

    def _look_for_water(self, time_s: float, depth_mm: float) -> None:
        """The job sheet's level, or else the crew's mark from when it was made, as a live pass would have it."""
        hole = self._job.hole
        if hole.water_level_m is not None:
            self._water_mm = (hole.water_level_m - hole.datum_m) * 1000
        elif self._water_mm is None:
            for mark in self._watch.capture.events("water")[:1]:
                if mark.depth_m is not None and (mark.time_s <= time_s or depth_mm > mark.depth_m * 1000):
                    self._water_mm = mark.depth_m * 1000


def _repeats(picture: Picture, last: Picture) -> bool:
    if picture.view is not last.view:
        return False
    return cv2.norm(picture.colour, last.colour, cv2.NORM_L1) < REPEATED_WITHIN * picture.colour.size
