"""Follow the wall from keyframe to keyframe: predict the pose, unwrap, track, and correct it."""

from collections import deque
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from pipeline.geometry.pose import LOOKS_BACK, Doubts, Evidence, Hint, PoseEstimator
from pipeline.geometry.pose_motion import slip_mm
from pipeline.geometry.pose_state import DEPTH, ROLL, SCALE, SEAT, Readings, pose_of
from pipeline.records import Array
from pipeline.wall import vanishing
from pipeline.wall.band import MAP_PX, ROWS, ROWS_PER_STEP, WRAP_PX, Band
from pipeline.wall.distortion import DistortionNet
from pipeline.wall.light import Light
from pipeline.wall.tracking import SECTORS, Landmarks, Tracks, search
from pipeline.wall.view import Picture, View

LIT_MEMORY = 0.9  # for each keyframe
SEARCH_BELOW = 0.4  # the share of points found at which to look further afield
LARGEST_SLIP_MM = 500.0  # past this the counter has been set, and did not slip
NET_EVERY = 4  # keyframes, while the wall cannot be tracked
NET_REPEATS = 2.0  # widens its deviations, since neighbouring frames share their errors
HELD_OFF_CENTRE_RADII, VANISHING_SD_RAD = 0.15, 0.015
DIM_GREY, BLACK_GREY = 50, 8
SLOWEST_PACE_S = 0.09


@dataclass(frozen=True)
class Shot:
    """A keyframe. One with no picture only carries the sensors through."""

    readings: Readings
    picture: Picture | None
    water_mm: float | None = None  # the depth of the water's surface


@dataclass(frozen=True)
class Sighting:
    """What following made of a shot."""

    shot: Shot
    tracked: bool = False
    rings: Array | None = None
    usable: Array | None = None
    lit_rad: float = 0.0
    # For each sector of raw angle: too dark or muddy to show the rock.
    obscured: Array = field(default_factory=lambda: np.zeros(SECTORS, bool))


