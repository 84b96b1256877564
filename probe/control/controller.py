"""The control loop. Each turn reads the lift, looks for a reason to stop, and only then renews a move.

Commands change what is wanted, under `lock`; the loop alone starts moves. A stop takes no lock: it sets the
latch and wakes a thread that has nothing to do but put the stop frame on the wire.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from drivers.clock import Clock
from drivers.errors import DeviceError, LinkError
from probe.config.job import Hole
from probe.config.rig import Config
from probe.control.ipc.notify import Notifier
from probe.control.ipc.protocol import RefusedError
from probe.control.motion.motions import Feed, Jog, Motion
from probe.control.motion.mover import Mover
from probe.control.motion.plan import FeedCourse
from probe.control.recording.logbook import Logbook
from probe.control.safety.gate import Ending, Gate
from probe.control.safety.guard import Guard
from probe.control.safety.latch import Latch
from probe.control.sensors.rig import Rig
from probe.control.state import RUN_OPEN, StateKeeper
from probe.control.worker import Worker
from probe.errors import ProbeError
from probe.store.layout import JOB_FILE
from probe.store.run import Run

TURN_S = 0.05
SAVE_PERIOD_S = 1.0
BRAKE_PERIOD_S = 60.0  # it is woken when it is needed
REMEMBERED_PRESSES = 256
LAST_HALT_ATTEMPTS = 2
UNREFERENCED = "The lift does not know its position. Home it, or reference it at the top."
STATE_LOST = "The box has lost its note of where the work stood. Check that the rods are not clamped, then reset."


class Controller:
    """Its fields change only through its own methods, and the saved state only through `keeper`."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.config = config
        self.clock = clock
        self.lock = threading.Lock()
        self.notifier = Notifier()
        self.latch = Latch(config.control.state_dir)
        self.keeper = StateKeeper(config.control.state_dir, config.hole)
        self.rig = Rig(config, clock, self.keeper, self._crash)
        self.gate = Gate(self.rig.mover, self.latch, self.keeper, self.rig) if self.rig.mover else None
        self.motion: Motion | None = None
        self.ending: Ending | None = None  # of the latest motion, if it ran its course
        self.message = ""
        self.turned_real_s = time.monotonic()
        self.failure: str | None = None  # a fault in the controller itself, which must then end

        self._guard = Guard(self.rig, self.keeper)
        self._noted_stop = self.latch.reason
        self._spent_presses: deque[str] = deque(maxlen=REMEMBERED_PRESSES)
        self._sheet_changed_ns: int | None = None
        self._brake_worker = Worker("brake", self._brake, BRAKE_PERIOD_S, clock, self._crash)
        self._save_worker = Worker("state keeper", self._keep_state, SAVE_PERIOD_S, clock, self._crash)
        self._workers = [Worker("loop", self._turn, TURN_S, clock, self._crash), self._brake_worker, self._save_worker]

    def start(self) -> None:
        if self.keeper.was_lost:
            self.stop(STATE_LOST)
        self.rig.start()
        for worker in self._workers:
            worker.start()
        self.notifier.ready()

    def close(self) -> None:
        """Leave the lift at rest, and the latch on the disk."""
        with self.lock:
            self.end_motion("The controller has closed.")
            for worker in self._workers:
                worker.end()
            for _ in range(LAST_HALT_ATTEMPTS):
                with suppress(DeviceError):
                    self._rest()
            self._note_stop()
        for worker in self._workers:
            worker.join()
        with suppress(OSError):
            self.latch.save()

    @property
    def hole(self) -> Hole:
        return self.keeper.now.hole

    @property
    def depth_m(self) -> float | None:
        """Of the lens, by the counter."""
        raw_m = self.rig.gauge.raw_m()
        return None if raw_m is None else raw_m + self.hole.datum_m

    def course(self) -> FeedCourse:
        logbook = self.rig.logbook
        return FeedCourse(self.keeper.now, self.config, logbook.entries.shoe_raw_m if logbook else None)

    def stop(self, reason: str) -> None:
        """From any thread, or a signal handler."""
        self.latch.set(reason)
        self._brake_worker.wake()
        self._save_worker.wake()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a command: hold the lock, then save what changed before the crew is told that it is done."""
        with self.lock:
            yield
            moving = self.motion is not None
        if moving:  # its pilot must have the answer now, whatever the disk is doing
            self._save_worker.wake()
            return
        self.save()
        if logbook := self.rig.logbook:
            logbook.recorder.catch_up()

    def save(self) -> None:
        with suppress(OSError):  # the state keeper tries again
            self.keeper.save()
            self.rig.gauge.save()

    def say(self, message: str) -> None:
        self.message, self.ending = message, None

    def note(self, kind: str, **data: object) -> None:
        if logbook := self.rig.logbook:
            logbook.note(kind, self.rig.gauge.raw_m(), **data)

    def begin_recording(self) -> None:
        logbook, raw_m = self.rig.logbook, self.rig.gauge.raw_m()
        if logbook and raw_m is not None:
            logbook.begin(raw_m, self.rig.motor_mm(self.clock.now()))

    def require_gate(self) -> Gate:
        if self.gate is None:
            raise RefusedError("This rig is lowered by hand: its settings have no [lift].")
        return self.gate

    def require_logbook(self) -> Logbook:
        if (logbook := self.rig.logbook) is None:
            raise RefusedError(RUN_OPEN.refusal)
        return logbook

    def require_no_motion(self) -> None:
        if self.motion:
            raise RefusedError("The lift is in use. Pause it first.")

    def require_ready(self, devices: list[str]) -> None:
        if reason := self.latch.check():
            raise RefusedError(f"The stop is latched: {reason} Reset it first.")
        self.require_no_motion()
        self.rig.require(*devices)

    def require_reference(self) -> None:
        if not self.rig.referenced:
            raise RefusedError(UNREFERENCED)

    def launch(self, motion: Motion, pilot: str | None, needed: list[str], lease_s: float = math.inf) -> None:
        """A device that has failed already is not watched unless it is needed: the probe must come out somehow."""
        rig = self.rig
        self.require_ready(needed)
        motion.watched = [name for name in rig.devices if name in needed or rig.health(name)["ok"]]
        motion.pilot, motion.started_s = pilot, self.clock.now()
        motion.lease_until_s = motion.started_s + (self.config.control.heartbeat_s if pilot else lease_s)
        if self.gate:
            self.gate.watched = motion.watched
        self.motion = motion
        self.say("")

    def renew(self, motion: Motion, lease_s: float) -> bool:
        """Let a motion go on, unless its time has run out already."""
        now_s = self.clock.now()
        if in_time := now_s <= motion.lease_until_s:
            motion.lease_until_s = now_s + lease_s
        return in_time

    def spend_press(self, press: str) -> bool:
        """Whether this press of a jog button was still unused."""
        if unused := press not in self._spent_presses:
            self._spent_presses.append(press)
        return unused

    def replan(self) -> None:
        """The sheet or the plan has changed, so the move that the drive holds may go too far."""
        motion, raw_m = self.motion, self.rig.gauge.raw_m()
        if isinstance(motion, Feed) and raw_m is not None and motion.direction * (self.course().to_raw_m - raw_m) < 0:
            self.end_motion("Paused: the probe is past the new depth.")
        elif motion:
            motion.under_way = False

    def end_motion(self, message: str) -> None:
        motion, self.motion = self.motion, None
        if motion is None:
            return
        self.message = message
        if isinstance(motion, Jog):
            self.spend_press(motion.press)
        elif not self.latch.reason:
            self.note("paused", reason=message)

    def _turn(self) -> None:
        with self.lock:
            try:
                self._supervise()
                self._move()
            except LinkError:
                pass  # no move is renewed, and the guard stops the lift if this lasts
            except (DeviceError, OSError) as error:
                if self.motion or self._lift_unsettled:
                    self._trip(str(error))
        self.turned_real_s = time.monotonic()
        self.notifier.alive()

    def _supervise(self) -> None:
        try:
            if self.rig.mover:
                self._read_lift(self.rig.mover)
        finally:  # the other reasons to stop hold whether or not the lift has answered
            motion = self.motion
            self.rig.gauge.follow_motor(moving=self._lift_unsettled and not self.rig.lift_is_still)
            if reason := self._guard.find_fault(motion):
                self._trip(reason)
            if self.latch.check():
                self.end_motion("Stopped. Resume when it is safe.")
            elif motion and self.clock.now() > motion.lease_until_s:
                self.end_motion("" if isinstance(motion, Jog) else "Paused: the page in control went quiet.")
            self._note_stop()

    def _read_lift(self, mover: Mover) -> None:
        if self.motion is None:
            self._rest()
        heard_before_s = mover.heard_s
        self.rig.read_lift(mover)
        if self.motion:
            gap_s = mover.heard_s - max(heard_before_s, self.motion.started_s)
            if gap_s > self.config.control.silence_s:
                self._trip(f"The controller lost touch with the lift for {gap_s:.1f} s. Check its cable and the box.")

    def _move(self) -> None:
        motion = self.motion
        if motion is None or not motion.under_way:
            self._rest()
        if motion is None:
            return
        ending = motion.advance(self.clock.now())
        motion.under_way = True
        if ending is None:
            return
        self._rest()
        if ending is Ending.STROKE_USED:
            self.keeper.apply("use up the stroke")
        elif ending is Ending.RETURNED:
            self.keeper.apply("return the carriage")
        elif isinstance(motion, Feed):
            self.keeper.apply("arrive", arrived=self.keeper.now.feed)
        self.end_motion(ending.value)
        self.ending = ending
        self._save_worker.wake()

    @property
    def _lift_unsettled(self) -> bool:
        mover = self.rig.mover
        return mover is not None and mover.status is not None and not mover.at_rest

    def _rest(self) -> None:
        if self.rig.mover and self._lift_unsettled:
            self.rig.mover.halt()

    def _trip(self, cause: str) -> None:
        depth_m = self.depth_m
        if not self.latch.reason:
            self.stop(cause if depth_m is None else f"At {depth_m:.2f} m: {cause}")

    def _crash(self, reason: str) -> None:
        self.stop(reason)
        self.failure = reason

    def _note_stop(self) -> None:
        reason = self.latch.reason
        if reason and reason != self._noted_stop:
            self.note("stop", reason=reason)
        self._noted_stop = reason

    def _brake(self) -> None:
        if self.rig.mover and self.latch.reason and self._lift_unsettled:
            self.rig.mover.lift.drive.stop()  # the loop repeats it until rest is confirmed

    def _keep_state(self) -> None:
        self.latch.save()
        self.save()
        self._follow_interrupted_sheet()

    def _follow_interrupted_sheet(self) -> None:
        """Anyone may correct the sheet of a run that is not open, and it still bounds the lift."""
        state = self.keeper.now
        if state.run != "interrupted" or state.run_path is None:
            return
        sheet = state.run_path / JOB_FILE
        changed_ns = sheet.stat().st_mtime_ns if sheet.exists() else 0
        if changed_ns == self._sheet_changed_ns:
            return
        self._sheet_changed_ns, hole, resumable = changed_ns, state.hole, False
        with suppress(ProbeError):
            job = Run.open(state.run_path).job
            hole, resumable = job.hole, job.camera == self.config.job.camera
        with self.lock, suppress(RefusedError):
            self.keeper.apply("read the interrupted run", hole=hole, resumable=resumable)
            if hole != state.hole:
                self.replan()
