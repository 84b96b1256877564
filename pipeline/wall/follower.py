"""Follow the wall from keyframe to keyframe: predict the pose, unwrap, track, and correct it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
from pipeline.wall.light import Light, Look
from pipeline.wall.tracking import SECTORS, Landmarks, Tracks, search
from pipeline.wall.view import Picture, View

SEARCH_BELOW = 0.4  # the share of points found at which to look further afield
MOVING_STEPS = 0.3
RESEATED_AFTER_S = 2.0  # of no frames, in which the probe may have been handled
FEWEST_MATCHES = 6  # fewer may be chance
LARGEST_SLIP_MM = 500.0  # past this the counter has been set, and did not slip
NET_EVERY = 4  # keyframes, while the wall cannot be tracked
NET_REPEATS = 2.0  # widens its deviations, since neighbouring frames share their errors
HELD_OFF_CENTRE_RADII, VANISHING_SD_RAD = 0.15, 0.015
NEAR_ROWS, FEWEST_FEATURES = ROWS * 5 // 8, 2
DIM_GREY, BLACK_GREY = 50, 8
DUE_STEPS, SLOWEST_PACE_S = 0.7, 0.09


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
    look: Look | None = None
    tracked: bool = False
    moved_mm: float = 0.0  # since the keyframe before, either way
    # For each sector of raw angle: too dark or muddy to show the rock.
    obscured: Array = field(default_factory=lambda: np.zeros(SECTORS, bool))


class Follower:
    def __init__(self, first: Shot, view: View, doubts: Doubts, net: Callable[[View], DistortionNet] | None) -> None:
        self.view, self._doubts, self._net = view, doubts, net
        self.estimator = PoseEstimator(first.readings, view.radius_mm, doubts)
        self.light = cache(Light)
        self._landmarks: deque[Landmarks | None] = deque([None], maxlen=LOOKS_BACK)
        self._untracked = 0
        self.last = self._sighting(first)
        self.correct(self._single_frame_hint(self.last))

    def afresh(self) -> "Follower":
        """Another follower, which starts where this one stands and knows nothing."""
        return Follower(self.last.shot, self.view, self._doubts, self._net)

    def wants(self, readings: Readings) -> bool:
        """With no counter to choose keyframes, they are paced by the speed last seen."""
        elapsed_s = readings.time_s - self.last.shot.readings.time_s
        due = abs(self.estimator.speed_mm_s) * elapsed_s >= DUE_STEPS * self.view.step_mm
        return due or elapsed_s >= SLOWEST_PACE_S or readings.counter_mm is not None

    def correct(self, hint: Hint | None) -> None:
        """Take a hint about the last shot, and unwrap it again from there."""
        if hint:
            self.estimator.take(hint)
        if band := self._unwrap(self.last, self.estimator.state):
            self._landmarks[-1] = Landmarks(band, self.view.hand_held)
            self.last = replace(self.last, obscured=self.last.obscured | _obscured(band, None, veiled=False))

    def follow(self, shot: Shot) -> Sighting:
        guess = self.estimator.predict(shot.readings)
        sighting, evidence = self._sighting(shot), Evidence()
        interrupted = shot.readings.time_s - self.last.shot.readings.time_s > RESEATED_AFTER_S
        if interrupted and (hint := self._single_frame_hint(sighting)):
            guess[hint.parts] = hint.values
        band = self._unwrap(sighting, guess)
        if band and sighting.look:
            evidence, tracks = self._match(band, guess, shot.readings)
            sighting = replace(sighting, obscured=_obscured(band, tracks, sighting.look.veiled))
        self.estimator.add(shot.readings, guess, evidence)
        self._landmarks.append(Landmarks(band, self.view.hand_held) if band else None)
        moved_mm = abs(self.estimator.state[DEPTH] - self.estimator.window.states[-2, DEPTH])
        self.last = replace(sighting, tracked=evidence.tracked, moved_mm=moved_mm)

        self._untracked = 0 if evidence.tracked else self._untracked + 1
        wanted = self.view.hand_held or self._untracked % NET_EVERY == NET_EVERY - 1
        if wanted and (hint := self._single_frame_hint(self.last)):
            self.estimator.take(hint)
        return self.last

    def _sighting(self, shot: Shot) -> Sighting:
        return Sighting(shot, self.light(shot.picture.view).look(shot.picture) if shot.picture else None)

    def _unwrap(self, sighting: Sighting, state: Array) -> Band | None:
        if sighting.shot.picture is None or sighting.look is None:
            return None
        row_mm = self.view.step_mm / ROWS_PER_STEP
        return Band.unwrap(sighting.shot.picture, sighting.look, pose_of(state), self._radius_mm(state), row_mm)

    def _match(self, band: Band, guess: Array, readings: Readings) -> tuple[Evidence, Tracks | None]:
        """Against the last keyframe, which nearly always overlaps, and an older one, which drifts less."""
        previous, oldest = self._landmarks[-1], self._landmarks[0]
        if previous is None:
            return Evidence(), None
        shift = (0.0, 0.0)
        tracks = self._track(previous, 1, band, guess, shift)
        if len(tracks.points) < SEARCH_BELOW * max(tracks.tried, 1):
            turn_rad, ahead_mm = search(previous.band, band)
            last = self.estimator.state
            far = (turn_rad + previous.band.pose.roll_rad - last[ROLL], ahead_mm + guess[DEPTH] - last[DEPTH])
            found = self._track(previous, 1, band, guess, far)
            plausible = abs(slip_mm(guess, readings) - far[1]) < LARGEST_SLIP_MM
            if plausible and found.firm and found.pinned.sum() > 2 * tracks.pinned.sum():
                tracks, shift = found, far
        matches = [tracks.matches(1)]
        if oldest and len(self._landmarks) == LOOKS_BACK and tracks.firm:
            matches.append(self._track(oldest, LOOKS_BACK, band, guess, shift).matches(LOOKS_BACK))
        matches = [each for each in matches if len(each.whitening) >= FEWEST_MATCHES]
        return Evidence(matches, tracks.firm, (-shift[0], -shift[1])), tracks

    def _track(self, landmarks: Landmarks, back: int, band: Band, guess: Array, shift: tuple[float, float]) -> Tracks:
        state = self.estimator.window.states[-back]
        pose = pose_of(state)._replace(z_mm=state[DEPTH] - guess[DEPTH])
        tracks = landmarks.track(band, pose, self._radius_mm(state), shift)
        return tracks.without_dirt() if abs(pose.z_mm) > MOVING_STEPS * self.view.step_mm else tracks

    def _single_frame_hint(self, sighting: Sighting) -> Hint | None:
        """What a frame shows of offset and tilt by itself."""
        picture, look = sighting.shot.picture, sighting.look
        if picture is None or look is None:
            return None
        if picture.view.hand_held:  # the network knows only a probe's own light and small tilts
            tilt_rad = vanishing.tilt_rad(picture, look.usable)
            sd = np.repeat([HELD_OFF_CENTRE_RADII * self.view.radius_mm, VANISHING_SD_RAD], 2)
            return None if tilt_rad is None else Hint(SEAT, np.array([0, 0, *tilt_rad]), sd)
        if self._net is None or sighting.obscured.any():
            return None
        pose, offset_sd_mm, tilt_sd_rad = self._net(picture.view).estimate(picture.grey)
        return Hint(SEAT, np.array(pose)[SEAT], NET_REPEATS * np.repeat([offset_sd_mm, tilt_sd_rad], 2))

    def _radius_mm(self, state: Array) -> float:
        return float(self.view.radius_mm * state[SCALE])


def _obscured(band: Band, tracks: Tracks | None, veiled: bool) -> Array:
    """Sectors of the nearest wall that show nothing, and are dim or behind a veil. Plain, lit wall is seen."""
    near = band.brightness[: NEAR_ROWS // MAP_PX, WRAP_PX // MAP_PX : -WRAP_PX // MAP_PX]
    total, area = (cv2.resize(part, (SECTORS, 1), interpolation=cv2.INTER_AREA)[0] for part in (near, np.sign(near)))
    brightness = total / np.maximum(area, 1e-6)
    featureless = np.zeros(SECTORS, bool)
    if tracks:
        features = tracks.sectors[tracks.pinned & (tracks.points[:, 1] < NEAR_ROWS)]
        featureless = np.bincount(features, minlength=SECTORS) < FEWEST_FEATURES
    muddy_water = veiled and featureless.mean() > 1 / 2
    return np.asarray(muddy_water | featureless & (brightness < DIM_GREY) | (brightness < BLACK_GREY))
