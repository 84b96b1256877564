"""The one model behind every device: motor, carriage, cable, wheel and probe."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from drivers.clock import Clock
from drivers.nimotion_map import STEPS_PER_TURN, UNDER_VOLTAGE_ALARM
from probe.sim.rig.counter import SimCounter
from probe.sim.rig.drive import SimDrive
from probe.sim.rig.faults import EVENTS, FAULTS
from probe.sim.rig.options import RigOptions

STEP_S = 0.005
SLIP_MM = 80.0
SLIP_MM_S = 120.0
WHEEL_SLIP_SHARE = 0.5
# A rod lift's limit switches lie beyond the travel limits that the settings give by default.
WINCH_TOP_SWITCH_MM = -2000.0
ROD_TOP_SWITCH_MM = -150.0
BOTTOM_SWITCH_PAST_STROKE_MM = 100.0
OVER_CURRENT_ALARM = 0x2200


class TrueState(NamedTuple):
    time_s: float
    depth_m: float
    speed_mm_s: float  # Of the probe.
    carriage_mm: float
    motor_mm_s: float
    outstanding_mm: float
    energised: bool
    clamped: bool


class Mechanics:
    """Time passes only when someone looks, so an idle rig costs nothing. Look through `now()`."""

    def __init__(self, options: RigOptions, clock: Clock) -> None:
        self._options, self._clock = options, clock
        self._mm_per_step = options.drive.direction * options.mm_per_turn / STEPS_PER_TURN
        self.drive = SimDrive(options.drive, options.start_mm / self._mm_per_step, options.referenced)
        self.counter = SimCounter(options)
        self.faults: set[str] = set()
        self.armed: list[tuple[str, float]] = []  # Names and depths in metres.
        self.imu_brownouts = 0
        self.clamped = False
        self.hand_mm_s = 0.0
        self.max_outstanding_mm = 0.0
        self._lock = threading.RLock()
        self._time_s = clock.now()
        self._paid_out_mm = self._depth_mm = self._speed_mm_s = self._slip_left_mm = 0.0
        self._limit_fault_mm = math.inf

    @contextmanager
    def now(self) -> Iterator[None]:
        with self._lock:
            self._catch_up(self._clock.now())
            yield
            self.max_outstanding_mm = max(self.max_outstanding_mm, self._outstanding_mm)

    def state(self) -> TrueState:
        with self.now():
            return TrueState(
                self._time_s,
                self._depth_mm / 1000,
                self._speed_mm_s,
                self._carriage_mm,
                self.drive.motor.speed * self._mm_per_step,
                self._outstanding_mm,
                self.drive.state.energised,
                self.clamped,
            )

    def inject(self, name: str) -> None:
        if name not in FAULTS:
            raise KeyError(name)
        if name not in EVENTS:
            self.faults.add(name)
        match name:
            case "slip":
                self._slip_left_mm = SLIP_MM
            case "limit":
                self._limit_fault_mm = self._carriage_mm
            case "alarm":
                self.drive.alarm = UNDER_VOLTAGE_ALARM
            case "drive-fault":
                self.drive.trip(OVER_CURRENT_ALARM)
            case "drive-reset":
                self.drive.power_up()
            case "counter-reset":
                self.counter.forget_turns()
            case "imu-brownout":
                self.imu_brownouts += 1

    @property
    def _carriage_mm(self) -> float:
        return self.drive.motor.position * self._mm_per_step

    @property
    def _outstanding_mm(self) -> float:
        return self.drive.motor.outstanding * abs(self._mm_per_step)

    def _catch_up(self, time_s: float) -> None:
        while self._time_s < time_s:
            busy = self.drive.motor.moving or self.hand_mm_s or self._slip_left_mm
            end_s = min(self._time_s + STEP_S, time_s) if busy else time_s
            self._step(end_s, end_s - self._time_s)
            self._time_s = end_s

    def _step(self, time_s: float, seconds: float) -> None:
        carriage_before_mm, depth_before_mm = self._carriage_mm, self._depth_mm
        self.drive.step(time_s, seconds)
        slid_mm = min(self._slip_left_mm, SLIP_MM_S * seconds)
        self._slip_left_mm -= slid_mm
        self._feed(self._carriage_mm - carriage_before_mm + self.hand_mm_s * seconds + slid_mm)

        driven_mm_s = self.drive.motor.speed * self._mm_per_step + self.hand_mm_s
        moved = self._depth_mm != depth_before_mm
        self._speed_mm_s = driven_mm_s + SLIP_MM_S * bool(self._slip_left_mm) if moved else 0.0
        for name, depth_m in [fault for fault in self.armed if self._depth_mm >= fault[1] * 1000]:
            self.armed.remove((name, depth_m))
            self.inject(name)
        self.drive.sense(self._switches())

    def _feed(self, travel_mm: float) -> None:
        if self.clamped or "jam" in self.faults:
            return
        bottom_mm = self._options.hole_m * 1000
        if self._options.stroke_mm:  # Rods stand on the bottom, where a cable goes slack.
            travel_mm = min(travel_mm, bottom_mm - self._paid_out_mm)
        self._paid_out_mm += travel_mm
        self.counter.wheel_mm += travel_mm * (WHEEL_SLIP_SHARE if "wheel-slip" in self.faults else 1)
        if "slack" not in self.faults:
            self._depth_mm = min(self._paid_out_mm, bottom_mm)

    def _switches(self) -> tuple[bool, bool, bool]:
        """Top limit, bottom limit and home, on DI1 to DI3."""
        carriage_mm, stroke_mm = self._carriage_mm, self._options.stroke_mm
        bottom_mm = stroke_mm + BOTTOM_SWITCH_PAST_STROKE_MM if stroke_mm else math.inf
        if "limit" in self.faults:
            bottom_mm = self._limit_fault_mm
        top_mm = ROD_TOP_SWITCH_MM if stroke_mm else WINCH_TOP_SWITCH_MM
        return carriage_mm <= top_mm, carriage_mm >= bottom_mm, carriage_mm <= 0
