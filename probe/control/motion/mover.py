"""Drive the lift by short, renewed moves, so that it stops by itself when the renewals do."""

import math
from collections.abc import Callable

from drivers.clock import Clock
from drivers.errors import DeviceError, MoveRefusedError
from drivers.lift import Lift, LiftStatus
from drivers.lift_spec import MAX_MOVE_MM
from probe.control.sensors.history import History

LEAD_MM = MAX_MOVE_MM - 4  # a closed loop hunts a little, and time stamps are a little off
RENEWAL_MARGIN_S = 0.3  # a new target must be in before the drive brakes for the old one, even from a late loop
MIN_ADVANCE_MM = 8.0  # a drive that queues targets brakes for each, so they are not sent closer than this
NO_PROGRESS_S = 3.0
PROGRESS_MM = 0.1


class Mover:
    """For one thread at a time. Only the gate calls `advance`.

    Targets are absolute and never more than LEAD_MM from a position already read. So whether the drive
    replaces, queues or drops one that arrives mid-move, that is the most it can have left to travel.
    """

    def __init__(self, lift: Lift, clock: Clock, carries_probe: Callable[[], bool], max_age_s: float) -> None:
        self.lift = lift
        self.status: LiftStatus | None = None
        self.error: DeviceError | None = None
        self.heard_s = clock.now()  # when an answer was last in hand, which a frozen process makes late
        self.carriage = History()  # mm of travel, unbroken by re-zeroing
        self.odometer = History()  # the part of it that moved the probe
        self._clock, self._carries_probe, self._max_age_s = clock, carries_probe, max_age_s
        self._connected = False
        self._enabled = False
        self._told_to_move = False
        self._target_mm = 0.0
        self._probe_travel_mm = 0.0
        self._progress: tuple[float, float] | None = None

    @property
    def carries_probe(self) -> bool:
        return self._carries_probe()

    @property
    def carriage_travel_mm(self) -> float:
        return self.status.travel_mm if self.status else 0.0

    @property
    def at_rest(self) -> bool:
        """The drive has said so, and has had no move since its last confirmed stop."""
        return self.status is not None and not (self.status.moving or self._told_to_move)

    def poll(self) -> LiftStatus:
        """Read the drive, connecting first if need be. Connecting starts nothing."""
        try:
            status = self.lift.status() if self._connected else self.lift.connect()
        except DeviceError as error:
            self.error = error
            self._connected &= self._enabled  # at rest, another device may be on the port by next time
            raise
        self._connected, self.error = status.configured or self._enabled, None
        return self._note(status)

    def advance(self, distance_mm: float, speed_mm_s: float, may_move: Callable[[], bool]) -> None:
        """Keep going, no further than this from the last reading. Call it after each `poll`; `halt` to turn back.

        `may_move` is asked last thing before each move, in case the process was stopped since the turn began.
        """
        if (status := self._ready_to_move()) is None:
            return
        direction = math.copysign(1, distance_mm)
        step_mm = direction * min(abs(distance_mm), LEAD_MM)
        if status.moving and not (status.referenced and self._renewal_is_due(status, step_mm, speed_mm_s)):
            return
        self._check_switches(direction)
        if not may_move() or self._clock.now() - self.heard_s > self._max_age_s:
            return
        if not status.referenced:
            self.lift.move_by(step_mm, speed_mm_s)
        elif self.lift.move_to(status.position_mm + step_mm, speed_mm_s):
            self._target_mm = status.position_mm + step_mm

    def wait(self) -> None:
        """Standing still on purpose is no fault of the motor."""
        self._progress = None

    def halt(self) -> None:
        """Stop, hold and confirm rest."""
        self._enabled, self._progress = False, None
        self._note(self.lift.stop())
        self._told_to_move = False

    def reference(self) -> None:
        self.lift.reference()
        self.poll()

    def forget_reference(self) -> None:
        """So that the old travel limits do not bar the way to the home switch."""
        self.lift.forget_reference()
        self.poll()

    def _renewal_is_due(self, status: LiftStatus, step_mm: float, speed_mm_s: float) -> bool:
        outstanding_mm = math.copysign(1, step_mm) * (self._target_mm - status.position_mm)
        needed_mm = self.lift.spec.braking_mm(speed_mm_s) + speed_mm_s * RENEWAL_MARGIN_S
        return outstanding_mm <= max(needed_mm, LEAD_MM / 2) and abs(step_mm) - outstanding_mm >= MIN_ADVANCE_MM

    def _ready_to_move(self) -> LiftStatus | None:
        """Switching on takes many exchanges, so the first move waits for the caller to look around again."""
        if not self._enabled:
            self._told_to_move = True
            self.lift.enable()
            self._enabled = True
            self.poll()
            return None
        status = self.status or self.poll()
        if self._progress is None or abs(status.travel_mm - self._progress[1]) > PROGRESS_MM:
            self._progress = status.time_s, status.travel_mm
        elif status.time_s - self._progress[0] > max(NO_PROGRESS_S, self._max_age_s):
            raise MoveRefusedError("The motor does not turn. Check its stop button, limit switches and load.")
        return status

    def _check_switches(self, direction: float) -> None:
        # The drive acts on a switch's edge, so it might run on into one that is closed already.
        spec = self.lift.spec
        if spec.top_limit_input or spec.bottom_limit_input:
            switches = self.lift.switches()
            if switches.bottom if direction > 0 else switches.top:
                end = "bottom" if direction > 0 else "top"
                raise MoveRefusedError(f"The {end} limit switch is closed. Reset, then jog away from it.")

    def _note(self, status: LiftStatus) -> LiftStatus:
        if self.carries_probe:
            self._probe_travel_mm += status.travel_mm - self.carriage_travel_mm
        self.status, self.heard_s = status, self._clock.now()
        self.carriage.add(status.time_s, status.travel_mm, self.heard_s - status.time_s)
        self.odometer.add(status.time_s, self._probe_travel_mm, self.heard_s - status.time_s)
        return status
