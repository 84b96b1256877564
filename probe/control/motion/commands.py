"""What the crew asks of the lift. Each command is refused with a reason, or takes effect whole."""

from typing import Annotated, Any

from pydantic import Field, validate_call

from probe.config.devices import MM_S_PER_M_MIN
from probe.config.job import MAX_HOLE_M, Job
from probe.control.controller import Controller
from probe.control.ipc.protocol import JOG_HOLD_S, Direction, RefusedError
from probe.control.motion.motions import Feed, Homing, Jog, Shift
from probe.control.motion.plan import FeedCourse, check_plan, log_to_m, mm_s
from probe.control.recording import space
from probe.control.state import RUN_OPEN
from probe.store.entries import MAX_ROD_M

Name = Annotated[str, Field(min_length=1, max_length=200)]
Depth = Annotated[float, Field(ge=-MAX_HOLE_M, le=MAX_HOLE_M)]
Speed = Annotated[float, Field(gt=0, allow_inf_nan=False)]
RodLength = Annotated[float, Field(gt=0, le=MAX_ROD_M)]


class LiftCommands:
    """A `pilot` of None needs no heartbeat: that is for the program which is itself the controller."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._rig, self._keeper, self._config = controller.rig, controller.keeper, controller.config
        self._slow_mm_s = mm_s(self._config.control.slow_m_min, self._config)

    def stop(self, reason: object = None) -> None:
        """Whatever is sent for a reason, the lift stops."""
        self._controller.stop(str(reason or "Stopped by the crew.")[:500])

    @validate_call
    def heartbeat(self, pilot: Name) -> None:
        motion = self._controller.motion
        if motion and motion.pilot == pilot:
            self._controller.renew(motion, self._config.control.heartbeat_s)

    def reset(self) -> None:
        controller = self._controller
        times_set = controller.latch.times_set
        with controller.lock:
            controller.require_no_motion()
            self._rig.reset()
        controller.latch.clear(times_set)

    def pause(self) -> None:
        with self._controller.lock:
            self._controller.end_motion("Paused by the crew.")

    @validate_call
    def set_plan(self, to_m: Depth | None = None, speed_m_min: Speed | None = None) -> None:
        with self._controller.changing():
            check_plan(self._config, self._keeper.now.hole, to_m, speed_m_min)
            if to_m is not None:
                self._keeper.apply("plan a depth", to_m=to_m)
            if speed_m_min is not None:
                self._keeper.apply("plan a speed", speed_m_min=speed_m_min)
            self._controller.replan()

    @validate_call
    def start(self, pilot: Name | None, to_m: Depth | None = None, speed_m_min: Speed | None = None) -> None:
        with self._controller.changing():
            state = self._keeper.now
            check_plan(self._config, state.hole, to_m, speed_m_min)
            self._keeper.require(RUN_OPEN)
            if to_m is None and (to_m := log_to_m(state)) is None:
                raise RefusedError("Give the depth to log to.")
            self._feed(pilot, "log", to_m=to_m, speed_m_min=speed_m_min or state.speed_m_min)

    @validate_call
    def travel(self, pilot: Name | None, to_m: Depth | None, speed_m_min: Speed | None = None) -> None:
        """With no depth, to the zero mark."""
        with self._controller.changing():
            self._controller.require_gate()
            check_plan(self._config, self._keeper.now.hole, to_m, speed_m_min)
            self._feed(pilot, "travel", trip_to_m=to_m, trip_m_min=speed_m_min)

    @validate_call
    def retrieve(self, pilot: Name | None) -> None:
        self.travel(pilot, None)
        with self._controller.changing():
            if (logbook := self._rig.logbook) and logbook.has_recorded:
                self._keeper.apply("go to a step", step="close")

    @validate_call
    def resume(self, pilot: Name | None) -> None:
        with self._controller.changing():
            self._feed(pilot, "resume")

    @validate_call
    def jog(self, direction: Direction, press: Name) -> None:
        controller = self._controller
        with controller.lock:
            motion = controller.motion
            if isinstance(motion, Jog) and motion.press == press and controller.renew(motion, JOG_HOLD_S):
                return
            if not controller.spend_press(press):  # refused or not, one press starts at most one jog
                raise RefusedError("That jog has ended. Lift your finger and press again.")
            jog = Jog(controller.require_gate(), 1 if direction == "down" else -1, self._slow_mm_s, press)
            controller.launch(jog, None, ["lift"], JOG_HOLD_S)

    @validate_call
    def release(self, press: Name) -> None:
        controller = self._controller
        with controller.lock:
            controller.spend_press(press)
            if isinstance(controller.motion, Jog) and controller.motion.press == press:
                controller.end_motion("")

    def shift(self, distance_m: float, speed_m_min: float | None) -> None:
        """A jog of a set length, for a terminal, which has no button to hold."""
        controller = self._controller
        with controller.lock:
            check_plan(self._config, self._keeper.now.hole, None, speed_m_min)
            gate = controller.require_gate()
            gate.check_distance(distance_m * 1000)
            speed_mm_s = speed_m_min * MM_S_PER_M_MIN if speed_m_min else self._slow_mm_s
            controller.launch(Shift(gate, distance_m * 1000, speed_mm_s), None, ["lift"])

    @validate_call
    def home(self, pilot: Name | None) -> None:
        controller = self._controller
        with controller.lock:
            gate, logbook = controller.require_gate(), self._rig.logbook
            if gate.mover.lift.spec.home_input is None:
                raise RefusedError("This lift has no home switch. Jog it to the top and reference it there.")
            homing = Homing(gate, self._slow_mm_s, rigging_up=logbook is not None and not logbook.has_fed)
            controller.launch(homing, pilot, ["lift", "counter"])

    def reference(self) -> None:
        controller = self._controller
        with controller.lock:
            mover = controller.require_gate().mover
            controller.require_ready(["lift"])
            mover.reference()
            controller.say("")

    def check_room(self, course: FeedCourse, from_raw_m: float, job: Job, free_mb: float) -> None:
        """Refuses a feed that the lift's travel or the disk cannot see through."""
        gate, frame, settings = self._controller.gate, self._rig.frame, self._config.control
        distance_m = course.to_raw_m - from_raw_m
        if gate and gate.mover.status and self._config.lift and not self._config.lift.stroke_mm:
            end_mm = gate.end_mm(1 if distance_m > 0 else -1)
            if abs(distance_m) > (reach_m := abs(end_mm - gate.mover.status.position_mm) / 1000):
                raise RefusedError(f"The lift can go only {reach_m:.2f} m that way. Check [lift] top_mm and bottom_mm.")
        if course.state.feed == "log" and frame:
            rate = space.mb_per_m(job, settings, len(frame.jpeg), course.speed_mm_s)
            if (needed_mb := abs(distance_m) * rate + settings.reserve_mb) > free_mb:
                raise RefusedError(
                    f"Logging {abs(distance_m):.1f} m needs {needed_mb:.0f} MB, and the disk has {free_mb:.0f}. "
                    "Move old runs off it, or use another disk."
                )

    def _feed(self, pilot: str | None, transition: str, **values: Any) -> None:
        controller, rig, logbook = self._controller, self._rig, self._rig.logbook
        course = FeedCourse(self._keeper.after(transition, **values), self._config)
        logging = course.state.feed == "log"
        needed = rig.devices if logging else ["lift", "counter"]
        controller.require_ready(needed)
        if logging:
            self._keeper.require(RUN_OPEN)
            if logbook and not logbook.depth_tied:
                raise RefusedError("This run was interrupted. Keep or give its depth before going on.")
        if (raw_m := rig.gauge.raw_m()) is None:
            raise RefusedError(rig.gauge.doubt)
        controller.require_reference()
        job = logbook.run.job if logbook else self._config.job
        self.check_room(course, raw_m, job, float("inf") if rig.free_mb is None else rig.free_mb)

        rest_s = 0.0
        if logbook and logging:
            controller.begin_recording()
            rest_s = logbook.take_rest_s()
        rest_until_s = controller.clock.now() + rest_s if rest_s else 0.0
        feed = Feed(controller.course, 1 if course.to_raw_m > raw_m else -1, rest_until_s, rig.gauge, controller.gate)
        controller.launch(feed, pilot, needed)
        self._keeper.apply(transition, **values)
        controller.note("started", to_m=course.to_raw_m, speed_m_min=course.speed_mm_s / MM_S_PER_M_MIN)
