"""Give each shot its pose, once enough of the hole beyond it has been seen.

At first nothing is known of how the probe sits, of the camera's delay or of the hole's true size, and tracking
from a wrong guess would leave a lasting error. So the first stretch of travel is scouted before it is followed.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pipeline.geometry.cylinder import Pose
from pipeline.geometry.pose import Doubts, Hint
from pipeline.geometry.pose_state import DELAY, DEPTH, SCALE, SEAT, TILT, pose_of
from pipeline.geometry.pose_window import Smoothed
from pipeline.records import Array
from pipeline.wall.follower import Follower, Shot, Sighting
from pipeline.wall.light import Light
from pipeline.wall.view import View

LAG, SHORTEST_LAG = 28, 8  # keyframes
LONGEST_LAG_S = 8.0
BATCH = 6
NEARBY = 4
SAME_LIGHT_RAD = math.radians(2.5)
SCOUTED_SHOTS = 40
SCOUTING_PASSES = 3
SCOUTED_ENOUGH_STEPS = 10
SCOUT_SETTLED_RADII = 0.03
SCOUT_REPEATS = 3.0  # widens its deviations, since the same frames are then used again
SCOUTED = np.array([*SEAT, SCALE, DELAY])
SCALE_FOUND_SD, AS_STATED_SCALE_SD = 0.04, 0.0005


@dataclass(frozen=True)
class Fix:
    """A shot with its final pose."""

    sighting: Sighting
    state: Array
    sd: Array
    gap_mm: float  # to the further of the keyframes on either side
    near_obscured: Array  # the sectors that are obscured in any keyframe close by
    gain: Array | None  # a thumbnail that evens out the light

    @property
    def time_s(self) -> float:
        return self.sighting.shot.readings.time_s

    @property
    def pose(self) -> Pose:
        return pose_of(self.state)


@dataclass(frozen=True)
class _Lighting:
    view: View
    rings: Array
    tilt_rad: Array
    travel_mm: float
    weight: float


class Odometry:
    def __init__(self, view: View, doubts: Doubts, use_net: bool) -> None:
        self._view, self._doubts, self._use_net = view, doubts, use_net
        self._waiting: deque[tuple[Sighting, float]] = deque()
        self._lighting: deque[_Lighting] = deque(maxlen=2 * (LAG + BATCH))
        self._obscured: deque[Array] = deque(maxlen=NEARBY)
        self._travel_mm = 0.0
        self._settled_depth_mm = math.nan

    def fixes(self, shots: Iterable[Shot]) -> Iterator[Fix]:
        shots = iter(shots)
        if (first := next(shots, None)) is None:
            return
        follower = Follower(first, self._view, self._doubts, self._use_net)
        self._note(follower, self._view.step_mm)
        for shot in self._after_scouting(follower, shots):
            if follower.wants(shot.readings):
                before_mm = follower.estimator.state[DEPTH]
                follower.follow(shot)
                self._note(follower, abs(follower.estimator.state[DEPTH] - before_mm))
            waited_s = shot.readings.time_s - self._waiting[0][0].shot.readings.time_s
            if len(self._waiting) >= BATCH + (LAG if waited_s < LONGEST_LAG_S else SHORTEST_LAG):
                yield from self._settle(follower, BATCH)
                follower.estimator.window.forget(BATCH)
        yield from self._settle(follower, len(self._waiting))

    def _after_scouting(self, follower: Follower, shots: Iterator[Shot]) -> Iterator[Shot]:
        """The same shots, held back until the scout has told the follower what it found in them."""
        ahead: deque[Shot] = deque()
        scouted_mm = 0.0
        for shot in shots:
            if not ahead and self._at_rest(follower.last.shot, shot):
                yield shot
                continue
            ahead.append(shot)
            if len(ahead) == SCOUTED_SHOTS:
                scouted_mm += self._scout(follower, ahead)
                yield from _drain(ahead)
                if scouted_mm >= SCOUTED_ENOUGH_STEPS * self._view.step_mm:
                    yield from shots
        if ahead:
            self._scout(follower, ahead)
            yield from _drain(ahead)

    def _at_rest(self, last: Shot, shot: Shot) -> bool:
        counters = [(s.readings.counter_mm, s.readings.time_s) for s in (last, shot)]
        depths_mm = [counter.at(time_s)[0][0] for counter, time_s in counters if counter]
        return bool(depths_mm) and np.ptp(depths_mm) < self._view.step_mm / 20

    def _scout(self, follower: Follower, ahead: Iterable[Shot]) -> float:
        """Returns how far it could track the wall."""
        found: Smoothed | None = None
        for _ in range(SCOUTING_PASSES):
            scout = Follower(follower.last.shot, self._view, self._doubts, self._use_net)
            if found:
                scout.estimator.take(Hint(SCOUTED, found.state[SCOUTED], SCOUT_REPEATS * found.sd[SCOUTED]))
                scout.look_again()
            guess, tracked_mm = scout.estimator.state, 0.0
            for shot in ahead:
                before_mm = scout.estimator.state[DEPTH]
                if scout.wants(shot.readings) and scout.follow(shot).tracked:
                    tracked_mm += abs(scout.estimator.state[DEPTH] - before_mm)
            if tracked_mm < self._view.step_mm:
                return 0.0
            found = scout.estimator.window.smoothed()[0]
            if np.abs(found.state - guess)[:2].max() < SCOUT_SETTLED_RADII * self._view.radius_mm:
                break
        assert found is not None
        values, sd = found.state.copy(), SCOUT_REPEATS * found.sd
        # Most holes are the size that is stated, and a short stretch of stick and slip can suggest otherwise.
        if abs(values[SCALE] - 1) < sd[SCALE] < SCALE_FOUND_SD:
            values[SCALE], sd[SCALE] = 1, AS_STATED_SCALE_SD
        follower.estimator.take(Hint(SCOUTED, values[SCOUTED], sd[SCOUTED]))
        follower.look_again()
        return tracked_mm

    def _note(self, follower: Follower, moved_mm: float) -> None:
        sighting, tilt_rad = follower.last, follower.estimator.state[TILT]
        self._travel_mm += moved_mm
        self._waiting.append((sighting, self._travel_mm))
        picture, step_mm = sighting.shot.picture, self._view.step_mm
        last = self._lighting[-1] if self._lighting else None
        if picture and sighting.rings is not None:
            stayed = last and last.view is picture.view and self._travel_mm - last.travel_mm < step_mm / 2
            if last and stayed and np.hypot(*(tilt_rad - last.tilt_rad)) < SAME_LIGHT_RAD:
                return
            clear = float(1 - sighting.obscured.mean())
            self._lighting.append(_Lighting(picture.view, sighting.rings, tilt_rad, self._travel_mm, clear**4 + 1e-4))

    def _settle(self, follower: Follower, count: int) -> Iterator[Fix]:
        smoothed = follower.estimator.window.smoothed()
        depths_mm = [self._settled_depth_mm, *(state[DEPTH] for state, _ in smoothed), math.nan]
        gaps_mm = np.nan_to_num(np.abs(np.diff(depths_mm)))
        for index, (state, sd) in enumerate(smoothed[:count]):
            sighting, travel_mm = self._waiting.popleft()
            picture = sighting.shot.picture
            gain = self._gain(follower.light(picture.view), picture.view, state[TILT], travel_mm) if picture else None
            self._settled_depth_mm = state[DEPTH]
            self._obscured.append(sighting.obscured)
            coming = [later.obscured for later, _ in islice(self._waiting, NEARBY)]
            near_obscured = np.any([*self._obscured, *coming], axis=0)
            yield Fix(sighting, state, sd, float(gaps_mm[index : index + 2].max()), near_obscured, gain)

    def _gain(self, light: Light, view: View, tilt_rad: Array, travel_mm: float) -> Array:
        """From the frames on both sides, the nearest and most alike in tilt counting most."""
        near = [frame for frame in self._lighting if frame.view is view]
        apart = np.array([abs(frame.travel_mm - travel_mm) for frame in near]) / (LAG * self._view.step_mm)
        weights = np.maximum(1 - apart, 1e-6) * [frame.weight for frame in near]
        turned = np.array([np.hypot(*(frame.tilt_rad - tilt_rad)) for frame in near]) / SAME_LIGHT_RAD
        weights /= 1 + turned**4
        return light.gain([frame.rings for frame in near], weights)


def _drain(shots: deque[Shot]) -> Iterator[Shot]:
    while shots:
        yield shots.popleft()
