"""The run that is open: what goes into its capture, and what the crew has done so far."""

import math
import threading
from datetime import datetime, timezone

from drivers.camera.reader import CameraFrame
from drivers.clock import Clock
from drivers.imu import ImuSample
from probe.config.control import ControlSettings
from probe.control.recording.entries import StandingEntries
from probe.control.recording.processor import Processor
from probe.control.recording.recorder import Recorder
from probe.control.recording.selection import FrameSelector, Place
from probe.control.recording.wall_clock import clock_synchronised
from probe.control.sensors.spin import GyroTurn, Spin
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.entries import VALUES
from probe.store.events import Event, read_mends
from probe.store.run import Run

INTERRUPTION_S = 60.0  # how long a run lay interrupted is unknown, so it is written as a gap that no gyro bridges
MIN_EVENT_GAP_S = 1e-5  # an event's time is its name


class Logbook:
    """Takes times on the rig's clock, and writes them as seconds since the run was opened.

    It takes true raw depths, and writes them less any correction of the zero, since reading adds that again.
    """

    def __init__(self, run: Run, settings: ControlSettings, clock: Clock, spin: Spin) -> None:
        capture = Capture(run)
        last_time_s, counts = capture.last_time_s, capture.counts()
        self.run = run
        self.resumed = last_time_s is not None
        self.depth_tied = not self.resumed
        self.bearing_given = False
        self.has_recorded = counts["depths"] > 0  # now, or before an interruption
        self.frames = counts["frames"]
        self.processor = Processor(run.path, settings.state_dir) if settings.live_processing else None

        self._events, self._mends = capture.recorded_events(), read_mends(run.path)
        self._events_lock = threading.Lock()
        self.entries = StandingEntries(self._events, self._mends)
        self.entries_version = len(self._events) + len(self._mends)
        self.deepest_raw_m = self.entries.deepest_raw_m
        self._clock, self._spin, self._settings = clock, spin, settings
        self._origin_s = clock.now() - (0.0 if last_time_s is None else last_time_s + INTERRUPTION_S)
        self._recording_from_s = math.inf
        self._depth_until_s = -math.inf
        self._motor_offset_m = 0.0
        self._rest_s = settings.rest_s
        self._sighted: tuple[Event, GyroTurn] | None = None
        self._selector = FrameSelector(settings.frame_spacing_mm, run.job.hole.diameter_mm, spin)
        self.recorder = Recorder(CaptureWriter(run))
        self.note(
            "resumed" if self.resumed else "opened",
            None,
            utc=datetime.now(timezone.utc).isoformat(timespec="seconds"),
            clock_synchronised=clock_synchronised(),
        )

    @property
    def recording(self) -> bool:
        return self._recording_from_s < math.inf

    @property
    def has_fed(self) -> bool:
        return "started" in self.entries.kinds

    def begin(self, raw_m: float, motor_mm: float | None) -> None:
        """Start recording. Rigging up, before this, is no part of the run."""
        if not self.recording:
            now_s = max(self._clock.now(), self._origin_s + self._events[-1].time_s + MIN_EVENT_GAP_S)
            recorded_m = raw_m - self.entries.shift_m
            self._motor_offset_m = recorded_m - (motor_mm or 0.0) / 1000
            self.recorder.add_depth(now_s - self._origin_s, recorded_m, None if motor_mm is None else recorded_m)
            self._recording_from_s, self.has_recorded = now_s, True
            self._reach(raw_m)

    def take_rest_s(self) -> float:
        """The stillness to record before moving, which only the first feed needs."""
        rest_s, self._rest_s = self._rest_s, 0.0
        return rest_s

    def note(self, kind: str, raw_m: float | None, **data: object) -> Event:
        return self._add(kind, None if raw_m is None else raw_m - self.entries.shift_m, data)

    def note_zero(self, raw_m: float, was_m: float | None, kept: bool) -> None:
        shift_m = self.entries.shift_m
        data: dict[str, object] = {"was_m": None if was_m is None else was_m - shift_m, "kept": kept}
        zero = self._add("zero", raw_m - shift_m if kept else raw_m, data)
        self._depth_until_s = max(self._depth_until_s, self._origin_s + zero.time_s)
        self.depth_tied = True

    def note_wheel_slip(self, missed_mm: list[tuple[float, float]]) -> None:
        """The depths just recorded are short by these, so reading puts them right."""
        self.note("wheel-slip", None, missed_m=[[time_s - self._origin_s, mm / 1000] for time_s, mm in missed_mm])

    def note_bearing(self, raw_m: float | None, bearing_deg: float | None) -> None:
        self.bearing_given = True
        if bearing_deg is not None:
            event = self.note(
                "bearing", raw_m, bearing_deg=bearing_deg, limit_deg=self._settings.heading_misclosure_deg
            )
            self._sighted = (event, turn) if (turn := self._spin.latest) else None

    def note_closing(self, raw_m: float, limit_m: float, bearing_deg: float | None, imu_ok: bool) -> None:
        """The gyro's turn since the last bearing goes with it, unless the IMU has dropped out meanwhile."""
        data: dict[str, object] = {"limit_deg": self._settings.heading_misclosure_deg}
        if self._sighted and imu_ok and (turn := self._spin.latest) and turn.gaps == self._sighted[1].gaps:
            sense = -1 if (self._spin.tilt_deg or 0) > 90 else 1  # looking up a hole, clockwise is against the compass
            turn_deg = sense * math.degrees(self._spin.between_rad(self._sighted[1], turn))
            data |= {"since": self._sighted[0].id, "turn_deg": turn_deg}
        self.note("return", raw_m, error_m=raw_m - self.entries.shift_m, limit_m=limit_m, **data)
        if bearing_deg is not None:
            self.note("bearing", raw_m, bearing_deg=bearing_deg)

    def take_mends(self, mends: dict[str, dict[str, object]]) -> None:
        with self._events_lock:
            zeros = [event.id for event in self._events if event.kind == "zero"]
            zero_corrected = any(mends.get(zero) != self._mends.get(zero) for zero in zeros)
            self._mends, self.entries = mends, StandingEntries(self._events, mends)
            if zero_corrected and self.has_recorded:
                self.deepest_raw_m = self.entries.deepest_raw_m
            self.entries_version += 1

    def take_depth(self, time_s: float, raw_m: float, motor_mm: float | None) -> None:
        if time_s > max(self._recording_from_s, self._depth_until_s):
            self._depth_until_s = time_s
            motor_m = None if motor_mm is None else motor_mm / 1000 + self._motor_offset_m
            self.recorder.add_depth(time_s - self._origin_s, raw_m - self.entries.shift_m, motor_m)
            self._reach(raw_m)

    def take_imu(self, sample: ImuSample) -> None:
        if sample.time_s > self._recording_from_s:
            self.recorder.add_imu(sample.time_s - self._origin_s, sample.gyro, sample.accel)

    def take_frame(self, frame: CameraFrame, place: Place, in_doubt: bool) -> None:
        if frame.time_s > self._recording_from_s and self._selector.keeps(place, len(frame.jpeg), in_doubt):
            self.recorder.add_frame(frame.time_s - self._origin_s, frame.jpeg)
            self.frames += 1

    def close(self, raw_m: float | None, reason: str, camera_drops: int, finished: bool) -> None:
        dropped = camera_drops + self.recorder.dropped_frames
        self.note("closed" if finished else "interrupted", raw_m, reason=reason, dropped_frames=dropped)
        try:
            self.recorder.close(seal=finished)
        finally:
            if self.processor and self.has_recorded and finished:
                self.processor.see_through()

    def _reach(self, raw_m: float) -> None:
        self.deepest_raw_m = raw_m if self.deepest_raw_m is None else max(raw_m, self.deepest_raw_m)

    def _add(self, kind: str, recorded_m: float | None, data: dict[str, object]) -> Event:
        with self._events_lock:
            soonest_s = self._events[-1].time_s + MIN_EVENT_GAP_S if self._events else 0.0
            event = Event(max(self._clock.now() - self._origin_s, soonest_s), kind, recorded_m, data)
            self._events.append(event)
            self.recorder.add_event(event)
            if kind in VALUES or kind == "started":
                self.entries = StandingEntries(self._events, self._mends)
                self.entries_version += kind in VALUES
        return event
