"""Motor and counter check each other."""

import math
from collections import deque
from enum import Enum
from typing import NamedTuple

from drivers.lift_spec import MAX_MOVE_MM
from probe.config.devices import MM_S_PER_M_MIN
from probe.config.rig import Config
from probe.control.motion.mover import LEAD_MM
from probe.control.sensors.gauge import UNWATCHED_MM
from probe.control.sensors.history import History, TimedValue

RECENT_MM = 10
STANDSTILL_SHARE = 0.3  # of the other's travel
CONFIRMATIONS = 2
DOUBT_SHARE = 0.25  # of the allowed mismatch
DOUBT_S = 0.5
LAG_WEIGHT = 2.0  # a wheel that sees half the travel lags by half of what it has missed
HELD_LAG_MM = LEAD_MM / LAG_WEIGHT - 2  # with this lag the gate lets the lift go no further
HELD_CHECKS = 3
RESTING_MM = 0.02
SURE_LAG_MM = 8.0  # what is left of that lag after the worst timing of a sound link


class Mismatch(Enum):
    JAM = "The motor turns but the probe does not move. Check for a jam or blockage"
    WHEEL_SLIP = "The counter shows less travel than the motor. Check its wheel for slip or ice, and its scale"
    SLIP = "The probe moves more than the motor turns. Check for slip in the clamp, drive or cable"
    OPPOSED = "Motor and counter run opposite ways. Check `direction` in [lift] and [counter]"


class TrailPoint(NamedTuple):
    path_mm: float  # down and up alike
    carriage_mm: float
    counter_ahead_mm: float
    time_s: float