class Follower:
    def __init__(self, first: Shot, view: View, doubts: Doubts, use_net: bool) -> None:
        self.estimator = PoseEstimator(first.readings, view.radius_mm, doubts)
        self.light = cache(Light)
        self._net = cache(lambda view: DistortionNet(view.lens, view.radius_mm)) if use_net else None
        self._view = view
        self._landmarks: deque[Landmarks | None] = deque(maxlen=LOOKS_BACK)
        self._mean_rings: dict[View, Array] = {}
        self._untracked = 0
        self.last = Sighting(first)
        self._landmarks.append(None)
        self.look_again()
        self._judge_alone()
        self.look_again()

    def wants(self, readings: Readings) -> bool:
        """With no counter to choose keyframes, they are paced by the speed last seen."""
        elapsed_s = readings.time_s - self.last.shot.readings.time_s
        due = abs(self.estimator.speed_mm_s) * elapsed_s >= 0.7 * self._view.step_mm or elapsed_s >= SLOWEST_PACE_S
        return due or readings.counter_mm is not None

    def look_again(self) -> None:
        """Unwrap the last shot afresh, after a hint has moved its pose."""
        shot = self.last.shot
        if shot.picture:
            band, self.last = self._unwrap(shot, shot.picture, self.estimator.state)
            self._landmarks[-1] = Landmarks(band, self._view.hand_held)

    def follow(self, shot: Shot) -> Sighting:
        guess = self.estimator.predict(shot.readings)
        evidence, landmarks, self.last = Evidence(), None, Sighting(shot)
        if shot.picture:
            band, seen = self._unwrap(shot, shot.picture, guess)
            evidence, tracks = self._match(band, guess, shot.readings)
            assert seen.rings is not None
            obscured = _obscured(band, tracks, self.light(shot.picture.view).veiled(seen.rings))
            self.last = Sighting(shot, evidence.tracked, seen.rings, seen.usable, seen.lit_rad, obscured)
            landmarks = Landmarks(band, self._view.hand_held)
        self.estimator.add(shot.readings, guess, evidence)
        self._landmarks.append(landmarks)
        self._untracked = 0 if evidence.tracked else self._untracked + 1
        if self._view.hand_held or self._untracked % NET_EVERY == NET_EVERY - 1:
            self._judge_alone()
        return self.last

    def _unwrap(self, shot: Shot, picture: Picture, state: Array) -> tuple[Band, Sighting]:
        light = self.light(picture.view)
        rings = light.rings(picture)
        mean = LIT_MEMORY * self._mean_rings.get(picture.view, rings) + (1 - LIT_MEMORY) * rings
        self._mean_rings[picture.view] = mean
        lit_rad = light.lit_rad(mean)
        usable = light.usable(lit_rad)
        radius_mm, row_mm = self._radius_mm(state), self._view.step_mm / ROWS_PER_STEP
        band = Band.unwrap(picture, pose_of(state), radius_mm, row_mm, usable, lit_rad)
        return band, Sighting(shot, False, rings, usable, lit_rad)

    def _match(self, band: Band, guess: Array, readings: Readings) -> tuple[Evidence, Tracks | None]:
        """Against the last keyframe, which nearly always overlaps, and an older one, which drifts less."""
        previous = self._landmarks[-1]
        if previous is None:
            return Evidence(), None
        tracks, shift = self._track(1, band, guess, (0, 0)), (0.0, 0.0)
        if len(tracks.points) < SEARCH_BELOW * max(tracks.tried, 1):
            turn_rad, ahead_mm = search(previous.band, band)
            far = (turn_rad + previous.band.pose.roll_rad - self.estimator.state[ROLL],
                   ahead_mm + guess[DEPTH] - self.estimator.state[DEPTH])  # fmt: skip
            found = self._track(1, band, guess, far)
            plausible = abs(slip_mm(guess, readings) - far[1]) < LARGEST_SLIP_MM
            if plausible and found.firm and found.pinned.sum() > 2 * tracks.pinned.sum():
                tracks, shift = found, far
        matches = [tracks.matches(1)]
        if len(self._landmarks) == LOOKS_BACK and self._landmarks[0] and tracks.firm:
            matches.append(self._track(LOOKS_BACK, band, guess, shift).matches(LOOKS_BACK))
        matches = [found for found in matches if len(found.whitening)]
        return Evidence(matches, tracks.firm, (-shift[0], -shift[1])), tracks

    def _track(self, back: int, band: Band, guess: Array, shift: tuple[float, float]) -> Tracks:
        state, landmarks = self.estimator.window.states[-back], self._landmarks[-back]
        assert landmarks is not None
        pose = pose_of(state)._replace(z_mm=state[DEPTH] - guess[DEPTH])
        return landmarks.track(band, pose, self._radius_mm(state), shift)

    def _judge_alone(self) -> None:
        """Take in what the last frame shows of offset and tilt by itself."""
        picture, usable = self.last.shot.picture, self.last.usable
        if picture is None or usable is None:
            return
        if picture.view.hand_held:  # the network knows only a probe's own light and small tilts
            if (tilt_rad := vanishing.tilt_rad(picture, usable)) is not None:
                sd = np.repeat([HELD_OFF_CENTRE_RADII * self._view.radius_mm, VANISHING_SD_RAD], 2)
                self.estimator.take(Hint(SEAT, np.array([0, 0, *tilt_rad]), sd))
        elif self._net and not self.last.obscured.any():
            pose, offset_sd_mm, tilt_sd_rad = self._net(picture.view).estimate(picture.grey)
            sd = NET_REPEATS * np.repeat([offset_sd_mm, tilt_sd_rad], 2)
            self.estimator.take(Hint(SEAT, np.array(pose)[SEAT], sd))

    def _radius_mm(self, state: Array) -> float:
        return float(self._view.radius_mm * state[SCALE])


def _obscured(band: Band, tracks: Tracks | None, veiled: bool) -> Array:
    """Sectors of the nearest wall that show nothing, and are dim or behind a veil. Plain, lit wall is seen."""
    near = band.brightness[: ROWS // 2 // MAP_PX, WRAP_PX // MAP_PX : -WRAP_PX // MAP_PX]
    total, area = (cv2.resize(part, (SECTORS, 1), interpolation=cv2.INTER_AREA)[0] for part in (near, np.sign(near)))
    brightness = total / np.maximum(area, 1e-6)
    featureless = np.full(SECTORS, tracks is not None)
    if tracks:
        featureless[tracks.sectors[tracks.points[:, 1] < ROWS / 2]] = False
    return np.asarray(featureless & (veiled | (brightness < DIM_GREY)) | (brightness < BLACK_GREY))
