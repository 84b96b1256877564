"""Which step the crew is at, and the next sensible thing to do. Following it alone must give a right hole."""

from collections.abc import Sequence

from probe.control.controller import UNREFERENCED, Controller
from probe.control.ipc.protocol import NextAction, Step
from probe.control.motion.plan import feed_to_m, log_to_m
from probe.control.recording.logbook import Logbook
from probe.control.recording.ties import AT_MARK_M, BELOW_MARK_M, at_mark_m
from probe.control.safety.gate import Ending

LEVEL_M = 0.003  # nearer than this to a depth, the lift has nothing left to do
MAX_SIGHTINGS = 2  # of a closing check that is over its limit, before the crew is let go
KEEP_STILL = "Keep the probe still: measuring the gyro's bias."
SIGHT = "Hold the probe still and sight along its mark, the top of the picture. Keep the compass clear of steel."
CHECK_DEPTH = "Check this depth against the marks on the cable or the rod tally."


def _do(command: str | None, label: str, hint: str = "", asks: Sequence[str] = (), **arguments: object) -> NextAction:
    return {"command": command, "arguments": arguments, "asks": list(asks), "label": label, "hint": hint}


class Guide:
    """Reads the controller at one moment, and changes nothing."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._rig = controller, controller.rig
        self.state, self.logbook = controller.keeper.now, controller.rig.logbook
        raw_m = controller.rig.gauge.reckoned_m()
        self.depth_m = None if raw_m is None else raw_m + self.state.hole.datum_m  # trusted or not
        self._raw_m = raw_m or 0.0
        self.below_mark = self._raw_m > BELOW_MARK_M
        self.tied = controller.rig.gauge.zeroed and (self.logbook is None or self.logbook.depth_tied)

    @property
    def step(self) -> Step:
        chosen = self.state.step
        if self.logbook is None:
            return "interrupted" if self.state.run == "interrupted" else "sheet"
        if chosen == "close":
            return "close"
        if chosen == "checks" or not self._rig.referenced:
            return "checks"
        return chosen if self.tied else "zero"

    @property
    def next_action(self) -> NextAction:
        action = self._choose()
        return {**action, "hint": action["hint"] or self._controller.message}

    def _choose(self) -> NextAction:
        controller, logbook = self._controller, self.logbook
        if motion := controller.motion:
            return _do("pause", "Pause", KEEP_STILL if motion.activity == "resting" else "")
        if reason := controller.latch.reason:
            return _do("reset", "Reset the stop", reason)
        if self.step == "interrupted":
            where = "" if self.depth_m is None else f" at {self.depth_m:.2f} m"
            hint = f"{self.state.hole.id} was interrupted{where}."
            if self.state.resumable:
                return _do("reopen_run", "Go on with it", hint)
            return _do("close_run", "Finish it", f"{hint} It cannot go on: its folder or the camera has changed.")
        if self.state.clamp:
            return self._to_move() or self._change_rod()
        if logbook is None:
            return (self.state.feed and self._feed_on()) or _do("open_run", "Open the run", asks=["hole"])
        if self.step == "close":
            return self._close(logbook)
        if self.step == "checks":
            return self._to_move() or _do(
                "go_to", "The checks are done", step="log" if logbook.has_recorded else "zero"
            )
        if self.step == "zero":
            return self._tie_depth(logbook)
        if self.step == "bearing":
            return self._mend("camera", "imu") or _do("bearing", "Record the bearing", SIGHT, ["bearing_deg"])
        return self._log(logbook)

    def _mend(self, *devices: str) -> NextAction | None:
        problem = self._rig.problem(*devices)
        return _do(None, "Mend the rig to go on", problem) if problem else None

    def _to_move(self) -> NextAction | None:
        """Whatever must be done before the lift can go anywhere."""
        lift = self._controller.config.lift
        if (broken := self._mend("lift", "counter")) or self._rig.referenced or lift is None:
            return broken
        barred = self._controller.ending is Ending.AT_MARK
        if lift.stroke_mm and not lift.home_input:
            return _do("reference", "The carriage is at the top", "Jog the carriage to the top of its stroke first.")
        if lift.stroke_mm and barred:
            return _do(
                "rod_change", "The rods are clamped", "Clamp the rods, to home the carriage alone.", step="begin"
            )
        # A winch need not wind a deep probe all the way in, if its limits reach that far from here.
        stays = not lift.stroke_mm and self.below_mark and self._raw_m * 1000 < -lift.spec.top_mm
        if lift.home_input and not (barred or stays):
            return _do("home", "Home the lift", UNREFERENCED)
        return _do("reference", "Reference the lift here", "The lift does not know its position.")

    def _change_rod(self) -> NextAction:
        if self.state.clamp == "clamped":
            hint = "Free the carriage from the rods and stand clear."
            return _do("rod_change", "Return the carriage", hint, step="return")
        hint = f"{'Take off' if self.state.return_to_mm else 'Add'} a rod. Couple the carriage and free the clamp."
        return _do("rod_change", "The clamp is free", hint, ["rod_m"], step="finish")

    def _tie_depth(self, logbook: Logbook) -> NextAction:
        begun = logbook.has_recorded or ("zero" in logbook.entries.kinds and not self.tied)
        if broken := self._mend("counter"):
            return broken
        if self.depth_m is not None and (begun or (self.state.same_hole and self._raw_m > AT_MARK_M)):
            return _do("keep_depth", f"Keep {self.depth_m:.2f} m", f"{self._rig.gauge.doubt} {CHECK_DEPTH}".strip())
        if logbook.has_recorded:
            return _do("zero", "Set the depth", "Read it from the marks on the cable or the rod tally.", ["depth_m"])
        return _do("zero", "The mark is level: zero", "Bring the probe's mark level with the casing top.")

    def _feed_on(self) -> NextAction | None:
        """Whatever stands between the crew and a move to a depth, or else the feed that was begun."""
        state, to_m = self.state, feed_to_m(self.state)
        if (first := self._to_move()) or not self.tied:
            return first
        if state.stroke_used:
            return _do("rod_change", "The rods are clamped", Ending.STROKE_USED.value, step="begin")
        if state.hung_raw_m is not None and self._rig.mover:
            label = "Take in the slack" if self._raw_m > state.hung_raw_m else "Ease the cable"
            to_m = state.hung_raw_m + state.hole.datum_m
            return _do("travel", label, "The probe stayed still while the cable ran.", to_m=to_m)
        if to_m is None or (state.feed == "log" and self._rig.problem(*self._rig.devices)):
            return None
        return _do("resume", f"Resume {self._way(to_m)}")

    def _log(self, logbook: Logbook) -> NextAction:
        to_m, problem = log_to_m(self.state), self._rig.problem(*self._rig.devices)
        there = to_m is not None and abs(to_m - (self.depth_m or 0.0)) < LEVEL_M
        if problem and self.below_mark and self.state.feed != "trip" and not self._to_move():
            return self._bring_up(f"{problem} Mend it to log on.")
        if first := self._feed_on() or self._mend(*self._rig.devices):
            return first
        if logbook.has_fed and (there or self.state.arrived == "log"):
            return _do("go_to", "Close the run", step="close")
        if to_m is None or there:
            return _do("start", "Start", "Give the depth to log to.", ["to_m"])
        return _do("start", f"Start {self._way(to_m)}")

    def _close(self, logbook: Logbook) -> NextAction:
        entries, raw_m = logbook.entries, self._raw_m
        finish = _do("close_run", "Finish the run", asks=["reason"])
        if not logbook.has_recorded:
            return finish
        if not self.tied:
            return self._tie_depth(logbook)
        # Once the lift has brought it up, the crew levels the mark by eye: what is left is the error to be measured.
        levelling = self.state.arrived == "trip" and self.state.trip_to_m is None
        near_m = at_mark_m(logbook.deepest_raw_m or 0.0) if levelling or entries.closing_checks else LEVEL_M
        if abs(raw_m) > (near_m if self._rig.mover else max(near_m, AT_MARK_M)):
            return self._feed_on() or self._bring_up()
        checks = [check for check in (entries.depth_misclosure_m, entries.heading_misclosure_deg) if check]
        hint = "Level the probe's mark with the casing top, and sight its bearing."
        if not checks:
            return self._mend("counter") or _do("closing_check", "At the mark", hint, ["bearing_deg"])
        if entries.closing_checks < MAX_SIGHTINGS and not all(check["ok"] for check in checks):
            return _do("closing_check", "Check again", f"The error is over its limit. {hint}", ["bearing_deg"])
        return finish

    def _bring_up(self, hint: str = "") -> NextAction:
        if self._rig.mover is None:
            return _do(None, "Bring the probe up by hand", hint)
        return _do("retrieve", "Bring the probe up" if self._raw_m > 0 else "Go to the mark", hint)

    def _way(self, to_m: float) -> str:
        return "up" if to_m < (self.depth_m or 0.0) else "down"
