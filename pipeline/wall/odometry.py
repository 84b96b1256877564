"""Give each shot its pose and its light, once enough of the hole beyond it has been seen."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from pipeline.geometry.cylinder import Pose
from pipeline.geometry.pose_state import DEPTH, TILT, pose_of
from pipeline.records import Array
from pipeline.wall.follower import Follower, Shot, Sighting
from pipeline.wall.scouting import Scout

LAG, SHORTEST_LAG = 24, 8  # keyframes
LONGEST_LAG_S = 8.0
BATCH = 6
NEARBY = 4


@dataclass(frozen=True)
class Fix:
    """A shot with its pose."""

    sighting: Sighting
    state: Array
    sd: Array
    gap_mm: float  # to the further of the keyframes on either side
    near_obscured: Array  # the sectors that are obscured in any keyframe close by
    gain: Array | None  # a thumbnail that evens out the light
    water_mm: float | None  # as last heard: a crew marks the surface when the lens reaches it

    @property
    def time_s(self) -> float:
        return self.sighting.shot.readings.time_s

    @property
    def pose(self) -> Pose:
        return pose_of(self.state)


class Odometry:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._scout = follower, Scout(follower)
        self._waiting: deque[tuple[Sighting, float]] = deque()
        self._obscured: deque[Array] = deque(maxlen=NEARBY)
        self._travel_mm, self._settled_depth_mm = 0.0, math.nan
        self._reckoned = follower.last.shot.readings, follower.estimator.state
        self._keep(follower.last)

    def add(self, shot: Shot) -> Iterator[Fix]:
        return self._follow(self._scout.add(shot))

    def finish(self) -> Iterator[Fix]:
        yield from self._follow(self._scout.release())
        yield from self._settle(len(self._waiting))

    def glimpse(self, shot: Shot) -> Fix | None:
        """A first fix of the shot just added: by the counter and gyro alone, if the scout is holding it."""
        last, estimator = self._follower.last, self._follower.estimator
        earlier, before = self._reckoned
        state = estimator.state if last.shot is shot else estimator.step(earlier, shot.readings).predict(before)
        self._reckoned = shot.readings, state
        if not (shot.picture and last.shot.picture and shot.picture.view is last.shot.picture.view):
            return None
        sighting, gap_mm = replace(last, shot=shot), abs(state[DEPTH] - before[DEPTH])
        gain = self._gain(sighting, state, self._travel_mm)
        return Fix(sighting, state, np.zeros_like(state), gap_mm, last.obscured, gain, shot.water_mm)

    def _follow(self, shots: Iterable[Shot]) -> Iterator[Fix]:
        for shot in shots:
            if self._follower.wants(shot.readings):
                self._keep(self._follower.follow(shot))
            waited_s = shot.readings.time_s - self._waiting[0][0].shot.readings.time_s
            if len(self._waiting) >= BATCH + (LAG if waited_s < LONGEST_LAG_S else SHORTEST_LAG):
                yield from self._settle(BATCH)
                self._follower.estimator.window.forget(BATCH)

    def _keep(self, sighting: Sighting) -> None:
        self._travel_mm += sighting.moved_mm
        self._waiting.append((sighting, self._travel_mm))
        if sighting.shot.picture and sighting.look:
            tilt_rad, clear_share = self._follower.estimator.state[TILT], float(1 - sighting.obscured.mean())
            light = self._follower.light(sighting.shot.picture.view)
            light.remember(sighting.look, tilt_rad, self._travel_mm, clear_share)

    def _settle(self, count: int) -> Iterator[Fix]:
        smoothed = self._follower.estimator.window.smoothed()
        depths_mm = [self._settled_depth_mm, *(state[DEPTH] for state, _ in smoothed), math.nan]
        gaps_mm = np.nan_to_num(np.abs(np.diff(depths_mm)))
        for index, (state, sd) in enumerate(smoothed[:count]):
            sighting, travel_mm = self._waiting.popleft()
            self._settled_depth_mm = state[DEPTH]
            self._obscured.append(sighting.obscured)
            coming = [later.obscured for later, _ in islice(self._waiting, NEARBY)]
            near_obscured, gap_mm = np.any([*self._obscured, *coming], axis=0), float(gaps_mm[index : index + 2].max())
            gain = self._gain(sighting, state, travel_mm)
            yield Fix(sighting, state, sd, gap_mm, near_obscured, gain, self._follower.last.shot.water_mm)

    def _gain(self, sighting: Sighting, state: Array, travel_mm: float) -> Array | None:
        picture, look = sighting.shot.picture, sighting.look
        return self._follower.light(picture.view).gain(look, state[TILT], travel_mm) if picture and look else None
