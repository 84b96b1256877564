"""What the crew enters to tie a run to the ground: zeros, bearings, marks and the closing check, and corrections."""

from typing import Annotated, Any

from pydantic import Field, validate_call

from probe.control.controller import Controller
from probe.control.ipc.protocol import MarkKind, RefusedError
from probe.control.motion.commands import Depth, Name
from probe.control.recording.commands import Text
from probe.control.recording.entries import MIN_DEPTH_LIMIT_M
from probe.control.state import RUN_UNFINISHED
from probe.store.capture import Capture
from probe.store.entries import mend
from probe.store.events import DepthShifts, read_mends
from probe.store.run import Run

Degrees = Annotated[float, Field(ge=0, le=360)]
BELOW_MARK_M = 0.02  # more than a mark is ever levelled wrong by
# Further from its zero than both of these, the probe cannot be at the mark.
AT_MARK_M = 0.1
AT_MARK_SHARE = 0.05  # of the depth reached


class TieCommands:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._rig, self._keeper = controller, controller.rig, controller.keeper

    @validate_call
    def zero(self, depth_m: Depth | None = None, confirm: bool = False) -> None:
        controller, gauge = self._controller, self._rig.gauge
        with controller.changing():
            self._require_still()
            logbook, was_m, datum_m = self._rig.logbook, gauge.reckoned_m(), controller.hole.datum_m
            if logbook and logbook.recording and gauge.zeroed and not confirm:
                raise RefusedError("The run is recording from this zero. Correct that entry, or confirm a new zero.")
            at_stake = logbook.has_recorded if logbook else self._keeper.now.run == "interrupted"
            if at_stake and depth_m is None and (was_m or 0.0) > BELOW_MARK_M and not confirm:
                raise RefusedError(
                    f"The probe seems to be down the hole, at {(was_m or 0.0) + datum_m:.2f} m. "
                    "Keep that depth, or confirm that its mark is level with the casing top."
                )
            self._tie(0.0 if depth_m is None else depth_m - datum_m, kept=False)

    def keep_depth(self) -> None:
        with self._controller.changing():
            self._require_still()
            if (raw_m := self._rig.gauge.reckoned_m()) is None:
                raise RefusedError("There is no depth to keep. Zero the probe, or give its depth.")
            self._tie(raw_m, kept=True)

    def lift_out(self) -> None:
        controller = self._controller
        with controller.changing():
            logbook, below_mark = self._rig.logbook, (self._rig.reckoned_m() or 0.0) > BELOW_MARK_M
            if logbook.has_recorded if logbook else self._keeper.now.run and below_mark:
                raise RefusedError("A run rests on this zero. Finish the run first.")
            controller.require_no_motion()
            self._rig.gauge.forget()
            self._keeper.apply("come free")
            controller.say("")

    @validate_call
    def bearing(self, bearing_deg: Degrees | None = None) -> None:
        controller, rig = self._controller, self._rig
        with controller.changing():
            logbook = controller.require_logbook()
            self._require_still()
            if not (rig.gauge.zeroed and logbook.depth_tied):
                raise RefusedError("Zero the probe, or give its depth, before the bearing.")
            if bearing_deg is not None:
                rig.require("camera", "imu")
                controller.begin_recording()
            logbook.note_bearing(rig.gauge.raw_m(), bearing_deg)
            self._go_on_to("log")

    @validate_call
    def mark(self, kind: MarkKind, text: Text = "") -> None:
        logbook = self._controller.require_logbook()
        raw_m, hung_m = self._rig.gauge.raw_m(), self._keeper.now.hung_raw_m
        if raw_m is None:
            raise RefusedError(self._rig.gauge.doubt)
        logbook.note(kind, raw_m if hung_m is None else hung_m, text=text)
        logbook.recorder.catch_up()

    @validate_call
    def closing_check(self, bearing_deg: Degrees | None = None) -> None:
        controller, rig = self._controller, self._rig
        with controller.changing():
            logbook, error_m = controller.require_logbook(), rig.gauge.raw_m()
            self._require_still()
            if error_m is None or not (logbook.has_recorded and logbook.depth_tied):
                raise RefusedError("Nothing has been logged from a known zero, so there is nothing to check.")
            deepest_m = logbook.deepest_raw_m or 0.0
            if abs(error_m) > at_mark_m(deepest_m):
                raise RefusedError(f"The probe is {error_m:.2f} m from its zero. Bring it back to the mark first.")
            limit_m = max(deepest_m * controller.config.control.depth_misclosure_percent / 100, MIN_DEPTH_LIMIT_M)
            logbook.note_closing(error_m, limit_m, bearing_deg, imu_ok=not rig.problem("imu"))
            controller.end_motion("")
            self._keeper.apply("go to the close")

    @validate_call
    def mend_entry(self, entry_id: Name, **changes: Any) -> None:
        """A corrected zero moves the depth that is shown, and with it the lift's bounds."""
        controller, rig = self._controller, self._rig
        self._keeper.require(RUN_UNFINISHED)
        logbook, path = rig.logbook, self._keeper.now.run_path
        assert path is not None
        if logbook:
            logbook.recorder.catch_up()
        run = Run.open(path)
        recorded, before = Capture(run).recorded_events(), read_mends(path)
        mend(run, entry_id, changes)
        after = read_mends(path)
        moved_m = DepthShifts(recorded, after).datum_m - DepthShifts(recorded, before).datum_m
        with controller.changing(), rig.depth_lock:
            if logbook:
                logbook.take_mends(after)
            if moved_m:
                controller.end_motion("Paused: the zero was corrected.")
                rig.gauge.move_zero(moved_m * 1000)
                self._keeper.apply("come free")

    def _tie(self, raw_m: float, kept: bool) -> None:
        controller, rig = self._controller, self._rig
        with rig.depth_lock:
            was_m = rig.gauge.reckoned_m()
            rig.gauge.tie(raw_m)
            if logbook := rig.logbook:
                logbook.note_zero(raw_m, was_m, kept)
        if not kept:
            self._keeper.apply("come free")
        controller.say("")
        if logbook:
            if logbook.has_recorded:
                controller.begin_recording()
            self._go_on_to("log" if raw_m > BELOW_MARK_M else "bearing")  # a probe down the hole cannot be sighted

    def _go_on_to(self, step: str) -> None:
        if self._keeper.now.step != "close":
            self._keeper.apply("go to a step", step=step)

    def _require_still(self) -> None:
        self._rig.require("counter")
        mover = self._rig.mover
        if mover and (self._controller.motion or not (mover.at_rest or mover.error)):
            raise RefusedError("The lift is moving. Pause it first.")


def at_mark_m(deepest_raw_m: float) -> float:
    return max(AT_MARK_M, AT_MARK_SHARE * deepest_raw_m)
