"""A capture's counter and IMU around each frame, read forward in bounded memory.

What a frame is given depends only on the samples near it, so following a run gives what a later pass would.
"""

import math
import time
from collections.abc import Callable
from threading import Event

import numpy as np

from pipeline.geometry.pose.state import SensorReadings, TimeSeries
from pipeline.records import Array
from probe.store.capture import Capture

POLL_S = 0.1
MARGIN_S = 0.8  # each side of a frame, for a delay that is not yet known
RIG_AHEAD_S = 0.15  # a rig's frames are only ever late, so its processor need not wait so long
KEEPING_UP_S = 3.0
SILENT_AFTER_S = 3.0  # a device with nothing to say for this long has dropped out
LONGEST_IMU_GAP_S = 0.25
LOG_ENDS_WITHIN_S = 0.25  # a frame this far past an end of a log still has a depth
END_SPEED_S = 0.1  # over which the speed at that end is taken
MISSED_READING_S = 0.6  # the slowest counter is read twice a second
AT_REST_MM = 1.0


class Watch:
    """Waits on a capture that is still being recorded."""

    def __init__(self, capture: Capture, follow: bool) -> None:
        self.capture, self.cancelled = capture, Event()
        self._following = follow

    def more_may_come(self) -> bool:
        """Ask before reading, so as to miss no last rows."""
        self._following = self._following and not self.cancelled.is_set() and self.capture.growing
        return self._following

    def keeping_up(self, time_s: float) -> bool:
        return self._following and (self.capture.last_time_s or 0) - time_s < KEEPING_UP_S

    def pause(self) -> None:
        time.sleep(POLL_S)


class SensorLog:
    """Rows that start with a time, asked for at times that never go back."""

    def __init__(self, read: Callable[[int], Array], watch: Watch) -> None:
        self._read, self._watch = read, watch
        self._rows = read(0)
        self._count, self._ended = len(self._rows), False

    def between(self, start_s: float, end_s: float) -> Array:
        """The rows in this time, and the nearest one on each side."""
        while not self._ended and not (len(self._rows) and self._rows[-1, 0] > end_s):
            growing = self._watch.more_may_come()
            silent = growing and (self._watch.capture.last_time_s or -math.inf) > end_s + 2 * SILENT_AFTER_S
            page = self._read(self._count)
            self._count += len(page)
            self._rows = np.concatenate([self._from(start_s), page])
            if not len(page):
                self._ended = not growing
                if silent or not growing:
                    break
                self._watch.pause()
        rows = self._from(start_s)
        return rows[: np.searchsorted(rows[:, 0], end_s, side="right") + 1]

    def within(self, after_s: float, end_s: float) -> Array:
        rows = self.between(after_s, end_s)
        return np.asarray(rows[(rows[:, 0] > after_s) & (rows[:, 0] <= end_s)])

    def _from(self, start_s: float) -> Array:
        return self._rows[max(0, int(np.searchsorted(self._rows[:, 0], start_s)) - 1) :]


class Sensors:
    def __init__(self, watch: Watch, delay_s: float) -> None:
        capture = watch.capture
        self._depths, self._imu = SensorLog(capture.depths, watch), SensorLog(capture.imu, watch)
        self._delay_s, self._ahead_s = delay_s, MARGIN_S if capture.video else RIG_AHEAD_S
        # An imported log may be as sparse as it likes. A rig's counter that falls silent has no more to say.
        self._longest_gap_s = math.inf if capture.video else SILENT_AFTER_S
        self._missed_reading_s = math.inf if capture.video else MISSED_READING_S

    def counter_mm(self, time_s: float) -> TimeSeries | None:
        """None if the capture has no depths."""
        start_s, end_s = time_s - self._delay_s - MARGIN_S, time_s - self._delay_s + self._ahead_s
        rows = self._depths.between(start_s, end_s)
        if len(rows) > 1:
            rows = rows[rows[:, 0] <= end_s + self._longest_gap_s]
        if not len(rows):
            return None
        # The first and last speeds are carried on, for frames at the very ends of the log.
        times_s, depths_mm = rows[:, 0], rows[:, 1] * 1000
        ends_s, inward = times_s[[0, -1]], np.array([1, -1])
        speeds = (np.interp(ends_s + inward * END_SPEED_S, times_s, depths_mm) - depths_mm[[0, -1]]) / END_SPEED_S
        first_mm, last_mm = depths_mm[[0, -1]] - speeds * MARGIN_S
        return TimeSeries(_with_margins(times_s), np.array([[first_mm, *depths_mm, last_mm]]))

    def depth_mm(self, counter: TimeSeries, time_s: float) -> float:
        """NaN where the log does not reach, or where the probe moved between readings that a stall kept apart."""
        exposed_s = time_s - self._delay_s
        if not counter.time_s[1] - LOG_ENDS_WITHIN_S <= exposed_s <= counter.time_s[-2] + LOG_ENDS_WITHIN_S:
            return math.nan
        times_s, depths_mm = counter.time_s[1:-1], counter.values[0, 1:-1]
        if 0 < (after := int(np.searchsorted(times_s, exposed_s))) < len(times_s):
            around = slice(after - 1, after + 1)
            if np.ptp(times_s[around]) > self._missed_reading_s and np.ptp(depths_mm[around]) > AT_REST_MM:
                return math.nan
        return float(np.interp(exposed_s, counter.time_s, counter.values[0]))

    def readings(self, time_s: float, counter: TimeSeries | None, since_s: float) -> SensorReadings:
        """For a keyframe, given the time from which the gyro is wanted."""
        start_s, end_s = since_s - self._delay_s, time_s - self._delay_s
        rows = self._imu.within(start_s - MARGIN_S, end_s + self._ahead_s)
        times_s, rates = rows[:, 0], rows[:, 1:4]
        if len(rows) < 2 or not times_s[0] - LONGEST_IMU_GAP_S < start_s <= end_s < times_s[-1] + LONGEST_IMU_GAP_S:
            return SensorReadings(time_s, counter)
        overlapping = (times_s[1:] > start_s) & (times_s[:-1] < end_s)
        if (np.diff(times_s)[overlapping] > LONGEST_IMU_GAP_S).any():
            return SensorReadings(time_s, counter)
        # The first and last rates are carried on, for frames at the very ends of the log.
        times_s = _with_margins(times_s)
        rates = np.concatenate([rates[:1], rates, rates[-1:]])
        turns = np.diff(times_s)[:, None] * (rates[1:] + rates[:-1]) / 2
        return SensorReadings(time_s, counter, TimeSeries(times_s, np.vstack([np.zeros(3), turns.cumsum(axis=0)]).T))


def _with_margins(times_s: Array) -> Array:
    return np.concatenate([[times_s[0] - MARGIN_S], times_s, [times_s[-1] + MARGIN_S]])