class CrossCheck:
    """Watches counter travel less motor travel, forgiving a share of the distance covered.

    The two are read at different times, so each difference is a range, and only what no timing could
    explain counts. A late thread therefore causes no stop.
    """

    def __init__(
        self, counter: History, motor: History, carriage: History, allowed_mm: float, allowed_percent: float
    ) -> None:
        """`motor` is the part of the `carriage`'s travel that should have moved the probe."""
        self.counter_ahead_mm = 0.0  # in the last mismatch
        self.missed_mm: list[tuple[float, float]] = []  # what the counter had missed, by time, on the way to it
        self._counter, self._motor, self._carriage = counter, motor, carriage
        self._allowed_mm = allowed_mm
        self._allowed_share = allowed_percent / 100
        self._checked_s = self._doubted_s = -math.inf
        self._recent: deque[tuple[float, float]] = deque(maxlen=RECENT_MM)
        self._trail: deque[TrailPoint] = deque()  # over the carriage's last move
        self.restart(-math.inf)

    def restart(self, time_s: float) -> None:
        """Forget all before this time."""
        self._checked_s = max(self._checked_s, time_s)
        self._lowest_mm, self._highest_mm = math.inf, -math.inf
        self._excess_mm = self._lag_mm = 0.0
        self._strikes = self._held_checks = 0
        self._recent.clear()
        self._trail.clear()

    def room_mm(self, direction: int, carriage_mm: float) -> float:
        """How much further the carriage may go on what the counter has confirmed."""
        if not self._trail:
            return 0.0
        return LEAD_MM - direction * (carriage_mm - self._trail[-1].carriage_mm) - LAG_WEIGHT * self._lag_mm

    def in_doubt(self, time_s: float) -> bool:
        """Whether the two are drifting apart, though not yet by enough to stop."""
        return time_s < self._doubted_s + DOUBT_S

    def update(self) -> Mismatch | None:
        counter, motor = self._counter.latest, self._motor.latest
        if counter is None or motor is None:
            return None
        time_s = min(counter.time_s - counter.spread_s, motor.time_s - motor.spread_s)
        if time_s <= self._checked_s:
            return None
        self._checked_s = time_s
        forgiven_mm = self._allowed_share * self._advance(self._counter.at(time_s), self._motor.at(time_s))
        counter_low, counter_high = self._counter.bounds(time_s)
        motor_low, motor_high = self._motor.bounds(time_s)
        low_mm, high_mm = counter_low - motor_high, counter_high - motor_low
        self._lowest_mm = min(self._lowest_mm + forgiven_mm, high_mm)
        self._highest_mm = max(self._highest_mm - forgiven_mm, low_mm)
        gained_mm, lost_mm = low_mm - self._lowest_mm, self._highest_mm - high_mm

        excess_mm = max(gained_mm, lost_mm)
        if excess_mm > max(self._allowed_mm * DOUBT_SHARE, self._excess_mm + 1):
            self._doubted_s, self._excess_mm = time_s, excess_mm
        self._excess_mm = min(self._excess_mm, excess_mm)
        self._strikes = self._strikes + 1 if excess_mm > self._allowed_mm else 0
        held = self._follow_trail(time_s)
        if self._strikes < CONFIRMATIONS and not (held and excess_mm > SURE_LAG_MM):
            if held:  # only late readings made that lag
                self._trail.clear()
            return None
        self.counter_ahead_mm = gained_mm if gained_mm > lost_mm else -lost_mm
        first_mm = self._trail[0].counter_ahead_mm
        self.missed_mm = [(point.time_s, first_mm - point.counter_ahead_mm) for point in self._trail]
        mismatch = self._classify(1 if gained_mm > lost_mm else -1)
        self.restart(time_s)
        return mismatch

    def _follow_trail(self, time_s: float) -> bool:
        """Measure the counter's lag. True once the lift has come to rest because of it."""
        trail, carriage_mm = self._trail, self._carriage.at(time_s)
        step_mm = abs(carriage_mm - trail[-1].carriage_mm) if trail else 0.0
        ahead_mm = self._counter.at(time_s) - self._motor.at(time_s)
        point = TrailPoint(trail[-1].path_mm + step_mm if trail else 0.0, carriage_mm, ahead_mm, time_s)
        resting = step_mm < RESTING_MM
        if resting and len(trail) > 1:
            trail.pop()
        trail.append(point)
        while len(trail) > 2 and point.path_mm - trail[1].path_mm > MAX_MOVE_MM:
            trail.popleft()
        self._lag_mm = abs(ahead_mm - trail[0].counter_ahead_mm)
        self._held_checks = self._held_checks + 1 if resting and self._lag_mm >= HELD_LAG_MM else 0
        return self._held_checks >= HELD_CHECKS

    def _advance(self, counter_mm: float, motor_mm: float) -> float:
        """Note each further millimetre, and return how far the motor went since the last note."""
        last_counter_mm, last_motor_mm = self._recent[-1] if self._recent else (math.inf, motor_mm)
        if max(abs(counter_mm - last_counter_mm), abs(motor_mm - last_motor_mm)) < 1:
            return 0.0
        self._recent.append((counter_mm, motor_mm))
        return abs(motor_mm - last_motor_mm)

    def _classify(self, counter_ahead: int) -> Mismatch:
        counter_now, motor_now = self._recent[-1]
        for counter_then, motor_then in reversed(self._recent):
            counter_mm, motor_mm = counter_now - counter_then, motor_now - motor_then
            if max(abs(counter_mm), abs(motor_mm)) >= RECENT_MM:
                break
        if abs(motor_mm) <= STANDSTILL_SHARE * abs(counter_mm):
            return Mismatch.SLIP
        if abs(counter_mm) <= STANDSTILL_SHARE * abs(motor_mm):
            return Mismatch.JAM
        if counter_mm * motor_mm < 0:
            return Mismatch.OPPOSED
        return Mismatch.SLIP if counter_ahead * motor_mm > 0 else Mismatch.WHEEL_SLIP


class CounterOutage:
    """From the counter's `last` reading. One that lost power may come back with any count, plausible or not."""

    def __init__(self, last: TimedValue, motor: History, config: Config) -> None:
        self._last, self._motor, self._config = last, motor, config
        self._offset_mm = last.value - motor.at(last.time_s)

    def by_motor(self) -> list[tuple[float, float, float]]:
        """The time, the counter's travel as the motor has it, and the motor's own."""
        return [(time_s, mm + self._offset_mm, mm) for time_s, mm, _ in self._motor.since(self._last.time_s)]

    def ahead_mm(self, back: TimedValue) -> float:
        """What the count that came back has gained on the motor."""
        return back.value - self._offset_mm - self._motor.at(back.time_s)

    def bears_out(self, back: TimedValue) -> bool:
        lift, settings, motor = self._config.lift, self._config.control, self._motor.latest
        if lift is None or motor is None:
            return abs(back.value - self._last.value) <= UNWATCHED_MM
        expected_mm = motor.value + self._offset_mm
        doubtful_s = abs(back.time_s - motor.time_s) + back.spread_s + motor.spread_s + self._last.spread_s
        unread_mm = min(doubtful_s * lift.max_speed_m_min * MM_S_PER_M_MIN, MAX_MOVE_MM)
        forgiven_mm = abs(expected_mm - self._last.value) * settings.mismatch_percent / 100
        return abs(back.value - expected_mm) <= settings.mismatch_mm + forgiven_mm + unread_mm
