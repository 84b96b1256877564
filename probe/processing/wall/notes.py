"""What building the wall showed of the run's quality, for the quality sheet."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pipeline.caliper.records import ReliefScale
from pipeline.geometry.pose.motion import slip_mm
from pipeline.geometry.pose.state import DELAY, DEPTH, GYRO_BIAS, ROLL, size_of
from pipeline.wall.tracking.odometry import PosedFrame
from probe.config.job import Job
from probe.processing.wall.agreement import ImuAgreement
from probe.processing.wall.sensors import SensorLog, Watch

ROLL_LOST_DEG = 5.0
DELAY_KNOWN_S = 0.03
SIZED_AFTER_MM = 150.0  # of tracked travel
MAX_SCALE = 2.2  # of the stated diameter, either way: more than a casing or a typing slip explains
LARGE_SLIP_MM = 15.0
LITTLE_TRACKED = 0.5
MIN_LENGTH_SD = 0.02  # a drilled hole against its stated size
COUNTER_SD = 0.002  # of a measuring wheel's scale; assumed, as calibrated to 2 mm over a metre
LENS_SHARE = 0.5  # of an error in focal length that reaches the radius, for wall seen 50° off the axis
MAX_UNFOLLOWED = 0.05  # of a video's time
CENTRE_TILT_SHARE = 0.3  # of a centre's error. The tracker takes the rest for the probe's own tilt.


class Notes:
    def __init__(self, job: Job, watch: Watch) -> None:
        self._job, capture = job, watch.capture
        self.water_mark_m: float | None = None  # as it stood when the wall below it was built
        self._last: PosedFrame | None = None
        self._warnings: list[str] = []
        self._damaged_frames = 0
        self._no_depth = False
        self._measured = self._gyro = self._saw_wall = False
        self._travel_mm = self._tracked_mm = self._sized_mm = self._scale_sum = 0.0
        self._slip_mm = self._slip_depth_m = 0.0
        self._roll_breaks_s: list[float] = []
        self._unbridged_deg2 = 0.0
        self._imu = SensorLog(capture.imu, watch)
        self._agreement = ImuAgreement(self._job, bool(capture.video), not capture.events("imu-uncalibrated"))
        self._depths = next((event.data for event in capture.events("depths")), {})

    def warn(self, sentence: str) -> None:
        if sentence not in self._warnings:
            self._warnings.append(sentence)

    def damaged_frame(self) -> None:
        self._damaged_frames += 1

    def no_depth(self, time_s: float) -> None:
        if not self._no_depth:
            self.warn(f"Frames that the depth log does not cover, the first at {time_s:.1f} s, were left out.")
        self._no_depth = True

    def add(self, posed: PosedFrame) -> None:
        readings, hole = posed.tracked_frame.keyframe.readings, self._job.hole
        last, self._last = self._last, posed
        self._measured |= readings.counter_mm is not None
        self._gyro |= readings.turned_rad is not None
        self._saw_wall |= posed.tracked_frame.illumination is not None and not posed.tracked_frame.obscured.all()
        if last is None:
            return
        self._follow_roll(posed, last)
        moved_mm, depth_m = abs(posed.state[DEPTH] - last.state[DEPTH]), posed.state[DEPTH] / 1000 + hole.datum_m
        self._travel_mm += moved_mm
        if not posed.tracked_frame.tracked:
            return
        self._tracked_mm += moved_mm
        forces = self._imu.within(last.time_s, posed.time_s)[:, 4:]
        self._agreement.add(posed, last, forces.mean(axis=0) if len(forces) else None)
        if depth_m >= (hole.casing_m or -math.inf):
            self._sized_mm += moved_mm
            self._scale_sum += moved_mm * size_of(posed.state)
        if (slip := abs(slip_mm(posed.state, readings))) > self._slip_mm:
            self._slip_mm, self._slip_depth_m = slip, depth_m

    def as_json(self) -> dict[str, Any]:
        lens, dispute = self._job.camera, self._agreement.dispute()
        measured = (self._measured or self._last is None) and self._depths.get("source") != "start"
        notes: dict[str, Any] = {
            "depth": "measured" if measured else "estimated",
            "raw_angle": "camera" if self._measured or self._gyro or self._last is None else "unknown",
            "lens": "found from the video" if lens.from_video else "calibrated" if lens.calibrated else "rough",
            "length_sd": lens.focal_sd,
            "tilt_sd_deg": CENTRE_TILT_SHARE * lens.from_video.centre_sd_deg if lens.from_video else 0.0,
            "disputed": dispute.reason if dispute else None,
            "roll_breaks_s": list(self._roll_breaks_s),
            "water_mark_m": self.water_mark_m,
        }
        counted = self._measured and measured and not lens.from_video  # such a lens is scaled by the stated diameter
        scale = ReliefScale("counter", COUNTER_SD, LENS_SHARE * lens.focal_sd) if counted else ReliefScale()
        notes["relief_scale"] = asdict(scale)
        if self._travel_mm:
            notes["tracked_share"] = round(float(self._tracked_mm / self._travel_mm), 3)
        if self._last and self._last.sd[DELAY] < DELAY_KNOWN_S and (self._measured or self._gyro):
            notes["delay_s"] = round(float(self._last.state[DELAY]), 4)
        if self._last and self._gyro:
            notes["gyro_bias_deg_s"] = round(math.degrees(self._last.state[GYRO_BIAS][2]), 4)
        if self._measured and measured:
            notes["largest_slip_mm"] = round(self._slip_mm, 1)
            if self._sized_mm > SIZED_AFTER_MM:
                size = float(self._scale_sum / self._sized_mm)
                notes["diameter_by_motion_mm"] = round(self._job.hole.diameter_mm * size, 1)
        return notes | {"warnings": [*self._warnings, *self._doubts(notes), *([dispute.advice] if dispute else [])]}

    def _follow_roll(self, posed: PosedFrame, last: PosedFrame) -> None:
        """The raw angle is lost where neither gyro nor wall carries it."""
        if posed.tracked_frame.tracked or posed.tracked_frame.keyframe.readings.turned_rad:
            self._unbridged_deg2 = 0.0
            return
        before = self._unbridged_deg2
        self._unbridged_deg2 += math.degrees(posed.sd[ROLL]) ** 2 - math.degrees(last.sd[ROLL]) ** 2
        if before <= ROLL_LOST_DEG**2 < self._unbridged_deg2:
            self._roll_breaks_s.append(posed.time_s)

    def _doubts(self, notes: Mapping[str, Any]) -> list[str]:
        doubts, diameter_mm, found = [], self._job.hole.diameter_mm, self._job.camera.from_video
        if self._last and not self._saw_wall:
            doubts.append("No frame shows any wall. Check the camera, its light and its window.")
        if self._damaged_frames:
            doubts.append(f"{self._damaged_frames} damaged frames were left out.")
        doubts += self._depth_doubts(notes)
        if found and found.diameter_mm != diameter_mm:
            doubts.append(f"The lens was found for a hole of {found.diameter_mm:g} mm. Import the video again.")
        if not 1 / MAX_SCALE < notes.get("diameter_by_motion_mm", diameter_mm) / diameter_mm < MAX_SCALE:
            doubts.append(
                f"[hole] diameter_mm is {diameter_mm:g}, but the wall moves as in a hole of "
                f"{notes['diameter_by_motion_mm']:.0f} mm. Check it, the lens, and the depths' unit."
            )
        if self._saw_wall and notes["lens"] == "rough" and notes.get("tracked_share", 1) < LITTLE_TRACKED:
            doubts.append(
                "Most of this video could not be mapped, and is reported as not seen. Watch the video itself."
            )
        elif notes.get("largest_slip_mm", 0) > LARGE_SLIP_MM:
            doubts.append(
                f"The picture and the logged depth differ by up to {self._slip_mm:.0f} mm, "
                f"at {self._slip_depth_m:.2f} m. The wall follows the picture there."
            )
        return doubts

    def _depth_doubts(self, notes: Mapping[str, Any]) -> list[str]:
        doubts, source, unfollowed = [], self._depths.get("source"), self._depths.get("unfollowed", 0)
        if notes["depth"] == "estimated":
            doubts.append(
                "With no depth log, depth is estimated from the picture and scaled by [hole] diameter_mm. "
                f"Lengths along the hole are uncertain by {max(notes['length_sd'], MIN_LENGTH_SD):.0%}."
            )
            if notes.get("tracked_share", 0) < LITTLE_TRACKED:
                doubts.append("Most of the wall could not be tracked, so lengths along the hole are only a guess.")
        if source == "screen":
            doubts.append("Depth was read from the screen. `probe depths` writes it out for checking.")
        if source in ("start", "ties") and unfollowed > MAX_UNFOLLOWED:
            outcome = "is left out of the depths after it" if source == "start" else "is shared out evenly"
            doubts.append(f"The picture could not be followed for {unfollowed:.0%} of the time. Travel then {outcome}.")
        return doubts
