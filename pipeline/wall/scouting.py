"""Look at the first stretch of travel before it is followed.

At first nothing is known of how the probe sits, of the camera's delay or of the hole's true size, and tracking
from a wrong guess would leave a lasting error.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from pipeline.geometry.pose import Hint
from pipeline.geometry.pose_state import DELAY, OFFSET, SCALE, SEAT
from pipeline.geometry.pose_window import Smoothed
from pipeline.wall.follower import Follower, Shot

SHOTS = 32
PASSES = 3
ENOUGH_STEPS = 10
SETTLED_RADII = 0.03
AT_REST_STEPS = 0.05
REPEATS = 3.0  # widens the scout's deviations, since the same frames are then used again
FOUND = np.array([*SEAT, SCALE, DELAY])
SCALE_FOUND_SD, AS_STATED_SCALE_SD = 0.04, 0.0005


class Scout:
    """Holds shots back until it has told the follower what it found in them."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._view = follower, follower.view
        self._held: deque[Shot] = deque()
        self._tracked_mm = 0.0

    def add(self, shot: Shot) -> Iterator[Shot]:
        done = self._tracked_mm >= ENOUGH_STEPS * self._view.step_mm
        if done or (not self._held and self._at_rest(shot)):
            yield shot
            return
        self._held.append(shot)
        if len(self._held) == SHOTS:
            yield from self.release()

    def release(self) -> Iterator[Shot]:
        if self._held and (found := self._explore()):
            self._report(found)
        while self._held:
            yield self._held.popleft()

    def _at_rest(self, shot: Shot) -> bool:
        readings = (self._follower.last.shot.readings, shot.readings)
        depths_mm = [each.counter_mm.at(each.time_s)[0][0] for each in readings if each.counter_mm]
        return bool(depths_mm) and np.ptp(depths_mm) < AT_REST_STEPS * self._view.step_mm

    def _explore(self) -> Smoothed | None:
        """The state where the follower stands, or None if the wall ahead cannot be tracked."""
        found = None
        for _ in range(PASSES):
            scout = self._follower.afresh()
            if found:
                scout.correct(Hint(FOUND, found.state[FOUND], REPEATS * found.sd[FOUND]))
            guess = scout.estimator.state
            sightings = (scout.follow(shot) for shot in self._held if scout.wants(shot.readings))
            tracked_mm = sum(sighting.moved_mm for sighting in sightings if sighting.tracked)
            if tracked_mm < self._view.step_mm:
                return None
            found = scout.estimator.window.smoothed()[0]
            if np.abs(found.state - guess)[OFFSET].max() < SETTLED_RADII * self._view.radius_mm:
                break
        self._tracked_mm += tracked_mm
        return found

    def _report(self, found: Smoothed) -> None:
        values, sd = found.state.copy(), REPEATS * found.sd
        # Most holes are the size that is stated, and a short stretch of stick and slip can suggest otherwise.
        if abs(values[SCALE] - 1) < sd[SCALE] < SCALE_FOUND_SD:
            values[SCALE], sd[SCALE] = 1, AS_STATED_SCALE_SD
        self._follower.correct(Hint(FOUND, values[FOUND], sd[FOUND]))
